//! Retention, backups, a damaged store and a full disk.

use std::fs;
use std::process::Command;

use crate::support::mailbox::Mailbox;
use crate::support::{Site, Workspace, assert_contains, eventually, string};

#[test]
fn retention_drops_all_but_the_baseline_the_last_good_run_and_what_an_open_incident_needs() {
    let site = Site::with_home(200, "<p>Shop");
    let workspace = Workspace::with_skill(&site, "expect: [{see: Shop}]", "- open: /\n");
    workspace.schedule_rarely();
    workspace.serve_once();

    site.set_home(503, "<p>Away");
    let failures: [_; 4] = std::array::from_fn(|_| workspace.check().json());
    let evidence = workspace.root.join(".skillkeeper/evidence");
    let evidence_folders = failures.map(|run| evidence.join(string(&run["run"])));

    // Returns how many runs are left, and which of the failures still have their evidence.
    let kept_with = |retention: &str| {
        workspace.configure(&format!("recheck_after: 1h\nretention: {retention}"));
        assert_eq!(workspace.run_json(&["serve", "--once"]).code, 0);

        let has_evidence = evidence_folders.each_ref().map(|folder| folder.exists());
        let run_count = workspace.history().json_lines().len();
        (run_count, has_evidence)
    };
    assert_eq!(kept_with("{}"), (5, [true; 4]));
    assert_eq!(kept_with("{age: 3650d}"), (5, [true; 4]));
    assert_eq!(kept_with("{runs: 4}"), (4, [true, false, true, true]));
    assert_eq!(kept_with("{size: 1 kB}"), (4, [true, false, false, true]));
    assert_eq!(kept_with("{age: 1ms}"), (3, [true, false, false, true]));
    assert_contains(&workspace.run_text(&["backup"]).stdout, "baseline/job");
}

