//! One step of a route: what it does, and how it is described.

mod action;
mod chord;
mod dangers;
mod definition;
mod details;
mod keys;
mod prose;

pub use action::{Action, CaptureKind, Direction, Gesture};
pub use dangers::{dangers_of_action, has_unsent_entry, may_open_or_send, sends_form};
pub use definition::{Branches, Step};
pub use details::{ListOptions, MailAction, ReadAction, RequestAction, TabChoice, strings_in};
