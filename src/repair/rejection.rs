//! The reasons why a candidate, or a whole repair, is turned down.
//!
//! Each message is written for the person who must then make the repair by hand.

use super::guard::{BlockedRequest, Refusal, RequestRefusal};
use super::judge::Objection;
use crate::agent::review::ReviewError;
use crate::diagnostic::{Diagnostic, quoted};
use crate::model::ModelError;
use crate::outcome::{Aim, Cause};
use crate::runner::Fault;

/// Why a candidate was not accepted, or why a repair ended with nothing.
#[derive(Debug, thiserror::Error)]
pub enum Rejection {
    #[error("it has none of the steps that the other skill's repair changes")]
    FixDoesNotApply,

    #[error("the repair met a bug of ours, which the log names")]
    Panicked,

    #[error("it reached the budget's limit of `time: {limit}`, after {trials} trials")]
    OutOfTime { limit: String, trials: usize },

    #[error("it reached the limit of {limit} trials")]
    TooManyTrials { limit: usize },

    #[error("only a model can do this, and none is set")]
    NoModel,

    /// Trouble that says nothing about the route, such as a refused sign-in or a bot wall.
    #[error("it stopped, because {}: {message}", .cause.headline())]
    Interrupted { cause: Cause, message: String },

    /// The site failed while the old route ran, so not even a model could learn anything from it.
    #[error("{0}")]
    SiteDown(TrialRejection),

    #[error(transparent)]
    Model(#[from] ModelError),

    /// A trial left a record on the site, and each further trial would leave another.
    #[error(
        "a trial of {skill} could not clean up, so no more were run: {failure}. \
         Fix the cleanup first"
    )]
    RecordLeft { skill: String, failure: String },

    #[error(
        "the skill passes again as it is: the site has recovered, or a trial dismissed something that \
         is shown only once"
    )]
    Recovered,

    #[error("the old text passes again, so there is nothing to repair")]
    TextRecovered,

    #[error("{explanation}")]
    SearchFailed {
        explanation: String,

        /// A control of the old route is there and broken. A model must not go around it either.
        is_site_bug: bool,
    },

    #[error("{}. Then a model tried: {model}", .search.to_string().trim_end_matches('.'))]
    SearchAndModelFailed { search: Box<Self>, model: Box<Self> },

    #[error(transparent)]
    Submission(#[from] SubmissionError),

    #[error(transparent)]
    Format(#[from] FormatError),

    #[error(transparent)]
    Rule(#[from] RuleViolation),

    #[error(
        "the contract already holds on the first page, so it is too weak to prove a change: have \
         it expect something that only the finished job shows"
    )]
    WeakContract,

    #[error("the first page could not be judged: {0}")]
    FirstPageNotJudged(TrialRejection),

    #[error("the old steps could not be tried again: {0}")]
    OldRouteNotRetried(TrialRejection),

    #[error("{0}")]
    ProofFailed(ProofFailure),

    /// The proof failed for another skill that uses the changed route.
    #[error("{0}")]
    RelatedSkill(Box<Self>),

    #[error("the new route passed {new_passes} of {trials} trials, and the old one {old_passes}")]
    LessReliable {
        trials: usize,
        old_passes: usize,
        new_passes: usize,
    },

    #[error("`{output}` would be {}, where the old route gives {}", quoted(.new), quoted(.old))]
    OutputDiffers {
        output: String,
        old: String,
        new: String,
    },

    #[error("the attempt took no step")]
    NoSteps,

    #[error("it reads no output, so nothing could show that the job is done")]
    NoOutputs,

    #[error("{inputs} failed: {message}")]
    ReplayFailed {
        inputs: ReplayInputs,
        message: String,
    },

    /// `finding` is the message without any value that the contract expects.
    #[error("the route failed {how}: {message}")]
    NotGeneral {
        how: String,
        message: String,
        finding: String,
    },

    #[error("the new text failed in case {case}: {message}")]
    TextFailed { case: usize, message: String },

    #[error("a change passed its proof, but {0}")]
    ReviewFailed(ReviewError),

    /// The learning loop stopped before its first attempt.
    #[error("{0}")]
    NotStarted(StopReason),

    /// The learning loop stopped without a result.
    #[error("{}, and {reason}.{}", nothing_found(.aim), last_attempt(.last_outcome.as_deref()))]
    GaveUp {
        aim: Aim,
        reason: StopReason,
        last_outcome: Option<String>,
    },
}

