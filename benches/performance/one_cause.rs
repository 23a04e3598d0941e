//! The time from one renamed link under many skills to their one alert and one pull request.

use crate::measure::median_time;
use crate::shop::{self, CONTRACT, STEPS, USUAL_PAGE_SIZE};
use crate::support::fixture::Fixture;
use crate::support::{Site, string};

const SKILLS: usize = 60;

pub fn under_many_skills() {
    let site = Site::new(shop::pages(USUAL_PAGE_SIZE, "Sign in"));
    let workspace = shop::workspace(&site, SKILLS, CONTRACT, STEPS);
    let fixture = Fixture::around(site, workspace);

    // The first round also takes the weekly screenshots.
    fixture.serve_once();
    let healthy = median_time(3, || fixture.serve_once());

    fixture
        .site
        .set_pages(shop::pages(USUAL_PAGE_SIZE, "Log in"));
    let broken = median_time(1, || fixture.serve_once());

    let mail = fixture.mailbox.mail();
    let threads = mail
        .iter()
        .filter(|mail| mail.in_reply_to.is_none())
        .count();
    let pulls = fixture.pull_states().len();
    let branch = string(&fixture.first_pull()["head"]["ref"]).to_owned();
    let routes = fixture
        .remote_git(&format!("diff --name-only main {branch}"))
        .lines()
        .count();

    let ratio = broken.div_duration_f64(healthy);
    println!(
        "a healthy round of {SKILLS}: {healthy:.1?}; with the repair: {broken:.1?}; ratio {ratio:.1}"
    );
    println!(
        "{} emails in {threads} threads; {pulls} pull requests, with {routes} routes",
        mail.len()
    );
}
