//! Reads the small classes of words in `healing/lexicon/classes.txt`.

use std::collections::HashSet;

use crate::diagnostic::word_list;

const CLASSES: &str = include_str!("../../../healing/lexicon/classes.txt");

/// Returns the lines of the class called `name`.
pub fn class(name: &str) -> impl Iterator<Item = &'static str> + use<> {
    let mut lines = word_list(CLASSES, name).peekable();
    debug_assert!(lines.peek().is_some(), "there is no word class [{name}]");
    lines
}

/// A class whose words match only as they are written.
pub struct Words(HashSet<&'static str>);

impl Words {
    pub fn load(name: &str) -> Self {
        Self(class(name).collect())
    }

    pub fn contains(&self, word: &str) -> bool {
        self.0.contains(word)
    }
}
