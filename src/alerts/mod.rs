//! Tells people. A message is written once for each channel that hears it, waits in an outbox with its id fixed, and is
//! sent until it is taken.

mod channels;
mod compose;
mod letter;
mod mail;
mod outbox;
mod relay;
mod story;
mod webhook;

pub use channels::{Channel, Channels, Way, Webhook};
pub use compose::Writer;
#[cfg(test)]
pub use letter::Refusal;
pub use letter::{Message, Notifier, message_id};
pub use mail::{MailFolder, Smtp};
pub use outbox::{OutboxEntry, deliver};
pub use story::{IncidentUpdate, Notification, Topic};
pub use webhook::{Heartbeat, Hook};
