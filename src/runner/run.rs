//! A whole run: each case in order, with a failure confirmed by a second attempt.

use std::time::Duration;

use chrono::TimeDelta;
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use tokio::time::Instant;

use super::attempt::{Attempt, AttemptOptions, attempt};
use super::failure::Failure;
use super::{Baseline, Driver, Fault, RunContext, Site};
use crate::clock::{self, Time, brief};
use crate::diagnostic::Diagnostic;
use crate::http::is_write;
use crate::outcome::{Cause, Evidence, Outputs, Run, Trace, Verdict, Warning};
use crate::secret::{Coverage, Scrubbed, scrub_also};
use crate::skills::{Action, Case, Irreversible, Mode, Skill};
use crate::store::Lock;

const WEAK_CONTRACT: &str = "the contract already holds on the first page, so it can pass on a broken site \
    and can prove no repair: have it expect something that only the finished job shows";
const CERTIFICATE_NOTICE: TimeDelta = TimeDelta::days(14);

pub struct RunOptions<'a> {
    /// The run's id, which names its evidence folder.
    pub id: String,
    pub purpose: Purpose,
    pub baseline: Option<&'a Baseline>,
    /// The wait before the second attempt, which lets a short deploy end.
    pub confirm_after: Duration,
    /// A skill in agent mode needs one. With a route, it finishes the job if the last attempt drifts.
    pub driver: Option<&'a dyn Driver>,
}

pub enum Purpose {
    Check,
    /// Once, for a caller.
    Job {
        inputs: IndexMap<String, String>,
        commit: bool,
    },
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Finished {
    pub run: Run,
    pub trace: Scrubbed<Trace>,
    /// From a check that passed.
    pub baseline: Option<Baseline>,
    /// The outputs with the tokens that `run` hides. They are for a caller alone, and are never stored.
    #[serde(skip)]
    pub outputs_for_caller: Scrubbed<Outputs>,
}

impl Finished {
    /// For a run that never reached its site.
    pub fn unattempted(run: Run, trace: Scrubbed<Trace>) -> Self {
        Self {
            run,
            trace,
            baseline: None,
            outputs_for_caller: Scrubbed::default(),
        }
    }
}

#[derive(Default)]
struct Progress {
    /// The last attempt at each case that was reached.
    attempts: Vec<Attempt>,
    /// A failure that the second attempt did not confirm.
    unconfirmed: Option<(usize, Attempt)>,
    committed: bool,
    slowest: Duration,
}

impl Skill {
    /// Whether a check of it may send something that cannot be taken back.
    pub fn check_commits(&self) -> bool {
        self.contract().irreversible == Irreversible::Allow && self.can_commit()
    }

    /// Why no repair is looked for after a failure of it, if that is so.
    pub fn bar_to_repair(&self, has_committed: bool) -> Option<&'static str> {
        let bars = [
            (
                !self.contract().may_heal(),
                "its contract says `heal: false`",
            ),
            (
                self.mode() == Mode::Command,
                "it runs a command, which is not ours to change; `learn` can give it a route",
            ),
            (
                self.contract().expect.is_empty(),
                "its contract expects nothing, so no repair could be proven",
            ),
            (
                has_committed,
                "it broke after an irreversible step, which is left to a person",
            ),
        ];
        bars.into_iter()
            .find_map(|(applies, why)| applies.then_some(why))
    }

    /// Refuses a preview of a program that may not know how to stop before an irreversible step.
    pub fn ensure_previewable(&self) -> Result<(), Diagnostic> {
        if self.mode() != Mode::Command || self.contract().supports_preview {
            return Ok(());
        }
        let error = Diagnostic::new(format!(
            "{} was not run: its command may not stop for a preview",
            self.id()
        ));
        Err(error.help(
            "if it takes no irreversible step while SKILLKEEPER_COMMIT is 0, add `supports_preview: true` to its check.yaml",
        ))
    }

    pub fn can_commit(&self) -> bool {
        self.mode() != Mode::Route || self.steps.iter().any(|planned| planned.step.irreversible)
    }
}

pub async fn run(run_context: &RunContext, skill: &Skill, order: RunOptions<'_>) -> Finished {
    let (started_at, started) = (clock::now(), Instant::now());

    let mut progress = Progress::default();
    if let Err(fault) = go_through(run_context, skill, &order, &mut progress).await {
        progress.attempts.push(Failure::plain(skill, &fault).into());
    }
    if let (
        Purpose::Job { inputs, .. },
        Some(Attempt {
            failure: Some(failure),
            ..
        }),
    ) = (&order.purpose, progress.attempts.last_mut())
    {
        failure.doubt_inputs(skill, inputs);
    }
    let mut finished = conclude(skill, progress, order.id, started_at, started.elapsed());
    if !finished.trace.files.is_empty() {
        let path = run_context
            .evidence_folder(&finished.run.run)
            .to_string_lossy()
            .into_owned();
        finished.run.evidence = Some(Evidence {
            path,
            ..Evidence::default()
        });
    }
    finished
        .baseline
        .take_if(|_| !matches!(order.purpose, Purpose::Check));
    finished
}

