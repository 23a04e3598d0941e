//! Tells people. A message is written once, waits in an outbox with its `Message-ID` fixed, and is sent until it is taken.

mod channels;
mod compose;
mod mail;
mod outbox;

pub use channels::Channels;
pub use compose::{Letter, Story, Writer};
pub use mail::Mailer;
pub use outbox::{Waiting, deliver};
