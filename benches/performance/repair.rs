//! The time and the memory that it takes to repair one renamed button.

use std::time::Duration;

use crate::measure::{median, median_times, peak_megabytes};
use crate::shop::{self, CONTRACT, STEPS, USUAL_PAGE_SIZE};
use crate::support::{Site, Workspace};

/// A skill at the default `step_timeout`, whose button has been renamed since its last check.
struct BrokenSkill {
    workspace: Workspace,

    /// The time that its check took before the change.
    healthy_check: Duration,

    _site: Site,
}

pub fn of_one_button() {
    let skill = BrokenSkill::new(USUAL_PAGE_SIZE);
    let repair = median((0..3).map(|_| skill.time_repair()).collect());
    let check = skill.healthy_check;
    let ratio = repair.div_duration_f64(check);
    println!("a healthy check: {check:.2?}; its repair: {repair:.2?}; ratio {ratio:.1}");
}

pub fn on_a_large_page() {
    let small = BrokenSkill::new(5_000);
    let large = BrokenSkill::new(50_000);
    let seconds = |skill: &BrokenSkill| skill.healthy_check.as_secs_f64();
    compare("check", "s", seconds(&small), seconds(&large));

    let seconds = |skill: &BrokenSkill| skill.time_repair().as_secs_f64();
    compare("repair", "s", seconds(&small), seconds(&large));
    compare(
        "memory of a repair",
        "MB",
        small.peak_memory(),
        large.peak_memory(),
    );
}

fn compare(label: &str, unit: &str, small: f64, large: f64) {
    let ratio = large / small;
    println!(
        "{label}: {small:.1} {unit} with 5,000 elements, {large:.1} {unit} with 50,000; ratio {ratio:.1}"
    );
}

impl BrokenSkill {
    fn new(elements: usize) -> Self {
        let site = Site::new(shop::pages(elements, "Sign in"));
        let workspace = shop::workspace(&site, 1, CONTRACT, STEPS);
        let [healthy_check] = median_times(3, [workspace.command(&["check"])]);
        site.set_pages(shop::pages(elements, "Log in"));

        Self {
            workspace,
            healthy_check,
            _site: site,
        }
    }

    /// Returns the time from the confirmed failure to the proven repair.
    fn time_repair(&self) -> Duration {
        let report = self
            .workspace
            .run_json(&["heal", "job", "--no-model"])
            .json();
        let diff = report["diff"].as_str().unwrap_or_default();
        assert!(diff.contains("Log in"), "{report}");

        let check = self
            .workspace
            .run_json(&["history", "job", "-n", "1"])
            .json();
        let duration = |result: &serde_json::Value| {
            Duration::from_millis(result["duration_ms"].as_u64().expect("a duration"))
        };
        duration(&report) - duration(&check)
    }

    fn peak_memory(&self) -> f64 {
        peak_megabytes(&mut self.workspace.command(&["heal", "job", "--no-model"]))
    }
}
