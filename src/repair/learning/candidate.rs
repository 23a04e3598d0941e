//! From an attempt to a route that has been replayed with no model.

use super::alignment::{align, draft};
use super::route_learner::RouteLearner;
use super::sitting::without_its_value;
use crate::agent::{RecordedStep, routes_in};
use crate::outcome::{Aim, Change};
use crate::repair::Patient;
use crate::repair::draft::{Draft, Link};
use crate::repair::lab::Rejection;
use crate::repair::proof::{Measured, measure, rules};
use crate::repair::repair::check_rules;
use crate::repair::trial::{Ending, Pace, StepFailure};
use crate::runner::Fault;
use crate::skills::{Respliced, Route, Skill, Step};

pub enum Candidate {
    /// Amendments to the old route.
    Mended(Draft),
    Whole {
        skill: Box<Skill>,
        change: Change,
        measured: Option<Measured>,
    },
}

/// Why a route is no good.
pub struct Flaw {
    pub declined: Rejection,
    /// The same for the teacher, without what the contract expects.
    pub finding: String,
}

impl From<String> for Flaw {
    fn from(finding: String) -> Self {
        Self {
            declined: finding.clone().into(),
            finding,
        }
    }
}

impl From<Rejection> for Flaw {
    fn from(declined: Rejection) -> Self {
        Self {
            finding: declined.reason.clone(),
            declined,
        }
    }
}

impl RouteLearner<'_> {
    /// The shortest route in these steps that replays. Otherwise, what is wrong with the longest.
    pub(super) async fn candidate(&self, deeds: &[RecordedStep]) -> Result<Candidate, Flaw> {
        let (aim, mut flaw) = (
            self.job.aim,
            Flaw::from("the attempt took no step".to_owned()),
        );
        for route in routes_in(
            deeds,
            aim != Aim::Repair && self.job.patient.skill.may_be_requests(),
        ) {
            (self.lab.progress)(&format!("replaying {} steps with no model", route.len()));
            match if aim == Aim::Repair {
                self.mended(&route).await
            } else {
                self.whole(&route).await
            } {
                Err(other) if !other.declined.is_final => flaw = other,
                settled => return settled,
            }
        }
        Err(flaw)
    }

    async fn mended(&self, deeds: &[RecordedStep]) -> Result<Candidate, Flaw> {
        let skill = self.job.patient.skill;
        let draft = draft(
            &Vec::from_iter(skill.steps.iter().map(|planned| &planned.step)),
            deeds,
        );
        self.replay(self.job.patient, &check_rules(skill, &draft)?)
            .await?;
        Ok(Candidate::Mended(draft))
    }

    async fn whole(&self, deeds: &[RecordedStep]) -> Result<Candidate, Flaw> {
        let old = self.job.patient.skill;
        let after = text_of(old, deeds);
        let skill = old.with_own_route(&after, &self.model_help.agent_context.shelf).map_err(|error| {
            let stops = deeds.last().is_some_and(|last| last.step.irreversible);
            let why = if stops {
                "; no attempt goes past an irreversible step, so a person must write the steps after it"
            } else {
                ""
            };
            format!("the new route does not load: {}{why}", error.title)
        })?;
        rules::check_improvement(old, &skill)?;
        if self.model_help.is_drafting
            && old.contract().expect.is_empty()
            && skill.outputs().is_empty()
        {
            return Err(
                "it reads no output, so nothing could show that the job is done"
                    .to_owned()
                    .into(),
            );
        }
        self.replay(
            Patient {
                skill: &skill,
                baseline: None,
            },
            &Draft::default().links(&skill),
        )
        .await?;
        let measured = match self.job.aim {
            Aim::Optimize(objective) => {
                Some(measure(self.lab, self.job.patient, &skill, objective).await?)
            }
            _ => None,
        };
        let before = old
            .files
            .route
            .as_ref()
            .map(|route| route.source.text.clone());
        Ok(Candidate::Whole {
            skill: Box::new(skill),
            change: Change {
                path: old.route_path(),
                before,
                after,
            },
            measured,
        })
    }

    /// Every case but the holdouts, which the proof alone runs.
    async fn replay(&self, patient: Patient<'_>, links: &[Link]) -> Result<(), Flaw> {
        for (number, case) in patient.skill.contract().checked_cases().iter().enumerate() {
            let (message, finding) =
                match self.lab.run(patient, number, links, Pace::Preview).await? {
                    Ending::Passed(_) => continue,
                    Ending::Stuck {
                        hitch: StepFailure::Fault(Fault::Unmet { span, .. }),
                        message,
                        ..
                    } => {
                        let finding = match case
                            .expect
                            .iter()
                            .find(|expectation| expectation.span == span)
                            .map(|it| &it.value)
                        {
                            Some(crate::skills::Expectation::Output(name, _)) => {
                                format!("the output `{name}` breaks its rule")
                            }
                            Some(expectation) => {
                                without_its_value(expectation, &Default::default())
                            }
                            None => "the outputs do not fit the contract".into(),
                        };
                        (message, finding)
                    }
                    Ending::Stuck { message, .. } | Ending::Rejected(message) => {
                        (message.clone(), message)
                    }
                };
            let lead = if number == self.job.case {
                "its replay failed"
            } else {
                "its replay with other inputs failed"
            };
            let route: Vec<String> = links.iter().map(|link| link.step().describe()).collect();
            let finding = format!("{lead}: {finding}\nThe route was:\n{}", route.join("\n"));
            return Err(Flaw {
                declined: format!("{lead}: {message}").into(),
                finding,
            });
        }
        Ok(())
    }
}

