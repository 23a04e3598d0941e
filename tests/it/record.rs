//! Retention, backups and a full disk.

use std::process::Command;

use crate::support::mailbox::Mailbox;
use crate::support::{Page, Site, Workspace, eventually};

const CONTRACT: &str = "expect: [{output: n}]";
const STEPS: &str = "- {request: /, read: {n: ''}}\n";

#[test]
fn retention_drops_all_but_the_baseline_the_last_good_run_and_what_an_open_incident_needs() {
    let site = Site::new(Page::front(200, "<p>Shop"));
    let workspace = Workspace::with_skill(&site, "expect: [{see: Shop}]", "- open: /\n");
    workspace.write("schedules/rare.yaml", "cron: 0 0 29 2 *");
    workspace.round();
    site.change(Page::front(503, "<p>Away"));
    let failures = [0; 4].map(|_| {
        workspace.run_json(&["check"]).json()["run"]
            .as_str()
            .unwrap()
            .to_owned()
    });
    let kept_with = |retention: &str| {
        workspace.configure(&format!("recheck_after: 1h\nretention: {retention}"));
        assert_eq!(workspace.run_json(&["serve", "--once"]).code, 0);
        let has_evidence = failures.each_ref().map(|run| {
            workspace
                .root
                .join(".skillkeeper/evidence")
                .join(run)
                .exists()
        });
        (workspace.run_json(&["history"]).lines().len(), has_evidence)
    };
    assert_eq!(kept_with("{}"), (5, [true; 4]));
    assert_eq!(kept_with("{age: 3650d}"), (5, [true; 4]));
    assert_eq!(kept_with("{runs: 4}"), (4, [true, false, true, true]));
    assert_eq!(kept_with("{size: 1 kB}"), (4, [true, false, false, true]));
    assert_eq!(kept_with("{age: 1ms}"), (3, [true, false, false, true]));
    assert!(
        workspace
            .run_text(&["backup"])
            .stdout
            .contains("baseline/job")
    );
}

