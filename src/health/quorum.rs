//! Makes one run of what several locations found.

use crate::clock::Time;
use crate::outcome::{Cause, Finding, Run, Verdict, Warning};
use crate::schedules::LocationQuorum;
use crate::secret::scrub;

/// `found` has a place for each location. It gives the place whose run stands for them all, if one does, and that run.
pub fn weigh(
    skill: &str,
    panel: &LocationQuorum,
    found: &[Option<&Run>],
    at: Time,
) -> (Option<usize>, Run) {
    let first = |verdict| {
        found
            .iter()
            .position(|run| run.is_some_and(|run| run.verdict == verdict))
    };
    let failures = found
        .iter()
        .flatten()
        .filter(|run| run.verdict == Verdict::Fail)
        .count();
    // Refused credentials must be held and told of wherever it was, or an account could be locked.
    let refusal = found
        .iter()
        .position(|run| run.is_some_and(|run| run.cause == Some(Cause::Login)));
    let chosen = match failures >= panel.quorum || refusal.is_some() {
        true => refusal.or(first(Verdict::Fail)),
        // With no pass either, it is unknown how the skill stands.
        false => first(Verdict::Pass)
            .or(first(Verdict::Flaky))
            .or(first(Verdict::Error)),
    };
    let unknown = || Run {
        verdict: Verdict::Error,
        cause: Some(Cause::Offline),
        ..Run::blank(skill, at)
    };
    let mut run = chosen
        .and_then(|place| found[place].cloned())
        .unwrap_or_else(unknown);

    let mut accounts: Vec<String> = run.message.iter().map(ToString::to_string).collect();
    for (location, own) in panel.locations.iter().zip(found) {
        let (verdict, cause) = (own.map(|own| own.verdict), own.and_then(|own| own.cause));
        let kept = own
            .filter(|own| !own.verdict.passed() || own.run == run.run)
            .map(|own| own.run.clone());
        run.locations.push(Finding {
            location: location.clone(),
            verdict,
            cause,
            run: kept,
        });
        match (own, cause) {
            (None, _) if refusal.is_some() => {}
            (None, _) => accounts.push(format!("no worker at {location} gave a result")),
            (_, Some(cause)) => accounts.push(format!("at {location}, {}", cause.headline())),
            _ if !run.verdict.passed() => accounts.push(format!("at {location}, it passed")),
            _ => {}
        }
    }
    let is_amiss = |finding: &Finding| !finding.verdict.is_some_and(Verdict::passed);
    if run.verdict.passed() && run.locations.iter().any(is_amiss) {
        run.warnings.push(Warning::Location);
    }
    run.message = (!accounts.is_empty()).then(|| scrub(accounts.join("; ")));
    (chosen, run)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each letter is a location that passed, failed, was refused its login, had an error of ours, or gave no result.
    fn weighed(letters: &str, quorum: usize) -> Run {
        let run = |letter| {
            let cause = [
                ('f', Cause::SiteDown),
                ('l', Cause::Login),
                ('e', Cause::Browser),
            ]
            .into_iter()
            .find(|it| it.0 == letter);
            let (cause, blank) = (cause.map(|it| it.1), Run::blank("job", Time::UNIX_EPOCH));
            (letter != '-').then(|| Run {
                verdict: cause.map_or(Verdict::Pass, Cause::verdict),
                cause,
                ..blank
            })
        };
        let runs: Vec<_> = letters.chars().map(run).collect();
        let panel = LocationQuorum {
            locations: ["eu", "us", "au"].map(String::from).into(),
            quorum,
        };
        weigh(
            "job",
            &panel,
            &Vec::from_iter(runs.iter().map(Option::as_ref)),
            Time::UNIX_EPOCH,
        )
        .1
    }

    #[test]
    fn it_is_down_only_with_a_quorum_and_up_only_with_a_pass() {
        for (letters, quorum, verdict, warns) in [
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
            let run = weighed(letters, quorum);
            assert_eq!(
                (run.verdict, run.warnings == [Warning::Location]),
                (verdict, warns),
                "{letters}"
            );
        }
    }

    #[test]
    fn the_message_says_what_each_location_found() {
        let message = |letters| {
            weighed(letters, 2)
                .message
                .map(|message| message.to_string())
        };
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
