//! Mail through Mailpit, and webhooks.

use std::process::Command;

use serde_json::Value;

use crate::support::mailbox::Mailbox;
use crate::support::{Page, Site, Workspace, eventually, fetch};

const CONTRACT: &str = "expect: [{output: n}]";
const STEPS: &str = "- {request: /, read: {n: ''}}\n";

#[test]
fn mail_goes_over_both_kinds_of_tls_with_a_password_a_private_authority_and_a_proper_name() {
    let ((_site, mut workspace), mut mailbox) = (Workspace::failing(), Mailbox::closed());
    let request = "req -x509 -newkey rsa:2048 -nodes -days 2";
    for words in [
        format!("{request} -subj /CN=Authority -keyout ca.key -out ca.pem"),
        format!(
            "{request} -subj /CN=localhost -keyout own.key -out own.pem -CA ca.pem -CAkey ca.key -addext subjectAltName=DNS:localhost -addext basicConstraints=CA:false"
        ),
    ] {
        assert!(
            Command::new("openssl")
                .args(words.split(' '))
                .current_dir(mailbox.folder.path())
                .output()
                .unwrap()
                .status
                .success()
        );
    }
    std::fs::write(mailbox.folder.path().join("users"), "keeper:right-password").unwrap();
    std::fs::copy(
        mailbox.folder.path().join("ca.pem"),
        workspace.root.join("ca.pem"),
    )
    .unwrap();
    for (flag, url) in [
        ("--smtp-require-starttls", "smtp://HOST?tls=required"),
        ("--smtp-require-tls", "smtps://HOST"),
    ] {
        mailbox.start(&[
            flag,
            "--smtp-tls-cert=own.pem",
            "--smtp-tls-key=own.key",
            "--smtp-auth-file=users",
        ]);
        let url = url.replace("HOST", &format!("localhost:{}", mailbox.port));
        let mut tried_with = |password: &str, more: &str| {
            workspace.env.insert("PASSWORD".into(), password.into());
            let account = "user: keeper, password: '{{ secret.PASSWORD }}', from: keeper@shop.test, to: [ada@shop.test]";
            workspace.write(
                "alerts/channels.yaml",
                &format!("email: {{smtp: '{url}', {account}, {more}}}"),
            );
            workspace
                .run_json(&["doctor", "--send"])
                .lines()
                .into_iter()
                .find(|line| line["part"] == "email")
                .unwrap()["message"]
                .to_string()
        };
        assert!(tried_with("right-password", "").contains("certificate"));
        assert!(
            tried_with("wrong-password", "ca_file: ca.pem").contains("check `user`, `password`")
        );
        assert!(
            tried_with(
                "right-password",
                "ca_file: ca.pem, hello_name: keeper.shop.test"
            )
            .contains("took a test message")
        );
    }
    assert!(
        mailbox.mail().len() == 2
            && mailbox
                .mail()
                .iter()
                .all(|mail| mail.received.contains("from keeper.shop.test")),
        "{:?}",
        mailbox.mail()
    );
}

#[test]
fn deferred_mail_goes_later_and_in_order() {
    let ((site, workspace), mailbox) = (Workspace::failing(), Mailbox::closed().open());
    workspace.write("alerts/channels.yaml", &mailbox.channels());
    mailbox.refuse(Some(451));
    assert_eq!(workspace.round(), 5);
    site.change(Page::front(200, "Shop"));
    assert_eq!(workspace.round(), 5);
    mailbox.refuse(None);
    assert_eq!([workspace.round(), workspace.round()], [0, 0]);
    assert_eq!(
        mailbox.subjects(),
        [
            "Down: job (the site is down)",
            "Re: Down: job (the site is down)"
        ]
    );
    let name = mailbox.mail()[0]
        .received
        .split_whitespace()
        .nth(1)
        .unwrap()
        .to_owned();
    assert!(name.contains('.'), "{name} is no name for EHLO");
}

#[test]
fn a_refusal_for_good_shows_in_status_doctor_and_the_metrics() {
    let ((_site, workspace), mailbox) = (Workspace::failing(), Mailbox::closed().open());
    workspace.write("alerts/channels.yaml", &mailbox.channels());
    mailbox.refuse(Some(550));
    workspace.round();
    assert!(
        workspace.run_text(&["status"]).stderr.contains("550")
            && workspace.run_text(&["doctor"]).stdout.contains("550")
    );
    let (_daemon, port) = workspace.serve();
    let gauge = r#"skillkeeper_outbox_messages{channel="email",state="refused"} 1"#;
    eventually("the gauge", || {
        fetch(port, "GET /metrics", "").is_some_and(|metrics| metrics.contains(gauge))
    });
}

