//! The repair of one renamed button.

use std::time::Duration;

use crate::measure::in_turns;
use crate::shop::{self, CONTRACT, STEPS, USUAL_SIZE};
use crate::support::Site;

/// The old route waits out its time-out twice in the check, and three times in the proof.
const OLD_FAILURES: u32 = 5;
const USUAL_TIMEOUT: Duration = Duration::from_secs(10);

pub fn of_one_button() {
    let timeout = Duration::from_secs(2);
    let [_, repair] = check_and_repair(USUAL_SIZE, timeout, 3);
    println!(
        "repair of a renamed button: {repair:.1?}, which is {:.1?} beyond the old route's time-outs",
        repair - OLD_FAILURES * timeout
    );
}

pub fn on_a_large_page() {
    let waits = OLD_FAILURES * USUAL_TIMEOUT;
    let [small, large] = [5_000, 50_000].map(|elements| {
        let [check, repair] = check_and_repair(elements, USUAL_TIMEOUT, 1);
        [check, repair, repair - waits]
    });
    for (at, name) in ["check", "repair", "repair beyond the time-outs"]
        .into_iter()
        .enumerate()
    {
        let (small, large) = (small[at], large[at]);
        println!(
            "{name}: {small:.1?} with 5,000 elements, {large:.1?} with 50,000; ratio {:.1}",
            large.div_duration_f64(small)
        );
    }
}

fn check_and_repair(elements: usize, timeout: Duration, turns: usize) -> [Duration; 2] {
    let site = Site::new(shop::pages(elements, "Sign in"));
    let workspace = shop::workspace(
        &site,
        1,
        &format!("{CONTRACT}step_timeout: {timeout:?}"),
        STEPS,
    );
    let [check] = in_turns(3, [workspace.command(&["check"])]);
    site.change(shop::pages(elements, "Log in"));
    let heal = |_| {
        let started = std::time::Instant::now();
        let healing = workspace.run_json(&["heal", "job", "--no-model"]).json();
        assert!(
            healing["diff"]
                .as_str()
                .is_some_and(|diff| diff.contains("Log in")),
            "{healing}"
        );
        started.elapsed()
    };
    [
        check,
        crate::measure::median((0..turns).map(heal).collect()),
    ]
}
