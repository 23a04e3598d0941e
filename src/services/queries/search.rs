//! Finds skills by the words in their ids, tags, goals, sites and descriptions.

use std::cmp::Reverse;

use serde::Serialize;

use super::status::Status;
use crate::health::HealthState;
use crate::locator::similarity::split_words;
use crate::secret::{Scrubbed, scrub};
use crate::skills::{FrontMatter, Mode, Skill};
use crate::workspace::Workspace;

// How much a word counts, by the field that it is found in.
const WEIGHT_OF_ID: u32 = 3;
const WEIGHT_OF_TAGS: u32 = 3;
const WEIGHT_OF_GOAL: u32 = 2;
const WEIGHT_OF_SITE: u32 = 2;
const WEIGHT_OF_DESCRIPTION: u32 = 1;

// How much a word counts, by how well it matches.
const EXACT_MATCH: u32 = 3;
const STEM_MATCH: u32 = 2;
const NEAR_MATCH: u32 = 1;

/// Shorter words turn up at the start of others by chance.
const MIN_STEM_LENGTH: usize = 3;

/// A query's word may be this much longer than the word that it matches, as in `prices`.
const MAX_SUFFIX_LENGTH: usize = 3;

/// A shorter word with one letter changed is usually another word, and not a typo.
const MIN_LENGTH_FOR_TYPO: usize = 5;

/// One skill in a list.
#[derive(Serialize)]
pub struct SkillListing {
    #[serde(flatten)]
    pub status: Status,
    pub site: Option<Scrubbed>,
    mode: Option<Mode>,
    inputs: Vec<String>,
}

/// How well a skill matches a query. More words that match beat better matches.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Relevance {
    words_matched: usize,
    score: u32,
}

/// Returns the skills that match a query, best first. An empty query returns all, as they are given.
///
/// Of two skills that match equally well, one that is up comes first.
pub fn search_skills(
    workspace: &Workspace,
    statuses: Vec<Status>,
    query: &str,
) -> Vec<SkillListing> {
    let listings = statuses
        .into_iter()
        .map(|status| listing_of(workspace, status));
    let query_words = split_words(query);
    if query_words.is_empty() {
        return listings.collect();
    }

    let mut matches = Vec::new();
    for listing in listings {
        let status = &listing.status;
        let description = workspace.skill(&status.skill).and_then(description_of);
        let fields = [
            (WEIGHT_OF_ID, status.skill.as_str()),
            (WEIGHT_OF_TAGS, &status.tags.join(" ")),
            (WEIGHT_OF_GOAL, &status.goal),
            (
                WEIGHT_OF_SITE,
                listing.site.as_ref().map_or("", |site| site),
            ),
            (WEIGHT_OF_DESCRIPTION, &description.unwrap_or_default()),
        ];

        let relevance = relevance(&query_words, &fields);
        if relevance.words_matched > 0 {
            matches.push((relevance, listing));
        }
    }

    matches.sort_by_key(|(relevance, listing)| {
        (Reverse(*relevance), listing.status.state != HealthState::Up)
    });
    matches.into_iter().map(|(_, listing)| listing).collect()
}

fn listing_of(workspace: &Workspace, status: Status) -> SkillListing {
    let Some(skill) = workspace.skill(&status.skill) else {
        return SkillListing {
            status,
            site: None,
            mode: None,
            inputs: Vec::new(),
        };
    };
    let contract = skill.contract();

    // A site whose variable is not set is shown as it is written.
    let site = contract.site.as_ref().map(|site| {
        let text = workspace.scope().text(site);
        scrub(text.unwrap_or_else(|_| site.to_string()))
    });
    SkillListing {
        status,
        site,
        mode: Some(skill.mode()),
        inputs: contract.inputs.keys().cloned().collect(),
    }
}

fn description_of(skill: &Skill) -> Option<String> {
    let guide = skill.files.guide.as_ref()?;
    FrontMatter::parse(&guide.text).text("description")
}

/// Scores a query against some texts, each of which comes with its weight.
fn relevance(query_words: &[String], fields: &[(u32, &str)]) -> Relevance {
    let fields: Vec<(u32, Vec<String>)> = fields
        .iter()
        .map(|(weight, text)| (*weight, split_words(text)))
        .collect();

    let mut relevance = Relevance::default();
    for query_word in query_words {
        let mut score = 0;
        for (weight, field_words) in &fields {
            let best = field_words
                .iter()
                .map(|word| match_score(query_word, word))
                .max();
            score += weight * best.unwrap_or(0);
        }

        if score > 0 {
            relevance.words_matched += 1;
            relevance.score += score;
        }
    }
    relevance
}

fn match_score(query_word: &str, word: &str) -> u32 {
    if query_word == word {
        return EXACT_MATCH;
    }

    if query_word.len().min(word.len()) >= MIN_STEM_LENGTH {
        let adds_suffix = query_word
            .strip_prefix(word)
            .is_some_and(|suffix| suffix.len() <= MAX_SUFFIX_LENGTH);
        if word.starts_with(query_word) || adds_suffix {
            return STEM_MATCH;
        }
        if query_word.len() >= MIN_LENGTH_FOR_TYPO && strsim::osa_distance(query_word, word) == 1 {
            return NEAR_MATCH;
        }
    }

    // Some scripts put no spaces between words.
    if !query_word.is_ascii() && word.contains(query_word) {
        return NEAR_MATCH;
    }
    0
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn more_words_beat_better_words_and_a_near_word_beats_none() {
        let best_first = [
            "kettle price",
            "kettles priced",
            "price price price",
            "prices",
            "prcie",
            "a pot",
        ];

        let scores = best_first.map(|text| relevance(&split_words("Kettle price"), &[(1, text)]));

        assert!(
            scores.is_sorted_by(|better, worse| better > worse),
            "{scores:?}"
        );
        assert_eq!(scores[5], Relevance::default());
    }
}
