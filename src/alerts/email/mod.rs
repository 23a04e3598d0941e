//! Sends messages as email: over SMTP, or to files if no server is set up.

mod folder;
mod mime;
mod smtp;
mod transport;

pub use folder::MailFolderNotifier;
pub use smtp::SmtpNotifier;
