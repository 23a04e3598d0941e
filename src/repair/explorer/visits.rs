//! Opens one control after another, the most promising first.

use itertools::Itertools;

use super::priorities::Goal;
use crate::browser::Survey;
use crate::locator::generator::{LocatorGenerator, TargetPurpose};
use crate::repair::candidate::CandidateStep;
use crate::repair::pages::PageComparer;
use crate::repair::strategies::{Aim, ExploredPage, FailureSnapshot, has_found_successor};
use crate::repair::trials::Trial;
use crate::skills::{Action, Direction, Gesture, Step};
use crate::template::Template;

const MAX_VISITS: usize = 14;

/// How many controls are queued from the first page, and from each page that those open.
const MAX_CONTROLS_BY_DEPTH: [usize; 2] = [10, 4];

/// What a further level takes off a control's priority.
const PRIORITY_PER_LEVEL: f64 = 0.6;

/// The share of a control's priority that it passes on to the controls that it brings up.
const INHERITED_PRIORITY: f64 = 0.3;

/// How alike a page must be to the first, for Escape to have closed what was open.
const BACK_AT_START: f64 = 0.9;

/// Some steps to take from the first page.
struct Visit {
    path: Vec<Step>,
    priority: f64,
}

/// Opens the site's front page, and adds it to the explored pages. An error page may have no links.
pub async fn visit_front_page(trial: &mut Trial<'_>, failure: &mut FailureSnapshot) {
    let open = Step::from(Action::Open(Template::default()));
    if trial.take_detour(&open).await
        && let Some(survey) = trial.survey(&[]).await
    {
        failure.explored.push(ExploredPage {
            path: vec![open],
            url: trial.execution.relative_url(),
            page: survey.snapshot,
        });
    }
}

/// Looks around from the page on which a trial stands, and adds what it sees to `failure`.
pub async fn explore(
    trial: &mut Trial<'_>,
    steps: &[CandidateStep],
    failure: &mut FailureSnapshot,
) {
    let Some(survey) = trial.survey(&[]).await else {
        return;
    };

    // The trial may have left an error page for the front page.
    let first_steps = failure
        .explored
        .first()
        .map(|front_page| front_page.path.clone());
    let start = ExploredPage {
        path: first_steps.unwrap_or_default(),
        url: trial.execution.relative_url(),
        page: survey.snapshot.clone(),
    };
    let mut explorer = Explorer {
        trial,
        steps,
        failure,
        queue: Vec::new(),
        start: &start,
    };
    explorer.queue_controls(&survey, &[], 0.0).await;
    explorer.run().await;
}

struct Explorer<'e, 't> {
    trial: &'e mut Trial<'t>,
    steps: &'e [CandidateStep],
    failure: &'e mut FailureSnapshot,
    queue: Vec<Visit>,
    start: &'e ExploredPage,
}

impl Explorer<'_, '_> {
    async fn run(&mut self) {
        let mut here: Option<Vec<Step>> = Some(Vec::new());

        for _ in 0..MAX_VISITS {
            let priorities = self.queue.iter().map(|visit| -visit.priority);
            let Some(next) = priorities.position_min_by(f64::total_cmp) else {
                return;
            };
            let Visit { path, priority } = self.queue.remove(next);

            let steps_done = match here.take() {
                Some(taken) if path.starts_with(&taken) => taken.len(),
                _ if self.return_to_start().await => 0,
                _ => return,
            };
            let Some(survey) = self.follow(&path[steps_done..]).await else {
                continue;
            };
            if self.record(&path, &survey) {
                return;
            }
            self.queue_controls(&survey, &path, priority).await;
            here = Some(path);
        }
    }

    async fn follow(&mut self, steps: &[Step]) -> Option<Survey> {
        for step in steps {
            tracing::debug!("exploring: {step}");
            if !self.trial.take_detour(step).await {
                return None;
            }
        }
        self.trial.survey_when_settled().await
    }

    /// Adds a page to the explored ones, and returns whether it has what is looked for.
    fn record(&mut self, path: &[Step], survey: &Survey) -> bool {
        let explored = ExploredPage {
            path: [&self.start.path, path].concat(),
            url: self.trial.execution.relative_url(),
            page: survey.snapshot.clone(),
        };
        let is_found =
            has_found_successor(&self.trial.situation(self.steps, self.failure), &explored);
        self.failure.explored.push(explored);
        is_found
    }

    /// Queues a visit for each promising control of the page that `path` has led to.
    async fn queue_controls(&mut self, survey: &Survey, path: &[Step], path_priority: f64) {
        let Some(&limit) = MAX_CONTROLS_BY_DEPTH.get(path.len()) else {
            return;
        };
        let page = &survey.snapshot;
        let controls: Vec<(Aim, f64)> = {
            let situation = self.trial.situation(self.steps, self.failure);
            let earlier = (!path.is_empty()).then_some(&self.start.page);
            let controls = Goal::of(&situation)
                .controls_to_open(page, earlier)
                .into_iter()
                .take(limit);
            controls
                .map(|(index, priority)| (situation.aim_for_opener(index, page), priority))
                .collect()
        };

        for (aim, priority) in controls {
            let generator = LocatorGenerator {
                finder: &self.trial.execution,
                purpose: TargetPurpose::Act,
                old: aim.old_target.as_ref(),
                required: aim.required_values.clone(),
                old_name: "",
            };
            let mut targets = generator
                .targets(&survey.handles[aim.element], page.element(aim.element))
                .await;
            if let Some(target) = targets.pop() {
                self.queue.push(Visit {
                    path: [path, &[Action::Point(Gesture::Click, target).into()]].concat(),
                    priority: priority + INHERITED_PRIORITY * path_priority
                        - PRIORITY_PER_LEVEL * path.len() as f64,
                });
            }
        }
    }

    /// Closes what is open, or else opens the first page again. Returns whether that has worked.
    async fn return_to_start(&mut self) -> bool {
        let is_at_start_url = self.trial.execution.relative_url() == self.start.url;
        if is_at_start_url && self.escape_restores_start().await {
            return true;
        }

        // A browser does not load a page again for an address that differs only in its fragment.
        let open = if is_at_start_url && self.start.url.contains('#') {
            Action::Go(Direction::Reload)
        } else {
            Action::Open(Template::literal(&self.start.url))
        };

        // The page need not look as it did, since a site may remember which tab was open.
        self.follow(&[open.into()]).await.is_some()
    }

    async fn escape_restores_start(&mut self) -> bool {
        let Ok(escape) = "Escape".parse().map(Action::Press) else {
            return false;
        };
        let Some(survey) = self.follow(&[escape.into()]).await else {
            return false;
        };

        let comparer = PageComparer {
            run_id: &self.trial.execution.scope.run_id,
        };
        let has_new_overlay = survey.snapshot.has_overlay() && !self.start.page.has_overlay();
        !has_new_overlay && comparer.similarity(&survey.snapshot, &self.start.page) >= BACK_AT_START
    }
}
