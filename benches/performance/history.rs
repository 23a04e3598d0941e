//! Reading the history of 1,000 skills with a million runs, compared with 100,000 runs.
//!
//! Each history is made by copying the records of one real check in a backup, and restoring that.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::Path;
use std::time::Duration;

use serde_json::{Value, json};

use crate::measure::{median_time, median_times};
use crate::shop;
use crate::support::{Workspace, eventually, fetch_with_token, string, words};

const SKILLS: usize = 1000;
const ROUNDS: usize = 11;
const COMMANDS: [&str; 3] = ["status", "history", "history skill-500"];

pub fn at_a_million_runs() {
    let small = workspace_with_history(100);
    let large = workspace_with_history(1000);
    let time_commands = |situation: &str| {
        for line in COMMANDS {
            let commands = [small.command(&words(line)), large.command(&words(line))];
            report(
                &format!("{line}, {situation}"),
                median_times(ROUNDS, commands),
            );
        }
    };
    time_commands("with no daemon");

    let (_small_daemon, small_port) = small.start_daemon();
    let (_large_daemon, large_port) = large.start_daemon();
    let overview_times = [
        time_overview(&small, small_port),
        time_overview(&large, large_port),
    ];
    time_commands("beside a daemon");
    report("the dashboard's overview", overview_times);
}

fn report(label: &str, [small, large]: [Duration; 2]) {
    let ratio = large.div_duration_f64(small);
    println!(
        "{label}: {small:.0?} with 100,000 runs, {large:.0?} with a million; ratio {ratio:.2}"
    );
}

fn skill_id(number: usize) -> String {
    format!("skill-{number:03}")
}

fn workspace_with_history(runs_per_skill: usize) -> Workspace {
    let (_site, workspace) = shop::with_request_skills(1);

    // A scheduled check serves the slot, so the daemon will not check the copies again.
    workspace.serve_once();
    let run = workspace.history().json();

    let path = workspace.scratch_path("backup");
    let path_text = path.to_str().expect("a path in UTF-8");
    assert_eq!(workspace.run_json(&["backup", path_text]).code, 0);
    multiply_backup(&path, string(&run["run"]), runs_per_skill).expect("room for the backup");
    assert_eq!(workspace.run_json(&["restore", path_text]).code, 0);

    for name in ["check.yaml", "route.yaml"] {
        let text = workspace.read(&format!("skills/job/{name}"));
        for number in 0..SKILLS {
            workspace.write(&format!("skills/{}/{name}", skill_id(number)), &text);
        }
    }
    fs::remove_dir_all(workspace.root.join("skills/job")).expect("the first skill");
    workspace
}

/// Rewrites a backup of one run of `job` as one of many runs of each of `SKILLS` skills.
fn multiply_backup(path: &Path, run_id: &str, runs_per_skill: usize) -> io::Result<()> {
    let backup = fs::read_to_string(path)?;
    let lines: Vec<&str> = backup.lines().collect();
    let [header, records @ .., _trailer] = &lines[..] else {
        panic!("an empty backup")
    };
    let (run_records, skill_records): (Vec<&str>, Vec<&str>) = records.iter().partition(|line| {
        let record: Value = serde_json::from_str(line).expect("JSON");
        record["key"].to_string().contains(run_id)
    });

    let mut file = BufWriter::new(File::create(path)?);
    writeln!(file, "{header}")?;

    let mut record_count = 0;
    for round in 1..=runs_per_skill {
        // A skill's own records are written once, and refer to its last run.
        let mut originals = run_records.clone();
        if round == runs_per_skill {
            originals.extend(&skill_records);
        }

        for number in 0..SKILLS {
            let skill = skill_id(number);
            let new_run_id = format!("{}{round:04}{number:03}", &run_id[..6]);
            for original in &originals {
                let copy = original.replace(run_id, &new_run_id).replace("job", &skill);
                writeln!(file, "{copy}")?;
                record_count += 1;
            }
        }
    }

    writeln!(file, "{}", json!({"records": record_count}))?;
    file.flush()
}

fn time_overview(workspace: &Workspace, port: u16) -> Duration {
    let token = workspace.api_token();
    let fetch_overview = || fetch_with_token(port, &token, "GET /", "");
    eventually("the overview", || {
        fetch_overview().is_some_and(|page| page.contains("1000 up"))
    });

    median_time(ROUNDS, || {
        fetch_overview().expect("the overview");
    })
}
