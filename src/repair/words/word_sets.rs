//! The classes of words that match by their stems, or as phrases.

use std::collections::HashSet;

use super::lexicon::class;
use super::text::{stem, words};

/// A class whose words match in any form.
pub struct Stems(HashSet<String>);

impl Stems {
    pub fn load(name: &str) -> Self {
        Self(class(name).map(stem).collect())
    }

    pub fn contains(&self, word: &str) -> bool {
        self.0.contains(&stem(word))
    }
}

/// A class of phrases, which match as whole words.
pub struct Phrases(Vec<Vec<String>>);

impl Phrases {
    pub fn load(name: &str) -> Self {
        Self(class(name).map(words).collect())
    }

    /// Returns whether one of the phrases occurs in `words`.
    pub fn occur_in(&self, words: &[String]) -> bool {
        (0..words.len()).any(|start| self.length_at_start(&words[start..]).is_some())
    }

    /// Returns `words` without any of the phrases.
    pub fn remove_from(&self, mut words: &[String]) -> Vec<String> {
        let mut kept = Vec::new();
        while let Some((first, rest)) = words.split_first() {
            if let Some(length) = self.length_at_start(words) {
                words = &words[length..];
            } else {
                kept.push(first.clone());
                words = rest;
            }
        }
        kept
    }

    fn length_at_start(&self, words: &[String]) -> Option<usize> {
        self.0
            .iter()
            .find(|phrase| words.starts_with(phrase))
            .map(Vec::len)
    }
}
