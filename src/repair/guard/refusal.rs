//! Why the guard does not let a step be taken, or a request leave.

use crate::diagnostic::quoted;
use crate::repair::requests::Conflict;
use crate::repair::words::Veto;
use crate::runner::Signature;

/// Why a step may not be taken on an element.
#[derive(Clone, Debug, thiserror::Error, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Refusal {
    #[error("{element} is not the field that had the secret")]
    OtherSecretField { element: String },

    #[error("{element} {veto}")]
    VetoedWords { element: String, veto: Veto },

    #[error("{element} turns down what the old step did")]
    Declines { element: String },

    #[error("{element} is a link whose name is an action")]
    LinkThatActs { element: String },

    #[error("{element} is switched the other way than the old control was")]
    OtherState { element: String },

    #[error("the form would send the choice {}, which the old route did not make", quoted(.choice))]
    HarmfulChoice { choice: String },

    #[error("{element} has another name in its form, so it asks for another action")]
    OtherSubmitName { element: String },

    #[error("{element} has another scale")]
    OtherScale { element: String },

    #[error("{element} does the work of a later step")]
    ControlOfLaterStep { element: String },

    #[error("{element} no longer says that it only tries or drafts")]
    NoLongerTentative { element: String },

    #[error("{element} is not in the record of {}", quoted(.key))]
    OtherRecord { element: String, key: String },

    #[error("{element} is the control of the irreversible step")]
    IrreversibleControl { element: String },

    #[error("{element} has another name, and may have taken over the irreversible step's work")]
    RenamedBeforeIrreversible { element: String },

    #[error("the question {} {veto}", quoted(.question))]
    VetoedQuestion { question: String, veto: Veto },

    #[error("the question {} has a warning that is not in English", quoted(.question))]
    UnreadQuestion { question: String },

    #[error("the question {} is not about the step's own action", quoted(.question))]
    UnrelatedQuestion { question: String },
}

/// Why a request may not leave.
#[derive(Clone, Debug, thiserror::Error, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum RequestRefusal {
    /// Nothing speaks against the write, and nothing for it. Only this may be approved.
    #[error("which the last passing run did not")]
    UnknownWrite,

    #[error("and {0}")]
    OtherConstant(Conflict),

    #[error("which {0}")]
    VetoedRequest(Veto),

    #[error("as the irreversible step does")]
    IrreversibleRequest,

    #[error("with a value under another key than `{0}`")]
    OtherParameter(String),

    #[error("which is off the site")]
    OffSite,

    #[error("whose address names an action or carries a token")]
    ActingLink,

    #[error("after a yes, and {0}")]
    AfterQuestion(Refusal),
}

/// A request that the guard did not let through, and that counts against its step.
#[derive(Clone, Debug, thiserror::Error)]
#[error("it would send {request}, {reason}")]
pub struct BlockedRequest {
    pub request: Box<Signature>,
    pub reason: RequestRefusal,
}
