//! One step of a route: what it does, and how it is described.

mod action;
mod chord;
mod dangers;
mod definition;
mod keys;
mod prose;

pub(super) use action::strings_in;
pub use action::{Action, CaptureKind, Direction, Gesture, ReadAction, RequestAction};
pub use dangers::{dangers_of_action, has_unsent_entry, may_open_or_send, sends_form};
pub use definition::Step;
