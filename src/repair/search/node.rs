//! One thing that a search may do next.

use crate::browser::Element;
use crate::repair::candidate::{Candidate, Edit};
use crate::repair::strategies::{Symptom, costs};

/// A candidate, and what is to be done with it.
#[derive(Clone, Default)]
pub struct Node {
    pub candidate: Candidate,
    pub task: Task,

    /// How many old steps its parent got past, over all cases.
    pub progress: usize,

    /// How many edits in a row have got no further.
    pub stalled_edits: usize,

    /// The indices of the edits that did not get further by themselves.
    pub idle_edits: Vec<usize>,
}

#[derive(Clone, Default)]
pub enum Task {
    /// Runs the candidate until it passes or gets stuck.
    #[default]
    Probe,

    /// Looks again, with full timeouts, at a page that had nothing to offer. It may have been slow.
    RetryPatiently,

    /// Runs the candidate up to its failure, and has the explorer look around from there.
    Explore,

    /// Runs one case up to an earlier place, where it went another way than in the baseline.
    Revisit {
        case: usize,
        stop: usize,
        symptom: Symptom,
    },

    /// Runs the candidate up to its failure, and aims the failed step at this element.
    AimAt(Box<Element>),
}

impl Node {
    /// The node with the lowest value is tried first.
    pub fn net_cost(&self) -> f64 {
        let task_cost = match self.task {
            Task::Probe | Task::AimAt(_) => 0.0,
            Task::RetryPatiently => costs::RETRY_PATIENTLY,
            Task::Explore => costs::EXPLORE,
            Task::Revisit { .. } => costs::REVISIT,
        };
        self.candidate.cost() + task_cost - costs::REWARD_PER_STEP * self.progress as f64
    }

    pub fn with_task(&self, task: Task) -> Self {
        Self {
            task,
            ..self.clone()
        }
    }

    pub fn with_edit(&self, edit: Edit) -> Self {
        Self {
            candidate: self.candidate.with(edit),
            ..self.with_task(Task::Probe)
        }
    }

    /// Notes how far a probe of this node has come.
    pub fn record_progress(&mut self, progress: usize) {
        if progress > self.progress || self.candidate.edits.is_empty() {
            self.stalled_edits = 0;
        } else if matches!(self.task, Task::Probe) {
            self.stalled_edits += 1;
            self.idle_edits.push(self.candidate.edits.len() - 1);
        }
        self.progress = progress;
    }

    /// Returns the indices of the edits that the route may pass without.
    ///
    /// Any other edit has got past a failure, and nothing before it has changed since.
    pub fn doubtful_edits(&self) -> Vec<usize> {
        let edits = &self.candidate.edits;
        let is_doubtful = |&index: &usize| {
            let mut later = edits[index + 1..].iter();
            self.idle_edits.contains(&index)
                || later.any(|later| later.first_concern() <= edits[index].first_concern())
        };
        (0..edits.len()).filter(is_doubtful).collect()
    }
}