impl Rejection {
    /// Returns whether no other candidate would do better, so that none should be looked for.
    pub fn is_final(&self) -> bool {
        match self {
            Self::Panicked
            | Self::OutOfTime { .. }
            | Self::TooManyTrials { .. }
            | Self::NoModel
            | Self::Interrupted { .. }
            | Self::SiteDown(_)
            | Self::Model(_)
            | Self::RecordLeft { .. }
            | Self::Recovered
            | Self::TextRecovered
            | Self::Submission(_)
            | Self::WeakContract
            | Self::OldRouteNotRetried(_)
            | Self::ReviewFailed(_)
            | Self::NotStarted(_)
            | Self::GaveUp { .. } => true,

            Self::Format(_)
            | Self::Rule(_)
            | Self::FirstPageNotJudged(_)
            | Self::LessReliable { .. }
            | Self::OutputDiffers { .. }
            | Self::NoSteps
            | Self::NoOutputs
            | Self::ReplayFailed { .. }
            | Self::NotGeneral { .. }
            | Self::FixDoesNotApply
            | Self::TextFailed { .. } => false,

            Self::SearchFailed { is_site_bug, .. } => *is_site_bug,
            // An irreversible step is taken once, even if there is another candidate.
            Self::ProofFailed(failure) => failure.was_committing,
            Self::SearchAndModelFailed { model, .. } => model.is_final(),
            Self::RelatedSkill(rejection) => rejection.is_final(),
        }
    }

    /// Says the same for the teacher, who may learn nothing of expectations and holdouts.
    pub fn to_finding(&self) -> String {
        match self {
            Self::ProofFailed(failure) => {
                format!(
                    "its route replayed, and then failed the proof {}",
                    failure.finding
                )
            }
            Self::NotGeneral { how, finding, .. } => format!("its route failed {how}: {finding}"),
            Self::RelatedSkill(_) => "its route failed for another skill that shares it".to_owned(),
            Self::OutputDiffers { output, .. } => {
                format!("its route gives another `{output}` than the old one")
            }
            _ => self.to_string(),
        }
    }

    /// Returns what cut the repair short, if that says nothing about the route.
    pub fn cause(&self) -> Option<Cause> {
        match self {
            Self::Interrupted { cause, .. } => Some(*cause),
            Self::SiteDown(_) => Some(Cause::SiteDown),
            Self::Model(error) => error.cause(),
            Self::SearchAndModelFailed { model, .. } => model.cause(),
            // Another skill's refused sign-in says nothing about this skill's credentials.
            Self::RelatedSkill(rejection) => {
                rejection.cause().filter(|cause| *cause != Cause::Login)
            }
            _ => None,
        }
    }
}

impl From<Fault> for Rejection {
    fn from(fault: Fault) -> Self {
        Self::Interrupted {
            cause: fault.internal_cause().unwrap_or(Cause::Browser),
            message: fault.to_string(),
        }
    }
}

fn nothing_found(aim: &Aim) -> &'static str {
    match aim {
        Aim::Optimize(_) => "Nothing better was found",
        Aim::Repair | Aim::Learn => "No attempt passed",
    }
}

fn last_attempt(outcome: Option<&str>) -> String {
    match outcome {
        Some(outcome) => format!(" The last attempt: {}.", outcome.trim_end_matches('.')),
        None => String::new(),
    }
}

