//! Why the judge does not accept a step.

use crate::diagnostic::quoted;
use crate::repair::requests::Conflict;
use crate::repair::words::Veto;

/// A contradiction, or the lack of a witness.
#[derive(Clone, Debug, thiserror::Error, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Objection {
    #[error("nothing shows that it does what the old step did")]
    NoWitness,

    #[error("it does not have the effect that the old step had")]
    NoEffect,

    #[error("it does not do what the old step did, as {0}")]
    OtherConstant(Conflict),

    #[error("the site refused {0}")]
    RefusedWrite(String),

    #[error("the page says {}, which it did not say before", quoted(.0))]
    NewNotice(String),

    #[error("it {0}")]
    VetoedWords(Veto),

    #[error("{} was the label of another field", quoted(.label))]
    OtherField { label: String },

    #[error("{} has only its number in the form in common with the old field", quoted(.label))]
    NumberedField { label: String },

    #[error("the option {} has another value in its form", quoted(.label))]
    OtherOption { label: String },

    #[error("its value is no longer sent to the site")]
    ValueNotSent,

    #[error("the route would no longer make this choice")]
    LostChoice,

    #[error("{} was the label of another value", quoted(.label))]
    LabelOfOtherValue { label: String },

    #[error("{} is now the label of another value", quoted(.label))]
    LabelMoved { label: String },

    #[error("it is not in the row of {}", quoted(.key))]
    OtherRow { key: String },

    #[error("it stands under {}, not {}, and its value is another", quoted(.new), quoted(.old))]
    OtherSection { old: String, new: String },

    #[error("its label is {}, not {}, and its value is another", quoted(.new), quoted(.old))]
    OtherLabel { old: String, new: String },

    #[error("its unit or the words around it have changed, and so has its value")]
    OtherUnit,

    #[error("{} speaks of another figure", quoted(.label))]
    Qualified { label: String },

    #[error("it is in another form, or under a heading about another thing")]
    OtherPlace,

    #[error("the page says {} where it said {}, and the value is another", quoted(.new), quoted(.old))]
    OtherNote { old: String, new: String },

    #[error("the page now shows only a part of its records, and the value is another")]
    PartOfRecords,

    #[error("it has only the first members of the old list")]
    ShorterList,

    #[error("the site refused {0}, which it answered before")]
    RefusedRead(String),

    #[error("nothing shows that the new page still heeds the parameter `{0}`")]
    IgnoredParameter(String),

    #[error("it is struck out")]
    StruckOut,

    #[error("it no longer says {}", quoted(.0))]
    OtherMessage(String),

    #[error("its label is new, and its value could be that of another thing too")]
    CommonValue,

    #[error("it is in another view of the page, and its value is another")]
    OtherView,

    #[error("the reply reports an error")]
    ErrorReply,

    #[error("the reply is about something else")]
    OtherReply,

    #[error("{pointer} was there before, as another value")]
    FieldExisted { pointer: String },

    #[error("{pointer} has another name, and its value does not show that it is the same field")]
    OtherReplyField { pointer: String },
}

impl Objection {
    /// Returns whether evidence is only missing. Waiting, or one more step, may still bring it.
    pub fn is_lack_of_evidence(&self) -> bool {
        matches!(self, Self::NoWitness | Self::NoEffect)
    }
}
