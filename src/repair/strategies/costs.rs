//! How unlikely each kind of edit is. Search tries the cheapest first.
//!
//! A cost decides only the order, and so how long a repair takes. A plain edit on good evidence
//! costs about 1.

/// What getting one step further is worth. It is more than a plain edit costs, so a candidate that
/// keeps getting further goes first.
pub const REWARD_PER_STEP: f64 = 1.6;

/// What it adds to an edit for each better one of the same strategy.
pub const PER_BETTER_CHOICE: f64 = 0.3;

// What search does besides trying an edit.
pub const REVISIT: f64 = 0.3;
pub const EXPLORE: f64 = 2.4;
pub const RETRY_PATIENTLY: f64 = 2.3;

pub const KNOWN_REPAIR: f64 = 0.5;

// The highest costs of their kinds. Evidence lowers each by up to 1.
pub const RETARGET: f64 = 2.0;
pub const OPENER_OF_HIDDEN_MATCH: f64 = 2.0;
pub const EXPLORED_PATH: f64 = 2.2;
pub const SIMILAR_LINK: f64 = 1.9;
pub const URL_IN_RESPONSE: f64 = 2.0;

/// A new target for which nothing speaks but that the element is new.
pub const RETARGET_BLINDLY: f64 = 2.6;

/// What it adds to a new target if the step that was added before it has not revealed the element.
pub const NEEDLESS_OPENER: f64 = 1.0;

/// What it adds to a new target if an earlier step has used its element in place of another one.
pub const TAKEN_BY_OTHER_STEP: f64 = 1.5;

pub const OPENER_OF_NEXT_CONTROL: f64 = 1.1;
pub const HOVER_OVER_RECORD: f64 = 0.9;
pub const REREAD: f64 = 1.0;
pub const ADD_PATTERN: f64 = 1.0;
pub const MOVED_FIELD: f64 = 1.0;

pub const REWORDED_OPTION: f64 = 0.8;
pub const CHOICE_OF_SAME_FIELD: f64 = 1.0;
pub const CHOICE_WITH_SAME_WORDS: f64 = 1.4;
pub const CHOICE_TO_LIST: f64 = 1.2;

pub const DECLINE_OVERLAY: f64 = 1.0;
pub const AGREE_TO_OVERLAY: f64 = 1.2;
pub const OTHER_BUTTON_OF_OVERLAY: f64 = 1.8;
pub const ESCAPE: f64 = 2.2;

pub const ACCEPT_DIALOG: f64 = 1.0;
pub const LIKELY_CONFIRMATION: f64 = 0.9;
pub const OTHER_CONFIRMATION: f64 = 1.7;
pub const TICK_REQUIRED_BOXES: f64 = 1.0;

pub const OTHER_GESTURE: f64 = 1.0;
pub const CLICK_TO_ENTER: f64 = 1.7;

pub const LINK_TO_OLD_PAGE: f64 = 1.0;
pub const SUBMIT_FIRST_HALF: f64 = 1.5;
pub const DECLINE_NEW_PAGE: f64 = 1.6;
pub const CONTINUE: f64 = 1.8;
pub const LINK_TO_PARENT: f64 = 2.2;

pub const REMOVE_ACTION: f64 = 1.1;
pub const REMOVE_BEFORE_OLD_NEIGHBOUR: f64 = 2.1;
pub const REMOVE_WAIT: f64 = 2.5;

pub const MOVE_PAGE: f64 = 1.3;
pub const MOVE_FIELD: f64 = 2.8;

pub const MERGE_FIELDS: f64 = 0.9;
pub const SPLIT_FIELD: f64 = 0.9;

pub const URL_OF_EXPLORED_PAGE: f64 = 0.8;
pub const FORM_OF_SAME_PAGE: f64 = 0.8;
pub const LINK_WITH_SAME_VALUES: f64 = 0.7;
pub const OTHER_FORM: f64 = 1.0;
pub const LINK_TO_SIMILAR_RECORD: f64 = 1.0;
pub const FRAGMENT_AS_PATH: f64 = 1.1;
pub const REDIRECT: f64 = 1.2;
pub const LINK_TO_OTHER_RECORD: f64 = 2.0;