/// Why a subject could not write steps as files, or load them back.
#[derive(Debug, thiserror::Error)]
pub enum FormatError {
    #[error("{path} cannot be edited in place: {remedy}")]
    NotEditable { path: String, remedy: &'static str },

    #[error("the locator at {place} {reason}, so only a person may change it")]
    WeakensAssertion { place: String, reason: &'static str },

    #[error("the change would alter an assertion or a timeout in {path}, which only a person may")]
    ChangesAssertions { path: String },

    #[error("a step that waits, reads or asserts is never removed or moved")]
    DropsAssertion,

    #[error("the call is written outside the project, or with arguments that could be lost")]
    CallNotUnderstood,

    #[error("a repair writes no such call into a test")]
    NoSuchCall,

    #[error(
        "`{0}` must run before this test and may use the same line, so it would try the change \
         with no guard"
    )]
    ChangesPrerequisite(String),

    #[error("a test is only ever edited, and never written anew")]
    OnlyEdits,

    #[error("the new route does not load: {0}")]
    InvalidChange(Diagnostic),

    #[error("the new route does not load: {}", .0.title)]
    InvalidRecording(Diagnostic),

    /// The recording is invalid, and ends at an irreversible step.
    #[error(
        "the new route does not load: {}; no attempt goes past an irreversible step, so a person \
         must write the steps after it",
        .0.title
    )]
    UnfinishedRecording(Diagnostic),
}

/// Why a submitted route is refused before any trial.
#[derive(Debug, thiserror::Error)]
pub enum SubmissionError {
    #[error("`{step}` was ruled out: {objection}")]
    Objection {
        step: String,
        objection: ReviewError,
    },

    #[error("`{step}` was ruled out: a repair brings no script")]
    Script { step: String },

    #[error("`{step}` was ruled out: a secret can only be typed into its field")]
    LeaksSecret { step: String },

    #[error("its steps are those of the old route")]
    Unchanged,

    #[error("it would change a `use`d skill that is not offered here")]
    ChangesOtherSkill,
}

/// A rule that a new route breaks, as its text alone shows.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum RuleViolation {
    #[error("the new route would hold a secret")]
    HoldsSecret,

    #[error("the new route would no longer use `{0}`")]
    LosesValue(String),

    #[error("`{step}` would not pick its element by its state, as `{old_target}` does")]
    LosesState { step: String, old_target: String },

    #[error("the new route would have no cleanup")]
    LosesCleanup,

    #[error("`{step}` would type another value than the old route did")]
    TypesOtherValue { step: String },

    #[error("`{step}` holds the value of the input `{input}`, and not its template")]
    HardCodesInput { step: String, input: String },

    #[error("`{step}` picks its record by {}, which is an output of this run", quoted(.value))]
    HoldsOutput { step: String, value: String },

    #[error("the route would not use the input `{0}`")]
    IgnoresInput(String),

    #[error("`{step}` would be a new irreversible step")]
    AddsIrreversibleStep { step: String },

    #[error("`{step}` would lose its irreversible mark")]
    LosesIrreversibleMark { step: String },

    #[error("the new route would not have the old one's irreversible steps")]
    ChangesIrreversibleSteps,

    #[error("`{step}` would become optional")]
    MakesStepOptional { step: String },

    #[error("`{step}` would go a way that no visitor goes")]
    TakesShortcut { step: String },

    #[error("the new route would take an output from a script, or call a tool of the page's")]
    AddsScript,
}

/// Why a trial was stopped in a way that no further edit can build on.
#[derive(Debug, thiserror::Error)]
pub enum TrialRejection {
    #[error("`{step}` was ruled out: {reason}")]
    Step { step: String, reason: StepRejection },

    #[error("`{step}` cannot be left out: {objection}")]
    Removal { step: String, objection: Objection },

