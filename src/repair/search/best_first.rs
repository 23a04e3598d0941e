//! The search loop: take the most promising candidate, probe it, and queue the edits that its
//! failure suggests.

use std::collections::HashSet;

use itertools::Itertools;
use tokio::time::Instant;

use super::probe::Prober;
use super::summary::Summary;
use crate::repair::candidate::{Candidate, CandidateStep};
use crate::repair::job::Job;
use crate::repair::rejection::{Rejection, TrialRejection};
use crate::repair::strategies::{FailureSnapshot, propose_edits};
use crate::repair::trials::{Completion, Stuck, Trial, TrialMode, TrialOutcome};

/// The most candidates that one search tries, counting the old route.
const MAX_CANDIDATES: usize = 40;

/// The most edits in a row that may get no further, such as opening a menu inside a menu.
const MAX_STALLED_EDITS: usize = 3;

/// What getting one step further is worth. It is more than a plain edit costs, so a candidate that
/// keeps getting further goes first.
const REWARD_PER_STEP: f64 = 1.6;

/// A candidate that is waiting to be tried.
#[derive(Default)]
struct Node {
    candidate: Candidate,

    /// How many old steps its parent got past, over all cases.
    progress: usize,

    /// How many edits in a row have got no further.
    stalled_edits: usize,

    /// Whether this is a second look, with full timeouts, at a page that had nothing to offer. The
    /// page may only have been slow.
    is_retry: bool,
}

impl Node {
    /// The node with the lowest value is tried first.
    fn net_cost(&self) -> f64 {
        self.candidate.cost() - REWARD_PER_STEP * self.progress as f64
    }
}

/// Returns the first candidate that passes every case. No further one is tried after `deadline`.
pub async fn search(job: &Job<'_>, deadline: Instant) -> Result<Candidate, Rejection> {
    let mut search = Search {
        job,
        deadline,
        frontier: vec![Node::default()],
        seen_routes: HashSet::new(),
        tried: 0,
        summary: Summary::default(),
    };
    let mut prober = Prober::new(job);

    let found = search.run(&mut prober).await;
    let completion = match found {
        Ok(_) => Completion::Passed,
        Err(_) => Completion::Incomplete,
    };
    prober.finish(completion).await;
    found
}

struct Search<'a> {
    job: &'a Job<'a>,
    deadline: Instant,
    frontier: Vec<Node>,

    /// The steps of each candidate that was tried, as text. Different edits can give the same
    /// steps.
    seen_routes: HashSet<Vec<String>>,

    /// How many different candidates were tried. The first is the old route.
    tried: usize,

    summary: Summary,
}

impl Search<'_> {
    async fn run(&mut self, prober: &mut Prober<'_>) -> Result<Candidate, Rejection> {
        while let Some(node) = self.next_node() {
            let steps = node.candidate.steps(self.job.skill());
            let mode = if node.is_retry {
                TrialMode::Preview
            } else {
                let route = steps.iter().map(|step| step.step().describe()).collect();
                if !self.seen_routes.insert(route) {
                    continue;
                }
                self.tried += 1;
                TrialMode::Probe
            };

            match node.candidate.edits.last() {
                Some(edit) => self
                    .job
                    .report_progress(&format!("trying: {}", edit.explanation)),
                None => self
                    .job
                    .report_progress("searching: following the old route"),
            }

            let is_old_route = node.candidate.edits.is_empty();
            match prober.probe(&steps, mode).await? {
                TrialOutcome::Passed(_) if is_old_route => return Err(Rejection::Recovered),
                TrialOutcome::Passed(_) => return Ok(node.candidate),
                TrialOutcome::Rejected(outage @ TrialRejection::SiteDown { .. })
                    if is_old_route =>
                {
                    return Err(Rejection::SiteDown(outage));
                }
                TrialOutcome::Rejected(reason) => {
                    self.summary.ruled_out.insert(reason.to_string());
                }
                TrialOutcome::Stuck(stuck) => {
                    self.expand(node, &steps, stuck, prober.trial()).await
                }
            }
        }
        Err(self.summary.to_rejection(self.job, self.tried - 1))
    }

    /// Takes the most promising node off the frontier, unless a limit has been reached.
    fn next_node(&mut self) -> Option<Node> {
        let costs = self.frontier.iter().map(Node::net_cost);
        let best = costs.position_min_by(f64::total_cmp)?;

        if self.tried > 0 && Instant::now() > self.deadline {
            self.summary.ran_out_of_time = true;
            return None;
        }
        if self.tried >= MAX_CANDIDATES {
            return None;
        }
        Some(self.frontier.remove(best))
    }

    /// Queues a child of `node` for each edit that the strategies propose for its failure.
    async fn expand(
        &mut self,
        node: Node,
        steps: &[CandidateStep],
        stuck: Stuck,
        trial: &mut Trial<'_>,
    ) {
        tracing::debug!("stuck: {}", stuck.message);

        let steps_taken = &steps[..stuck.position];
        let old_steps_passed = steps_taken
            .iter()
            .filter(|step| step.origin.is_some())
            .count();
        let progress = trial.case_index * self.job.skill().steps.len() + old_steps_passed;

        let is_first_candidate = self.tried == 1;
        let stalled_edits = if progress > node.progress {
            0
        } else if is_first_candidate || node.is_retry {
            node.stalled_edits
        } else {
            node.stalled_edits + 1
        };

        if progress > self.summary.progress || is_first_candidate {
            self.summary = Summary::new(&node.candidate, progress, stuck.message.clone());
        }
        if stalled_edits >= MAX_STALLED_EDITS {
            return;
        }

        let snapshot = FailureSnapshot::capture(trial, steps, stuck, stalled_edits).await;
        let is_furthest = progress == self.summary.progress;
        if is_furthest && snapshot.is_old_control_broken() {
            self.summary.is_site_bug = true;
        }

        let edits = propose_edits(&snapshot).await;
        if is_furthest && edits.is_empty() && snapshot.is_missing() && !node.is_retry {
            self.frontier.push(Node {
                candidate: node.candidate.clone(),
                progress,
                stalled_edits: node.stalled_edits,
                is_retry: true,
            });
        }
        for edit in edits {
            tracing::debug!("suggested at {:.1}: {}", edit.cost, edit.explanation);
            self.frontier.push(Node {
                candidate: node.candidate.with(edit),
                progress,
                stalled_edits,
                is_retry: false,
            });
        }

        if is_furthest {
            self.summary.ruled_out.extend(snapshot.into_ruled_out());
        }
    }
}
