//! The search loop: take the most promising node, probe it, and queue the edits that its failure
//! suggests.

use std::collections::HashSet;

use itertools::Itertools;
use tokio::time::Instant;

use super::capture::{LivePage, capture};
use super::node::{Node, Task};
use super::probe::Prober;
use super::summary::Summary;
use super::targets::write_targets;
use crate::browser::Element;
use crate::repair::candidate::{Candidate, CandidateStep, Edit, route_length};
use crate::repair::explorer;
use crate::repair::job::Job;
use crate::repair::proof::check_no_short_input_in_target;
use crate::repair::rejection::{Rejection, RuledOut, TrialRejection};
use crate::repair::strategies::{
    ProposedEdit, SiteBug, Situation, Symptom, aim_at, is_on_error_page, may_be_elsewhere,
    propose_edits, propose_edits_from_exploration,
};
use crate::repair::trials::{StepFailure, Stuck, Trial, TrialMode, TrialOutcome};

/// The most candidates that one search tries, counting the old route.
const MAX_CANDIDATES: usize = 40;

/// The most edits in a row that may get no further, such as opening a menu inside a menu.
const MAX_STALLED_EDITS: usize = 3;

/// The most places before one failure that are looked at again.
const MAX_REVISITS: usize = 3;

/// What it adds to an edit if the trial had already gone another way at an earlier step.
const COST_AFTER_DIVERGENCE: f64 = 0.8;

/// A candidate that passes every case.
pub struct Found {
    pub candidate: Candidate,

    /// The indices of the edits that it may not need.
    pub doubtful_edits: Vec<usize>,
}

pub struct Search<'a> {
    job: &'a Job<'a>,
    frontier: Vec<Node>,

    /// The steps of each candidate that was tried, as text. Different edits can give the same
    /// steps.
    seen_routes: HashSet<Vec<String>>,

    /// The steps up to each place that was revisited or explored.
    seen_places: HashSet<Vec<String>>,

    /// The first node whose route passed, and whose cleanup did not.
    with_broken_cleanup: Option<Node>,

    pub summary: Summary,
}

impl<'a> Search<'a> {
    pub fn new(job: &'a Job<'a>) -> Self {
        Self {
            job,
            frontier: vec![Node::default()],
            seen_routes: HashSet::new(),
            seen_places: HashSet::new(),
            with_broken_cleanup: None,
            summary: Summary::default(),
        }
    }

    /// Has the next run begin by aiming the step at which this one stopped at `element`.
    pub fn restart_with(&mut self, element: Element) {
        let node = self.summary.node.with_task(Task::AimAt(Box::new(element)));
        self.frontier = vec![node];
        self.seen_routes.clear();
    }

    /// Returns the first candidate that passes every case. No further one is tried after `deadline`.
    pub async fn run(&mut self, deadline: Instant) -> Result<Found, Rejection> {
        let mut prober = Prober::new(self.job);
        let passed = self.find_passing_node(&mut prober, deadline).await;
        prober.finish().await;

        let node = match passed? {
            Some(node) => node,
            None => self.node_with_broken_cleanup()?,
        };
        Ok(Found {
            doubtful_edits: node.doubtful_edits(),
            candidate: node.candidate,
        })
    }

    /// A route is worth repairing without its cleanup, if that leaves nothing on the site.
    fn node_with_broken_cleanup(&mut self) -> Result<Node, Rejection> {
        let node = self.with_broken_cleanup.take();
        match node.filter(|node| !node.candidate.edits.is_empty()) {
            Some(node) => self.job.runner.ensure_site_is_clean().map(|()| node),
            None => Err(self.summary.to_rejection(self.job)),
        }
    }

    async fn find_passing_node(
        &mut self,
        prober: &mut Prober<'_>,
        deadline: Instant,
    ) -> Result<Option<Node>, Rejection> {
        while let Some(node) = self.next_node(deadline) {
            let steps = node.candidate.steps(self.job.skill());
            if matches!(node.task, Task::Probe) && !self.seen_routes.insert(as_text(&steps)) {
                continue;
            }
            if !prober.can_do_without_leaving_record(&node.task, &steps) {
                continue;
            }
            self.announce(&node);

            let outcome = match node.task {
                Task::Revisit { case, stop, .. } => prober.probe_to(case, &steps, stop).await?,
                Task::RetryPatiently => prober.probe(&steps, TrialMode::Preview).await?,
                _ => prober.probe(&steps, TrialMode::Probe).await?,
            };

            let trial = prober.trial();
            let is_old_route = node.candidate.edits.is_empty();
            let has_passed = matches!(outcome, TrialOutcome::Passed(_));
            let is_cleanup_at_fault = self.job.request.has_failed_cleanup && !has_passed;
            if is_old_route
                && (has_passed
                    || (trial.has_passed_route()
                        && trial.case_index == self.job.request.case
                        && !is_cleanup_at_fault))
            {
                return Err(Rejection::Recovered);
            }
            if trial.has_passed_route() && !has_passed {
                self.with_broken_cleanup.get_or_insert_with(|| node.clone());
            }

            match outcome {
                TrialOutcome::Passed(_) => return Ok(Some(node)),
                TrialOutcome::Rejected(outage @ TrialRejection::SiteDown { .. })
                    if is_old_route =>
                {
                    return Err(Rejection::SiteDown(outage));
                }
                TrialOutcome::Rejected(rejection) => {
                    self.summary.rule_out(&node, RuledOut::from(&rejection));
                    self.queue_revisits(&node, &steps, trial);
                }
                TrialOutcome::Stuck(stuck) => self.expand(node, &steps, stuck, trial).await,
            }
        }
        Ok(None)
    }

