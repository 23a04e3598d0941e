//! The messages that have arrived since an execution began.

use std::error::Error;
use std::path::PathBuf;
use std::time::Duration;

use async_imap::Session;
use futures::TryStreamExt;

use super::account::{MailAccount, Stream};
use super::email::Email;
use crate::diagnostic::Diagnostic;
use crate::outcome::Cause;
use crate::runner::fault::Fault;
use crate::runner::run_context::RunContext;

/// The time limit for signing in, and for each look at the folder.
const TIMEOUT: Duration = Duration::from_secs(30);

/// Only this much of a message is fetched. Its text comes before its attachments.
const MAX_MESSAGE_BYTES: usize = 1 << 20;

type MailError = Box<dyn Error + Send + Sync>;

pub struct Inbox {
    account: MailAccount,
    ca_file: Option<PathBuf>,
    session: Option<Session<Box<dyn Stream>>>,

    /// The lowest number that a message which has not been fetched can have.
    next_uid: u32,

    /// The new messages that no step has read, oldest first.
    unread: Vec<Email>,
}

pub fn missing_mailbox() -> Diagnostic {
    Diagnostic::new("`mail` has no account to read")
        .help("add `mailbox: {imap: imaps://HOST, user: …, password: …}` to skillkeeper.yaml")
}

impl Inbox {
    /// Signs in, and notes where the folder ends. The server's numbers decide what is new, not clocks.
    pub async fn open(run_context: &RunContext) -> Result<Self, Fault> {
        let account = run_context.mailbox.clone().ok_or_else(missing_mailbox)?;
        let mut inbox = Self {
            account: account?,
            ca_file: run_context.browser.ca_file.clone(),
            session: None,
            next_uid: 0,
            unread: Vec::new(),
        };

        let opened = tokio::time::timeout(TIMEOUT, inbox.end_of_folder()).await;
        inbox.next_uid = inbox.explain(opened)?;
        Ok(inbox)
    }

    pub async fn fetch_new_messages(&mut self) -> Result<(), Fault> {
        let fetched = tokio::time::timeout(TIMEOUT, self.fetch()).await;
        self.explain(fetched)
    }

    pub fn unread(&self) -> &[Email] {
        &self.unread
    }

    /// Keeps a later step from taking the same message. The server is not told.
    pub fn mark_read(&mut self, uid: u32) {
        self.unread.retain(|email| email.uid != uid);
    }

    /// Opens the folder read-only, and returns the number that its next message will get.
    async fn end_of_folder(&mut self) -> Result<u32, MailError> {
        let session = match &mut self.session {
            Some(session) => session,
            none => none.insert(self.account.sign_in(self.ca_file.as_deref()).await?),
        };
        let folder = session.examine(&self.account.folder).await?;
        Ok(folder
            .uid_next
            .ok_or("the server does not number its messages")?)
    }

    async fn fetch(&mut self) -> Result<(), MailError> {
        let end = self.end_of_folder().await?;
        if end <= self.next_uid {
            return Ok(());
        }
        let session = self.session.as_mut().ok_or("it has closed")?;

        let range = format!("{}:{}", self.next_uid, end - 1);
        let query = format!("(UID BODY.PEEK[]<0.{MAX_MESSAGE_BYTES}>)");
        let mut messages = session.uid_fetch(range, query).await?;
        while let Some(message) = messages.try_next().await? {
            if let (Some(uid), Some(content)) = (message.uid, message.body()) {
                self.unread.extend(Email::parse(uid, content));
            }
        }
        self.next_uid = end;
        Ok(())
    }

    /// Trouble with the mailbox is ours, and says nothing about the site.
    fn explain<T, Elapsed>(
        &self,
        result: Result<Result<T, MailError>, Elapsed>,
    ) -> Result<T, Fault> {
        let host = &self.account.host;
        let error = match result {
            Ok(Ok(value)) => return Ok(value),
            Ok(Err(error)) => error,
            Err(_) => {
                return Err(Fault::Internal(
                    Cause::Offline,
                    format!("the mailbox at {host} did not answer in time"),
                ));
            }
        };

        let message = format!("cannot read the mailbox at {host}: {error}");
        if self.session.is_some()
            && !matches!(error.downcast_ref(), Some(async_imap::error::Error::No(_)))
        {
            return Err(Fault::Internal(Cause::Offline, message));
        }
        Err(Diagnostic::new(message)
            .help("check `mailbox` and `ca_file` in skillkeeper.yaml")
            .into())
    }
}
