//! Time and memory of whole processes.

use std::collections::HashMap;
use std::fs;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

const SAMPLE: Duration = Duration::from_millis(100);

pub fn time(command: &mut Command) -> Duration {
    let started = Instant::now();
    let output = command.output().expect("the program starts");
    assert!(output.status.success(), "{command:?} failed: {output:?}");
    started.elapsed()
}

pub fn median(mut times: Vec<Duration>) -> Duration {
    times.sort();
    times[times.len() / 2]
}

/// The median of each command. They take turns, after one turn that is not counted.
pub fn in_turns<const N: usize>(turns: usize, mut commands: [Command; N]) -> [Duration; N] {
    let rounds: Vec<[Duration; N]> = (0..=turns).map(|_| commands.each_mut().map(time)).collect();
    std::array::from_fn(|at| median(rounds[1..].iter().map(|round| round[at]).collect()))
}

/// The highest sum of PSS over a process and all its descendants.
pub fn peak_megabytes(command: &mut Command) -> f64 {
    let (mut child, mut peak) = (
        command
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .expect("it starts"),
        0.0,
    );
    while child.try_wait().expect("a child").is_none() {
        peak = family(child.id())
            .into_iter()
            .map(|id| megabytes(id, "Pss:"))
            .sum::<f64>()
            .max(peak);
        std::thread::sleep(SAMPLE);
    }
    assert!(
        child.wait().expect("a child").success(),
        "{command:?} failed"
    );
    peak
}

/// In millions of bytes. `field` is one of `smaps_rollup`, such as `Rss:`.
pub fn megabytes(process: u32, field: &str) -> f64 {
    let rollup = fs::read_to_string(format!("/proc/{process}/smaps_rollup")).unwrap_or_default();
    let kibibytes = rollup.lines().find_map(|line| {
        line.strip_prefix(field)?
            .split_whitespace()
            .next()?
            .parse()
            .ok()
    });
    kibibytes.unwrap_or(0.0) * 1024.0 / 1e6
}

/// What the threads of a process have had of the cores.
pub fn processor_time(process: u32) -> Duration {
    let ticks: u64 = [11, 12]
        .map(|at| stat(process, at).expect("it is running"))
        .iter()
        .sum();
    Duration::from_millis(10 * ticks)
}

/// A process, and all its descendants.
pub fn family(process: u32) -> Vec<u32> {
    let ids = fs::read_dir("/proc")
        .expect("Linux")
        .flatten()
        .filter_map(|entry| entry.file_name().to_str()?.parse().ok());
    let parents: HashMap<u32, u32> = ids
        .filter_map(|id| Some((id, stat(id, 1)? as u32)))
        .collect();
    let descends =
        |id: &u32| std::iter::successors(Some(id), |id| parents.get(id)).any(|id| *id == process);
    parents.keys().copied().filter(descends).collect()
}

/// Fields count from the one after the process's name.
fn stat(process: u32, at: usize) -> Option<u64> {
    fs::read_to_string(format!("/proc/{process}/stat"))
        .ok()?
        .rsplit_once(") ")?
        .1
        .split(' ')
        .nth(at)?
        .parse()
        .ok()
}
