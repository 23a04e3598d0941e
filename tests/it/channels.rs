//! Mail through Mailpit, and webhooks.

use std::fs;
use std::net::TcpListener;
use std::path::Path;
use std::process::Command;

use serde_json::Value;

use crate::support::mailbox::{Mailbox, SITE_DOWN, SITE_RECOVERED};
use crate::support::{
    Page, REQUEST_CONTRACT, REQUEST_STEPS, Site, Workspace, assert_contains, assert_lacks,
    eventually, fetch, words,
};

/// Writes an authority's `ca.pem`, and `own.pem` and `own.key` for `localhost` signed by it.
fn create_certificates(folder: &Path) {
    let authority = "-subj /CN=Authority -keyout ca.key -out ca.pem";
    let server = "-subj /CN=localhost -keyout own.key -out own.pem -CA ca.pem -CAkey ca.key \
        -addext subjectAltName=DNS:localhost -addext basicConstraints=CA:false";

    for subject in [authority, server] {
        let output = Command::new("openssl")
            .args(words("req -x509 -newkey rsa:2048 -nodes -days 2"))
            .args(words(subject))
            .current_dir(folder)
            .output()
            .unwrap();
        assert!(output.status.success());
    }
}

#[test]
fn mail_goes_over_both_kinds_of_tls_with_a_password_a_private_authority_and_a_proper_name() {
    let (_site, mut workspace) = Workspace::with_site_down();
    let mut mailbox = Mailbox::stopped();
    let server_folder = mailbox.folder.path();
    create_certificates(server_folder);
    fs::write(server_folder.join("users"), "keeper:right-password").unwrap();
    fs::copy(server_folder.join("ca.pem"), workspace.root.join("ca.pem")).unwrap();

    let port = mailbox.smtp_port;
    let tls_modes = [
        (
            "--smtp-require-starttls",
            format!("smtp://localhost:{port}?tls=required"),
        ),
        ("--smtp-require-tls", format!("smtps://localhost:{port}")),
    ];
    for (tls_flag, url) in tls_modes {
        mailbox.start(&[
            tls_flag,
            "--smtp-tls-cert=own.pem",
            "--smtp-tls-key=own.key",
            "--smtp-auth-file=users",
        ]);

        let mut doctor_message = |password: &str, settings: &str| {
            let account = "user: keeper, password: '{{ secret.PASSWORD }}', \
                from: keeper@shop.test, to: [ada@shop.test]";
            workspace.set_env("PASSWORD", password);
            workspace.write_channels(&format!("email: {{smtp: '{url}', {account}, {settings}}}"));

            let findings = workspace.run_json(&["doctor", "--send"]).json_lines();
            let email = findings.iter().find(|finding| finding["part"] == "email");
            email.unwrap()["message"].to_string()
        };
        assert_contains(&doctor_message("right-password", ""), "certificate");
        assert_contains(
            &doctor_message("wrong-password", "ca_file: ca.pem"),
            "check `user`, `password`",
        );
        assert_contains(
            &doctor_message(
                "right-password",
                "ca_file: ca.pem, hello_name: keeper.shop.test",
            ),
            "took a test message",
        );
    }

    let all_mail = mailbox.mail();
    assert_eq!(all_mail.len(), 2, "{all_mail:?}");
    for mail in all_mail {
        assert_contains(&mail.received_header, "from keeper.shop.test");
    }
}

#[test]
fn deferred_mail_goes_later_and_in_order() {
    let (site, workspace) = Workspace::with_site_down();
    let mailbox = Mailbox::started();
    workspace.write_channels(&mailbox.channels());

    mailbox.refuse_with(451);
    assert_eq!(workspace.serve_once(), 5);
    site.set_home(200, "Shop");
    assert_eq!(workspace.serve_once(), 5);

    mailbox.stop_refusing();
    assert_eq!(workspace.serve_once(), 0);
    assert_eq!(workspace.serve_once(), 0);
    assert_eq!(mailbox.subjects(), [SITE_DOWN, SITE_RECOVERED]);

    let received = &mailbox.mail()[0].received_header;
    let hello_name = received.split_whitespace().nth(1).unwrap();
    assert!(hello_name.contains('.'), "{hello_name} is no name for EHLO");
}

#[test]
fn a_permanent_refusal_shows_in_status_doctor_and_the_metrics() {
    let (_site, workspace) = Workspace::with_site_down();
    let mailbox = Mailbox::started();
    workspace.write_channels(&mailbox.channels());
    mailbox.refuse_with(550);
    workspace.serve_once();

    assert_contains(&workspace.run_text(&["status"]).stderr, "550");
    assert_contains(&workspace.run_text(&["doctor"]).stdout, "550");

    let (_daemon, port) = workspace.start_daemon();
    let gauge = r#"skillkeeper_outbox_messages{channel="email",state="refused"} 1"#;
    eventually("the gauge", || {
        fetch(port, "GET /metrics", "").is_some_and(|metrics| metrics.contains(gauge))
    });
}

