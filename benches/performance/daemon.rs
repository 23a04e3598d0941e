//! The daemon with nothing to do, and with everything due at once.

use std::collections::HashSet;
use std::thread::sleep;
use std::time::{Duration, Instant};

use chrono::{Timelike, Utc};

use crate::measure::{cpu_time, megabytes, passed_runs, process_tree};
use crate::shop::{self, CONTRACT, STEPS, USUAL_PAGE_SIZE};
use crate::support::{Site, eventually};

/// Measures a daemon that has already checked every skill in a browser.
pub fn idle() {
    const SKILLS: usize = 50;
    const IDLE_TIME: Duration = Duration::from_secs(30);

    let site = Site::new(shop::pages(USUAL_PAGE_SIZE, "Sign in"));
    let workspace = shop::workspace(&site, SKILLS, CONTRACT, STEPS);
    let (daemon, _) = workspace.start_daemon();
    let id = daemon.child.id();
    eventually("a check of each skill", || {
        site.count_requests("^GET /product") == SKILLS
    });
    eventually("the browser's end", || process_tree(id).len() == 1);

    let cpu_before = cpu_time(id);
    sleep(IDLE_TIME);

    let children = process_tree(id).len() - 1;
    let resident = megabytes(id, "Rss:");
    let cpu_percent = 100.0 * (cpu_time(id) - cpu_before).div_duration_f64(IDLE_TIME);
    println!(
        "idle with {SKILLS} skills: {children} other processes, {resident:.1} MB resident, \
         {cpu_percent:.2}% of a core"
    );
}

pub fn burst() {
    const SKILLS: usize = 10_000;

    let (site, workspace) = shop::with_request_skills(SKILLS);
    let started = Instant::now();
    assert_eq!(workspace.serve_once(), 0);
    println!(
        "serve --once of {SKILLS} skills, loading included: {:.1?}",
        started.elapsed()
    );

    let slot = (Utc::now() + Duration::from_secs(15))
        .with_nanosecond(0)
        .expect("a valid time");
    let schedule = slot.format("cron: '%-S %-M %-H * * *'").to_string();
    workspace.write("schedules/all.yaml", &schedule);

    let _daemon = workspace.start_daemon();
    let deadline = slot + Duration::from_mins(10);
    while site.requests().len() < 2 * SKILLS {
        assert!(Utc::now() < deadline, "some skills were never run");
        sleep(Duration::from_secs(1));
    }

    // A second run of any skill would come in this time.
    sleep(Duration::from_secs(5));

    let mut runs = passed_runs(&workspace);
    runs.retain(|run| run.started_at >= slot);
    let skills: HashSet<&String> = runs.iter().map(|run| &run.skill).collect();
    assert_eq!(runs.len(), SKILLS);
    assert_eq!(skills.len(), SKILLS);
    assert_eq!(site.requests().len(), 2 * SKILLS);

    let last_end = runs.iter().map(|run| run.ended_at()).max().expect("a run");
    let delay = (last_end - slot).as_seconds_f64();
    println!(
        "{SKILLS} skills due in one second: each ran once, and the last ended {delay:.1}s after the slot"
    );
}