#[test]
fn a_message_that_is_too_large_goes_again_without_its_picture() {
    let noise = "<canvas id=c width=1200 height=700></canvas><script>const pen = c.getContext('2d'), picture = pen.createImageData(1200, 700);\
        picture.data.forEach((_, at) => picture.data[at] = Math.random() * 256); pen.putImageData(picture, 0, 0)</script>";
    let (site, mut mailbox) = (Site::new(Page::front(503, noise)), Mailbox::closed());
    let workspace = Workspace::with_skill(&site, "expect: [{see: Shop}]", "- open: /\n");
    mailbox.start(&["--max-message-size=1"]);
    workspace.write("alerts/channels.yaml", &mailbox.channels());
    assert_eq!(workspace.round(), 0);
    let [mail] = &mailbox.mail()[..] else {
        panic!("{:?}", mailbox.mail())
    };
    assert_eq!((mail.pictures, mail.html.contains("cid:")), (0, false));
}

#[test]
fn webhooks_are_signed_routed_and_written_from_templates() {
    let (site, mut workspace) = Workspace::failing();
    let paths = ["/all", "/money", "/clear", "/own", "/ping"];
    let hooks = Site::new(paths.map(|path| (path.to_owned(), Page::answer(200, "", 0))));
    workspace.env.extend([
        ("HOOKS".into(), hooks.url.clone()),
        ("SIGNING".into(), "a-signing-secret".into()),
    ]);
    workspace.add_skill("pay", &format!("tags: [money]\n{CONTRACT}"), STEPS);
    workspace.write(
        "alerts/templates/pager.json",
        "\u{feff}{\"summary\": {{ subject }}}\r\n",
    );
    workspace.write(
        "alerts/channels.yml",
        "heartbeat: '{{ env.HOOKS }}/ping'\nwebhooks:\n\
         - {url: '{{ env.HOOKS }}/all', secret: '{{ secret.SIGNING }}'}\n\
         - {url: '{{ env.HOOKS }}/money', format: slack, tags: [money]}\n\
         - {url: '{{ env.HOOKS }}/clear', format: ntfy, events: [recovery]}\n\
         - {url: '{{ env.HOOKS }}/own', format: pager, skills: [j*], events: [failure], headers: {X-Team: 7}}\n",
    );
    workspace.round();
    site.change(Page::front(200, "Shop"));
    assert_eq!(workspace.round(), 0);
    assert_eq!(
        paths.map(|path| hooks.count(&format!("^\\w+ {path}"))),
        [2, 2, 1, 1, 2]
    );
    assert_eq!(
        hooks.count(r#"^POST /own.*x-team: 7.*\{"summary":"Down: job \(the site is down\)"\}"#),
        1
    );
    assert_eq!(
        [r"^POST /money.*job", r"^POST /clear\S*title=All\+clear"]
            .map(|pattern| hooks.count(pattern)),
        [0, 1]
    );

    let signed = hooks
        .requests()
        .into_iter()
        .find(|request| request.starts_with("POST /all"))
        .unwrap();
    let (head, body) = signed.split_once("\n\n").unwrap();
    let header = |name: &str| {
        head.lines()
            .find_map(|line| line.strip_prefix(&format!("webhook-{name}: ")))
            .unwrap()
    };
    workspace.write(
        "signed",
        &format!("{}.{}.{body}", header("id"), header("timestamp")),
    );
    let check = "openssl dgst -sha256 -hmac a-signing-secret -binary signed | openssl base64";
    let digest = Command::new("sh")
        .args(["-c", check])
        .current_dir(&workspace.root)
        .output()
        .unwrap()
        .stdout;
    assert_eq!(
        header("signature"),
        format!("v1,{}", String::from_utf8_lossy(&digest).trim())
    );
    assert_eq!(
        serde_json::from_str::<Value>(body).unwrap()["events"][1]["run"]["cause"],
        "site_down"
    );

    assert_eq!(workspace.run_json(&["doctor", "--send"]).code, 0);
    assert_eq!(
        paths.map(|path| hooks.count(&format!("^\\w+ {path}"))),
        [3, 3, 2, 2, 3]
    );
}

#[test]
fn a_channel_that_hangs_delays_no_other() {
    let ((site, workspace), hooks) = (
        Workspace::failing(),
        Site::new(["/live", "/ping"].map(|path| (path.to_owned(), Page::answer(200, "", 0)))),
    );
    // It takes the connection, and never speaks.
    let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let email = format!(
        "email: {{smtp: 'smtp://{}', from: a@shop.test, to: [b@shop.test]}}",
        silent.local_addr().unwrap()
    );
    workspace.write(
        "alerts/channels.yaml",
        &format!(
            "{email}\ngroup_wait: 0s\nheartbeat: {0}/ping\nwebhooks: [{{url: '{0}/live'}}]",
            hooks.url
        ),
    );
    workspace.configure("recheck_after: 1s");
    let _daemon = workspace.serve();
    eventually("the alert", || hooks.count("^POST /live") == 1);
    site.change(Page::front(200, "Shop"));
    eventually("the all-clear", || {
        hooks.count("^POST /live") == 2 && hooks.count("^GET /ping") > 0
    });
    assert!(
        !workspace.run_text(&["status"]).stderr.contains("email"),
        "the first try at mail should still be hanging"
    );
}

#[test]
fn a_channel_hears_of_the_skill_that_its_own_skills_need() {
    let ((site, workspace), hooks) = (Workspace::failing(), Site::new(Page::front(200, "")));
    workspace.add_skill("pay", &format!("needs: [job]\n{CONTRACT}"), STEPS);
    workspace.write(
        "alerts/channels.yaml",
        &format!("webhooks: [{{url: '{}', skills: [pay]}}]", hooks.url),
    );
    workspace.round();
    site.change(Page::front(200, "Shop"));
    workspace.round();
    assert_eq!(
        ["Down with it: pay", "All clear"].map(|text| hooks.count(text)),
        [1, 1]
    );
}

#[test]
fn one_refused_address_costs_the_others_nothing_and_repeats_nothing() {
    let ((site, workspace), mut mailbox) = (Workspace::failing(), Mailbox::closed());
    mailbox.start(&["--smtp-allowed-recipients=^ada@"]);
    workspace.write(
        "alerts/channels.yaml",
        &mailbox.channels().replace("[ada", "[gone@shop.test, ada"),
    );
    let reply = workspace.run_json(&["serve", "--once", "--all"]);
    assert!(
        reply.code == 5 && reply.stderr.contains("to gone@shop.test"),
        "{reply:?}"
    );
    site.change(Page::front(200, "Back"));
    assert_eq!(workspace.round(), 5);
    workspace.write("alerts/channels.yaml", &mailbox.channels());
    assert_eq!(workspace.round(), 0);
    assert_eq!(
        mailbox.subjects(),
        [
            "Down: job (the site is down)",
            "Re: Down: job (the site is down)"
        ]
    );
}

#[test]
fn validate_finds_what_would_keep_mail_from_going_or_send_it_at_another_hour() {
    let (_site, mut workspace) = Workspace::failing();
    workspace.write(
        "alerts/channels.yaml",
        "email:\n  smtp: mail.shop.test:587\n  from: a@shop.test\n  to: [b@shop.test]",
    );
    workspace.write("healing/polcy.yaml", "budget: {}");
    workspace.write(
        "schedules/daily.yaml",
        "cron: '@daily'\ntimezone: Etc/GMT+2",
    );
    workspace.env.insert("TZ".into(), "Pacific".into());
    let reply = workspace.run_text(&["validate"]);
    assert_eq!(reply.code, 2);
    for words in [
        "alerts/channels.yaml:2",
        "name it healing/policy.yaml",
        "its sign is reversed",
        "TZ is `Pacific`",
    ] {
        assert!(reply.stderr.contains(words), "{words}: {}", reply.stderr);
    }
}

#[test]
fn a_channel_that_was_mended_gets_what_is_waiting_without_its_back_off() {
    let ((_site, workspace), mailbox) = (Workspace::failing(), Mailbox::closed());
    workspace.write("alerts/channels.yaml", &mailbox.channels());
    // Each try doubles the wait, which is then an hour.
    assert_eq!(
        [0; 10].map(|_| workspace.run_json(&["serve", "--once"]).code),
        [5; 10]
    );
    assert!(
        workspace
            .run_text(&["doctor"])
            .stdout
            .contains(&format!("127.0.0.1:{}", mailbox.port))
    );
    let (mailbox, _daemon) = (mailbox.open(), workspace.serve());
    eventually("the alert", || {
        mailbox.subjects() == ["Down: job (the site is down)"]
    });
}
