//! Fits the matcher's weights, and scores the method on sites that it has not seen.
//!
//! Standard input is a JSON list of `{"candidates": […], "cases": [{"target", "truth": XPATH}…]}`.
//! Each case teaches two things: that the true element wins, and that "not here" wins once the true
//! element is taken away.

use std::error::Error;
use std::io::{read_to_string, stdin};

use serde::Deserialize;
use skillkeeper::internals::Element;
use skillkeeper::internals::matcher::{self, FEATURE_NAMES, Weights};

use crate::similo::SimiloElement;

const FEATURE_COUNT: usize = FEATURE_NAMES.len();
const ITERATIONS: usize = 600;
const LEARNING_RATE: f64 = 0.08;

/// The probabilities above which the matcher might be sure. Each is scored.
const THRESHOLDS: [f64; 5] = [0.5, 0.6, 0.7, 0.8, 0.9];

/// The L2 penalty, which keeps any one feature from deciding alone.
const WEIGHT_DECAY: f64 = 0.0005;

/// Only this many of the most similar candidates count. The others teach nothing, and are most of
/// a page.
const MAX_RIVALS: usize = 80;

/// These features only set the threshold, so their weights may be negative.
const OFFSETS: [&str; 3] = ["candidate", "had words", "had link"];

/// Few elements in the data have these features, but in applications they are the best evidence.
const MIN_WEIGHTS: [(&str, f64); 4] = [
    ("same id", 3.0),
    ("similar id", 2.0),
    ("same field name", 4.0),
    ("shared classes", 0.5),
];

#[derive(Deserialize)]
struct Site {
    candidates: Vec<SimiloElement>,
    cases: Vec<Case>,
}

#[derive(Deserialize)]
struct Case {
    target: SimiloElement,

    /// The XPath of the target after the redesign.
    truth: String,
}

/// One case, with every candidate compared to its target.
struct Example {
    site_index: usize,

    /// The most similar candidate comes first.
    candidates: Vec<Candidate>,
}

struct Candidate {
    element: Element,
    features: Weights,

    /// Whether this is the true element, its parent or its child. The data's authors accept all.
    is_correct: bool,

    /// Whether this is the true element, an ancestor or a descendant, and so is taken away with it.
    overlaps_truth: bool,
}

/// The matcher's best candidate for one example.
struct Prediction {
    is_correct: bool,
    probability: f64,
}

pub fn run() -> Result<(), Box<dyn Error>> {
    let sites: Vec<Site> = serde_json::from_str(&read_to_string(stdin())?)?;
    let mut examples = Vec::new();
    for (site_index, site) in sites.iter().enumerate() {
        for case in &site.cases {
            examples.push(Example::new(site_index, site, case));
        }
    }

    cross_validate(&examples, sites.len());

    let all_examples: Vec<&Example> = examples.iter().collect();
    let weights = fit(&all_examples);
    for (feature, name) in FEATURE_NAMES.iter().enumerate() {
        let mut candidates = examples.iter().flat_map(|example| &example.candidates);
        let occurs_in_data = candidates.any(|candidate| candidate.features[feature] != 0.0);
        if occurs_in_data {
            println!("{name}: {:.2}", weights[feature]);
        }
    }
    Ok(())
}

impl Example {
    fn new(site_index: usize, site: &Site, case: &Case) -> Self {
        let target = Element::from(&case.target);
        let truth = case.truth.as_str();

        let mut candidates = Vec::new();
        for element in site.candidates.iter().map(Element::from) {
            let path = element.path.as_str();
            candidates.push(Candidate {
                features: matcher::feature_values(&target, &element),
                is_correct: path == truth || parent_of(path) == truth || path == parent_of(truth),
                overlaps_truth: is_within(path, truth) || is_within(truth, path),
                element,
            });
        }

        let similarity = |candidate: &Candidate| candidate.features.iter().sum::<f64>();
        candidates.sort_by(|left, right| similarity(right).total_cmp(&similarity(left)));
        Self {
            site_index,
            candidates,
        }
    }
}

fn parent_of(xpath: &str) -> &str {
    xpath.rsplit_once('/').map_or("", |(parent, _)| parent)
}

fn is_within(inner: &str, outer: &str) -> bool {
    format!("{inner}/").starts_with(&format!("{outer}/"))
}

