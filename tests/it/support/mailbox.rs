//! A real SMTP server, Mailpit, on loopback.

use std::process::Stdio;

use mail_parser::MessageParser;
use serde_json::{Value, json};
use tempfile::TempDir;

use super::assertions::{eventually, string};
use super::http::{fetch, free_port, is_listening};
use super::process::{ChildGuard, tool};

/// The subject of the alert that the skill `job` causes when its site is down.
pub const SITE_DOWN: &str = "Down: job (the site is down)";

/// The subject of the recovery message that follows that alert.
pub const SITE_RECOVERED: &str = "Re: Down: job (the site is down)";

pub struct Mailbox {
    pub smtp_port: u16,
    api_port: u16,

    /// The server's working folder.
    pub folder: TempDir,

    server: Option<ChildGuard>,
}

#[derive(Debug)]
pub struct Mail {
    pub id: String,
    pub in_reply_to: Option<String>,
    pub references: Vec<String>,
    pub thread_index: String,
    pub subject: String,
    pub text: String,
    pub html: String,
    pub attachment_count: usize,

    /// The `Received` header that the server added.
    pub received_header: String,
}

impl Mailbox {
    /// Picks the ports of a server, without starting it.
    pub fn stopped() -> Self {
        Self {
            smtp_port: free_port(),
            api_port: free_port(),
            folder: tempfile::tempdir().unwrap(),
            server: None,
        }
    }

    pub fn started() -> Self {
        let mut mailbox = Self::stopped();
        mailbox.start(&[]);
        mailbox
    }

    /// Starts or restarts the server, which keeps its mail. File names in `flags` are in `folder`.
    pub fn start(&mut self, flags: &[&str]) {
        self.stop();

        let server = ChildGuard::spawn(
            tool("mailpit")
                .args(["--disable-version-check", "--smtp-disable-rdns"])
                .args(["--enable-chaos", "--database", "mail.db"])
                .args(flags)
                .arg(format!("--smtp=127.0.0.1:{}", self.smtp_port))
                .arg(format!("--listen=127.0.0.1:{}", self.api_port))
                .current_dir(self.folder.path())
                .stdout(Stdio::null()),
        );
        self.server = Some(server);
        eventually("the mail server's start", || {
            is_listening(self.smtp_port) && is_listening(self.api_port)
        });
    }

    pub fn stop(&mut self) {
        self.server = None;
    }

    /// Makes the server answer every sender with this SMTP error code.
    pub fn refuse_with(&self, code: u16) {
        self.set_sender_error(json!({"ErrorCode": code, "Probability": 100}));
    }

    pub fn stop_refusing(&self) {
        self.set_sender_error(json!({"ErrorCode": 451, "Probability": 0}));
    }

    fn set_sender_error(&self, error: Value) {
        let body = json!({"Sender": error}).to_string();
        assert!(fetch(self.api_port, "PUT /api/v1/chaos", &body).is_some());
    }

    /// Returns an `alerts/channels.yaml` that sends mail to this server.
    pub fn channels(&self) -> String {
        let smtp = format!("smtp://127.0.0.1:{}", self.smtp_port);
        format!(
            "group_wait: 0s\nemail:\n  smtp: {smtp}\n  from: keeper@shop.test\n  to: [ada@shop.test]\n"
        )
    }

    /// Returns all mail, oldest first.
    pub fn mail(&self) -> Vec<Mail> {
        let listing: Value = serde_json::from_str(&self.get("messages")).unwrap();
        let newest_first = listing["messages"].as_array().unwrap();
        newest_first
            .iter()
            .rev()
            .map(|listed| self.read_mail(string(&listed["ID"])))
            .collect()
    }

    /// Returns the one message, and fails if there are none or more.
    #[track_caller]
    pub fn only_mail(&self) -> Mail {
        let mut mail = self.mail();
        assert_eq!(mail.len(), 1, "{mail:?}");
        mail.remove(0)
    }

    pub fn has_mail(&self) -> bool {
        !self.mail().is_empty()
    }

    /// Returns whether the plain text of any message contains `text`.
    pub fn has_mail_with(&self, text: &str) -> bool {
        self.mail().iter().any(|mail| mail.text.contains(text))
    }

    pub fn subjects(&self) -> Vec<String> {
        self.mail().into_iter().map(|mail| mail.subject).collect()
    }

    fn read_mail(&self, mailpit_id: &str) -> Mail {
        let raw = self.get(&format!("message/{mailpit_id}/raw"));
        let message = MessageParser::default().parse(&raw).unwrap();
        Mail {
            id: message.message_id().unwrap().to_owned(),
            in_reply_to: message.in_reply_to().as_text().map(String::from),
            references: message
                .references()
                .as_text_list()
                .into_iter()
                .flatten()
                .map(ToString::to_string)
                .collect(),
            thread_index: message
                .header_raw("Thread-Index")
                .unwrap_or_default()
                .trim()
                .to_owned(),
            subject: message.subject().unwrap().to_owned(),
            text: message.body_text(0).unwrap().into_owned(),
            html: message.body_html(0).unwrap().into_owned(),
            attachment_count: message.attachment_count(),
            received_header: message.header_raw("Received").unwrap().to_owned(),
        }
    }

    fn get(&self, path: &str) -> String {
        fetch(self.api_port, &format!("GET /api/v1/{path}"), "").unwrap()
    }
}
