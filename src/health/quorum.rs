//! Combines the results of one check at several locations into one run.

use crate::clock::Time;
use crate::outcome::{Cause, LocationResult, Run, Verdict, Warning};
use crate::schedules::LocationQuorum;
use crate::secret::{Scrubbed, scrub};

/// Combines the runs of all locations into one.
///
/// `runs` has one entry for each of the quorum's locations, which is `None` if that location gave
/// no result. Returns the index of the run that represents them all, if any does, and the combined
/// run.
pub fn combine_locations(
    skill: &str,
    quorum: &LocationQuorum,
    runs: &[Option<&Run>],
    at: Time,
) -> (Option<usize>, Run) {
    let chosen = choose_representative(runs, quorum.quorum);
    let mut combined = match chosen.and_then(|index| runs[index]) {
        Some(run) => run.clone(),
        None => Run {
            verdict: Verdict::Error,
            cause: Some(Cause::Offline),
            ..Run::blank(skill, at)
        },
    };

    for (location, run) in quorum.locations.iter().zip(runs) {
        let result = location_result(location, *run, &combined.run);
        combined.locations.push(result);
    }

    let passed_everywhere = combined
        .locations
        .iter()
        .all(|result| result.verdict.is_some_and(Verdict::passed));
    if combined.verdict.passed() && !passed_everywhere {
        combined.warnings.push(Warning::Location);
    }

    combined.message = combined_message(&combined, &quorum.locations, runs);
    (chosen, combined)
}

/// Returns the index of the run whose verdict counts for all locations.
fn choose_representative(runs: &[Option<&Run>], failures_needed: usize) -> Option<usize> {
    // Refused credentials must be held and reported even if only one location saw that. Otherwise
    // the account could be locked.
    if let Some(index) = find_refused_login(runs) {
        return Some(index);
    }

    let first_with = |verdict| {
        runs.iter()
            .position(|run| run.is_some_and(|run| run.verdict == verdict))
    };
    let failures = runs
        .iter()
        .flatten()
        .filter(|run| run.verdict == Verdict::Fail)
        .count();
    if failures >= failures_needed {
        return first_with(Verdict::Fail);
    }

    // With too few failures and no pass, the skill's health is unknown.
    first_with(Verdict::Pass)
        .or(first_with(Verdict::Flaky))
        .or(first_with(Verdict::Error))
}

fn find_refused_login(runs: &[Option<&Run>]) -> Option<usize> {
    runs.iter()
        .position(|run| run.is_some_and(|run| run.cause == Some(Cause::Login)))
}

fn location_result(location: &str, run: Option<&Run>, representative_id: &str) -> LocationResult {
    // Of the runs that passed, only the representative one is stored.
    let stored_run = run.filter(|run| !run.verdict.passed() || run.run == representative_id);

    LocationResult {
        location: location.to_owned(),
        verdict: run.map(|run| run.verdict),
        cause: run.and_then(|run| run.cause),
        run: stored_run.map(|run| run.run.clone()),
    }
}

/// Returns the representative run's message, followed by what happened at each location.
fn combined_message(
    combined: &Run,
    locations: &[String],
    runs: &[Option<&Run>],
) -> Option<Scrubbed> {
    let was_login_refused = find_refused_login(runs).is_some();

    let mut parts = Vec::new();
    if let Some(message) = &combined.message {
        parts.push(message.to_string());
    }

    for (location, run) in locations.iter().zip(runs) {
        let Some(run) = run else {
            // After a refused login, the other locations are not expected to give a result.
            if !was_login_refused {
                parts.push(format!("no worker at {location} gave a result"));
            }
            continue;
        };

        if let Some(cause) = run.cause {
            parts.push(format!("at {location}, {}", cause.headline()));
        } else if !combined.verdict.passed() {
            parts.push(format!("at {location}, it passed"));
        }
    }

    if parts.is_empty() {
        return None;
    }
    Some(scrub(parts.join("; ")))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Returns the run of a location that passed (`p`), failed (`f`), was refused its login (`l`),
    /// had an error (`e`), or gave no result (`-`).
    fn run_for(letter: char) -> Option<Run> {
        let cause = match letter {
            '-' => return None,
            'f' => Some(Cause::SiteDown),
            'l' => Some(Cause::Login),
            'e' => Some(Cause::Browser),
            _ => None,
        };
        Some(Run {
            verdict: cause.map_or(Verdict::Pass, Cause::verdict),
            cause,
            ..Run::blank("job", Time::UNIX_EPOCH)
        })
    }

    fn combine(letters: &str, failures_needed: usize) -> Run {
        let runs: Vec<_> = letters.chars().map(run_for).collect();
        let runs: Vec<_> = runs.iter().map(Option::as_ref).collect();
        let quorum = LocationQuorum {
            locations: ["eu", "us", "au"].map(String::from).into(),
            quorum: failures_needed,
        };

        let (_, combined) = combine_locations("job", &quorum, &runs, Time::UNIX_EPOCH);
        combined
    }

    #[test]
    fn a_skill_is_down_only_with_a_quorum_and_up_only_with_a_pass() {
        for (letters, failures_needed, verdict, warns) in [
            ("ppp", 2, Verdict::Pass, false),
            ("fpp", 2, Verdict::Pass, true),
            ("pe-", 2, Verdict::Pass, true),
            ("pff", 2, Verdict::Fail, false),
            ("ppf", 1, Verdict::Fail, false),
            ("plp", 2, Verdict::Fail, false),
            ("ffp", 3, Verdict::Pass, true),
            ("fee", 2, Verdict::Error, false),
            ("f--", 2, Verdict::Error, false),
            ("---", 1, Verdict::Error, false),
        ] {
            let run = combine(letters, failures_needed);
            assert_eq!(run.verdict, verdict, "{letters}");
            assert_eq!(run.warnings == [Warning::Location], warns, "{letters}");
        }
    }

    #[test]
    fn the_message_says_what_each_location_found() {
        let message = |letters| combine(letters, 2).message.map(Scrubbed::into_inner);

        assert_eq!(message("ppp"), None);
        assert_eq!(
            message("pf-").unwrap(),
            "at us, the site is down; no worker at au gave a result"
        );
        assert_eq!(
            message("ffp").unwrap(),
            "at eu, the site is down; at us, the site is down; at au, it passed"
        );
    }
}
