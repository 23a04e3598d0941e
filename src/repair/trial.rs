//! One case of a candidate, taken under the guard and compared with the baseline as it goes.

use std::time::Duration;

use tokio::time::Instant;

use super::Patient;
use super::bypass::Bypasses;
use super::draft::{Link, same_steps};
use super::guard::{Guard, GuardContext};
use super::lab::Rejection;
use super::memory::{Kinship, Memory};
use super::reading::{Before, compare_fields};
use super::search::is_about;
use crate::browser::Element;
use crate::locator::similarity::{is_same_page, path_of, same};
use crate::locator::syntax::Target;
use crate::outcome::{Cause, Outputs};
use crate::runner::{
    Chooser, CleanupFailure, Execution, Fault, RouteEnding, RunContext, StepObservation,
    StepOptions, Taken,
};
use crate::skills::{Action, Case, Irreversible, Planned, Step};
use crate::store::Lock;
use crate::template::{Expr, Template};

const LEAST_PATIENCE: Duration = Duration::from_millis(400);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Pace {
    /// Gives up early on a quiet page, and stops before an irreversible step.
    Probe,
    /// As a probe, of a route's first step alone. To leave out the rest is not to go around it.
    Opening,
    /// With the skill's own time-outs, and stops before an irreversible step.
    Preview,
    /// As a check would, and holds the route to nothing but its contract.
    AsWritten,
    Commit,
}

pub enum Ending {
    Passed(Outputs),
    /// At a link, or at the contract if `at` is past the last. A further edit may help.
    Stuck {
        at: usize,
        hitch: StepFailure,
        message: String,
    },
    /// A rule stopped it, or the site failed, so nothing can be built on it.
    Rejected(String),
}

pub enum StepFailure {
    Fault(Fault),
    /// A read gave a value, but of another thing than before.
    OtherThing,
}

pub struct Trial<'a> {
    pub patient: Patient<'a>,
    pub number: usize,
    pub execution: Execution<'a>,
    pub memory: Memory,
    pub started: Instant,
    case: Case,
    bypasses: Bypasses,
    guard: Guard,
    taken: Vec<Link>,
    /// It has left the route, so it cannot be carried on.
    pub is_spent: bool,
    pub met_an_outage: bool,
    /// It has tried a step that the old route lacks.
    has_strayed: bool,
    _lock: Lock,
}

impl<'a> Trial<'a> {
    pub async fn start(
        run_context: &'a RunContext,
        patient: Patient<'a>,
        number: usize,
        approved: Vec<String>,
    ) -> Result<Self, Fault> {
        let started = Instant::now();
        let Patient { skill, baseline } = patient;
        let case = skill.contract().every_case().swap_remove(number);
        let walk =
            baseline.and_then(|baseline| baseline.cases.get(number).or(baseline.cases.first()));
        let execution = Execution::start(run_context, skill, &case, walk, Chooser::Trial).await?;
        let lock = run_context
            .lock(&execution.site, skill.contract().timeout().0)
            .await?;
        let memory = Memory::of(skill, baseline, number, &execution.scope);
        let guard = Guard::new(
            execution.site.clone(),
            [memory.writes.clone(), approved].concat(),
        );
        Ok(Self {
            patient,
            number,
            execution,
            memory,
            started,
            case,
            bypasses: Bypasses::default(),
            guard,
            taken: Vec::new(),
            is_spent: false,
            met_an_outage: false,
            has_strayed: false,
            _lock: lock,
        })
    }

    /// Whether `links` begin with what has been done, so that no replay is needed.
    pub fn can_carry_on(&self, links: &[Link]) -> bool {
        !self.is_spent
            && links
                .get(..self.taken.len())
                .is_some_and(|start| same_steps(start, &self.taken))
    }

