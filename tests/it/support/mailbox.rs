//! A real SMTP server, aiosmtpd, on loopback.

use std::fs;
use std::net::TcpStream;
use std::process::Command;

use mail_parser::MessageParser;
use tempfile::TempDir;

use super::{Running, eventually, free_port};

pub struct Mailbox {
    port: u16,
    folder: TempDir,
    server: Option<Running>,
}

#[derive(Debug)]
pub struct Mail {
    pub id: String,
    pub replies_to: Option<String>,
    pub subject: String,
    pub text: String,
    pub pictures: usize,
}

impl Mailbox {
    pub fn closed() -> Self {
        Self { port: free_port(), folder: tempfile::tempdir().unwrap(), server: None }
    }

    pub fn open(mut self) -> Self {
        let mut command = Command::new("/usr/bin/python3");
        command.args([
            "-m",
            "aiosmtpd",
            "-n",
            "-l",
            &format!("127.0.0.1:{}", self.port),
            "-c",
            "aiosmtpd.handlers.Mailbox",
        ]);
        self.server = Some(Running::start(command.arg(self.folder.path().join("mail"))));
        eventually("the mail server's start", || TcpStream::connect(("127.0.0.1", self.port)).is_ok());
        self
    }

    pub fn channels(&self) -> String {
        format!(
            "email:\n  smtp: smtp://127.0.0.1:{}\n  from: keeper@shop.test\n  to: [ada@shop.test]\ngroup_wait: 0s\n",
            self.port
        )
    }

    /// Oldest first, as message ids sort by time.
    pub fn mail(&self) -> Vec<Mail> {
        let read = |file: fs::DirEntry| {
            let raw = fs::read(file.path()).unwrap();
            let message = MessageParser::default().parse(&raw).unwrap();
            Mail {
                id: message.message_id().unwrap().to_owned(),
                replies_to: message.in_reply_to().as_text().map(String::from),
                subject: message.subject().unwrap().to_owned(),
                text: message.body_text(0).unwrap().into_owned(),
                pictures: message.attachment_count(),
            }
        };
        let mut mail: Vec<Mail> = fs::read_dir(self.folder.path().join("mail/new"))
            .into_iter()
            .flatten()
            .flatten()
            .map(read)
            .collect();
        mail.sort_by(|a, b| a.id.cmp(&b.id));
        mail
    }
}
