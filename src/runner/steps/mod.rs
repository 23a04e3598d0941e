//! Takes the steps of a route.
//!
//! [`runner`] retries a step until it can be taken, and waits for what it sets off. Each try goes
//! through `dispatch` to the function for that kind of step, which gets a `StepContext`.
//!
//! To add a kind of step, write its function and add an arm to `dispatch::try_step`. Such a
//! function calls `begin_action` just before it sends anything. It may return a transient fault
//! only if nothing was sent, because the step is then tried again.

mod compute;
pub mod context;
mod dispatch;
mod element;
mod entered_text;
mod files;
mod fill;
pub mod lists;
pub mod log;
mod mail;
pub mod options;
pub mod page;
mod read;
mod request;
pub mod runner;
mod test_call;
mod typed_fields;
