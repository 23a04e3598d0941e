//! Throughput on PostgreSQL: as workers are added, and when the site takes no time.

use std::thread::sleep;
use std::time::Duration;

use chrono::DateTime;

use crate::shop;
use crate::support::database::Database;
use crate::support::{Page, Site, Workspace};

const SLOW_SITE_MS: u64 = 2000;

pub fn on_a_slow_site() {
    let site = Site::new([(
        "/".to_owned(),
        Page::answer(200, "<h1>Shop</h1>", SLOW_SITE_MS),
    )]);
    let rates = [1, 2, 4].map(|workers| {
        let workspace =
            shop::workspace(&site, 24 * workers, "expect: [{see: Shop}]", "- open: /\n");
        (workers, checks_a_second(workspace, 24 * workers, workers))
    });
    for (workers, rate) in rates {
        println!(
            "{workers} workers: {rate:.2} checks a second, {:.2} times one's",
            rate / rates[0].1
        );
    }
    let (_site, workspace) = shop::of_requests(10_000);
    println!(
        "10,000 request skills on 4 workers: {:.0} checks a second",
        checks_a_second(workspace, 10_000, 4)
    );
}

/// From the start of the first check to the end of the last.
fn checks_a_second(mut workspace: Workspace, skills: usize, workers: usize) -> f64 {
    let database = Database::start();
    workspace.share(&database, "concurrency: 2");
    workspace.write("schedules/rare.yaml", "cron: 0 0 29 2 *");
    let machines: Vec<Workspace> = (0..workers).map(|_| workspace.twin()).collect();
    let _workers: Vec<_> = machines
        .iter()
        .map(|machine| machine.start(&["worker"]))
        .collect();
    let _serve = workspace.lead();
    for waited in 0.. {
        assert!(waited < 300, "some were never run");
        sleep(Duration::from_secs(2));
        if database.records("run/") == skills {
            break;
        }
    }
    let spans = workspace
        .run_json(&["history", "-n", "100000"])
        .lines()
        .into_iter()
        .map(|run| {
            assert_eq!(run["verdict"], "pass");
            let started = DateTime::parse_from_rfc3339(run["started_at"].as_str().expect("a time"))
                .expect("a time");
            [0, run["duration_ms"].as_i64().expect("a number")]
                .map(|after| started.timestamp_millis() + after)
        });
    let times: Vec<i64> = spans.flatten().collect();
    let span = times
        .iter()
        .max()
        .zip(times.iter().min())
        .map(|(last, first)| last - first)
        .expect("a run");
    1000.0 * skills as f64 / span as f64
}