    /// Takes the most promising node off the frontier, unless a limit has been reached.
    fn next_node(&mut self, deadline: Instant) -> Option<Node> {
        let costs = self.frontier.iter().map(Node::net_cost);
        let best = costs.position_min_by(f64::total_cmp)?;

        if !self.seen_routes.is_empty() && Instant::now() > deadline {
            self.summary.ran_out_of_time = true;
            return None;
        }
        (self.seen_routes.len() < MAX_CANDIDATES).then(|| self.frontier.remove(best))
    }

    fn announce(&mut self, node: &Node) {
        let line = match (&node.task, node.candidate.edits.last()) {
            (Task::Probe, None) => "searching: following the old route".to_owned(),
            (Task::Probe, Some(edit)) => {
                self.summary.changes_tried += 1;
                format!("trying: {}", edit.explanation)
            }
            (Task::RetryPatiently, _) => "searching: waiting longer for the page".to_owned(),
            (Task::Explore, _) => "searching: looking in menus and on other pages".to_owned(),
            (Task::Revisit { .. }, _) => {
                "searching: going back to where the run first differed".to_owned()
            }
            (Task::AimAt(element), _) => format!("searching: a model chose {}", element.brief()),
        };
        self.job.report_progress(&line);
    }

    /// Queues what may get past the failure of `node`.
    async fn expand(
        &mut self,
        mut node: Node,
        steps: &[CandidateStep],
        stuck: Stuck,
        trial: &mut Trial<'_>,
    ) {
        tracing::debug!("stuck: {}", stuck.message);

        let mut symptom = symptom_of(&stuck.failure);
        let mut is_furthest = false;
        match &node.task {
            Task::Revisit {
                symptom: earlier, ..
            } => symptom = earlier.clone(),
            Task::Explore | Task::AimAt(_) => {}
            Task::Probe | Task::RetryPatiently => {
                node.record_progress(progress_of(steps, &stuck, trial));
                is_furthest = self.summary.record_failure(&node, steps, &stuck);
                self.queue_revisits(&node, steps, trial);
            }
        }
        if node.stalled_edits >= MAX_STALLED_EDITS {
            return;
        }

        let mut page = capture(trial, steps, stuck.position, symptom).await;
        if is_furthest {
            self.summary
                .record_page(trial, steps, &page, &stuck.failure)
                .await;
        }
        if let Some(bug) = SiteBug::find(&trial.situation(steps, &page.failure)) {
            self.summary.record_site_bug(&node, bug);
            return;
        }

        // The error page is left behind, so no target can be written for it afterwards.
        if is_on_error_page(&trial.situation(steps, &page.failure)) {
            explorer::visit_front_page(trial, &mut page.failure).await;
        }
        if matches!(node.task, Task::Explore) {
            explorer::explore(trial, steps, &mut page.failure).await;
        }
        self.queue_edits(&node, steps, &page, trial).await;
    }

    async fn queue_edits(
        &mut self,
        node: &Node,
        steps: &[CandidateStep],
        page: &LivePage,
        trial: &Trial<'_>,
    ) {
        let (proposals, may_be_slow, may_explore) = {
            let situation = trial.situation(steps, &page.failure);
            let situation = situation.with_known_repairs(&self.job.context.known_repairs);
            let proposals = proposals_for(&node.task, &situation);
            let may_be_slow = self.may_be_slow(node, &situation, trial);
            let may_explore = matches!(node.task, Task::Probe) && may_be_elsewhere(&situation);

            for ruled_out in situation.take_ruled_out() {
                self.summary.rule_out(node, ruled_out);
            }
            (proposals, may_be_slow, may_explore)
        };

        let mut has_edits = false;
        for proposal in proposals {
            if let Some(mut edit) = write_targets(trial, steps, page, proposal).await {
                if page.failure.has_diverged {
                    edit.cost += COST_AFTER_DIVERGENCE;
                }
                tracing::debug!("suggested at {:.1}: {}", edit.cost, edit.explanation);
                has_edits |= self.queue_if_allowed(node, edit);
            }
        }

        if may_be_slow && !has_edits {
            self.frontier.push(node.with_task(Task::RetryPatiently));
        }
        if may_explore && self.is_worth_exploring(node, steps, page.failure.position) {
            self.frontier.push(node.with_task(Task::Explore));
        }
    }