#[test]
fn a_message_that_is_too_large_goes_again_without_its_screenshot() {
    // A screenshot of random noise does not compress.
    let noise = "<img id=i><canvas id=c width=1200 height=700 hidden></canvas>\
        <script>const pen = c.getContext('2d'), picture = pen.createImageData(1200, 700);\
        picture.data.forEach((_, at) => picture.data[at] = Math.random() * 256); \
        pen.putImageData(picture, 0, 0); i.src = c.toDataURL()</script>";
    let site = Site::with_home(503, noise);
    let workspace = Workspace::with_skill(&site, "expect: [{see: Shop}]", "- open: /\n");
    let mut mailbox = Mailbox::stopped();
    mailbox.start(&["--max-message-size=1"]);
    workspace.write_channels(&mailbox.channels());

    assert_eq!(workspace.serve_once(), 0);
    let mail = mailbox.only_mail();
    assert_eq!(mail.attachment_count, 0);
    assert_lacks(&mail.html, "cid:");
}

#[test]
fn webhooks_are_signed_routed_and_written_from_templates() {
    let paths = ["/all", "/money", "/clear", "/own", "/ping"];
    let hooks = Site::new(paths.map(|path| (path, Page::ok(""))));
    let requests_by_path = || paths.map(|path| hooks.count_requests(&format!(r"^\w+ {path}")));

    let (site, mut workspace) = Workspace::with_site_down();
    workspace.set_env("HOOKS", &hooks.url);
    workspace.set_env("SIGNING", "a-signing-secret");
    workspace.add_skill(
        "pay",
        &format!("tags: [money]\n{REQUEST_CONTRACT}"),
        REQUEST_STEPS,
    );
    workspace.write(
        "alerts/templates/pager.json",
        "\u{feff}{\"summary\": {{ subject }}}\r\n",
    );
    workspace.write(
        "alerts/channels.yml",
        "heartbeat: '{{ env.HOOKS }}/ping'\n\
         webhooks:\n\
         - {url: '{{ env.HOOKS }}/all', secret: '{{ secret.SIGNING }}'}\n\
         - {url: '{{ env.HOOKS }}/money', format: slack, tags: [money]}\n\
         - {url: '{{ env.HOOKS }}/clear', format: ntfy, events: [recovery]}\n\
         - {url: '{{ env.HOOKS }}/own', format: pager, skills: [j*], events: [failure], \
            headers: {X-Team: 7}}\n",
    );

    workspace.serve_once();
    site.set_home(200, "Shop");
    assert_eq!(workspace.serve_once(), 0);
    assert_eq!(requests_by_path(), [2, 2, 1, 1, 2]);

    let from_own_template =
        r#"^POST /own.*x-team: 7.*\{"summary":"Down: job \(the site is down\)"\}"#;
    assert_eq!(hooks.count_requests(from_own_template), 1);
    assert_eq!(hooks.count_requests(r"^POST /money.*job"), 0);
    assert_eq!(hooks.count_requests(r"^POST /clear\S*title=All\+clear"), 1);

    let requests = hooks.requests();
    let signed = requests
        .iter()
        .find(|request| request.starts_with("POST /all"));
    let (head, body) = signed.unwrap().split_once("\n\n").unwrap();
    assert_is_signed(&workspace, head, body);
    let payload: Value = serde_json::from_str(body).unwrap();
    assert_eq!(payload["events"][1]["run"]["cause"], "site_down");

    assert_eq!(workspace.run_json(&["doctor", "--send"]).code, 0);
    assert_eq!(requests_by_path(), [3, 3, 2, 2, 3]);
}

/// Computes a webhook's signature with OpenSSL, and compares it with the one in the request.
fn assert_is_signed(workspace: &Workspace, head: &str, body: &str) {
    let header = |name: &str| {
        let prefix = format!("{name}: ");
        head.lines()
            .find_map(|line| line.strip_prefix(&prefix))
            .unwrap()
    };
    let id = header("webhook-id");
    let timestamp = header("webhook-timestamp");
    workspace.write("signed", &format!("{id}.{timestamp}.{body}"));

    let script = "openssl dgst -sha256 -hmac a-signing-secret -binary signed | openssl base64";
    let output = Command::new("sh")
        .args(["-c", script])
        .current_dir(&workspace.root)
        .output()
        .unwrap();
    let digest = String::from_utf8_lossy(&output.stdout);
    assert_eq!(header("webhook-signature"), format!("v1,{}", digest.trim()));
}

