//! Throughput on PostgreSQL: as workers are added for a slow site, and for a fast site.

use std::thread::sleep;
use std::time::Duration;

use crate::measure::passed_runs;
use crate::shop;
use crate::support::database::Database;
use crate::support::{Page, Site, Workspace};

const SLOW_SITE_DELAY_MS: u64 = 2000;
const SKILLS_PER_WORKER: usize = 24;

const POLL_INTERVAL: Duration = Duration::from_secs(2);
const MAX_POLLS: usize = 300;

pub fn throughput() {
    on_a_slow_site();
    on_a_fast_site();
}

fn on_a_slow_site() {
    let page = Page::ok("<h1>Shop</h1>").with_delay_ms(SLOW_SITE_DELAY_MS);
    let site = Site::new([("/", page)]);

    let mut rates = Vec::new();
    for workers in [1, 2, 4] {
        let skills = SKILLS_PER_WORKER * workers;
        let workspace = shop::workspace(&site, skills, "expect: [{see: Shop}]", "- open: /\n");
        let rate = checks_per_second(workspace, skills, workers);
        rates.push(rate);

        let speedup = rate / rates[0];
        println!("{workers} workers: {rate:.2} checks a second, {speedup:.2} times one's");
    }
}

fn on_a_fast_site() {
    let (_site, workspace) = shop::with_request_skills(10_000);
    let rate = checks_per_second(workspace, 10_000, 4);
    println!("10,000 request skills on 4 workers: {rate:.0} checks a second");
}

/// Checks every skill once, and returns the rate between the first start and the last end.
fn checks_per_second(mut workspace: Workspace, skills: usize, workers: usize) -> f64 {
    let database = Database::start();
    workspace.use_database(&database, "concurrency: 2");
    workspace.schedule_rarely();

    let machines: Vec<Workspace> = (0..workers).map(|_| workspace.another_machine()).collect();
    let mut worker_processes = Vec::new();
    for machine in &machines {
        worker_processes.push(machine.start(&["worker"]));
    }
    let _daemon = workspace.start_daemon_without_worker();
    wait_for_runs(&database, skills);

    let runs = passed_runs(&workspace);
    let first_start = runs.iter().map(|run| run.started_at).min().expect("a run");
    let last_end = runs.iter().map(|run| run.ended_at()).max().expect("a run");
    skills as f64 / (last_end - first_start).as_seconds_f64()
}

fn wait_for_runs(database: &Database, count: usize) {
    for _ in 0..MAX_POLLS {
        sleep(POLL_INTERVAL);
        if database.count_records("run/") == count {
            return;
        }
    }
    panic!("some skills were never run");
}
