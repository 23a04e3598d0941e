//! One attempt at one case, from a fresh context to its evidence.

use super::failure::Failure;
use super::{Execution, Fault, Manner, Rig, Taken, Walk, command};
use crate::clock::Time;
use crate::diagnostic::Diagnostic;
use crate::outcome::{Outputs, Trace};
use crate::skills::{Case, Irreversible, Mode, Planned, Skill};

#[derive(Default)]
pub struct Attempt {
    pub failure: Option<Failure>,
    pub outputs: Outputs,
    pub committed: bool,
    pub walk: Walk,
    pub trace: Trace,
    pub certificate_expires: Option<Time>,
    pub cleanup_trouble: Option<String>,
    /// The run's cookies, to be scrubbed.
    pub hidden: Vec<String>,
}

pub struct Terms<'a> {
    pub case: &'a Case,
    pub baseline: Option<&'a Walk>,
    pub commit: bool,
    /// A check removes what it made. A job that a caller asked for does not.
    pub clean_up: bool,
    pub run: &'a str,
    /// Keeps the files of cases and attempts apart.
    pub file_prefix: String,
}

impl From<Failure> for Attempt {
    fn from(failure: Failure) -> Self {
        Self { failure: Some(failure), ..Self::default() }
    }
}

pub async fn attempt(rig: &Rig, skill: &Skill, terms: Terms<'_>) -> Attempt {
    let attempted = match skill.mode() {
        Mode::Route => follow_route(rig, skill, terms).await,
        Mode::Command => command::attempt(rig, skill, terms.case, terms.commit).await,
        Mode::Agent => Err(Diagnostic::new(format!("{} has no route or command", skill.id()))
            .help("write its route.yaml")
            .into()),
    };
    attempted.unwrap_or_else(|fault| Failure::plain(skill, &fault).into())
}

async fn follow_route(rig: &Rig, skill: &Skill, terms: Terms<'_>) -> Result<Attempt, Fault> {
    let mut execution = Execution::start(rig, skill, terms.case, terms.baseline, false).await?;
    execution.keep = Some((rig.evidence_folder(terms.run), terms.file_prefix.clone()));
    let mut current = None;
    let ended =
        tokio::time::timeout(skill.contract().timeout().0, drive(&mut execution, &terms, &mut current)).await;

    let mut attempt =
        Attempt { walk: execution.walk(), outputs: execution.scope.outputs.clone(), ..Attempt::default() };
    if let Err(fault) = ended.unwrap_or(Err(Fault::Overran)) {
        attempt.failure = Some(execution.diagnose(&fault, current).await);
        attempt.hidden = execution.keep_failure(&fault).await;
    }
    attempt.trace = execution.trace();
    attempt.committed = execution.committed.is_some();
    let own = execution.exchanges(|exchange| execution.site.allows(&exchange.url));
    attempt.certificate_expires = own.iter().filter_map(|exchange| exchange.certificate_expires).min();
    attempt.cleanup_trouble = execution.finish(terms.clean_up, terms.commit, attempt.failure.is_none()).await;
    attempt.trace.files = execution.files;
    Ok(attempt)
}

/// A `preview` contract is judged before the first irreversible step, and an `allow` contract after the last step.
async fn drive<'a>(
    execution: &mut Execution<'a>,
    terms: &Terms<'_>,
    current: &mut Option<&'a Planned>,
) -> Result<(), Fault> {
    let skill = execution.skill;
    let mut previews = skill.contract().irreversible == Irreversible::Preview;
    let mut judged = false;
    let mut steps = skill.steps.iter().peekable();
    while let Some(&planned) = steps.peek() {
        *current = Some(planned);
        if execution.take(planned, Manner { commit: terms.commit && !previews, ..Manner::default() }).await?
            != Taken::Previewed
        {
            steps.next();
            continue;
        }
        *current = None;
        if previews {
            execution.judge(terms.case, None).await?;
        }
        if !terms.commit {
            return Ok(());
        }
        (previews, judged) = (false, true);
    }
    *current = None;
    if judged { Ok(()) } else { execution.judge(terms.case, None).await }
}
