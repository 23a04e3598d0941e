//! The time that it takes to repair one renamed button.

use std::time::Duration;

use crate::measure::{median_time, median_times};
use crate::shop::{self, CONTRACT, STEPS, USUAL_PAGE_SIZE};
use crate::support::Site;

/// The old route waits out its timeout twice in the check, and three times in the proof.
const OLD_ROUTE_TIMEOUTS: u32 = 5;

const DEFAULT_STEP_TIMEOUT: Duration = Duration::from_secs(10);

struct Times {
    check: Duration,
    repair: Duration,
    repair_beyond_timeouts: Duration,
}

pub fn of_one_button() {
    let times = time_check_and_repair(USUAL_PAGE_SIZE, Duration::from_secs(2), 3);
    println!(
        "repair of a renamed button: {:.1?}, which is {:.1?} beyond the old route's time-outs",
        times.repair, times.repair_beyond_timeouts
    );
}

pub fn on_a_large_page() {
    let small = time_check_and_repair(5_000, DEFAULT_STEP_TIMEOUT, 1);
    let large = time_check_and_repair(50_000, DEFAULT_STEP_TIMEOUT, 1);

    compare("check", small.check, large.check);
    compare("repair", small.repair, large.repair);
    compare(
        "repair beyond the time-outs",
        small.repair_beyond_timeouts,
        large.repair_beyond_timeouts,
    );
}

fn compare(label: &str, small: Duration, large: Duration) {
    let ratio = large.div_duration_f64(small);
    println!("{label}: {small:.1?} with 5,000 elements, {large:.1?} with 50,000; ratio {ratio:.1}");
}

fn time_check_and_repair(elements: usize, step_timeout: Duration, repairs: usize) -> Times {
    let site = Site::new(shop::pages(elements, "Sign in"));
    let contract = format!("{CONTRACT}step_timeout: {step_timeout:?}");
    let workspace = shop::workspace(&site, 1, &contract, STEPS);
    let [check] = median_times(3, [workspace.command(&["check"])]);

    site.set_pages(shop::pages(elements, "Log in"));
    let repair = median_time(repairs, || {
        let report = workspace.run_json(&["heal", "job", "--no-model"]).json();
        let diff = report["diff"].as_str().unwrap_or_default();
        assert!(diff.contains("Log in"), "{report}");
    });

    Times {
        check,
        repair,
        repair_beyond_timeouts: repair - OLD_ROUTE_TIMEOUTS * step_timeout,
    }
}
