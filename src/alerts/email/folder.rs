//! Writes emails to `.skillkeeper/mail`, for a workspace that has no mail server.

use std::path::PathBuf;

use lettre::message::Mailbox;

use super::mime::{Addresses, Attachments, build_email};
use crate::alerts::message::Message;
use crate::alerts::notifier::{DeliveryError, Notifier};
use crate::store::{StateDir, write_private};

const FOLDER: &str = "mail";

/// Writes each message to an `.eml` file in the state directory.
pub struct MailFolderNotifier(pub StateDir);

#[async_trait::async_trait]
impl Notifier for MailFolderNotifier {
    async fn send(&self, message: &Message) -> Result<(), DeliveryError> {
        let addresses = Addresses {
            from: placeholder("skillkeeper <skillkeeper@localhost>"),
            to: vec![placeholder("owner@localhost")],
        };
        let email = build_email(message, &addresses, Attachments::Include).await?;

        let folder = self.0.folder(FOLDER).map_err(DeliveryError::temporary)?;
        let path = folder.join(format!("{}.eml", message.id));
        write_private(&path, &email).map_err(DeliveryError::temporary)
    }

    async fn examine(&self) -> Result<String, DeliveryError> {
        Ok("files in .skillkeeper/mail, which reach nobody: no server is set up".to_owned())
    }

    fn folder(&self) -> Option<PathBuf> {
        Some(self.0.path().join(FOLDER))
    }
}

fn placeholder(address: &str) -> Mailbox {
    address.parse().expect("a fixed address")
}
