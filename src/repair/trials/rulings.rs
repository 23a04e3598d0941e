//! Keeps the judge's rulings on the steps of one trial.

use std::collections::{BTreeMap, BTreeSet};

use crate::repair::judge::Witness;
use crate::runner::Parameter;

/// What the judge has ruled so far.
#[derive(Default)]
pub struct Rulings {
    /// The witnesses, by the origins of their old steps.
    pub witnesses: BTreeMap<usize, Witness>,

    /// The positions of the steps that have been judged.
    pub judged: BTreeSet<usize>,

    /// The fields that have no witness yet, by their positions, with the parameters that would be one.
    pub pending: BTreeMap<usize, Vec<Parameter>>,
}

impl Rulings {
    pub fn awaited_parameters(&self) -> Vec<Parameter> {
        self.pending.values().flatten().cloned().collect()
    }

    /// Returns whether a field has no witness yet, and no parameter that could become one.
    pub fn has_unwitnessed_choice(&self) -> bool {
        self.pending.values().any(Vec::is_empty)
    }

    /// Forgets the rulings on the steps from `position` on.
    pub fn forget_from(&mut self, position: usize) {
        self.judged.retain(|&judged| judged < position);
        self.pending.retain(|&pending, _| pending < position);
    }
}
