//! The account that `mail` steps read, over IMAP. Nothing in it is ever changed.

mod account;
mod email;
mod inbox;

pub use account::{MailAccount, MailboxSettings};
pub use email::Email;
pub use inbox::{Inbox, missing_mailbox};
