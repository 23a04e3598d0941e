//! Notifies people by email and webhook.
//!
//! A [`Notification`] is composed into one [`Message`] for each channel that subscribes to it. The
//! message then waits in the outbox, with a fixed id, until the channel's [`Notifier`] delivers it.

mod channels;
mod compose;
mod email;
mod message;
mod notification;
mod notifier;
mod outbox;
mod pagerduty;
mod templates;
mod webhook;

pub use channels::{Channel, Channels, Destination, Webhook};
pub use compose::MessageComposer;
pub use email::{MailFolderNotifier, SmtpNotifier};
pub use message::{Message, Topic, message_id_header};
pub use notification::{IncidentUpdate, Notification};
pub use notifier::DeliveryError;
pub use notifier::Notifier;
pub use outbox::{OutboxEntry, deliver_queue};
pub use pagerduty::resolve_page;
pub use webhook::{Heartbeat, WebhookNotifier};