    /// An error ends the whole repair: a refused sign-in, a bot wall, or trouble of our own.
    pub async fn follow(&mut self, links: &[Link], pace: Pace) -> Result<Ending, Rejection> {
        let contract = self.patient.skill.contract();
        let mut previewed = false;
        while let Some(link) = links.get(self.taken.len()).filter(|_| !previewed) {
            self.bypasses
                .watch(&mut self.execution, links, self.taken.len())
                .await;
            // Up to the last change the route is known to work, so a slow page there gets its full time.
            let is_known = links[self.taken.len()..].iter().any(|link| link.changed);
            let taken = self
                .take(
                    link,
                    if is_known && pace == Pace::Probe {
                        Pace::Preview
                    } else {
                        pace
                    },
                )
                .await;
            if let Some(endpoint) = self.guard.stopped() {
                return Ok(self.rejected(
                    link,
                    &format!("it would send {endpoint}, which the last passing run did not"),
                ));
            }
            match taken {
                Err(fault) => return self.stuck(fault, Some(link), self.taken.len()).await,
                Ok(taken) => previewed = taken == Taken::Previewed,
            }
            let seen = self.execution.walk().steps.pop().unwrap_or_default();
            if pace != Pace::AsWritten && !seen.skipped {
                if let Err(why) = self.reads_the_same(link, &seen) {
                    self.execution.take_back();
                    let message = format!(
                        "step {} ({}) would read another thing: {why}",
                        link.planned.number,
                        link.step()
                    );
                    return Ok(Ending::Stuck {
                        at: self.taken.len(),
                        hitch: StepFailure::OtherThing,
                        message,
                    });
                } else if link.is_guess && !self.does_the_same(link, &seen) {
                    return Ok(self.rejected(link, "it does not do what the old step did"));
                } else if !self.is_about_the_same(link, &seen) {
                    return Ok(
                        self.rejected(link, "a name that comes from an input must match whole")
                    );
                }
            }
            self.taken.push(link.clone());
        }
        self.is_spent = previewed;
        if !previewed {
            self.bypasses
                .watch(&mut self.execution, links, links.len())
                .await;
        }
        if let Some(old) = self
            .bypasses
            .found(self.patient.skill)
            .filter(|_| pace != Pace::Opening)
        {
            return Ok(Ending::Rejected(format!(
                "it would go around `{old}`, whose element is still there"
            )));
        }
        // An `allow` contract is about what comes after the irreversible step.
        let judged = if previewed && contract.irreversible == Irreversible::Allow {
            Ok(())
        } else {
            self.judge(pace).await
        };
        match (judged, self.guard.stopped()) {
            (_, Some(endpoint)) => Ok(Ending::Rejected(format!(
                "it would send {endpoint}, which the last passing run did not"
            ))),
            (Ok(()), None) => Ok(Ending::Passed(self.execution.scope.outputs.clone())),
            (Err(fault), None) => self.stuck(fault, None, links.len()).await,
        }
    }

    pub async fn judge(&mut self, pace: Pace) -> Result<(), Fault> {
        let patience = self.patience(None, pace).map(|patience| 2 * patience);
        self.execution.judge(&self.case, patience).await
    }

    /// Cleans up, and saves the session. `passed` says that the trial got to the end of the whole route.
    pub async fn finish(mut self, passed: bool) -> Result<(), CleanupFailure> {
        // Under `allow`, the cleanup is written for a record that the irreversible step makes.
        let stopped_short =
            self.is_spent && self.patient.skill.contract().irreversible == Irreversible::Allow;
        let ending = if passed && !stopped_short {
            RouteEnding::Passed
        } else if self.has_strayed {
            RouteEnding::FailedOffRoute
        } else {
            RouteEnding::Failed
        };
        let cleaned_up = self.execution.clean_up(ending, false).await;
        self.execution.save_session_or_warn().await;
        cleaned_up
    }

