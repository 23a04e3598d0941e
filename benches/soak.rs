//! Leaves a daemon with 50 skills for 20 minutes, and kills its browser and its mail server along the way.
//!
//! One skill is really down for a while. Its alert and its all-clear must be the only mail, and memory, descriptors and
//! processes must be no higher in the last third than in the second. `SOAK_MINUTES` sets another length.

#[allow(dead_code, unused_imports, reason = "the tests use the rest")]
#[path = "../tests/it/support/mod.rs"]
mod support;

use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};
use support::mailbox::Mailbox;
use support::{Page, Site, Workspace, processes_in};

const SKILLS: usize = 50;
const SAMPLE: Duration = Duration::from_millis(500);
/// For memory, descriptors and processes, which rise and fall with the runs that are under way.
const LEEWAY: [f64; 3] = [1.15, 1.3, 1.3];

fn main() {
    let minutes =
        std::env::var("SOAK_MINUTES").map_or(20, |text| text.parse().expect("a number of minutes"));
    let page = |path: &str, status, body| (path.to_owned(), Page::answer(status, body, 0));
    let form = "<form action=/found><input name=q aria-label=Part><button>Find</button></form>";
    let site = Site::new([
        page("/", 200, form),
        page("/found", 200, "<h1>Found {{ q }}</h1>"),
        page("/api", 200, "4"),
        page("/weak", 200, "4"),
    ]);
    let request = |path: &str| {
        (
            "expect: [{output: n}]",
            format!("- {{request: {path}, read: {{n: ''}}}}\n"),
        )
    };
    let browse = (
        "expect: [{see: Found Saw}]",
        "- open: /\n- {fill: textbox, with: Saw}\n- click: button\n".to_owned(),
    );
    let (workspace, mut mailbox) = (
        Workspace::with_skill(&site, request("/weak").0, &request("/weak").1),
        Mailbox::closed().open(),
    );
    for number in 1..SKILLS {
        let (contract, steps) = if number % 2 == 1 {
            browse.clone()
        } else {
            request("/api")
        };
        workspace.add_skill(&format!("skill-{number}"), contract, &steps);
    }
    workspace.write("schedules/often.yaml", "every: 1m");
    workspace.write("alerts/channels.yaml", &mailbox.channels());

    let ((daemon, _), started) = (workspace.serve(), Instant::now());
    let (mut peaks, mut kills, mut stage) = ([[0; 3]; 3], 0, 0);
    while let progress @ ..1.0 = started
        .elapsed()
        .div_duration_f64(Duration::from_mins(minutes))
    {
        let processes = processes_in(workspace.scratch.path());
        let sample = [
            resident_kb(daemon.0.id()),
            descriptors(daemon.0.id()),
            processes.len(),
        ];
        let peak = &mut peaks[(3.0 * progress) as usize];
        *peak = std::array::from_fn(|at| sample[at].max(peak[at]));

        let browsers: Vec<i32> = processes
            .iter()
            .filter(|(_, name)| name.contains("chrom"))
            .map(|(id, _)| *id)
            .collect();
        if browsers.len() > 5 && started.elapsed() > Duration::from_mins(2 * kills + 1) {
            browsers
                .into_iter()
                .filter_map(Pid::from_raw)
                .for_each(|id| _ = kill_process(id, Signal::KILL));
            kills += 1;
        }
        if progress > 0.15 * f64::from(stage + 1) {
            stage += 1;
            match stage {
                1 => mailbox.stop(),
                2 => site.change([page("/weak", 503, "Away")]),
                3 => site.change([page("/weak", 200, "4")]),
                4 => mailbox.start(&[]),
                _ => {}
            }
        }
        std::thread::sleep(SAMPLE);
    }

    let runs = workspace.run_json(&["history", "-n", "100000"]).lines();
    let count = |verdict: &str| runs.iter().filter(|run| run["verdict"] == verdict).count();
    println!("{} runs; the browser was killed {kills} times", runs.len());
    println!(
        "pass, flaky, fail, error: {:?}",
        ["pass", "flaky", "fail", "error"].map(count)
    );
    for (at, name) in ["resident kB", "descriptors", "processes"]
        .into_iter()
        .enumerate()
    {
        println!(
            "peak {name} in each third: {:?}",
            peaks.map(|third| third[at])
        );
    }
    assert_eq!(
        mailbox.subjects(),
        ["Down: job (the site is down)", "All clear: job"]
    );
    assert!(
        (0..3).all(|at| peaks[2][at] as f64 <= LEEWAY[at] * peaks[1][at] as f64),
        "something grows"
    );
}

fn resident_kb(process: u32) -> usize {
    let status =
        std::fs::read_to_string(format!("/proc/{process}/status")).expect("the daemon is running");
    let line = status.lines().find_map(|line| line.strip_prefix("VmRSS:"));
    line.and_then(|line| line.trim_end_matches("kB").trim().parse().ok())
        .expect("the daemon is running")
}

fn descriptors(process: u32) -> usize {
    std::fs::read_dir(format!("/proc/{process}/fd")).map_or(0, Iterator::count)
}
