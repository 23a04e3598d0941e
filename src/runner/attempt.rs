//! One attempt at one case, from a fresh context to its evidence.

use super::failure::Failure;
use super::freeze::FreezeDetector;
use super::{
    CaseRecording, Chooser, CleanupFailure, Execution, Fault, RouteEnding, RunContext, StepOptions,
    Taken, command,
};
use crate::clock::{Time, brief};
use crate::diagnostic::Diagnostic;
use crate::outcome::{Cause, Outputs, Trace, Verdict};
use crate::secret::Coverage;
use crate::skills::{Action, Case, Irreversible, Mode, Planned, Skill};

/// A model that chooses the steps: all of them in agent mode, or the rest of a route that broke.
#[async_trait::async_trait]
pub trait Driver: Sync {
    /// Does the job from step `from` of the route on, within its own budget, and has the contract judged.
    async fn drive(
        &self,
        execution: &mut Execution<'_>,
        case: &Case,
        commit: bool,
        from: usize,
    ) -> Result<(), Fault>;
}

#[derive(Default)]
pub struct Attempt {
    pub failure: Option<Failure>,
    pub outputs: Outputs,
    pub committed: bool,
    /// The route broke, and the driver went on.
    pub fell_back: bool,
    pub is_unjudged: bool,
    pub walk: CaseRecording,
    pub trace: Trace,
    pub certificate_expires: Option<Time>,
    /// Something went out that may have changed the site.
    pub may_have_written: bool,
    /// The contract held on the first page, before the job was done.
    pub held_on_first_page: bool,
    pub cleanup_failure: Option<CleanupFailure>,
    /// Why the session could not be saved.
    pub session_failure: Option<Fault>,
    /// The run's cookies, to be scrubbed.
    pub hidden: Vec<String>,
}

pub struct AttemptOptions<'a> {
    pub case: &'a Case,
    pub baseline: Option<&'a CaseRecording>,
    pub commit: bool,
    pub driver: Option<&'a dyn Driver>,
    /// A check removes what it made. A job that a caller asked for does not.
    pub is_check: bool,
    /// This attempt confirms the failure of an earlier one.
    pub is_second: bool,
    pub run: &'a str,
    /// Keeps the files of cases and attempts apart.
    pub file_prefix: String,
}

impl From<Failure> for Attempt {
    fn from(failure: Failure) -> Self {
        Self {
            failure: Some(failure),
            ..Self::default()
        }
    }
}

pub async fn attempt(
    run_context: &RunContext,
    skill: &Skill,
    terms: AttemptOptions<'_>,
) -> Attempt {
    let freeze_detector = FreezeDetector::start();
    let attempted = match skill.mode() {
        Mode::Command => command::attempt(run_context, skill, terms.case, terms.commit).await,
        Mode::Agent if terms.driver.is_none() => Err(Diagnostic::new(format!(
            "{} has no route, and no model is set",
            skill.id()
        ))
        .help("write its route.yaml, or set `model` in healing/policy.yaml")
        .into()),
        Mode::Route | Mode::Agent => take_steps(run_context, skill, terms).await,
    };
    let mut attempt = attempted.unwrap_or_else(|fault| Failure::plain(skill, &fault).into());

    // A refusal is the site's own word. Any other failure may be a time-out that ran out while we stood still.
    if let Some(freeze) = freeze_detector.finish()
        && let Some(failure) = &mut attempt.failure
        && failure.cause.verdict() == Verdict::Fail
        && !failure.cause.turns_us_away()
    {
        let message = format!(
            "this process stood still for {}, so the run says nothing of the site",
            brief(freeze)
        );
        *failure = Failure::told(skill, Cause::Frozen, message);
    }
    attempt
}

