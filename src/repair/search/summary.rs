//! What a search hands over when it finds no repair.

use indexmap::IndexSet;
use itertools::Itertools;

use super::capture::LivePage;
use super::nearest::{closest_text, nearest_elements};
use super::node::Node;
use crate::browser::Element;
use crate::diagnostic::quoted;
use crate::outcome::{Picture, SuggestedElement, Suggestion};
use crate::repair::candidate::CandidateStep;
use crate::repair::job::Job;
use crate::repair::proof::describe_edit;
use crate::repair::rejection::{Rejection, RuledOut};
use crate::repair::strategies::SiteBug;
use crate::repair::trials::{StepFailure, Stuck, Trial};
use crate::runner::Fault;
use crate::skills::{Expectation, Skill};

const MAX_REASONS_SHOWN: usize = 4;
const MAX_SUGGESTED_ELEMENTS: usize = 3;
const MAX_ELEMENTS_FOR_MODEL: usize = 12;

/// The furthest that any candidate got, and what was found and ruled out there.
#[derive(Default)]
pub struct Summary {
    /// The node that got furthest.
    pub(super) node: Node,

    /// Why that node got stuck.
    failure: String,

    /// The kind of reason, if the guard or the judge refused the element of an unchanged step.
    failure_kind: Option<&'static str>,

    /// The step at which it got stuck, unless the contract failed.
    pub step: Option<CandidateStep>,

    /// That step's position among the node's steps.
    position: Option<usize>,

    /// The element that that step had in the baseline.
    pub old_element: Option<Element>,

    /// The elements that could take that step, the likeliest first.
    pub elements: Vec<Element>,

    /// A picture of each of the first of those elements.
    pictures: Vec<Option<Vec<u8>>>,

    closest_text: Option<String>,
    ruled_out: IndexSet<RuledOut>,

    /// Whether a control of the old route is there and broken.
    is_site_bug: bool,

    pub(super) changes_tried: usize,
    pub(super) ran_out_of_time: bool,
}

impl Summary {
    /// Notes where a node got stuck, and returns whether no other has got as far.
    pub(super) fn record_failure(
        &mut self,
        node: &Node,
        steps: &[CandidateStep],
        stuck: &Stuck,
    ) -> bool {
        let is_furthest = node.progress > self.node.progress || self.failure.is_empty();
        if is_furthest {
            let position = match stuck.failure {
                StepFailure::Contract(_) => None,
                StepFailure::Unwitnessed { position, .. } => Some(position),
                _ => Some(stuck.position),
            };
            *self = Self {
                node: node.clone(),
                failure: stuck.message.clone(),
                step: position.and_then(|position| steps.get(position)).cloned(),
                position,
                changes_tried: self.changes_tried,
                ..Self::default()
            };
        } else if let StepFailure::Unwitnessed { rejection, .. } = &stuck.failure {
            self.rule_out(node, rejection.into());
        }

        if is_furthest && let StepFailure::OtherElement(Some(reason)) = &stuck.failure {
            self.failure_kind = Some(reason.kind());
        }
        is_furthest
    }

    /// Notes what comes nearest on the page of the furthest failure. The page will not be seen again.
    pub(super) async fn record_page(
        &mut self,
        trial: &Trial<'_>,
        steps: &[CandidateStep],
        page: &LivePage,
        failure: &StepFailure,
    ) {
        if let StepFailure::Contract(Fault::Unmet { span, .. }) = failure
            && let Some(Expectation::See(wanted)) = trial.expectation_at(span)
            && let Ok(wanted) = trial.execution.scope.text(wanted)
        {
            self.closest_text = closest_text(&page.failure.page, &wanted).map(str::to_owned);
        }

        let origin = self.step.as_ref().and_then(|step| step.origin);
        self.old_element = trial.baseline.element(origin).cloned();

        let mut indices = nearest_elements(&trial.situation(steps, &page.failure));
        indices.truncate(MAX_ELEMENTS_FOR_MODEL);
        self.elements = indices
            .iter()
            .map(|&index| page.failure.page.element(index).clone())
            .collect();

        for &index in indices.iter().take(MAX_SUGGESTED_ELEMENTS) {
            self.pictures
                .push(trial.execution.picture_of(&page.handles[index]).await);
        }
    }

