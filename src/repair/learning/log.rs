//! The record of a repair's finished iterations.

use parking_lot::Mutex;

use crate::outcome::{Iteration, Spend};

/// The iterations that have ended. The log outlives the loop, which the deadline may cut off.
#[derive(Default)]
pub struct IterationLog {
    iterations: Mutex<Vec<Iteration>>,
}

impl IterationLog {
    pub fn into_iterations(self) -> Vec<Iteration> {
        self.iterations.into_inner()
    }

    pub(super) fn push(&self, iteration: Iteration) {
        self.iterations.lock().push(iteration);
    }

    pub(super) fn to_vec(&self) -> Vec<Iteration> {
        self.iterations.lock().clone()
    }

    /// Returns the number of the next iteration. The first is 1.
    pub(super) fn next_number(&self) -> usize {
        self.iterations.lock().len() + 1
    }

    pub(super) fn last_outcome(&self) -> Option<String> {
        Some(self.iterations.lock().last()?.outcome.clone())
    }

    pub(super) fn total_spend(&self) -> Spend {
        let mut total = Spend::default();
        for iteration in self.iterations.lock().iter() {
            total.add(&iteration.spend);
        }
        total
    }
}
