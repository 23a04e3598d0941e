//! Finds skills by their words, best first.

use std::cmp::Reverse;

use serde::Serialize;

use super::{Pipeline, Status};
use crate::clock::Time;
use crate::health::State;
use crate::locator::similarity::words;
use crate::secret::{Scrubbed, scrub};
use crate::skills::{FrontMatter, Mode};
use crate::store::StoreError;

/// Shorter words turn up at the start of others by chance.
const SHORTEST_STEM: usize = 3;

#[derive(Serialize)]
pub struct Listed {
    #[serde(flatten)]
    pub status: Status,
    pub site: Option<Scrubbed>,
    mode: Option<Mode>,
    inputs: Vec<String>,
}

impl Pipeline {
    /// With no words, every skill by its id. Of two that fit as well, one that is up comes first.
    pub async fn list(&self, query: &str, now: Time) -> Result<Vec<Listed>, StoreError> {
        let (wanted, mut found) = (words(query), Vec::new());
        for status in self.status(now).await? {
            let skill = self.workspace.skill(&status.skill);
            let site = skill.and_then(|skill| skill.contract().site.as_ref());
            let site = site.map(|site| {
                scrub(
                    self.workspace
                        .scope()
                        .text(site)
                        .unwrap_or_else(|_| site.to_string()),
                )
            });
            let guide = skill.and_then(|skill| {
                FrontMatter::of(&skill.files.guide.as_ref()?.text).text("description")
            });
            let fields = [
                (3, status.skill.as_str()),
                (3, &status.tags.join(" ")),
                (2, &status.goal),
                (2, site.as_ref().map_or("", |site| site)),
                (1, &guide.unwrap_or_default()),
            ];
            let fit = fit(&wanted, &fields);
            let inputs = skill
                .iter()
                .flat_map(|skill| skill.contract().inputs.keys().cloned())
                .collect();
            found.push((
                fit,
                Listed {
                    mode: skill.map(|skill| skill.mode()),
                    inputs,
                    site,
                    status,
                },
            ));
        }
        if !wanted.is_empty() {
            found.retain(|((matched, _), _)| *matched > 0);
            found.sort_by_key(|(fit, listed)| (Reverse(*fit), listed.status.state != State::Up));
        }
        Ok(found.into_iter().map(|(_, listed)| listed).collect())
    }
}

/// How many of the words are there, and then how well. Each field has a weight.
fn fit(wanted: &[String], fields: &[(u32, &str)]) -> (usize, u32) {
    let likeness = |wanted: &str, word: &str| match () {
        () if wanted == word => 3,
        () if wanted.len().min(word.len()) < SHORTEST_STEM => {
            u32::from(!wanted.is_ascii() && word.contains(wanted))
        }
        () if word.starts_with(wanted)
            || (wanted.starts_with(word) && wanted.len() - word.len() <= 3) =>
        {
            2
        }
        () => u32::from(
            (wanted.len() > 4 && strsim::osa_distance(wanted, word) == 1)
                || (!wanted.is_ascii() && word.contains(wanted)),
        ),
    };
    let fields: Vec<(u32, Vec<String>)> = fields
        .iter()
        .map(|(weight, text)| (*weight, words(text)))
        .collect();
    let scores = wanted.iter().map(|wanted| {
        let in_field = |own: &[String]| {
            own.iter()
                .map(|word| likeness(wanted, word))
                .max()
                .unwrap_or(0)
        };
        fields
            .iter()
            .map(|(weight, own)| weight * in_field(own))
            .sum::<u32>()
    });
    scores.fold((0, 0), |(matched, total), score| {
        (matched + usize::from(score > 0), total + score)
    })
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
        let fits = best_first.map(|text| fit(&words("Kettle price"), &[(1, text)]));
        assert!(fits.is_sorted_by(|a, b| a > b), "{fits:?}");
        assert_eq!(fits[5], (0, 0));
    }
}
