//! A real SMTP server, Mailpit, on loopback.

use std::process::Stdio;

use mail_parser::MessageParser;
use serde_json::{Value, json};
use tempfile::TempDir;

use super::{Running, eventually, fetch, free_port, tool};

pub struct Mailbox {
    pub port: u16,
    api: u16,
    pub folder: TempDir,
    server: Option<Running>,
}

#[derive(Debug)]
pub struct Mail {
    pub id: String,
    pub replies_to: Option<String>,
    pub subject: String,
    pub text: String,
    pub html: String,
    pub pictures: usize,
    /// The server's `Received` header.
    pub received: String,
}

impl Mailbox {
    pub fn closed() -> Self {
        Self {
            port: free_port(),
            api: free_port(),
            folder: tempfile::tempdir().unwrap(),
            server: None,
        }
    }

    pub fn open(mut self) -> Self {
        self.start(&[]);
        self
    }

    /// It keeps the mail that it had. File names in `flags` are in its folder.
    pub fn start(&mut self, flags: &[&str]) {
        self.stop();
        let mut command = tool("mailpit");
        command
            .args([
                "--disable-version-check",
                "--smtp-disable-rdns",
                "--enable-chaos",
                "--database",
                "mail.db",
            ])
            .args(flags);
        command
            .arg(format!("--smtp=127.0.0.1:{}", self.port))
            .arg(format!("--listen=127.0.0.1:{}", self.api));
        self.server = Some(Running::start(
            command
                .current_dir(self.folder.path())
                .stdout(Stdio::null()),
        ));
        eventually("the mail server's start", || {
            [self.port, self.api]
                .iter()
                .all(|port| std::net::TcpStream::connect(("127.0.0.1", *port)).is_ok())
        });
    }

    pub fn stop(&mut self) {
        self.server = None;
    }

    /// Answers every sender with this code from now on.
    pub fn refuse(&self, code: Option<u16>) {
        let trigger = json!({"Sender": {"ErrorCode": code.unwrap_or(451), "Probability": code.map_or(0, |_| 100)}});
        assert!(fetch(self.api, "PUT /api/v1/chaos", &trigger.to_string()).is_some());
    }

    pub fn channels(&self) -> String {
        format!(
            "group_wait: 0s\nemail:\n  smtp: smtp://127.0.0.1:{}\n  from: keeper@shop.test\n  to: [ada@shop.test]\n",
            self.port
        )
    }

    /// In the order that it came.
    pub fn mail(&self) -> Vec<Mail> {
        let get = |path: &str| fetch(self.api, &format!("GET /api/v1/{path}"), "").unwrap();
        let read = |listed: &Value| {
            let raw = get(&format!("message/{}/raw", listed["ID"].as_str().unwrap()));
            let message = MessageParser::default().parse(&raw).unwrap();
            Mail {
                id: message.message_id().unwrap().to_owned(),
                replies_to: message.in_reply_to().as_text().map(String::from),
                subject: message.subject().unwrap().to_owned(),
                text: message.body_text(0).unwrap().into_owned(),
                html: message.body_html(0).unwrap().into_owned(),
                pictures: message.attachment_count(),
                received: message.header_raw("Received").unwrap().to_owned(),
            }
        };
        serde_json::from_str::<Value>(&get("messages")).unwrap()["messages"]
            .as_array()
            .unwrap()
            .iter()
            .rev()
            .map(read)
            .collect()
    }

    pub fn subjects(&self) -> Vec<String> {
        self.mail().into_iter().map(|mail| mail.subject).collect()
    }
}