    pub fn charge(&self, link: &Link) -> GuardContext<'_> {
        self.memory.charge(self.patient.skill, link)
    }

    pub fn before<'b>(&'b self, sighting: &'b StepObservation) -> Before<'b> {
        Before {
            sighting,
            is_exact: self.memory.kinship == Kinship::Exact,
            inputs: &self.execution.scope.inputs,
        }
    }

    pub async fn take(&mut self, link: &Link, pace: Pace) -> Result<Taken, Fault> {
        self.has_strayed |= link.changed;
        self.execution
            .scope
            .bindings
            .clone_from(&link.planned.bindings);
        let types_secret = link
            .step()
            .action
            .value()
            .is_some_and(|value| self.execution.scope.holds_secret(value));
        let patience = self.patience(Some(link), pace);
        let (charge, guard) = (self.memory.charge(self.patient.skill, link), &self.guard);
        let supervisor = |step: &Step, element: Option<&Element>| {
            // A skipped optional step may be taken late, in the midst of another.
            let charge = if step == link.step() {
                charge
            } else {
                GuardContext {
                    old_step: None,
                    old: None,
                    changed: true,
                }
            };
            guard
                .permit(step, element, charge, types_secret && step == link.step())
                .map(Some)
        };
        self.execution
            .take(
                &link.planned,
                StepOptions {
                    commit: pace == Pace::Commit,
                    patience,
                    supervisor: Some(&supervisor),
                },
            )
            .await
    }

    /// A few times what the step took before, and more on a site whose skill allows for slowness.
    fn patience(&self, link: Option<&Link>, pace: Pace) -> Option<Duration> {
        let took = link
            .and_then(|link| self.memory.of_step(link.origin))
            .filter(|old| !old.had_effect())
            .map_or(0, |old| old.duration_ms);
        let least = LEAST_PATIENCE.max(self.patient.skill.contract().step_timeout().0 / 8);
        matches!(pace, Pace::Probe | Pace::Opening).then(|| least + 2 * Duration::from_millis(took))
    }

    async fn stuck(
        &mut self,
        fault: Fault,
        link: Option<&Link>,
        at: usize,
    ) -> Result<Ending, Rejection> {
        if let (Fault::Forbidden(why), Some(link)) = (&fault, link) {
            return Ok(self.rejected(link, why));
        }
        let failure = self
            .execution
            .diagnose(&fault, link.map(|link| &link.planned))
            .await;
        self.is_spent |= !fault.may_pass();
        match failure.cause {
            Cause::Drift | Cause::WrongResult => Ok(Ending::Stuck {
                at,
                hitch: StepFailure::Fault(fault),
                message: failure.message,
            }),
            Cause::SiteDown => {
                self.met_an_outage = true;
                Ok(Ending::Rejected(format!(
                    "the site failed during a trial: {}",
                    failure.message
                )))
            }
            cause => Err(Rejection::because(cause, &failure.message)),
        }
    }

    fn rejected(&mut self, link: &Link, why: &str) -> Ending {
        self.is_spent = true;
        Ending::Rejected(format!("`{}` was ruled out: {why}", link.step()))
    }

    fn can_compare(&self) -> bool {
        self.memory.kinship == Kinship::Exact || self.number == 0
    }

    fn reads_the_same(&self, link: &Link, seen: &StepObservation) -> Result<(), String> {
        // A read that was moved and changed is a new step, but it still gives the old one's output.
        let steps = &self.patient.skill.steps;
        let gives_the_same =
            |old: &Planned| old.step.action.outputs() == link.step().action.outputs();
        let origin = link
            .origin
            .or_else(|| steps.iter().rposition(gives_the_same));
        let (scope, old) = (&self.execution.scope, self.memory.of_step(origin));
        match (
            &link.step().action,
            origin.map(|origin| &steps[origin].step.action),
        ) {
            (Action::Read(_), _) => match (old, &seen.element, &seen.value) {
                // A holdout has no values to compare, so the other cases decide.
                (Some(old), Some(element), Some(value)) if self.can_compare() => {
                    self.before(old).compare(element, value).map(drop)
                }
                _ => Ok(()),
            },
            (Action::Request(new), Some(Action::Request(was))) => new
                .read
                .iter()
                .filter(|(name, pointer)| was.read[*name] != **pointer)
                .try_for_each(|(name, pointer)| {
                    let text = |pointer| {
                        scope
                            .render(pointer, crate::template::escape::json_pointer)
                            .unwrap_or_default()
                    };
                    compare_fields(
                        old.and_then(|old| old.reply.as_ref()),
                        self.memory.kinship,
                        &text(&was.read[name]),
                        &text(pointer),
                        &scope.outputs[name],
                    )
                    .map(drop)
                }),
            _ => Ok(()),
        }
    }

    /// Whether an action's element is still the one that the inputs in its old target name, and not a neighbour.
    fn is_about_the_same(&self, link: &Link, seen: &StepObservation) -> bool {
        let (Some(origin), Some(new)) = (
            link.origin
                .filter(|_| link.changed && link.step().action.acts()),
            &seen.element,
        ) else {
            return true;
        };
        let old = self
            .memory
            .of_step(Some(origin))
            .and_then(|old| old.element.as_ref());
        let templates = self.patient.skill.steps[origin]
            .step
            .action
            .target()
            .into_iter()
            .flat_map(Target::templates);
        let is_entered = |expr: &&Expr| {
            link.step()
                .action
                .value()
                .is_some_and(|value| value.values().any(|used| used == *expr))
        };
        let mut keys = templates
            .flat_map(Template::values)
            .filter(|expr| !is_entered(expr))
            .filter_map(|expr| self.execution.scope.text(&expr.clone().into()).ok());
        keys.all(|key| {
            is_about(
                old.unwrap_or(&Element {
                    name: key.clone(),
                    ..Element::default()
                }),
                new,
                &key,
            )
        })
    }

    /// By its writes, by where it leads, or for a step that did neither by doing neither.
    fn does_the_same(&self, link: &Link, seen: &StepObservation) -> bool {
        let Some(old) = self
            .memory
            .of_step(link.serves)
            .filter(|_| self.can_compare())
        else {
            return true;
        };

        let same_write = old
            .writes()
            .any(|was| seen.writes().any(|is| is_same_page(was, is)));
        let same_place = old
            .after
            .as_ref()
            .zip(seen.after.as_ref())
            .is_some_and(|(was, is)| {
                let same_query = was.url.contains('?') == is.url.contains('?')
                    || path_of(&was.url) != path_of(&old.page);
                let moved = is.url != seen.page || !seen.requests.is_empty();
                moved
                    && ((is_same_page(&was.url, &is.url) && same_query)
                        || (same(&was.heading, &is.heading)
                            && !was.heading.is_empty()
                            && path_of(&is.url) != path_of(&seen.page)))
            });
        match () {
            () if old.writes().next().is_some() => same_write,
            () if old.had_effect() => same_place && seen.status.is_none_or(|status| status < 400),
            () => seen.status.is_none(),
        }
    }
}
