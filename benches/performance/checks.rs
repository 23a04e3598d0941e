//! The time and memory of `check` and `run`, beside those of other tools that do the same.

use std::process::Command;
use std::time::Duration;

use crate::django;
use crate::measure::{median_times, peak_megabytes};
use crate::shop::{self, CONTRACT, STEPS, USUAL_PAGE_SIZE};
use crate::support::{Site, Workspace};

const PROJECT: &str = env!("CARGO_MANIFEST_DIR");
const PEER_NAMES: [&str; 3] = ["Playwright Test", "agent-browser", "Elastic Synthetics"];

pub fn against_peers() {
    let site = Site::new(shop::pages(USUAL_PAGE_SIZE, "Sign in"));
    for (checks, rounds) in [(1, 11), (30, 5)] {
        let workspace = shop::workspace(&site, checks, CONTRACT, STEPS);
        let [playwright, agent_browser, synthetics] = peers(&workspace, checks);
        let commands = [
            ours(&workspace),
            floor(&workspace, checks),
            playwright,
            agent_browser,
            synthetics,
        ];
        let [ours, floor, peers @ ..] = median_times(rounds, commands);

        print_times(checks, ours, peers);
        let floor_ratio = ours.div_duration_f64(floor);
        println!("  floor: {floor:.2?} (ours is {floor_ratio:.2} times that)");
    }
}

pub fn on_a_real_application() {
    for (checks, rounds) in [(1, 7), (10, 3)] {
        let (_server, workspace) = django::start(checks);
        let [playwright, agent_browser, synthetics] = peers(&workspace, checks);
        let commands = [ours(&workspace), playwright, agent_browser, synthetics];
        let [ours, peers @ ..] = median_times(rounds, commands);

        print_times(checks, ours, peers);
    }
}

fn print_times(checks: usize, ours: Duration, peers: [Duration; 3]) {
    println!("{checks} checks: {ours:.2?}");
    for (name, time) in PEER_NAMES.into_iter().zip(peers) {
        let ratio = time.div_duration_f64(ours);
        println!("  {name}: {time:.2?} ({ratio:.2} times ours)");
    }
}

/// The workspace is new, so each of our checks records a full baseline.
pub fn memory() {
    const CHECKS: usize = 30;

    let site = Site::new(shop::pages(USUAL_PAGE_SIZE, "Sign in"));
    let workspace = shop::workspace(&site, CHECKS, CONTRACT, STEPS);
    let mut commands = [
        ours(&workspace),
        playwright_test(&workspace, CHECKS),
        floor(&workspace, CHECKS),
    ];
    let [ours, playwright, floor] = commands.each_mut().map(peak_megabytes);

    let percent = 100.0 * ours / playwright;
    println!(
        "peak PSS of {CHECKS} checks: {ours:.0} MB; \
         Playwright Test {playwright:.0} MB (ours is {percent:.0}% of that); floor {floor:.0} MB"
    );
}

pub fn one_request() {
    let (site, workspace) = shop::with_request_skills(1);
    let mut curl = Command::new("curl");
    curl.args(["--fail", "--noproxy", "*", &format!("{}/stock", site.url)]);

    let [ours, curl] = median_times(31, [workspace.command(&["run", "job"]), curl]);
    let ratio = ours.div_duration_f64(curl);
    println!("run of a request route: {ours:.1?}; curl {curl:.1?} (ours is {ratio:.1} times that)");
}

/// Returns our command. Like each of the others, it runs two checks at a time.
fn ours(workspace: &Workspace) -> Command {
    workspace.write("skillkeeper.yaml", "concurrency: 2");
    workspace.command(&["check"])
}

/// Returns the commands of the tools in [`PEER_NAMES`].
fn peers(workspace: &Workspace, checks: usize) -> [Command; 3] {
    [
        playwright_test(workspace, checks),
        two_at_a_time("agent-browser.sh", workspace, checks),
        two_at_a_time("synthetics.sh", workspace, checks),
    ]
}

fn playwright_test(workspace: &Workspace, checks: usize) -> Command {
    let mut command = node("node_modules/@playwright/test/cli.js", workspace, checks);
    command.args(["test", "--config", "benches/performance/peers"]);
    command
}

/// Returns a command that only loads the shop's pages.
fn floor(workspace: &Workspace, checks: usize) -> Command {
    node("benches/performance/peers/floor.mjs", workspace, checks)
}

fn node(script: &str, workspace: &Workspace, checks: usize) -> Command {
    let mut command = Command::new("node");
    command
        .arg(script)
        .current_dir(PROJECT)
        .envs(&workspace.env)
        .env("CHECKS", checks.to_string());
    command
}

/// Returns a command that shares the checks between two copies of a peer's script.
fn two_at_a_time(script: &str, workspace: &Workspace, checks: usize) -> Command {
    let folder = format!("{PROJECT}/benches/performance/peers");
    let mut command = Command::new(format!("{folder}/two-at-a-time.sh"));
    command
        .arg(format!("{folder}/{script}"))
        .envs(&workspace.env)
        .env("CHECKS", checks.to_string());
    command
}