#[test]
fn a_channel_that_hangs_delays_no_other() {
    let (site, workspace) = Workspace::with_site_down();
    let hooks = Site::new([("/live", Page::ok("")), ("/ping", Page::ok(""))]);
    let hooks_url = &hooks.url;

    // This mail server takes the connection, and never speaks.
    let silent_server = TcpListener::bind("127.0.0.1:0").unwrap();
    let smtp_address = silent_server.local_addr().unwrap();
    workspace.write_channels(&format!(
        "email: {{smtp: 'smtp://{smtp_address}', from: a@shop.test, to: [b@shop.test]}}\n\
         group_wait: 0s\n\
         heartbeat: {hooks_url}/ping\n\
         webhooks: [{{url: '{hooks_url}/live'}}]"
    ));
    workspace.configure("recheck_after: 1s");

    let _daemon = workspace.start_daemon();
    eventually("the alert", || hooks.count_requests("^POST /live") == 1);
    site.set_home(200, "Shop");
    eventually("the recovery message", || {
        hooks.count_requests("^POST /live") == 2 && hooks.count_requests("^GET /ping") > 0
    });

    let warnings = workspace.run_text(&["status"]).stderr;
    assert!(
        !warnings.contains("email"),
        "the first try at mail should still be hanging"
    );
}

#[test]
fn a_channel_is_notified_of_the_skill_that_its_own_skills_need() {
    let (site, workspace) = Workspace::with_site_down();
    let hook = Site::with_home(200, "");
    workspace.add_skill(
        "pay",
        &format!("needs: [job]\n{REQUEST_CONTRACT}"),
        REQUEST_STEPS,
    );
    workspace.write_channels(&format!(
        "webhooks: [{{url: '{}', skills: [pay]}}]",
        hook.url
    ));

    workspace.serve_once();
    site.set_home(200, "Shop");
    workspace.serve_once();

    assert_eq!(hook.count_requests("Down with it: pay"), 1);
    assert_eq!(hook.count_requests("All clear"), 1);
}

#[test]
fn one_refused_recipient_costs_the_others_nothing_and_repeats_nothing() {
    let (site, workspace) = Workspace::with_site_down();
    let mut mailbox = Mailbox::stopped();
    mailbox.start(&["--smtp-allowed-recipients=^ada@"]);
    workspace.write_channels(&mailbox.channels().replace("[ada", "[gone@shop.test, ada"));

    let output = workspace.run_json(&["serve", "--once", "--all"]);
    output.assert_fails_with(5, "to gone@shop.test");
    site.set_home(200, "Back");
    assert_eq!(workspace.serve_once(), 5);

    workspace.write_channels(&mailbox.channels());
    assert_eq!(workspace.serve_once(), 0);
    assert_eq!(mailbox.subjects(), [SITE_DOWN, SITE_RECOVERED]);
}

#[test]
fn validate_finds_what_would_keep_mail_from_going_or_send_it_at_another_hour() {
    let (_site, mut workspace) = Workspace::with_site_down();
    workspace.write_channels(
        "email:\n  smtp: mail.shop.test:587\n  from: a@shop.test\n  to: [b@shop.test]",
    );
    workspace.write("healing/polcy.yaml", "budget: {}");
    workspace.write(
        "schedules/daily.yaml",
        "cron: '@daily'\ntimezone: Etc/GMT+2",
    );
    workspace.set_env("TZ", "Pacific");

    let output = workspace.run_text(&["validate"]);
    assert_eq!(output.code, 2);
    assert_contains(&output.stderr, "alerts/channels.yaml:2");
    assert_contains(&output.stderr, "name it healing/policy.yaml");
    assert_contains(&output.stderr, "its sign is reversed");
    assert_contains(&output.stderr, "TZ is `Pacific`");
}

#[test]
fn a_channel_that_works_again_gets_what_is_waiting_without_its_backoff() {
    let (_site, workspace) = Workspace::with_site_down();
    let mut mailbox = Mailbox::stopped();
    workspace.write_channels(&mailbox.channels());

    // Each try doubles the backoff, which ends up at an hour.
    for _ in 0..10 {
        assert_eq!(workspace.run_json(&["serve", "--once"]).code, 5);
    }
    let findings = workspace.run_text(&["doctor"]).stdout;
    assert_contains(&findings, &format!("127.0.0.1:{}", mailbox.smtp_port));

    mailbox.start(&[]);
    let _daemon = workspace.start_daemon();
    eventually("the alert", || mailbox.subjects() == [SITE_DOWN]);
}
