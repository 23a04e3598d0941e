//! What a search tells the user when it finds no repair.

use indexmap::IndexSet;

use crate::repair::candidate::Candidate;
use crate::repair::job::Job;
use crate::repair::rejection::Rejection;

const MAX_REASONS_SHOWN: usize = 4;

/// The furthest that any candidate got, and what was ruled out there.
#[derive(Default)]
pub struct Summary {
    /// How many old steps that candidate got past, over all cases.
    pub progress: usize,

    /// The explanations of that candidate's edits.
    repaired: Vec<String>,

    /// Why that candidate got stuck.
    failure: String,

    pub ruled_out: IndexSet<String>,

    /// Whether a control of the old route is there and broken.
    pub is_site_bug: bool,

    pub ran_out_of_time: bool,
}

impl Summary {
    pub fn new(candidate: &Candidate, progress: usize, failure: String) -> Self {
        let edits = candidate.edits.iter();
        Self {
            progress,
            repaired: edits.map(|edit| edit.explanation.clone()).collect(),
            failure,
            ..Self::default()
        }
    }

    pub fn to_rejection(&self, job: &Job<'_>, changes_tried: usize) -> Rejection {
        let mut sentences = vec![match changes_tried {
            0 => "No safe change was found.".to_owned(),
            1 => "It tried 1 change, which did not pass.".to_owned(),
            count => format!("It tried {count} changes, and none passed."),
        }];

        if self.ran_out_of_time {
            sentences.push("Its share of the budget's `time` ran out.".to_owned());
        }
        if !self.repaired.is_empty() {
            sentences.push(format!(
                "It could repair this much: {}",
                self.repaired.join(" ")
            ));
        }
        if !self.failure.is_empty() {
            sentences.push(with_full_stop(&format!("It stops at: {}", self.failure)));
        }
        for reason in self.ruled_out.iter().take(MAX_REASONS_SHOWN) {
            sentences.push(with_full_stop(reason));
        }
        if job.subject().baseline().is_none() {
            let caveat = "With no baseline, only the route's own words could be followed.";
            sentences.push(caveat.to_owned());
        }

        Rejection::SearchFailed {
            explanation: sentences.join(" "),
            is_site_bug: self.is_site_bug,
        }
    }
}

fn with_full_stop(text: &str) -> String {
    format!("{}.", text.trim_end_matches('.'))
}
