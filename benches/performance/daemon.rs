//! The daemon with nothing to do, and with everything due at once.

use std::collections::HashSet;
use std::thread::sleep;
use std::time::{Duration, Instant};

use chrono::{DateTime, Timelike, Utc};

use crate::measure::{family, megabytes, processor_time};
use crate::shop::{self, CONTRACT, STEPS, USUAL_SIZE};
use crate::support::{Site, Workspace, eventually};

const WATCH: Duration = Duration::from_secs(30);

/// It is measured after it has checked every skill in a browser.
pub fn idle() {
    let site = Site::new(shop::pages(USUAL_SIZE, "Sign in"));
    let workspace = shop::workspace(&site, 50, CONTRACT, STEPS);
    let (daemon, _) = workspace.serve();
    let id = daemon.0.id();
    eventually("a check of each skill", || {
        site.count("^GET /product") == 50
    });
    eventually("the browser's end", || family(id).len() == 1);
    let before = processor_time(id);
    sleep(WATCH);
    println!(
        "idle with 50 skills: {} other processes, {:.1} MB resident, {:.2}% of a core",
        family(id).len() - 1,
        megabytes(id, "Rss:"),
        100.0 * (processor_time(id) - before).div_duration_f64(WATCH)
    );
}

pub fn burst() {
    const SKILLS: usize = 10_000;
    let (site, workspace) = shop::of_requests(SKILLS);
    let started = Instant::now();
    assert_eq!(workspace.round(), 0);
    println!(
        "serve --once of {SKILLS} skills, loading included: {:.1?}",
        started.elapsed()
    );

    let slot = (Utc::now() + Duration::from_secs(15))
        .with_nanosecond(0)
        .expect("a time");
    workspace.write(
        "schedules/all.yaml",
        &slot.format("cron: '%-S %-M %-H * * *'").to_string(),
    );
    let _daemon = workspace.serve();
    while site.requests().len() < 2 * SKILLS {
        assert!(
            Utc::now() < slot + Duration::from_mins(10),
            "some were never run"
        );
        sleep(Duration::from_secs(1));
    }
    // A second run of any skill would come in this time.
    sleep(Duration::from_secs(5));
    let runs = runs_since(&workspace, slot);
    let skills: HashSet<&String> = runs.iter().map(|(skill, _)| skill).collect();
    assert_eq!(
        (runs.len(), skills.len(), site.requests().len()),
        (SKILLS, SKILLS, 2 * SKILLS)
    );
    let last = runs
        .iter()
        .map(|(_, ended)| *ended - slot)
        .max()
        .expect("a run");
    println!(
        "{SKILLS} skills due in one second: each ran once, and the last ended {:.1}s after the slot",
        last.as_seconds_f64()
    );
}

/// The skill of each run, and when it ended.
fn runs_since(workspace: &Workspace, slot: DateTime<Utc>) -> Vec<(String, DateTime<Utc>)> {
    let runs = workspace
        .run_json(&["history", "-n", "100000"])
        .lines()
        .into_iter()
        .filter_map(|run| {
            assert_eq!(run["verdict"], "pass");
            let started = run["started_at"]
                .as_str()?
                .parse()
                .ok()
                .filter(|at: &DateTime<Utc>| *at >= slot)?;
            Some((
                run["skill"].to_string(),
                started + Duration::from_millis(run["duration_ms"].as_u64()?),
            ))
        });
    runs.collect()
}
