//! Looks for a missing element behind menus, tabs and drawers, and along the site's own navigation.
//!
//! The explorer is the only part of search that looks at pages which no candidate has reached. It
//! presses controls under the guard, which lets no write through, and returns snapshots.

mod priorities;
mod visits;

pub use visits::{explore, visit_front_page};
