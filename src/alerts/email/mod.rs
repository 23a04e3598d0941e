//! Sends messages as email: over SMTP, or to files if no server is set up.

mod folder;
mod mime;
mod oauth;
mod smtp;
mod thread;
mod transport;

pub use folder::MailFolderNotifier;
pub use smtp::SmtpNotifier;
