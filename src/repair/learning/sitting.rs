//! One attempt by the doer in a fresh context, and what code makes of it.

use super::notes::Notes;
use super::reviewed_guard::ReviewedGuard;
use super::route_learner::RouteLearner;
use super::score::Marks;
use crate::agent::{
    self, ActionPolicy, Ending, OpenGuard, Purpose, RecordedStep, Task, Turn, lessons,
};
use crate::diagnostic::quoted;
use crate::outcome::{Aim, Cause, Objective, Outputs};
use crate::repair::lab::Rejection;
use crate::runner::{Chooser, Execution, Fault, RouteEnding, Site, Tally};
use crate::skills::{Case, Expectation, Irreversible};

pub struct Sitting {
    pub deeds: Vec<RecordedStep>,
    pub turns: Vec<Turn>,
    pub outputs: Outputs,
    pub site: Site,
    pub score: i32,
    /// For the user. Nothing means that the contract held.
    pub failure: Option<String>,
    /// For the teacher, so with no expected value in them.
    pub findings: Vec<String>,
    pub picture: Option<Vec<u8>>,
    /// Another attempt would not help.
    pub halt: Option<Rejection>,
}

impl RouteLearner<'_> {
    pub(super) async fn sit(&self, notes: &Notes, number: usize) -> Result<Sitting, Rejection> {
        self.lab.ensure_site_is_clean()?;
        let (patient, agent_context) = (self.job.patient, self.model_help.agent_context);
        let (skill, case) = (
            patient.skill,
            &patient.skill.contract().every_case()[number],
        );
        let walk = patient
            .baseline
            .and_then(|baseline| baseline.cases.get(number));
        let mut execution =
            Execution::start(self.job.run_context, skill, case, walk, Chooser::Model).await?;
        let (reviewed_guard, open_guard) = (
            ReviewedGuard::new(self.lab, agent_context, patient, number, &execution),
            OpenGuard::of(&execution),
        );
        let conduct: &dyn ActionPolicy = if skill.steps.is_empty() {
            &open_guard
        } else {
            &reviewed_guard
        };
        let strategy = notes.strategy();
        let task = Task {
            guide: notes.guide.as_deref(),
            strategy: strategy.as_deref(),
            ..Task::new(self.purpose(), skill, case, conduct)
        };
        let attempt = agent::attempt(agent_context, &task, &mut execution).await;

        // An `allow` contract is about what comes after the irreversible step, so only the proof's last trial can judge it.
        let is_unjudged = matches!(attempt.ending, Ending::Previewed(_))
            && skill.contract().irreversible == Irreversible::Allow;
        let judged = match &attempt.ending {
            ending if ending.is_complete() && !is_unjudged => execution.judge(case, None).await,
            ending if ending.is_complete() => Ok(()),
            ending => Err(Fault::Ineffective(ending.to_string())),
        };
        let (tally, outputs, wanted) = (
            execution.tally(case).await,
            execution.scope.outputs.clone(),
            skill.outputs(),
        );
        let marks = Marks {
            outputs: (
                wanted
                    .iter()
                    .filter(|name| outputs.contains_key(*name))
                    .count(),
                wanted.len(),
            ),
            expectations: (
                tally.met.iter().filter(|met| **met).count(),
                tally.met.len(),
            ),
            finished: attempt.ending.is_complete(),
            forbidden: tally.forbidden,
        };
        let mut findings = vec![format!("The attempt ended: {}.", attempt.ending)];
        let (mut picture, mut turned_away) = (None, None);
        if let Err(fault) = &judged {
            findings.extend(unmet(case, &tally, &outputs, attempt.ending.is_complete()));
            picture = execution.picture().await;
            let failure = execution.diagnose(fault, None).await;
            turned_away = matches!(failure.cause, Cause::Blocked | Cause::Login)
                .then(|| Rejection::because(failure.cause, &failure.message));
        }
        let ending = if judged.is_ok() && !is_unjudged {
            RouteEnding::Passed
        } else {
            RouteEnding::FailedOffRoute
        };
        if let Err(failure) = execution.clean_up(ending, false).await {
            self.lab.note_failed_cleanup(skill.id(), &failure);
        }
        execution.save_session_or_warn().await;
        let halt = match attempt.ending {
            Ending::Halted { cause, message, .. } => Some(Rejection::because(cause, &message)),
            Ending::Model(error) => Some(error.into()),
            _ => turned_away,
        };
        if halt.is_none() {
            lessons::keep(
                agent_context,
                &skill.contract().goal,
                &execution.site,
                attempt.lessons,
            )
            .await;
        }
        let failure = judged.err().map(|fault| fault.to_string());
        let score = if failure.is_none() {
            100
        } else {
            marks.score()
        };
        Ok(Sitting {
            deeds: attempt.deeds,
            turns: attempt.turns,
            outputs,
            site: execution.site.clone(),
            score,
            failure,
            findings,
            picture,
            halt,
        })
    }

    fn purpose(&self) -> Purpose {
        match self.job.aim {
            Aim::Learn if self.model_help.is_drafting => Purpose::Draft,
            Aim::Learn => Purpose::Learn,
            _ if self.edits_text() => Purpose::Run,
            Aim::Repair => Purpose::Repair,
            Aim::Optimize(Objective::Latency) => Purpose::Latency,
            Aim::Optimize(Objective::Turns) => Purpose::Turns,
            Aim::Optimize(Objective::Reliability) => Purpose::Reliability,
        }
    }
}

/// Which expectations failed, and never what they expect.
fn unmet(case: &Case, tally: &Tally, outputs: &Outputs, is_complete: bool) -> Vec<String> {
    let failed = case
        .expect
        .iter()
        .zip(&tally.met)
        .zip(1..)
        .filter(|((_, met), _)| !**met);
    let finding = |expectation, number| {
        format!(
            "Expectation {number} of {}: {}",
            case.expect.len(),
            without_its_value(expectation, outputs)
        )
    };
    let mut findings: Vec<String> = failed
        .map(|((expectation, _), number)| finding(expectation, number))
        .collect();
    findings.extend(
        (tally.forbidden > 0)
            .then(|| "An output holds something that the contract forbids.".into()),
    );
    if findings.is_empty() && is_complete {
        findings.push(format!(
            "The outputs do not have the shape that the contract asks for: {}",
            quoted(&serde_json::json!(outputs).to_string())
        ));
    }
    findings
}

pub(super) fn without_its_value(expectation: &Expectation, outputs: &Outputs) -> String {
    match expectation {
        Expectation::See(_) => "The last page lacks a text that it should show.".into(),
        Expectation::Absent(_) => "The last page shows a text that it should not.".into(),
        Expectation::Url(_) => {
            "The last page is not at the address where the job should end.".into()
        }
        Expectation::Output(name, rules) => match outputs.get(name) {
            None => format!("The output `{name}` was not read."),
            Some(value) => {
                let rules: Vec<&str> = rules.iter().map(|rule| rule.name()).collect();
                format!(
                    "The output `{name}` was read as {}, which breaks its rule ({}).",
                    quoted(&value.to_string()),
                    rules.join(", ")
                )
            }
        },
    }
}
