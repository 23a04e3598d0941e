//! Runs a daemon with 50 skills for 20 minutes, while its browser and mail server get killed.
//!
//! One skill is really down for a while. Its alert and its recovery message must be the only mail.
//! Memory, file descriptors and processes must be no higher in the last third than in the second.
//! `SOAK_MINUTES` sets another length.

#[allow(dead_code, unused_imports, reason = "the tests use the rest")]
#[path = "../tests/it/support/mod.rs"]
mod support;

use std::fs;
use std::time::{Duration, Instant};

use rustix::process::{Signal, kill_process};
use support::mailbox::{Mailbox, SITE_DOWN};
use support::{Page, REQUEST_CONTRACT, Site, Workspace, processes_in};

const SKILLS: usize = 50;
const DEFAULT_MINUTES: u64 = 20;
const SAMPLE_INTERVAL: Duration = Duration::from_millis(500);

/// The share of the whole length that passes between two stages of the outage.
const STAGE_LENGTH: f64 = 0.15;

/// A browser with more processes than this has pages open.
const IDLE_BROWSER_PROCESSES: usize = 5;

/// A resource whose use must not grow.
struct Resource {
    name: &'static str,

    /// The growth that is allowed, because use rises and falls with the runs that are under way.
    max_growth: f64,

    /// The highest use in each third of the time.
    peaks: [usize; 3],
}

impl Resource {
    fn new(name: &'static str, max_growth: f64) -> Self {
        Self {
            name,
            max_growth,
            peaks: [0; 3],
        }
    }

    /// Records a sample. `progress` is the share of the time that has passed, below 1.
    fn record(&mut self, progress: f64, amount: usize) {
        let third = (3.0 * progress) as usize;
        self.peaks[third] = self.peaks[third].max(amount);
    }

    fn grows(&self) -> bool {
        let [_, second, last] = self.peaks;
        last as f64 > self.max_growth * second as f64
    }
}

fn main() {
    let length = Duration::from_mins(match std::env::var("SOAK_MINUTES") {
        Ok(minutes) => minutes.parse().expect("a number of minutes"),
        Err(_) => DEFAULT_MINUTES,
    });

    let site = start_site();
    let mut mailbox = Mailbox::started();
    let workspace = create_workspace(&site, &mailbox);
    let (daemon, _) = workspace.start_daemon();
    let daemon_id = daemon.child.id();
    let started = Instant::now();

    let mut memory = Resource::new("resident kB", 1.15);
    let mut descriptors = Resource::new("descriptors", 1.3);
    let mut processes = Resource::new("processes", 1.3);
    let mut browser_kills = 0;
    let mut stage = 0;
    loop {
        let progress = started.elapsed().div_duration_f64(length);
        if progress >= 1.0 {
            break;
        }

        let mut running = processes_in(workspace.scratch.path());
        memory.record(progress, resident_kb(daemon_id));
        descriptors.record(progress, count_descriptors(daemon_id));
        processes.record(progress, running.len());

        // The browser is killed every two minutes, at a moment when it is busy.
        running.retain(|process| process.name.contains("chrom"));
        let kill_is_due = started.elapsed() > Duration::from_mins(2 * browser_kills + 1);
        if kill_is_due && running.len() > IDLE_BROWSER_PROCESSES {
            for process in running {
                let _ = kill_process(process.id, Signal::KILL);
            }
            browser_kills += 1;
        }

        if progress > STAGE_LENGTH * f64::from(stage + 1) {
            stage += 1;
            enter_stage(stage, &site, &mut mailbox);
        }
        std::thread::sleep(SAMPLE_INTERVAL);
    }

    let resources = [memory, descriptors, processes];
    print_report(&workspace, browser_kills, &resources);
    assert_eq!(mailbox.subjects(), [SITE_DOWN, &format!("Re: {SITE_DOWN}")]);
    for resource in resources {
        assert!(!resource.grows(), "the use of {} grows", resource.name);
    }
}

fn start_site() -> Site {
    let form = "<form action=/found><input name=q aria-label=Part><button>Find</button></form>";
    Site::new([
        ("/", Page::ok(form)),
        ("/found", Page::ok("<h1>Found {{ q }}</h1>")),
        ("/api", Page::ok("4")),
        ("/weak", Page::ok("4")),
    ])
}

/// Creates `job`, which will be down for a while, and other skills, half of which use the browser.
fn create_workspace(site: &Site, mailbox: &Mailbox) -> Workspace {
    let workspace = Workspace::with_skill(
        site,
        REQUEST_CONTRACT,
        "- {request: /weak, read: {n: ''}}\n",
    );
    for number in 1..SKILLS {
        let id = format!("skill-{number}");
        if number % 2 == 1 {
            let steps = "- open: /\n- {fill: textbox, with: Saw}\n- click: button\n";
            workspace.add_skill(&id, "expect: [{see: Found Saw}]", steps);
        } else {
            workspace.add_skill(&id, REQUEST_CONTRACT, "- {request: /api, read: {n: ''}}\n");
        }
    }
    workspace.write("schedules/often.yaml", "every: 1m");
    workspace.write_channels(&mailbox.channels());
    workspace
}

/// Takes the next step of an outage that begins and ends while the mail server is down.
fn enter_stage(stage: u32, site: &Site, mailbox: &mut Mailbox) {
    match stage {
        1 => mailbox.stop(),
        2 => site.set_page("/weak", Page::new(503, "Away")),
        3 => site.set_page("/weak", Page::ok("4")),
        4 => mailbox.start(&[]),
        _ => {}
    }
}

fn print_report(workspace: &Workspace, browser_kills: u64, resources: &[Resource]) {
    let runs = workspace
        .run_json(&["history", "-n", "100000"])
        .json_lines();
    println!(
        "{} runs; the browser was killed {browser_kills} times",
        runs.len()
    );

    let counts = ["pass", "flaky", "fail", "error"]
        .map(|verdict| runs.iter().filter(|run| run["verdict"] == verdict).count());
    println!("pass, flaky, fail, error: {counts:?}");

    for Resource { name, peaks, .. } in resources {
        println!("peak {name} in each third: {peaks:?}");
    }
}

fn resident_kb(process: u32) -> usize {
    let status =
        fs::read_to_string(format!("/proc/{process}/status")).expect("the daemon is running");
    let resident = status
        .lines()
        .find_map(|line| line.strip_prefix("VmRSS:"))
        .expect("the daemon is running");
    resident
        .trim_end_matches("kB")
        .trim()
        .parse()
        .expect("a number of kB")
}

fn count_descriptors(process: u32) -> usize {
    fs::read_dir(format!("/proc/{process}/fd")).map_or(0, Iterator::count)
}