/// The skill's own file with these steps. What was there keeps its comments, and a `use` that was followed whole stays one step.
fn text_of(skill: &Skill, deeds: &[RecordedStep]) -> String {
    let Some(route) = &skill.files.route else {
        return Route::text_of(deeds.iter().map(|deed| &deed.step));
    };
    let number = |deed: &RecordedStep| deed.origin.map(|origin| skill.steps[origin].number);
    let own = deeds
        .chunk_by(|a, b| number(a).is_some() && number(a) == number(b))
        .flat_map(|group| {
            let is_whole = |number: &usize| {
                skill
                    .steps
                    .iter()
                    .filter(|planned| planned.number == *number)
                    .count()
                    == group.len()
            };
            match number(&group[0]).filter(is_whole) {
                Some(number) => vec![RecordedStep::from(route.steps[number - 1].step.clone())],
                None => group
                    .iter()
                    .map(|deed| RecordedStep::from(deed.step.clone()))
                    .collect(),
            }
        });
    let (own, old): (Vec<RecordedStep>, Vec<&Step>) = (
        own.collect(),
        route.steps.iter().map(|written| &written.step).collect(),
    );
    let pairs = align(&old, &own);
    let mut steps: Vec<Respliced> = own
        .into_iter()
        .zip(&pairs)
        .map(|(deed, pair)| Respliced {
            old: pair.filter(|&at| *old[at] == deed.step),
            step: deed.step,
        })
        .collect();
    if let Some(last) = pairs
        .last()
        .copied()
        .flatten()
        .filter(|_| deeds.last().is_some_and(|deed| deed.step.irreversible))
    {
        steps.extend((last + 1..old.len()).map(|at| Respliced {
            step: old[at].clone(),
            old: Some(at),
        }));
    }
    route.resplice(&steps).unwrap_or_else(|| {
        let cleanup = Route::text_of(route.cleanup.iter().map(|written| &written.step))
            .replacen("steps", "cleanup", 1);
        Route::text_of(steps.iter().map(|new| &new.step))
            + if route.cleanup.is_empty() {
                ""
            } else {
                &cleanup
            }
    })
}
