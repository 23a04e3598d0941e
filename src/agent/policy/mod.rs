//! The rules that decide which of the doer's steps and requests may go ahead.

mod action_policy;
mod default_guard;
mod secret_fields;

pub use action_policy::{ActionPolicy, Authorization, Intent};
pub use default_guard::DefaultGuard;
