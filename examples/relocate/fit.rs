//! Fits the ranker's weights, and scores the method on sites that it has not seen.
//!
//! Standard input is a JSON list of `{"candidates": […], "cases": [{"target", "truth": XPATH}…]}`. Each case teaches
//! twice: that the true element wins, and that "not here" wins once it is taken away.

use std::error::Error;
use std::io::{read_to_string, stdin};

use serde::Deserialize;
use skillkeeper::internals::Element;
use skillkeeper::internals::ranker::{self, LIKENESSES, Weights};

use crate::Record;

const ROUNDS: usize = 600;
const STEP: f64 = 0.08;
/// Keeps any one likeness from deciding alone.
const SHRINK: f64 = 0.0005;
/// Candidates that are alike in few ways teach nothing, and are most of a page.
const RIVALS: usize = 80;
/// These only set the bar, so they may be negative, as may a difference. No likeness may count against a candidate.
const OFFSETS: [&str; 3] = ["candidate", "had words", "had link"];

/// Few elements in the data have these, and in applications they are the best evidence that there is.
const FLOORS: [(&str, f64); 4] = [
    ("same id", 3.0),
    ("similar id", 2.0),
    ("same field name", 4.0),
    ("shared classes", 0.5),
];

#[derive(Deserialize)]
struct Site {
    candidates: Vec<Record>,
    cases: Vec<Case>,
}

#[derive(Deserialize)]
struct Case {
    target: Record,
    truth: String,
}

struct Row {
    likenesses: Weights,
    element: Element,
    /// It is the true element, its parent or its child, which the data's authors all accept.
    is_right: bool,
    /// It goes when the true element does.
    is_kin: bool,
}

struct Lesson {
    site: usize,
    /// The most alike first.
    rows: Vec<Row>,
}

pub fn run() -> Result<(), Box<dyn Error>> {
    let sites: Vec<Site> = serde_json::from_str(&read_to_string(stdin())?)?;
    let lessons: Vec<Lesson> = sites
        .iter()
        .enumerate()
        .flat_map(|(at, site)| site.cases.iter().map(move |case| lesson(at, site, case)))
        .collect();
    let mut tally = [0; 4];
    for held_out in 0..sites.len() {
        let weights = fit(lessons
            .iter()
            .filter(|lesson| lesson.site != held_out)
            .collect());
        for lesson in lessons.iter().filter(|lesson| lesson.site == held_out) {
            let ((right, sure), (_, sure_when_gone)) = (
                answer(lesson, &weights, false),
                answer(lesson, &weights, true),
            );
            let marks = [right, sure && right, sure && !right, sure_when_gone];
            tally
                .iter_mut()
                .zip(marks)
                .for_each(|(count, mark)| *count += usize::from(mark));
        }
    }
    let [first, right, wrong, gone] = tally;
    eprintln!(
        "each site held out: first {first}, sure_right {right}, sure_wrong {wrong}, sure_when_gone {gone}, of {}",
        lessons.len()
    );
    let is_seen = |at: usize| {
        lessons
            .iter()
            .flat_map(|lesson| &lesson.rows)
            .any(|row| row.likenesses[at] != 0.0)
    };
    for (at, weight) in fit(lessons.iter().collect())
        .into_iter()
        .enumerate()
        .filter(|(at, _)| is_seen(*at))
    {
        println!("{}: {weight:.2}", LIKENESSES[at]);
    }
    Ok(())
}

fn lesson(site: usize, page: &Site, case: &Case) -> Lesson {
    let parent = |path: &str| {
        path.rsplit_once('/')
            .map_or("", |(parent, _)| parent)
            .to_owned()
    };
    let within = |inner: &str, outer: &str| format!("{inner}/").starts_with(&format!("{outer}/"));
    let (old, truth) = (Element::from(&case.target), &case.truth);
    let rows = page
        .candidates
        .iter()
        .map(Element::from)
        .map(|element| Row {
            likenesses: ranker::likenesses(&old, &element, false),
            is_right: element.path == *truth
                || parent(&element.path) == *truth
                || element.path == parent(truth),
            is_kin: within(&element.path, truth) || within(truth, &element.path),
            element,
        });
    let mut rows: Vec<Row> = rows.collect();
    rows.sort_by(|a, b| {
        b.likenesses
            .iter()
            .sum::<f64>()
            .total_cmp(&a.likenesses.iter().sum())
    });
    Lesson { site, rows }
}

/// Whether the best candidate is right, and whether the ranker is sure of it.
fn answer(lesson: &Lesson, weights: &Weights, gone: bool) -> (bool, bool) {
    let rows: Vec<&Row> = lesson
        .rows
        .iter()
        .filter(|row| !(gone && row.is_kin))
        .collect();
    let (elements, scores): (Vec<_>, Vec<_>) = rows
        .iter()
        .map(|row| (&row.element, ranker::score(weights, &row.likenesses)))
        .unzip();
    let best = ranker::order(&elements, &scores)[0];
    (rows[best.index].is_right, best.is_sure())
}

/// Maximum likelihood, by Adam.
fn fit(lessons: Vec<&Lesson>) -> Weights {
    let [mut weights, mut mean, mut spread] = [[0.0; LIKENESSES.len()]; 3];
    for _ in 0..ROUNDS {
        let mut slope = [0.0; LIKENESSES.len()];
        for lesson in &lessons {
            let rows = lesson
                .rows
                .iter()
                .enumerate()
                .filter(|(at, row)| *at < RIVALS || row.is_right);
            let odds: Vec<(&Row, f64)> = rows
                .map(|(_, row)| (row, ranker::score(&weights, &row.likenesses).exp()))
                .collect();
            let sum = |counts: fn(&Row) -> bool| {
                odds.iter()
                    .filter(|(row, _)| counts(row))
                    .map(|(_, odds)| odds)
                    .sum::<f64>()
            };
            let (all, right, others) = (
                1.0 + sum(|_| true),
                sum(|row| row.is_right),
                1.0 + sum(|row| !row.is_kin),
            );
            for (row, odds) in odds.iter().filter(|_| right > 0.0) {
                let pull = odds / all - if row.is_right { odds / right } else { 0.0 }
                    + if row.is_kin { 0.0 } else { odds / others };
                slope
                    .iter_mut()
                    .zip(row.likenesses)
                    .for_each(|(slope, likeness)| *slope += pull * likeness);
            }
        }
        for (at, name) in LIKENESSES.iter().enumerate() {
            let is_offset = OFFSETS.contains(name);
            let floor = FLOORS
                .iter()
                .find(|(floored, _)| floored == name)
                .map_or(0.0, |(_, floor)| *floor);
            let slope = slope[at] / lessons.len() as f64
                + if is_offset { 0.0 } else { SHRINK * weights[at] };
            (mean[at], spread[at]) = (
                0.9 * mean[at] + 0.1 * slope,
                0.99 * spread[at] + 0.01 * slope * slope,
            );
            weights[at] = (weights[at] - STEP * mean[at] / (spread[at].sqrt() + 1e-9)).max(
                if is_offset || name.starts_with("other") {
                    f64::MIN
                } else {
                    floor
                },
            );
        }
    }
    weights
}
