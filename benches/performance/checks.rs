//! `check` and `run`, beside their peers.

use std::process::Command;

use crate::measure::{in_turns, peak_megabytes};
use crate::shop::{self, CONTRACT, STEPS, USUAL_SIZE};
use crate::support::{Site, Workspace};

const PROJECT: &str = env!("CARGO_MANIFEST_DIR");

pub fn against_peers() {
    let site = Site::new(shop::pages(USUAL_SIZE, "Sign in"));
    for (checks, turns) in [(1, 11), (30, 5)] {
        let workspace = shop::workspace(&site, checks, CONTRACT, STEPS);
        let [ours, playwright, floor] = in_turns(turns, contenders(&workspace, checks));
        println!(
            "{checks} checks: {ours:.2?}; Playwright Test {playwright:.2?} ({:.2} times ours); floor {floor:.2?} (ours is {:.2} times that)",
            playwright.div_duration_f64(ours),
            ours.div_duration_f64(floor),
        );
    }
}

pub fn memory() {
    let site = Site::new(shop::pages(USUAL_SIZE, "Sign in"));
    let workspace = shop::workspace(&site, 30, CONTRACT, STEPS);
    let [ours, playwright, floor] = contenders(&workspace, 30).each_mut().map(peak_megabytes);
    println!(
        "peak PSS of 30 checks: {ours:.0} MB; Playwright Test {playwright:.0} MB (ours is {:.0}% of that); floor {floor:.0} MB",
        100.0 * ours / playwright
    );
}

pub fn one_request() {
    let (site, workspace) = shop::of_requests(1);
    let mut curl = Command::new("curl");
    curl.args(["--fail", "--noproxy", "*", &format!("{}/stock", site.url)]);
    let [ours, curl] = in_turns(31, [workspace.command(&["run", "job"]), curl]);
    println!(
        "run of a request route: {ours:.1?}; curl {curl:.1?} (ours is {:.1} times that)",
        ours.div_duration_f64(curl)
    );
}

/// Ours, Playwright Test and the floor, each with two at a time.
fn contenders(workspace: &Workspace, checks: usize) -> [Command; 3] {
    workspace.write("skillkeeper.yaml", "concurrency: 2");
    let node = |words: &[&str]| {
        let mut command = Command::new("node");
        command
            .args(words)
            .current_dir(PROJECT)
            .envs(&workspace.env)
            .env("CHECKS", checks.to_string());
        command
    };
    [
        workspace.command(&["check"]),
        node(&[
            "node_modules/@playwright/test/cli.js",
            "test",
            "--config",
            "benches/performance/peers",
        ]),
        node(&["benches/performance/peers/floor.mjs"]),
    ]
}