/// Predicts each site's examples with weights fitted to the other sites, and prints the totals.
fn cross_validate(examples: &[Example], site_count: usize) {
    let mut with_truth = Vec::new();
    let mut without_truth = Vec::new();
    for site_index in 0..site_count {
        let (held_out, training): (Vec<&Example>, Vec<&Example>) = examples
            .iter()
            .partition(|example| example.site_index == site_index);
        let weights = fit(&training);

        for example in held_out {
            let mut candidates: Vec<&Candidate> = example.candidates.iter().collect();
            with_truth.push(predict(&candidates, &weights));
            candidates.retain(|candidate| !candidate.overlaps_truth);
            without_truth.push(predict(&candidates, &weights));
        }
    }

    let (right, wrong): (Vec<_>, Vec<_>) = with_truth.into_iter().partition(|best| best.is_correct);
    eprintln!(
        "each site held out: first {} of {}",
        right.len(),
        examples.len()
    );
    for threshold in THRESHOLDS {
        let count_sure = |predictions: &[Prediction]| {
            predictions
                .iter()
                .filter(|best| best.probability > threshold)
                .count()
        };
        eprintln!(
            "above {threshold}: sure_right {}, sure_wrong {}, sure_when_gone {}",
            count_sure(&right),
            count_sure(&wrong),
            count_sure(&without_truth)
        );
    }
}

fn predict(candidates: &[&Candidate], weights: &Weights) -> Prediction {
    let mut elements = Vec::new();
    let mut scores = Vec::new();
    for candidate in candidates {
        elements.push(&candidate.element);
        scores.push(matcher::score(weights, &candidate.features));
    }

    let best = matcher::order(&elements, &scores)[0];
    Prediction {
        is_correct: candidates[best.index].is_correct,
        probability: best.probability,
    }
}

/// Finds the weights of maximum likelihood, with the Adam optimiser.
fn fit(examples: &[&Example]) -> Weights {
    let mut weights = [0.0; FEATURE_COUNT];

    // Adam's moving averages of each gradient, and of its square.
    let mut mean = [0.0; FEATURE_COUNT];
    let mut mean_square = [0.0; FEATURE_COUNT];

    for _ in 0..ITERATIONS {
        let mut total_gradient = [0.0; FEATURE_COUNT];
        for example in examples {
            add_gradient(&mut total_gradient, example, &weights);
        }

        for (feature, name) in FEATURE_NAMES.iter().enumerate() {
            let mut gradient = total_gradient[feature] / examples.len() as f64;
            if !OFFSETS.contains(name) {
                gradient += WEIGHT_DECAY * weights[feature];
            }

            mean[feature] = 0.9 * mean[feature] + 0.1 * gradient;
            mean_square[feature] = 0.99 * mean_square[feature] + 0.01 * gradient * gradient;
            let step = LEARNING_RATE * mean[feature] / (mean_square[feature].sqrt() + 1e-9);
            weights[feature] = (weights[feature] - step).max(min_weight(name));
        }
    }
    weights
}

/// Adds the gradient of one example's negative log-likelihood to `gradient`.
fn add_gradient(gradient: &mut Weights, example: &Example, weights: &Weights) {
    let mut odds_by_candidate = Vec::new();
    let mut all_odds = 0.0;
    let mut correct_odds = 0.0;
    let mut odds_without_truth = 0.0;
    for (rank, candidate) in example.candidates.iter().enumerate() {
        if rank >= MAX_RIVALS && !candidate.is_correct {
            continue;
        }

        let odds = matcher::score(weights, &candidate.features).exp();
        odds_by_candidate.push((candidate, odds));
        all_odds += odds;
        if candidate.is_correct {
            correct_odds += odds;
        }
        if !candidate.overlaps_truth {
            odds_without_truth += odds;
        }
    }

    let has_correct_candidate = correct_odds > 0.0;
    if !has_correct_candidate {
        return;
    }

    // "Not here" competes with the candidates, at odds of one.
    all_odds += 1.0;
    odds_without_truth += 1.0;

    for (candidate, odds) in odds_by_candidate {
        let mut error = odds / all_odds;
        if candidate.is_correct {
            error -= odds / correct_odds;
        }
        if !candidate.overlaps_truth {
            error += odds / odds_without_truth;
        }

        for (sum, value) in gradient.iter_mut().zip(candidate.features) {
            *sum += error * value;
        }
    }
}

/// Returns a feature's lowest weight. Differences may count against a candidate; similarities not.
fn min_weight(feature: &str) -> f64 {
    let is_difference = feature.starts_with("other");
    if is_difference || OFFSETS.contains(&feature) {
        return f64::MIN;
    }

    match MIN_WEIGHTS.iter().find(|(name, _)| *name == feature) {
        Some(&(_, weight)) => weight,
        None => 0.0,
    }
}
