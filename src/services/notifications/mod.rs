//! Notifies people of incidents and notices.
//!
//! `compose` decides what is news and puts messages in the outbox. `delivery` sends them from
//! there. The templates and the protocols are in the `alerts` module.

pub(super) mod channels;
pub(super) mod compose;
pub(super) mod delivery;
mod edited_webhooks;
mod incident_update;
pub(super) mod notices;
mod pages;
pub(super) mod store_alarm;

pub use compose::Grouping;
pub use store_alarm::reset_store_alarm;