#[test]
fn a_backup_taken_beside_a_daemon_restores_whole_and_a_damaged_one_changes_nothing() {
    let site = Site::with_home(200, "Shop");
    let workspace = Workspace::with_request_skill(&site);
    let (daemon, _) = workspace.start_daemon();
    eventually("a run", || workspace.history().json_lines().len() == 1);

    assert_eq!(workspace.run_json(&["backup", "record.jsonl"]).code, 0);
    assert_eq!(workspace.run_json(&["restore", "record.jsonl"]).code, 6);
    let history_at_backup = workspace.history().stdout;
    drop(daemon);
    workspace.check();

    let backup = fs::read_to_string(workspace.scratch_path("record.jsonl")).unwrap();
    let restore = |text: &str| {
        workspace.set_stdin(text);
        workspace.run_text(&["restore", "-"])
    };

    let (without_last_line, _) = backup.trim_end().rsplit_once('\n').unwrap();
    let edited = |from: &str, to: &str| backup.replacen(from, to, 1);
    let damaged_backups = [
        (without_last_line.to_owned(), "cut short"),
        (edited(r#""version":1"#, r#""version":2"#), "newer"),
        (edited(r#"{"version":2"#, r#"{"version":3"#), "newer"),
        (edited(r#"{"key""#, "{"), ":2: this line is damaged"),
        (
            edited(r#""verdict":"pass""#, r#""verdict":"fail""#),
            "checksum",
        ),
        (
            edited(r#""verdict":"pass""#, r#""verdict":"paws""#),
            "this record is damaged",
        ),
        (backup.repeat(2), "follows the end"),
    ];
    for (text, reason) in damaged_backups {
        assert_contains(&restore(&text).stderr, reason);
        assert_eq!(workspace.history().json_lines().len(), 2);
    }

    let saved_on_windows = format!("\u{feff}{}", backup.replace('\n', "\r\n"));
    assert_eq!(restore(&saved_on_windows).code, 0);
    assert_eq!(workspace.history().stdout, history_at_backup);
    assert_eq!(workspace.status().json()["state"], "up");
}

#[test]
fn a_process_that_was_killed_while_it_opened_the_store_leaves_it_sound() {
    let site = Site::with_home(200, "Shop");
    let workspace = Workspace::with_request_skill(&site);
    workspace.check();

    workspace.write(".skillkeeper/store/snap.00000000000FFFFF.generating", "");
    assert_eq!(workspace.history().json()["verdict"], "pass");
}

#[test]
fn a_full_disk_is_reported_once_and_corrupts_nothing() {
    let probe = Command::new("unshare").args(["-Urm", "true"]).status();
    if !probe.is_ok_and(|status| status.success()) {
        eprintln!("skipped: this system does not let a test mount a small disk");
        return;
    }

    let site = Site::with_home(200, "Shop");
    let mailbox = Mailbox::started();
    let workspace = Workspace::with_request_skill(&site);
    workspace.write_channels(&mailbox.channels());

    let output = Command::new("unshare")
        .args(["-Urm", "sh", "-c", include_str!("full-disk.sh")])
        .arg(env!("CARGO_BIN_EXE_skillkeeper"))
        .envs(&workspace.env)
        .current_dir(&workspace.root)
        .output()
        .unwrap();
    assert_eq!(
        String::from_utf8_lossy(&output.stdout),
        "0\n5\n5\n0\n2\n",
        "{output:?}"
    );
    assert_contains(&String::from_utf8_lossy(&output.stderr), "is full");
    assert_contains(&mailbox.only_mail().text, "Checks have stopped");
}

/// Flips one bit wherever `text` stands in the local store's file.
fn corrupt_store(workspace: &Workspace, text: &str) {
    let path = workspace.root.join(".skillkeeper/store/db");
    let mut bytes = fs::read(&path).unwrap();
    for position in 0..bytes.len() {
        if bytes[position..].starts_with(text.as_bytes()) {
            bytes[position] ^= 1;
        }
    }
    fs::write(&path, bytes).unwrap();
}

#[test]
fn a_flipped_bit_is_reported_and_the_daemons_own_backup_restores_the_runs() {
    let site = Site::with_home(200, "Shop");
    let mailbox = Mailbox::started();
    let workspace = Workspace::with_request_skill(&site);
    workspace.write_channels(&mailbox.channels());
    for _ in 0..9 {
        workspace.check();
    }
    workspace.serve_once();
    let history = workspace.history().json_lines();
    assert_eq!(history.len(), 10);

    let second_run_id = string(&history[8]["run"]);
    corrupt_store(&workspace, second_run_id);

    let refusal = workspace.run_text(&["history"]);
    refusal.assert_fails_with(5, "skillkeeper restore");
    assert_eq!(workspace.serve_once(), 5);
    assert!(mailbox.has_mail_with("damaged"), "{:?}", mailbox.mail());

    assert_eq!(workspace.run_json(&["restore"]).code, 0);
    assert_eq!(workspace.history().json_lines(), history);
}

#[test]
fn a_store_that_is_gone_is_reported_to_each_channel_once_and_again_after_a_restore() {
    let site = Site::with_home(200, "Shop");
    let hook = Site::with_home(503, "");
    let workspace = Workspace::with_request_skill(&site);
    workspace.write_channels(&format!("webhooks: [{{url: '{}'}}]", hook.url));
    let store = workspace.root.join(".skillkeeper/store");
    workspace.serve_once();

    fs::remove_dir_all(&store).unwrap();
    assert_eq!(workspace.serve_once(), 5);
    hook.set_home(200, "");
    assert_eq!(workspace.serve_once(), 5);
    assert_eq!(workspace.serve_once(), 5);
    assert_eq!(
        hook.count_requests("^POST"),
        2,
        "one that was refused, and one that was accepted"
    );

    assert_eq!(workspace.run_json(&["restore"]).code, 0);
    assert_eq!(workspace.history().json_lines().len(), 1);
    fs::remove_dir_all(&store).unwrap();
    workspace.serve_once();
    assert_eq!(hook.count_requests("^POST"), 3);
}