async fn go_through(
    run_context: &RunContext,
    skill: &Skill,
    order: &RunOptions<'_>,
    progress: &mut Progress,
) -> Result<(), Fault> {
    let (cases, commit) = match &order.purpose {
        Purpose::Check => (skill.contract().checked_cases(), skill.check_commits()),
        Purpose::Job { inputs, commit } => (vec![skill.case_of_job(inputs, *commit)?], *commit),
    };
    let is_check = matches!(order.purpose, Purpose::Check);
    let _lock = lock_if_writing(run_context, skill, &cases[0], commit).await?;
    for (number, case) in cases.iter().enumerate() {
        for is_second in [false, true] {
            let prefix = [
                (number > 0, format!("case-{number}-")),
                (is_second, "again-".into()),
            ];
            let terms = AttemptOptions {
                case,
                baseline: order
                    .baseline
                    .and_then(|baseline| baseline.cases.get(number)),
                commit,
                driver: if is_second || may_need_driver_at_once(skill) {
                    order.driver
                } else {
                    None
                },
                is_check,
                is_second,
                run: &order.id,
                file_prefix: prefix
                    .into_iter()
                    .filter_map(|(applies, text)| applies.then_some(text))
                    .collect(),
            };
            let started = Instant::now();
            let attempt = attempt(run_context, skill, terms).await;
            progress.committed |= attempt.committed;
            let cause = attempt.failure.as_ref().map(|failure| failure.cause);
            // A check's writes are test data. A caller's are real, and must not be sent twice.
            let cannot_repeat = progress.committed || (!is_check && attempt.may_have_written);
            if is_second || cannot_repeat || !cause.is_some_and(needs_confirming) {
                progress.slowest = progress.slowest.max(started.elapsed());
                progress.attempts.push(attempt);
                if cause.is_some() {
                    return Ok(());
                }
                break;
            }
            progress.unconfirmed = Some((number, attempt));
            tokio::time::sleep(order.confirm_after).await;
        }
    }
    Ok(())
}

/// A driver needs a browser. A route of requests that only read always gets a second attempt, so it starts without one.
fn may_need_driver_at_once(skill: &Skill) -> bool {
    skill.needs_browser()
        || skill
            .steps
            .iter()
            .any(|planned| planned.step.action.may_write())
}

/// The others would come again, and refused credentials must not be tried twice.
fn needs_confirming(cause: Cause) -> bool {
    !matches!(cause, Cause::Config | Cause::Busy | Cause::Login)
}

async fn lock_if_writing(
    run_context: &RunContext,
    skill: &Skill,
    case: &Case,
    commit: bool,
) -> Result<Option<Lock>, Fault> {
    let sends = |action: &Action| matches!(action, Action::Request(request) if is_write(request.method.as_str()));
    let writes = skill
        .steps
        .iter()
        .any(|planned| sends(&planned.step.action) && !planned.step.irreversible);
    if !(writes || commit && skill.can_commit()) {
        return Ok(None);
    }
    run_context
        .lock(
            &Site::of(skill, &skill.scope(&run_context.vault, case)?)?,
            skill.contract().timeout().0,
        )
        .await
        .map(Some)
}

