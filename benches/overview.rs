//! Times the dashboard's overview of 1,000 skills with a million runs, as a ratio to the same page with 30,000.
//!
//! Each record is made by copying the backup of one real check, and restoring that.

#[allow(dead_code, unused_imports, reason = "the tests use the rest")]
#[path = "../tests/it/support/mod.rs"]
mod support;

use std::fs::File;
use std::io::{BufWriter, Write};
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use support::{Page, Site, Workspace, fetch};

const SKILLS: usize = 1000;
const TURNS: usize = 21;
const CONTRACT: &str = "goal: Count the stock\nexpect: [{output: n}]";
const STEPS: &str = "- {request: /stock, read: {n: ''}}\n";

fn main() {
    let site = Site::new([("/stock".to_owned(), Page::answer(200, "4", 0))]);
    let [few, many] = [30, 1000].map(|runs_each| time_overview(&with_history(&site, runs_each)));
    println!(
        "overview with 30,000 runs: {few:.1?}; with a million: {many:.1?}; ratio {:.2}",
        many.div_duration_f64(few)
    );
}

fn with_history(site: &Site, runs_each: usize) -> Workspace {
    let workspace = Workspace::on(site, CONTRACT, STEPS);
    let run = workspace.run(&["check"]).json()["run"].as_str().expect("a run's id").to_owned();
    let path = workspace.scratch.path().join("backup");
    let name = path.to_str().expect("a plain path");
    assert_eq!(workspace.run(&["backup", name]).code, 0);
    let backup = std::fs::read_to_string(&path).expect("the backup");
    let lines: Vec<&str> = backup.lines().collect();
    let [header, records @ .., _] = &lines[..] else { panic!("an empty backup") };
    let key_of = |line: &str| serde_json::from_str::<Value>(line).expect("JSON")["key"].to_string();
    let (of_run, of_skill): (Vec<&str>, Vec<&str>) =
        records.iter().partition(|line| key_of(line).contains(&run));

    let (mut file, mut count) = (BufWriter::new(File::create(&path).expect("a file")), 0);
    writeln!(file, "{header}").expect("room");
    for round in 1..=runs_each {
        let per_skill = if round == runs_each { &of_skill[..] } else { &[] };
        for number in 0..SKILLS {
            let (skill, id) = (format!("skill-{number:03}"), format!("{}{round:04}{number:03}", &run[..6]));
            for line in of_run.iter().chain(per_skill) {
                writeln!(file, "{}", line.replace(&run, &id).replace("job", &skill)).expect("room");
                count += 1;
            }
        }
    }
    writeln!(file, "{}", json!({"records": count})).and_then(|()| file.flush()).expect("room");
    assert_eq!(workspace.run(&["restore", name]).code, 0);

    std::fs::remove_dir_all(workspace.root.join("skills/job")).expect("the first skill");
    (0..SKILLS).for_each(|number| workspace.add_skill(&format!("skill-{number:03}"), CONTRACT, STEPS));
    workspace
}

fn time_overview(workspace: &Workspace) -> Duration {
    let ((mut daemon, port), started) = (workspace.serve(), Instant::now());
    while fetch(port, "GET /", "").is_none_or(|page| !page.contains("1000 up")) {
        assert!(daemon.0.try_wait().is_ok_and(|ended| ended.is_none()), "the daemon has ended");
        std::thread::sleep(Duration::from_millis(200));
    }
    println!("the first page came {:.1?} after the start", started.elapsed());
    let mut times = [(); TURNS].map(|()| {
        let asked = Instant::now();
        fetch(port, "GET /", "").expect("the overview");
        asked.elapsed()
    });
    times.sort();
    times[TURNS / 2]
}
