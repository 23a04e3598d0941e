//! Signing in to a mail server with OAuth 2. The server and the token endpoint are doubles.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::thread::{self, JoinHandle};

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;

use crate::support::{Site, Workspace, assert_contains, assert_lacks};

/// Takes one email on a port, after an XOAUTH2 sign-in. The thread returns what the client sent.
fn start_mail_server() -> (u16, JoinHandle<Vec<String>>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();

    let server = thread::spawn(move || {
        let (mut stream, _) = listener.accept().unwrap();
        let reader = BufReader::new(stream.try_clone().unwrap());
        write!(stream, "220 ready\r\n").unwrap();

        let mut lines: Vec<String> = Vec::new();
        for line in reader.lines().map_while(Result::ok) {
            let is_in_message = lines.iter().any(|line| line == "DATA");
            let reply = match line.split(' ').next().unwrap() {
                "." => "250 queued",
                _ if is_in_message => "",
                "EHLO" => "250-double\r\n250 AUTH LOGIN XOAUTH2",
                "AUTH" => "235 accepted",
                "DATA" => "354 go on",
                _ => "250 ok",
            };
            if !reply.is_empty() {
                write!(stream, "{reply}\r\n").unwrap();
            }
            if line == "." {
                break;
            }
            lines.push(line);
        }
        lines
    });
    (port, server)
}

#[test]
fn mail_waits_for_a_token_and_then_signs_in_with_it() {
    let (_site, mut workspace) = Workspace::with_site_down();
    let tokens = Site::with_home(
        401,
        r#"{"error_description": "The client secret has expired."}"#,
    );
    let (port, server) = start_mail_server();
    workspace.set_env("CLIENT_SECRET", "the-clients-secret");
    workspace.write_channels(&format!(
        "email:\n  smtp: smtp://127.0.0.1:{port}?tls=none\n  user: keeper@shop.test\n  \
         from: keeper@shop.test\n  to: [ada@shop.test]\n  \
         oauth: {{token_url: '{}', client_id: app, client_secret: '{{{{ secret.CLIENT_SECRET }}}}', scope: mail}}",
        tokens.url
    ));

    assert_eq!(workspace.serve_once(), 5);
    let warnings = workspace.run_text(&["status"]).stderr;
    assert_contains(&warnings, "The client secret has expired");
    assert_lacks(&warnings, "the-clients-secret");

    tokens.set_home(200, r#"{"access_token": "a-fresh-access-token"}"#);
    assert_eq!(workspace.serve_once(), 0);
    assert_contains(
        &tokens.requests()[0],
        "client_id=app&client_secret=the-clients-secret&scope=mail&grant_type=client_credentials",
    );

    let sign_in =
        BASE64.encode("user=keeper@shop.test\x01auth=Bearer a-fresh-access-token\x01\x01");
    let conversation = server.join().unwrap().join("\n");
    assert_contains(&conversation, &format!("AUTH XOAUTH2 {sign_in}"));
    assert_contains(&conversation, "Subject: Down: job");
}

#[test]
fn a_secret_is_not_sent_to_a_token_endpoint_without_tls() {
    let workspace = Workspace::with_request_skill(&Site::empty());
    workspace.write_channels(
        "email:\n  smtp: smtps://mail.shop.test\n  user: a@shop.test\n  from: a@shop.test\n  to: [b@shop.test]\n  \
         oauth: {token_url: 'http://login.shop.test/', client_id: app, client_secret: x}",
    );
    workspace
        .run_text(&["validate"])
        .assert_fails_with(2, "`token_url` is not an address with TLS");
}