fn conclude(
    skill: &Skill,
    progress: Progress,
    id: String,
    started_at: Time,
    duration: Duration,
) -> Finished {
    let Progress {
        attempts,
        unconfirmed,
        committed,
        slowest,
    } = progress;
    let failed = attempts
        .iter()
        .enumerate()
        .find(|(_, attempt)| attempt.failure.is_some());
    let flaked = unconfirmed.as_ref().map(|(case, attempt)| (*case, attempt));
    let is_flaky = flaked.is_some() && !attempts[0].fell_back;
    let (case, shown) = failed.or(flaked).unwrap_or((0, &attempts[0]));
    let all = attempts.iter().chain(flaked.map(|(_, attempt)| attempt));
    let cleanup_failure = all
        .clone()
        .find_map(|attempt| attempt.cleanup_failure.as_ref());
    let mut failure = shown.failure.clone();
    if failed.is_some() {
        failure = failure.map(|failure| failure.advise(skill, committed, cleanup_failure));
    }
    let confirmed = failure.as_ref().filter(|_| failed.is_some());
    let mut warnings = warnings(
        skill,
        &attempts,
        confirmed.is_none().then_some(slowest),
        started_at,
    );
    if let Some(cleanup_failure) = cleanup_failure {
        warnings.push((Warning::Cleanup, cleanup_failure.to_string()));
    }
    if confirmed.is_none()
        && failure
            .as_ref()
            .is_some_and(|failure| failure.cause.verdict() == Verdict::Error)
    {
        warnings.push((
            Warning::Interrupted,
            "that was our trouble, and not the site's".into(),
        ));
    }
    let told = failure
        .iter()
        .map(|failure| failure.message.as_str())
        .chain(warnings.iter().map(|(_, text)| text.as_str()));
    let message = Some(told.collect::<Vec<_>>().join("; ")).filter(|message| !message.is_empty());
    let trace = Trace {
        report: failure.as_ref().map(|failure| failure.report.clone()),
        files: all
            .flat_map(|attempt| attempt.trace.files.clone())
            .collect(),
        signature: confirmed
            .map(|failure| signature(skill, case, failure))
            .unwrap_or_default(),
        ..shown.trace.clone()
    };
    let run = Run {
        skill: skill.id().to_owned(),
        run: id,
        verdict: confirmed.map_or(
            if is_flaky {
                Verdict::Flaky
            } else {
                Verdict::Pass
            },
            |failure| failure.cause.verdict(),
        ),
        cause: confirmed.map(|failure| failure.cause),
        step: failure.as_ref().and_then(|failure| failure.step),
        case: failure.as_ref().map(|_| case),
        message: message.map(|message| scrub_also(&message, &shown.hidden)),
        outputs: Scrubbed::outputs(&attempts[0].outputs, Coverage::All(&shown.hidden)),
        committed,
        warnings: warnings.iter().map(|(warning, _)| *warning).collect(),
        started_at,
        duration_ms: clock::millis(duration),
        evidence: None,
        hash: Some(skill.hash.clone()),
        spend: None,
        slot: None,
        locations: Vec::new(),
    };
    let walks = || {
        Scrubbed::new(
            &attempts
                .iter()
                .map(|attempt| attempt.walk.clone().with_scrubbed_data())
                .collect(),
        )
    };
    let baseline = confirmed.is_none().then(|| Baseline {
        hash: skill.hash.clone(),
        at: started_at,
        cases: walks(),
    });
    let outputs_for_caller = Scrubbed::outputs(&attempts[0].outputs, Coverage::Declared);
    Finished {
        run,
        trace: Scrubbed::without(&trace, &shown.hidden),
        baseline,
        outputs_for_caller,
    }
}

/// `passed_in` is the time of the slowest case, if the run passed.
fn warnings(
    skill: &Skill,
    attempts: &[Attempt],
    passed_in: Option<Duration>,
    now: Time,
) -> Vec<(Warning, String)> {
    let slow = passed_in
        .zip(skill.contract().slow_after)
        .filter(|(took, limit)| *took > limit.0);
    let expiry = attempts
        .iter()
        .filter_map(|attempt| attempt.certificate_expires)
        .min();
    let expiry = expiry.filter(|expiry| passed_in.is_some() && *expiry - now <= CERTIFICATE_NOTICE);
    let is_contract_weak =
        passed_in.is_some() && attempts.iter().all(|attempt| attempt.held_on_first_page);
    let warnings = [
        slow.map(|(took, limit)| {
            (
                Warning::Slow,
                format!("slow: it took {}, and `slow_after` is {limit}", brief(took)),
            )
        }),
        expiry.map(|expiry| {
            (
                Warning::Certificate,
                format!("the site's certificate expires on {}", expiry.date_naive()),
            )
        }),
        attempts
            .iter()
            .find_map(|attempt| attempt.session_failure.as_ref())
            .map(|fault| {
                (
                    Warning::Session,
                    format!("the session was not saved: {fault}"),
                )
            }),
        is_contract_weak.then(|| (Warning::WeakContract, WEAK_CONTRACT.to_owned())),
        attempts[0].is_unjudged.then(|| {
            (
                Warning::Unjudged,
                "it stopped before the irreversible step, so the contract was not judged"
                    .to_owned(),
            )
        }),
        passed_in.filter(|_| attempts[0].fell_back).map(|_| {
            (
                Warning::Fallback,
                "a model finished the job from there".to_owned(),
            )
        }),
    ];
    warnings.into_iter().flatten().collect()
}

/// Digits are left out, as counts and dates change while a page stays the same.
fn signature(skill: &Skill, case: usize, failure: &Failure) -> String {
    let controls =
        crate::secret::scrub(failure.controls.join("\n")).replace(|c: char| c.is_numeric(), "");
    let facts = format!(
        "{} {case} {:?} {:?} {controls}",
        skill.hash, failure.cause, failure.step
    );
    hex::encode(&Sha256::digest(facts)[..8])
}