    /// The guard blocked a request that no step has caused.
    #[error("{0}")]
    Blocked(BlockedRequest),

    #[error("it would go around `{step}`, whose element is still there")]
    Bypass { step: String },

    #[error("the site failed during a trial: {message}")]
    SiteDown { message: String },
}

impl TrialRejection {
    /// Returns a short name for the reason, by which refusals can be counted.
    pub fn kind(&self) -> &'static str {
        match self {
            Self::Step { reason, .. } => reason.kind(),
            Self::Removal { objection, .. } => objection.into(),
            Self::Blocked(request) => (&request.reason).into(),
            Self::Bypass { .. } => "bypass",
            Self::SiteDown { .. } => "site_down",
        }
    }

    /// Returns whether the guard held back a write of which it knew nothing, good or bad.
    pub fn is_unknown_write(&self) -> bool {
        match self {
            Self::Step {
                reason: StepRejection::Blocked(request),
                ..
            }
            | Self::Blocked(request) => matches!(request.reason, RequestRefusal::UnknownWrite),
            _ => false,
        }
    }

    /// Returns whether evidence was only missing, and nothing spoke against the steps.
    pub fn is_lack_of_evidence(&self) -> bool {
        match self {
            Self::Step {
                reason: StepRejection::Objection(objection),
                ..
            }
            | Self::Removal { objection, .. } => matches!(objection, Objection::NoWitness),
            _ => false,
        }
    }
}

/// Something that a search did not try, or did not accept.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct RuledOut {
    /// A short name for the reason, by which refusals can be counted.
    pub kind: &'static str,

    pub reason: String,
}

impl From<&TrialRejection> for RuledOut {
    fn from(rejection: &TrialRejection) -> Self {
        Self {
            kind: rejection.kind(),
            reason: rejection.to_string(),
        }
    }
}

/// Why one step of a trial was ruled out.
#[derive(Debug, thiserror::Error)]
pub enum StepRejection {
    #[error(transparent)]
    Refused(#[from] Refusal),

    #[error(transparent)]
    Blocked(BlockedRequest),

    #[error(transparent)]
    Objection(#[from] Objection),

    /// The runner did not take the step. The text is that of its fault.
    #[error("{0}")]
    Forbidden(String),
}

impl StepRejection {
    pub fn kind(&self) -> &'static str {
        match self {
            Self::Refused(refusal) => refusal.into(),
            Self::Blocked(request) => (&request.reason).into(),
            Self::Objection(objection) => objection.into(),
            Self::Forbidden(_) => "forbidden",
        }
    }
}

/// A trial of the proof that did not pass.
#[derive(Debug, thiserror::Error)]
#[error(
    "{change} failed its proof, in case {case} of {skill}{}: {message}",
    if *.was_committing { ", in the trial that was to take the irreversible step" } else { "" }
)]
pub struct ProofFailure {
    /// A phrase that names the change by its new steps.
    pub change: String,

    pub skill: String,
    pub case: usize,

    /// Whether the trial was to take the irreversible step.
    pub was_committing: bool,

    pub message: String,

    /// Which trial failed, without the values of expectations and holdouts.
    pub finding: String,
}

/// The inputs with which a doer's steps were replayed.
#[derive(Clone, Copy, Debug, strum::Display)]
pub enum ReplayInputs {
    /// The inputs that the doer had.
    #[strum(to_string = "its replay")]
    Same,

    #[strum(to_string = "its replay with other inputs")]
    Other,
}

/// Why the learning loop makes no further attempt.
#[derive(Debug, thiserror::Error)]
pub enum StopReason {
    #[error("a request for changes gets one attempt")]
    ChangeRequestAttempted,

    #[error("{iterations} iterations in a row brought no gain")]
    Stalled { iterations: usize },

    #[error("{0}")]
    BudgetSpent(ModelError),

    #[error("the teacher stopped: {0}")]
    TeacherStopped(String),
}
