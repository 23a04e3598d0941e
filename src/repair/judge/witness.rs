//! The evidence on which a step is accepted.

/// What shows that a step does what the old step did.
///
/// Its text is a sentence for the reviewer. That may be published, so it quotes no page. The
/// witnesses of a read are in the order of their strength.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, strum::Display)]
pub enum Witness {
    #[strum(to_string = "It sends the same request, `{0}`.")]
    SameRequest(String),

    #[strum(to_string = "It sends `{0}`, which a model reviewed and approved.")]
    ApprovedWrite(String),

    #[strum(to_string = "It leads to the same address.")]
    SameDestination,

    #[strum(to_string = "It keeps its whole name.")]
    SameName,

    #[strum(to_string = "It waits for the state that the old icon's tooltip named.")]
    SameState,

    #[strum(to_string = "It leads to a page with the same heading and content.")]
    SamePage,

    #[strum(to_string = "It makes the same change in the page.")]
    SameChange,

    #[strum(to_string = "It brings up what the next step needs, as the old step did.")]
    RevealsNext,

    #[strum(to_string = "It opens the same record, and writes nothing.")]
    SameRecord,

    #[strum(to_string = "It opens a menu, in which the next step has its own evidence.")]
    OpensMenu,

    #[strum(to_string = "It is the only new button of the same form. It was not pressed.")]
    SameForm,

    #[strum(to_string = "The option has the same value in its form.")]
    SameOption,

    #[strum(to_string = "Its value is sent as the same parameter, `{0}`.")]
    SameParameter(String),

    #[strum(to_string = "The same values go into fields that are named alike.")]
    JoinedOrSplit,

    #[strum(to_string = "It leads to the same results.")]
    SameResults,

    #[strum(to_string = "It has the same label, in the same place.")]
    SameLabel,

    #[strum(to_string = "It stands among the same words.")]
    SameWording,

    #[strum(to_string = "It is the same field of the site's reply.")]
    SameReplyField,

    #[strum(to_string = "It gives the same value, which nothing else does.")]
    SameValue,

    #[strum(to_string = "The records that it read before have the same values in it.")]
    SameRecords,

    #[strum(to_string = "It has the same `{0}` in its markup.")]
    SameMarkup(&'static str),

    #[strum(to_string = "The next step finds its value as it is written.")]
    SameTarget,

    #[strum(
        to_string = "It keeps words or markup of the old element, and has no effect to compare."
    )]
    Successor,

    #[strum(to_string = "What it did now happens without it.")]
    HappensAnyway,

    #[strum(to_string = "The page is already where it led.")]
    StageIsGone,

    #[strum(to_string = "It only waited for something, or closed something.")]
    NothingToDo,

    #[strum(to_string = "The cases that have a recording of their own show it.")]
    OtherCases,

    #[strum(to_string = "No passing run has recorded this step, so only the contract shows it.")]
    NotRecorded,
}

impl Witness {
    /// Returns whether the site itself has shown that the trial is back on the old route.
    pub fn confirms_place(&self) -> bool {
        matches!(self, Self::SameRequest(_) | Self::SameDestination)
    }
}