    pub(super) fn record_site_bug(&mut self, node: &Node, bug: SiteBug) {
        self.is_site_bug |= bug.is_in_old_route && node.progress == self.node.progress;
        let reason = bug.description;
        self.rule_out(
            node,
            RuledOut {
                kind: "site_bug",
                reason,
            },
        );
    }

    /// Notes why something was refused, if that was at the furthest failure.
    pub(super) fn rule_out(&mut self, node: &Node, ruled_out: RuledOut) {
        tracing::debug!("ruled out: {}", ruled_out.reason);
        if node.progress >= self.node.progress {
            self.ruled_out.insert(ruled_out);
        }
    }

    /// Returns the steps that the furthest node took before it got stuck.
    pub fn steps_before_failure(&self, skill: &Skill) -> Vec<CandidateStep> {
        let mut steps = self.node.candidate.steps(skill);
        steps.truncate(self.position.unwrap_or(steps.len()));
        steps.retain(|step| !step.is_cleanup);
        steps
    }

    /// Returns why a step failed. Why the contract failed is not for a model to know.
    pub fn failure_of_step(&self) -> Option<&str> {
        self.step.as_ref().map(|_| self.failure.as_str())
    }

    /// Returns the reasons for what was ruled out at the furthest failure.
    pub fn refusals(&self) -> impl Iterator<Item = &str> {
        self.ruled_out
            .iter()
            .map(|ruled_out| ruled_out.reason.as_str())
    }

    /// Returns whether search has already been refused a step on this element.
    pub fn has_ruled_out(&self, element: &Element) -> bool {
        self.reason_against(element).is_some()
    }

    fn reason_against(&self, element: &Element) -> Option<&str> {
        let name = quoted(element.name_or_text());
        self.refusals()
            .find(|reason| !element.name_or_text().is_empty() && reason.contains(&name))
    }

    pub(super) fn to_rejection(&self, job: &Job<'_>) -> Rejection {
        let mut sentences = vec![match self.changes_tried {
            0 => "No safe change was found.".to_owned(),
            1 => "It tried 1 change, which did not pass.".to_owned(),
            count => format!("It tried {count} changes, and none passed."),
        }];

        if self.ran_out_of_time {
            sentences.push("Its share of the budget's `time` ran out.".to_owned());
        }
        let edits = &self.node.candidate.edits;
        if !edits.is_empty() {
            let repaired = edits.iter().map(|edit| &edit.explanation).join(" ");
            sentences.push(format!("It could repair this much: {repaired}"));
        }
        if !self.failure.is_empty() {
            sentences.push(with_full_stop(&format!("It stops at: {}", self.failure)));
        }
        for ruled_out in self.ruled_out.iter().take(MAX_REASONS_SHOWN) {
            sentences.push(with_full_stop(&ruled_out.reason));
        }
        if job.subject().baseline().is_none() {
            sentences
                .push("With no baseline, only the route's own words could be followed.".to_owned());
        }

        Rejection::SearchFailed {
            explanation: sentences.join(" "),
            is_site_bug: self.is_site_bug,
        }
    }

    /// Returns what was found, and the pictures that it names. Returns `None` if that is nothing.
    pub fn to_suggestion(&self, skill: &Skill) -> Option<(Suggestion, Vec<Picture>)> {
        let mut pictures = Vec::new();
        let mut candidates = Vec::new();
        for (number, (element, png)) in (1..).zip(self.elements.iter().zip(&self.pictures)) {
            let name = png.as_ref().map(|_| format!("candidate-{number}.png"));
            pictures.extend(
                name.clone()
                    .zip(png.clone())
                    .map(|(name, png)| Picture { name, png }),
            );
            candidates.push(SuggestedElement {
                element: element.brief(),
                objection: self.reason_against(element).map(str::to_owned),
                picture: name,
            });
        }

        let edits = self.node.candidate.edits.iter();
        let kinds = self
            .ruled_out
            .iter()
            .map(|ruled_out| ruled_out.kind)
            .chain(self.failure_kind);
        let suggestion = Suggestion {
            edits: edits.map(|edit| describe_edit(skill, edit, None)).collect(),
            step: self.step.as_ref().map(|step| step.step().describe()),
            candidates,
            closest_text: self.closest_text.clone(),
            refusals: kinds.map(str::to_owned).counts().into_iter().collect(),
            evidence: None,
        };
        (suggestion != Suggestion::default()).then_some((suggestion, pictures))
    }
}

fn with_full_stop(text: &str) -> String {
    format!("{}.", text.trim_end_matches('.'))
}
