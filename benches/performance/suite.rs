//! The time of a scheduled round of Playwright tests, beside that of Playwright Test alone.

use std::os::unix::fs::symlink;
use std::process::Command;

use crate::measure::{median_times, passed_runs};
use crate::shop::{self, USUAL_PAGE_SIZE};
use crate::support::Site;

const TESTS: usize = 30;
const ROUNDS: usize = 5;

/// With a secret, the first test runs in a process of its own, in case the site refuses the password.
const CONTRACTS: [(&str, &str); 2] = [
    (
        "no secret",
        "playwright: {dir: ../../e2e, env: [CHECKS, PASSWORD]}",
    ),
    (
        "a shared password",
        "secrets: [PASSWORD]\nplaywright: {dir: ../../e2e, env: [CHECKS]}",
    ),
];

pub fn against_playwright_alone() {
    for (label, contract) in CONTRACTS {
        measure_round(label, contract);
    }
}

fn measure_round(label: &str, contract: &str) {
    let site = Site::new(shop::pages(USUAL_PAGE_SIZE, "Sign in"));
    let mut workspace = shop::workspace(&site, 1, contract, "");
    workspace.set_env("CHECKS", &TESTS.to_string());
    workspace.write("e2e/flow.spec.mjs", include_str!("peers/flow.spec.mjs"));
    workspace.write("e2e/flows.js", include_str!("peers/flows.js"));
    workspace.write(
        "e2e/playwright.config.mjs",
        include_str!("peers/playwright.config.mjs"),
    );

    let packages = workspace.root.join("node_modules");
    symlink(
        concat!(env!("CARGO_MANIFEST_DIR"), "/node_modules"),
        &packages,
    )
    .expect("a link");
    let mut playwright = Command::new(packages.join(".bin/playwright"));
    playwright
        .arg("test")
        .current_dir(workspace.root.join("e2e"))
        .envs(&workspace.env);

    // The round that warms up also records the baselines.
    let round = workspace.command(&["serve", "--once", "--all"]);
    let [ours, playwright] = median_times(ROUNDS, [round, playwright]);
    assert_eq!(passed_runs(&workspace).len(), TESTS * (ROUNDS + 1));

    let ratio = ours.div_duration_f64(playwright);
    println!(
        "a round of {TESTS} tests with {label}: {ours:.2?}; \
         Playwright Test alone {playwright:.2?} (ours is {ratio:.2} times that)"
    );
}
