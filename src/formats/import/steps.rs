//! What the importers of recordings share: parts of steps, and the reasons for skipping a step.

use std::time::Duration;

use crate::clock::Period;
use crate::locator::syntax::{TargetPart, TextMatcher};
use crate::skills::{Action, SkillBuilder, Viewport};
use crate::template::Template;

/// Why a step of a recording has no counterpart in the route.
#[derive(Debug, thiserror::Error)]
pub enum SkipReason {
    // These apply to any recording.
    #[error("it is not a web address")]
    NotAWebUrl,

    /// The text is the parser's own message.
    #[error("{0}")]
    InvalidKey(String),

    /// The text is the parser's own message.
    #[error("{0}")]
    InvalidViewport(String),

    #[error("a skill has one viewport, which is {0}")]
    SecondViewport(String),

    // These apply to Chrome DevTools Recorder.
    #[error("a route has no step like `{0}`")]
    UnknownStep(String),

    #[error("it has no selector that a target can say")]
    NoUsableSelector,

    #[error("a route presses the primary button alone")]
    OtherMouseButton,

    #[error("a route waits for an element, and not for a script")]
    WaitForScript,

    #[error("`wait` takes no count, properties or attributes")]
    WaitWithConditions,

    #[error("each step scrolls to its own element")]
    Scroll,

    // These apply to Selenium IDE.
    #[error("a skill has nothing like `{0}`")]
    UnknownCommand(String),

    #[error("a route does not branch or loop")]
    ControlFlow,

    #[error("the test that it runs is missing, or runs this one")]
    UnresolvedRun,

    #[error("each step waits for its own element")]
    Pause,

    #[error("its locator is empty")]
    EmptyLocator,

    #[error("its locator is of no kind that a target can say")]
    UnknownLocator,

    #[error("its element cannot be given the focus without a click")]
    CannotFocus,

    #[error("`select` takes an option's label or value")]
    OptionByIndexOrId,

    #[error("a route does not read a dialog's text")]
    DialogText,

    #[error("no step before it opens a dialog")]
    NoDialogOpener,

    #[error("its script is empty")]
    EmptyScript,

    #[error("a script cannot be given `{0}`")]
    ScriptVariable(String),

    #[error("it is written out wherever it is used")]
    StoreInlined,

    #[error("it stores nothing")]
    StoreEmpty,

    #[error("it is a password, and is now {secret}")]
    StoreBecameSecret { secret: String },

    #[error("it expects no text that a person could see")]
    NoVisibleText,

    #[error("a contract compares what was read with a fixed text")]
    UnsupportedComparison,
}

/// Sets the skill's viewport to a size such as `1280x800`, unless it has one already.
pub fn set_viewport(builder: &mut SkillBuilder, size: &str) -> Result<(), SkipReason> {
    let Viewport(width, height) = Viewport::try_from(size.to_owned())
        .map_err(|error| SkipReason::InvalidViewport(error.to_string()))?;

    let viewport = builder
        .contract
        .viewport
        .get_or_insert_with(|| format!("{width}x{height}"));
    if viewport != size {
        return Err(SkipReason::SecondViewport(viewport.clone()));
    }
    Ok(())
}

/// Returns the action that presses a chord, such as `Control+a`.
pub fn press(chord: &str) -> Result<Action, SkipReason> {
    match chord.parse() {
        Ok(chord) => Ok(Action::Press(chord)),
        Err(error) => Err(SkipReason::InvalidKey(error.title)),
    }
}

/// Returns a step's timeout. In a recording, 0 means that the step has none of its own.
pub fn timeout_from_millis(millis: u64) -> Option<Period> {
    if millis == 0 {
        return None;
    }
    Some(Period(Duration::from_millis(millis)))
}

/// Returns the part of a target that finds an element of `kind` whose name matches `pattern`.
pub fn part_matching(kind: &str, pattern: Template) -> TargetPart {
    let name = TextMatcher::Pattern {
        source: pattern,
        ignore_case: false,
    };
    TargetPart {
        name: Some(name),
        ..TargetPart::bare(kind)
    }
}
