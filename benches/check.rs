//! Times `skillkeeper check` of the example skill, as a ratio to Chromium starting and showing one empty page.

use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

const TURNS: usize = 11;

fn main() {
    let folder = tempfile::tempdir().expect("a temporary folder");
    let browser = std::env::var("SKILLKEEPER_BROWSER").unwrap_or_else(|_| "chromium-headless-shell".into());
    let ours = |word: &str| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_skillkeeper"));
        command.arg("-C").arg(folder.path()).arg(word).env("SKILLKEEPER_BROWSER", &browser);
        command
    };
    let mut floor = Command::new(&browser);
    floor.args([
        "--headless",
        "--disable-gpu",
        "--disable-background-networking",
        "--dump-dom",
        "about:blank",
    ]);
    floor.args(rustix::process::geteuid().is_root().then_some("--no-sandbox"));

    time(&mut ours("init"));
    let (checks, floors): (Vec<_>, Vec<_>) =
        (0..TURNS).map(|_| (time(&mut ours("check")), time(&mut floor))).unzip();
    let (check, floor) = (median(checks), median(floors));
    println!(
        "check (2 cases of 5 steps): {check:.2?}; Chromium alone: {floor:.2?}; ratio {:.2}",
        check.div_duration_f64(floor)
    );
}

fn time(command: &mut Command) -> Duration {
    let started = Instant::now();
    let status = command.stdout(Stdio::null()).stderr(Stdio::null()).status().expect("the program starts");
    assert!(status.success(), "{command:?} failed");
    started.elapsed()
}

fn median(mut times: Vec<Duration>) -> Duration {
    times.sort();
    times[times.len() / 2]
}
