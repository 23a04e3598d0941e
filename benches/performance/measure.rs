//! Measures the time and memory of whole processes, and reads the times of recorded runs.

use std::collections::HashMap;
use std::fs;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use chrono::{DateTime, Utc};
use serde::Deserialize;

use crate::support::Workspace;

const SAMPLE_INTERVAL: Duration = Duration::from_millis(100);
const MILLISECONDS_PER_CLOCK_TICK: u64 = 10;

/// A field of `/proc/PID/stat`, by its position after the process's name.
#[derive(Clone, Copy)]
enum StatField {
    Parent = 1,
    UserTicks = 11,
    SystemTicks = 12,
}

/// A line of `skillkeeper history --json`.
#[derive(Deserialize)]
pub struct Run {
    pub skill: String,
    pub started_at: DateTime<Utc>,
    duration_ms: u64,
}

impl Run {
    pub fn ended_at(&self) -> DateTime<Utc> {
        self.started_at + Duration::from_millis(self.duration_ms)
    }
}

/// Returns every recorded run, and fails if any of them did not pass.
pub fn passed_runs(workspace: &Workspace) -> Vec<Run> {
    let mut runs = Vec::new();
    for line in workspace
        .run_json(&["history", "-n", "100000"])
        .json_lines()
    {
        assert_eq!(line["verdict"], "pass");
        runs.push(serde_json::from_value(line).expect("a run"));
    }
    runs
}

/// Runs `action` this many times, and returns its median time.
pub fn median_time(rounds: usize, mut action: impl FnMut()) -> Duration {
    let mut times = Vec::new();
    for _ in 0..rounds {
        let started = Instant::now();
        action();
        times.push(started.elapsed());
    }
    median(times)
}

/// Returns each command's median time. The commands take turns, after one round of warming up.
pub fn median_times<const N: usize>(rounds: usize, mut commands: [Command; N]) -> [Duration; N] {
    for command in &mut commands {
        run_timed(command);
    }

    let mut times = [const { Vec::new() }; N];
    for _ in 0..rounds {
        for (command, times) in commands.iter_mut().zip(&mut times) {
            times.push(run_timed(command));
        }
    }
    times.map(median)
}

fn run_timed(command: &mut Command) -> Duration {
    let started = Instant::now();
    let output = command.output().expect("the program starts");
    assert!(output.status.success(), "{command:?} failed: {output:?}");
    started.elapsed()
}

pub fn median(mut times: Vec<Duration>) -> Duration {
    times.sort();
    times[times.len() / 2]
}

/// Runs a command, and returns the highest sum of PSS over its process and all descendants.
pub fn peak_megabytes(command: &mut Command) -> f64 {
    let mut child = command
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .expect("the program starts");

    let mut peak: f64 = 0.0;
    while child.try_wait().expect("a child").is_none() {
        let processes = process_tree(child.id());
        let total = processes.iter().map(|&id| megabytes(id, "Pss:")).sum();
        peak = peak.max(total);
        std::thread::sleep(SAMPLE_INTERVAL);
    }

    assert!(
        child.wait().expect("a child").success(),
        "{command:?} failed"
    );
    peak
}

/// Returns a field of `smaps_rollup`, such as `Rss:`, in millions of bytes.
///
/// A process that has ended counts as zero.
pub fn megabytes(process: u32, field: &str) -> f64 {
    let rollup = fs::read_to_string(format!("/proc/{process}/smaps_rollup")).unwrap_or_default();
    let Some(value) = rollup.lines().find_map(|line| line.strip_prefix(field)) else {
        return 0.0;
    };
    let kibibytes: f64 = value.trim_end_matches("kB").trim().parse().unwrap_or(0.0);
    kibibytes * 1024.0 / 1e6
}

/// Returns the CPU time that all threads of a process have used.
pub fn cpu_time(process: u32) -> Duration {
    let user = read_stat(process, StatField::UserTicks).expect("the process is running");
    let system = read_stat(process, StatField::SystemTicks).expect("the process is running");
    Duration::from_millis(MILLISECONDS_PER_CLOCK_TICK * (user + system))
}

/// Returns a process and all its descendants.
pub fn process_tree(root: u32) -> Vec<u32> {
    let mut parents = HashMap::new();
    for entry in fs::read_dir("/proc").expect("Linux").flatten() {
        if let Ok(id) = entry.file_name().to_string_lossy().parse::<u32>()
            && let Some(parent) = read_stat(id, StatField::Parent)
        {
            parents.insert(id, parent as u32);
        }
    }

    let is_in_tree = |id: &u32| {
        let mut ancestors = std::iter::successors(Some(id), |id| parents.get(id));
        ancestors.any(|&ancestor| ancestor == root)
    };
    parents.keys().copied().filter(is_in_tree).collect()
}

fn read_stat(process: u32, field: StatField) -> Option<u64> {
    let stat = fs::read_to_string(format!("/proc/{process}/stat")).ok()?;
    let (_, after_name) = stat.rsplit_once(") ")?;
    after_name.split(' ').nth(field as usize)?.parse().ok()
}