async fn take_steps(
    run_context: &RunContext,
    skill: &Skill,
    terms: AttemptOptions<'_>,
) -> Result<Attempt, Fault> {
    let chooser = if terms.driver.is_some() {
        Chooser::Model
    } else {
        Chooser::Route
    };
    let mut execution =
        Execution::start(run_context, skill, terms.case, terms.baseline, chooser).await?;
    execution.keep = Some((
        run_context.evidence_folder(terms.run),
        terms.file_prefix.clone(),
    ));
    if !terms.is_check {
        execution.download_coverage = Coverage::Declared;
    }

    let mut position = Position::default();
    let mut ended = match terms.driver {
        Some(driver) if skill.mode() == Mode::Agent => {
            driver
                .drive(&mut execution, terms.case, terms.commit, 0)
                .await
        }
        _ => {
            let route = follow_route(&mut execution, &terms, &mut position);
            tokio::time::timeout(skill.contract().timeout().0, route)
                .await
                .unwrap_or(Err(Fault::Overran))
        }
    };

    // The driver takes over in the last attempt. A job that has written gets no second one.
    let mut fell_back = false;
    if let (Err(fault), Some(driver), Some(broken)) = (&ended, terms.driver, position.step)
        && (terms.is_second || execution.has_sent_a_write())
        && !execution.has_committed()
        && execution.diagnose(fault, position.step).await.cause == Cause::Drift
    {
        let from = skill
            .steps
            .iter()
            .take_while(|planned| !std::ptr::eq(*planned, broken))
            .count();
        execution.forbid_repeated_writes();
        ended = driver
            .drive(&mut execution, terms.case, terms.commit, from)
            .await;
        fell_back = true;
    }

    let mut attempt = Attempt {
        walk: execution.walk(),
        outputs: execution.scope.outputs.clone(),
        fell_back,
        is_unjudged: execution.is_unjudged,
        held_on_first_page: position.held_on_first_page,
        ..Attempt::default()
    };
    match ended {
        Ok(()) => execution.remember_tokens().await,
        Err(fault) => {
            attempt.failure = Some(execution.diagnose_in_full(&fault, position.step).await);
            attempt.hidden = execution.credentials_in_cookies().await;
            execution.keep_page(&fault, "failure.png", "page.txt").await;
        }
    }
    attempt.trace = execution.trace();
    attempt.committed = execution.has_committed();
    attempt.may_have_written = execution.has_sent_a_write();
    let own = execution.exchanges(|exchange| execution.site.allows(&exchange.url));
    attempt.certificate_expires = own
        .iter()
        .filter_map(|exchange| exchange.certificate_expires)
        .min();

    if terms.is_check {
        let ending = if attempt.failure.is_none() {
            RouteEnding::Passed
        } else {
            RouteEnding::Failed
        };
        let has_texts = !execution.texts_of_own_record().is_empty();
        let failure = execution.clean_up(ending, terms.commit).await.err();
        attempt.walk.hid_its_record = has_texts && !execution.has_seen_own_record;
        // Where a route has broken, a sign-out that fails as well is no news.
        attempt.cleanup_failure =
            failure.filter(|failure| ending == RouteEnding::Passed || failure.left_a_record);
    }
    attempt.session_failure = execution.save_session().await.err();
    attempt.trace.files = execution.files;
    Ok(attempt)
}

/// How far a route got. It is read even if the route runs out of time.
#[derive(Default)]
struct Position<'a> {
    /// The step that is being taken. There is none while the contract is judged.
    step: Option<&'a Planned>,
    held_on_first_page: bool,
}

/// A `preview` contract is judged before the first irreversible step, and an `allow` contract after the last step.
async fn follow_route<'a>(
    execution: &mut Execution<'a>,
    terms: &AttemptOptions<'_>,
    position: &mut Position<'a>,
) -> Result<(), Fault> {
    let skill = execution.skill;
    let mut previews = skill.contract().irreversible == Irreversible::Preview;
    let mut judged = false;
    let mut steps = skill.steps.iter().peekable();
    while let Some(&planned) = steps.peek() {
        position.step = Some(planned);
        if execution
            .take(
                planned,
                StepOptions {
                    commit: terms.commit && !previews,
                    ..StepOptions::default()
                },
            )
            .await?
            != Taken::Previewed
        {
            if terms.is_check && is_opening(skill, planned) {
                position.held_on_first_page = execution.holds_already(terms.case).await;
            }
            steps.next();
            continue;
        }
        position.step = None;
        if previews {
            execution.judge(terms.case, None).await?;
        }
        if !terms.commit {
            execution.is_unjudged = !previews;
            return Ok(());
        }
        (previews, judged) = (false, true);
    }
    position.step = None;
    if judged {
        Ok(())
    } else {
        execution.judge(terms.case, None).await
    }
}

/// Whether this step opens the first page of a route that goes on to do something before it is judged.
fn is_opening(skill: &Skill, planned: &Planned) -> bool {
    let [first, rest @ ..] = &skill.steps[..] else {
        return false;
    };
    let mut judged_steps = rest
        .iter()
        .take_while(|later| !later.step.irreversible || skill.check_commits());
    std::ptr::eq(first, planned)
        && matches!(first.step.action, Action::Open(_))
        && judged_steps.any(|later| later.step.action.acts() && !later.step.optional)
}