#[test]
fn a_backup_taken_beside_a_daemon_restores_whole_and_a_damaged_one_changes_nothing() {
    let site = Site::new(Page::front(200, "Shop"));
    let workspace = Workspace::with_skill(&site, CONTRACT, STEPS);
    let (daemon, _) = workspace.serve();
    eventually("a run", || {
        workspace.run_json(&["history"]).lines().len() == 1
    });
    assert_eq!(
        [
            workspace.run_json(&["backup", "record.jsonl"]).code,
            workspace.run_json(&["restore", "record.jsonl"]).code
        ],
        [0, 6]
    );
    let history = workspace.run_json(&["history"]).stdout;
    drop(daemon);
    workspace.run_json(&["check"]);

    let backup = std::fs::read_to_string(workspace.scratch.path().join("record.jsonl")).unwrap();
    let restored = |text: &str| {
        workspace.set_stdin(text);
        workspace.run_text(&["restore", "-"])
    };
    let damages = [
        (
            backup.trim_end().rsplit_once('\n').unwrap().0.to_owned(),
            "cut short",
        ),
        (
            backup.replacen(r#""version":1"#, r#""version":2"#, 1),
            "newer",
        ),
        (
            backup.replacen(r#"{"key""#, "{", 1),
            ":2: this line is damaged",
        ),
        (
            backup.replacen(r#""verdict":"pass""#, r#""verdict":"fail""#, 1),
            "checksum",
        ),
        (
            backup.replacen(r#""verdict":"pass""#, r#""verdict":"paws""#, 1),
            "this record is damaged",
        ),
        (backup.repeat(2), "follows the end"),
    ];
    for (text, complaint) in damages {
        assert!(restored(&text).stderr.contains(complaint), "{complaint}");
        assert_eq!(workspace.run_json(&["history"]).lines().len(), 2);
    }
    assert_eq!(
        restored(&format!("\u{feff}{}", backup.replace('\n', "\r\n"))).code,
        0
    );
    assert_eq!(
        (
            workspace.run_json(&["history"]).stdout,
            &workspace.run_json(&["status"]).json()["state"]
        ),
        (history, &"up".into())
    );
}

#[test]
fn a_full_disk_is_told_once_and_corrupts_nothing() {
    if !Command::new("unshare")
        .args(["-Urm", "true"])
        .status()
        .is_ok_and(|status| status.success())
    {
        return eprintln!("skipped: this system does not let a test mount a small disk");
    }
    let (site, mailbox) = (
        Site::new(Page::front(200, "Shop")),
        Mailbox::closed().open(),
    );
    let workspace = Workspace::with_skill(&site, CONTRACT, STEPS);
    workspace.write("alerts/channels.yaml", &mailbox.channels());
    let mut script = Command::new("unshare");
    script.args([
        "-Urm",
        "sh",
        "-c",
        include_str!("full-disk.sh"),
        env!("CARGO_BIN_EXE_skillkeeper"),
    ]);
    let output = script
        .envs(&workspace.env)
        .current_dir(&workspace.root)
        .output()
        .unwrap();
    assert_eq!(
        String::from_utf8_lossy(&output.stdout),
        "0\n5\n5\n0\n2\n",
        "{output:?}"
    );
    assert!(String::from_utf8_lossy(&output.stderr).contains("is full"));
    let [alarm] = &mailbox.mail()[..] else {
        panic!("{:?}", mailbox.mail())
    };
    assert!(alarm.text.contains("Checks have stopped"), "{alarm:?}");
}

#[test]
fn a_flipped_bit_is_told_and_the_daemons_own_backup_restores_the_runs() {
    let site = Site::new(Page::front(200, "Shop"));
    let mailbox = Mailbox::closed().open();
    let workspace = Workspace::with_skill(&site, CONTRACT, STEPS);
    workspace.write("alerts/channels.yaml", &mailbox.channels());
    for _ in 0..9 {
        workspace.run_json(&["check"]);
    }
    workspace.round();
    let history = workspace.run_json(&["history"]).lines();
    assert_eq!(history.len(), 10);

    let path = workspace.root.join(".skillkeeper/store/db");
    let mut log = std::fs::read(&path).unwrap();
    let second_run = history[8]["run"].as_str().unwrap().as_bytes();
    let places: Vec<usize> = (0..log.len())
        .filter(|at| log[*at..].starts_with(second_run))
        .collect();
    for place in places {
        log[place] ^= 1;
    }
    std::fs::write(&path, log).unwrap();

    let reply = workspace.run_text(&["history"]);
    assert!(
        reply.code == 5 && reply.stderr.contains("skillkeeper restore"),
        "{reply:?}"
    );
    assert_eq!(workspace.round(), 5);
    assert!(
        mailbox
            .mail()
            .iter()
            .any(|mail| mail.text.contains("damaged")),
        "{:?}",
        mailbox.mail()
    );
    assert_eq!(workspace.run_json(&["restore"]).code, 0);
    assert_eq!(workspace.run_json(&["history"]).lines(), history);
}

#[test]
fn a_store_that_is_gone_is_told_to_each_channel_once_and_again_after_a_restore() {
    let site = Site::new(Page::front(200, "Shop"));
    let hook = Site::new(Page::front(503, ""));
    let workspace = Workspace::with_skill(&site, CONTRACT, STEPS);
    workspace.write(
        "alerts/channels.yaml",
        &format!("webhooks: [{{url: '{}'}}]", hook.url),
    );
    let lose_store = || std::fs::remove_dir_all(workspace.root.join(".skillkeeper/store")).unwrap();
    workspace.round();

    lose_store();
    assert_eq!(workspace.round(), 5);
    hook.change(Page::front(200, ""));
    assert_eq!([workspace.round(), workspace.round()], [5, 5]);
    assert_eq!(
        hook.count("^POST"),
        2,
        "one that was refused, and one that was taken"
    );

    assert_eq!(workspace.run_json(&["restore"]).code, 0);
    assert_eq!(workspace.run_json(&["history"]).lines().len(), 1);
    lose_store();
    workspace.round();
    assert_eq!(hook.count("^POST"), 3);
}