    /// Queues a node with one more edit, and returns whether it could ever be proposed.
    fn queue_if_allowed(&mut self, node: &Node, edit: Edit) -> bool {
        let explanation = edit.explanation.clone();
        let edited = node.with_edit(edit);
        let steps = edited.candidate.steps(self.job.skill());

        let ruled_out = if let Err(error) = self.job.subject().check_can_render(&steps) {
            RuledOut {
                kind: "not_editable",
                reason: format!("{explanation} But {error}"),
            }
        } else if let Err(violation) = check_no_short_input_in_target(self.job.skill(), &steps) {
            RuledOut {
                kind: "hard_coded_input",
                reason: violation.to_string(),
            }
        } else {
            self.frontier.push(edited);
            return true;
        };
        self.summary.rule_out(node, ruled_out);
        false
    }

    /// A check has already waited in full for the step at which it failed.
    fn may_be_slow(&self, node: &Node, situation: &Situation, trial: &Trial) -> bool {
        let Some(step) = situation.failed_step() else {
            return false;
        };
        let request = &self.job.request;
        let has_been_awaited = node.candidate.edits.is_empty()
            && trial.case_index == request.case
            && request.failed_step == Some(step.planned.number);

        matches!(node.task, Task::Probe)
            && node.progress == self.summary.node.progress
            && node.stalled_edits == 0
            && situation.is_missing()
            && !step.is_cleanup
            && !has_been_awaited
    }

    /// After an edit that got no further, only a page that it has led on to is explored.
    fn is_worth_exploring(
        &mut self,
        node: &Node,
        steps: &[CandidateStep],
        position: usize,
    ) -> bool {
        let has_cleared_way = steps[..position]
            .last()
            .is_some_and(|previous| previous.step().optional);
        let is_promising = node.stalled_edits == 0 || (node.stalled_edits == 1 && has_cleared_way);
        is_promising && self.seen_places.insert(as_text(&steps[..position]))
    }

    /// Queues a look at each earlier place where the trial went another way than the baseline.
    fn queue_revisits(&mut self, node: &Node, steps: &[CandidateStep], trial: &Trial) {
        for (stop, symptom) in trial
            .earlier_differences(steps)
            .into_iter()
            .take(MAX_REVISITS)
        {
            let mut place = as_text(&steps[..stop]);
            place.push("revisited".to_owned());

            if self.seen_places.insert(place) {
                let case = trial.case_index;
                self.frontier.push(node.with_task(Task::Revisit {
                    case,
                    stop,
                    symptom,
                }));
            }
        }
    }
}

fn proposals_for(task: &Task, situation: &Situation) -> Vec<ProposedEdit> {
    match task {
        Task::Explore => propose_edits_from_exploration(situation),
        Task::AimAt(element) => Vec::from_iter(aim_at(situation, element)),
        _ => propose_edits(situation),
    }
}

fn symptom_of(failure: &StepFailure) -> Symptom {
    match failure {
        StepFailure::Fault(fault) => Symptom::Fault(fault.clone()),
        StepFailure::Contract(_) => Symptom::Contract,
        StepFailure::OtherElement(_) => Symptom::OtherElement,
        StepFailure::Unwitnessed { .. } => Symptom::NoEffect,
    }
}

/// Returns how many old steps a trial has got past, over all cases. A step with no witness has not
/// been got past, and a step that has been removed has.
fn progress_of(steps: &[CandidateStep], stuck: &Stuck, trial: &Trial) -> usize {
    let position = match stuck.failure {
        StepFailure::Unwitnessed { position, .. } => position,
        _ => stuck.position,
    };
    let skill = trial.skill;
    let old_count = skill.steps.len() + skill.cleanup.len();

    let is_past_contract = trial.has_passed_route() && position >= route_length(steps);
    let steps_ahead = steps[position..]
        .iter()
        .filter(|step| step.origin.is_some())
        .count();
    trial.case_index * (old_count + 1) + old_count - steps_ahead + usize::from(is_past_contract)
}

fn as_text(steps: &[CandidateStep]) -> Vec<String> {
    // The written form does not say whether a name is matched in part.
    steps
        .iter()
        .map(|step| format!("{:?}", step.step()))
        .collect()
}
