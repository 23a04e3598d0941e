//! Reading the record of 1,000 skills with a million runs, as a ratio to the same with 100,000.
//!
//! Each record is made by copying the backup of one real check, and restoring that.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::measure::{in_turns, median};
use crate::shop;
use crate::support::{Workspace, eventually, fetch_with_token};

const SKILLS: usize = 1000;
const TURNS: usize = 11;
const COMMANDS: [&[&str]; 3] = [&["status"], &["history"], &["history", "skill-500"]];

pub fn at_a_million_runs() {
    let workspaces = [100, 1000].map(with_history);
    let time_commands = |setting: &str| {
        for words in COMMANDS {
            let commands = workspaces
                .each_ref()
                .map(|workspace| workspace.command(words));
            report(
                &format!("{}, {setting}", words.join(" ")),
                in_turns(TURNS, commands),
            );
        }
    };
    time_commands("with no daemon");
    let daemons = workspaces.each_ref().map(Workspace::serve);
    let overviews = [0, 1].map(|at| time_overview(daemons[at].1, &workspaces[at].token()));
    time_commands("beside a daemon");
    report("the dashboard's overview", overviews);
}

fn report(what: &str, [few, many]: [Duration; 2]) {
    println!(
        "{what}: {few:.0?} with 100,000 runs, {many:.0?} with a million; ratio {:.2}",
        many.div_duration_f64(few)
    );
}

fn with_history(runs_each: usize) -> Workspace {
    let (_site, workspace) = shop::of_requests(1);
    let run = workspace.run_json(&["check"]).json()["run"]
        .as_str()
        .expect("a run's id")
        .to_owned();
    let path = workspace.scratch.path().join("backup");
    let name = path.to_str().expect("a plain path");
    assert_eq!(workspace.run_json(&["backup", name]).code, 0);
    let backup = std::fs::read_to_string(&path).expect("the backup");
    let lines: Vec<&str> = backup.lines().collect();
    let [header, records @ .., _] = &lines[..] else {
        panic!("an empty backup")
    };
    let key_of = |line: &str| serde_json::from_str::<Value>(line).expect("JSON")["key"].to_string();
    let (of_run, of_skill): (Vec<&str>, Vec<&str>) =
        records.iter().partition(|line| key_of(line).contains(&run));

    let (mut file, mut count) = (BufWriter::new(File::create(&path).expect("a file")), 0);
    writeln!(file, "{header}").expect("room");
    for round in 1..=runs_each {
        let per_skill = if round == runs_each {
            &of_skill[..]
        } else {
            &[]
        };
        for number in 0..SKILLS {
            let (skill, id) = (
                format!("skill-{number:03}"),
                format!("{}{round:04}{number:03}", &run[..6]),
            );
            for line in of_run.iter().chain(per_skill) {
                writeln!(file, "{}", line.replace(&run, &id).replace("job", &skill)).expect("room");
                count += 1;
            }
        }
    }
    writeln!(file, "{}", json!({"records": count}))
        .and_then(|()| file.flush())
        .expect("room");
    assert_eq!(workspace.run_json(&["restore", name]).code, 0);

    for name in ["check.yaml", "route.yaml"] {
        let text = workspace.read(&format!("skills/job/{name}"));
        (0..SKILLS)
            .for_each(|number| workspace.write(&format!("skills/skill-{number:03}/{name}"), &text));
    }
    std::fs::remove_dir_all(workspace.root.join("skills/job")).expect("the first skill");
    workspace
}

fn time_overview(port: u16, token: &str) -> Duration {
    let overview = || fetch_with_token(port, token, "GET /", "");
    eventually("the overview", || {
        overview().is_some_and(|page| page.contains("1000 up"))
    });
    let time = |_| {
        let asked = Instant::now();
        overview().expect("the overview");
        asked.elapsed()
    };
    median((0..TURNS).map(time).collect())
}
