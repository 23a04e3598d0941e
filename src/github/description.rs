//! The words of a pull request. Whatever came from a site stays text in them.

use std::sync::LazyLock;

use minijinja::value::Serde;
use regex::Regex;
use serde_json::json;

use super::client::Visibility;
use crate::diagnostic::one_line;
use crate::locator::similarity::mentions;
use crate::outcome::{Aim, Iteration, Objective, Repair, Run};
use crate::secret::{Scrubbed, scrub};
use crate::template::documents;

/// Starts the hidden line by which we know our own pull requests.
pub const MARK: &str = "<!-- skillkeeper repair ";
pub const WITHDRAWN: &str = "<!-- skillkeeper withdrawn -->";
/// GitHub refuses a body of more than 65,536 characters.
const LONGEST_BODY: usize = 60_000;
/// A shorter value turns up in prose by chance.
const MIN_TELLING_VALUE: usize = 4;

static QUERY: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"\?[\w.%\[\]-]+=(?:\{\{[^}]*\}\}|,?[^\s"'`,])*"#).expect("a fixed pattern")
});

pub fn title(repair: &Repair) -> String {
    let skill = one_line(&repair.skill);
    match repair.aim {
        Aim::Repair => format!("Repair {skill}"),
        Aim::Learn => format!("Add a route for {skill}"),
        Aim::Optimize(Objective::Latency) => format!("Make {skill} faster"),
        Aim::Optimize(Objective::Turns) => format!("Make {skill} shorter"),
        Aim::Optimize(Objective::Reliability) => format!("Make {skill} more reliable"),
    }
}

pub fn mark(repair: &Repair) -> String {
    format!("{MARK}{} -->", repair.digest())
}

/// Where anybody can read it, the body has only the route's own words: no value, query string or text of a page.
pub fn body(repair: &Repair, run: Option<&Run>, visibility: Visibility) -> Scrubbed {
    let mut templates = documents();
    templates.add_filter("code", code);
    templates.add_filter("prose", prose);
    templates.add_filter("without_queries", move |text: &str| match visibility {
        Visibility::Private => text.to_owned(),
        Visibility::Public => QUERY.replace_all(text, "?…").into_owned(),
    });
    // A hypothesis is a model's own text that nobody has reviewed, so it stays in the evidence.
    let iterations: Vec<_> = repair
        .study
        .iter()
        .flat_map(|study| &study.iterations)
        .map(Iteration::cells)
        .collect();
    let values = Serde(json!({
        "repair": repair,
        "run": run,
        "is_private": visibility == Visibility::Private,
        "proven": repair.proof.sentences(),
        "is_new": repair.changes.iter().any(|change| change.path.ends_with("/check.yaml")),
        "spend": repair.study.as_ref().map(|study| study.spend.to_string()),
        "iterations": iterations,
    }));
    let text = templates
        .render_str(include_str!("description.md"), values)
        .expect("the built-in template renders");
    let lines = text.split_inclusive('\n').scan(0, |length, line| {
        *length += line.len();
        (*length <= LONGEST_BODY).then_some(line)
    });
    scrub(format!("{}\n{}\n", lines.collect::<String>(), mark(repair)))
}

pub fn withdrawn(body: &str, why: &str) -> String {
    format!("> **Withdrawn:** {why}.\n\n{body}\n{WITHDRAWN}\n")
}

pub fn no_change(why: &str, visibility: Visibility) -> Scrubbed {
    let reason = match visibility {
        Visibility::Private => code(why),
        Visibility::Public => {
            "no other change was proven. The skill's page on the dashboard says why.".into()
        }
    };
    scrub(format!(
        "One more attempt was made with the requested changes. This stays as it was: {reason}"
    ))
}

/// Finds an output's value in what a repair adds to a route or its notes. It gives the file and the output's name.
pub fn output_quoted_in_diff(repair: &Repair) -> Option<(&str, &str)> {
    for change in repair
        .changes
        .iter()
        .filter(|change| !change.path.ends_with("/check.yaml"))
    {
        for reading in &repair.proof.readings {
            let is_newly_quoted = |value: &String| {
                value.chars().count() >= MIN_TELLING_VALUE
                    && !mentions(change.old_text(), value)
                    && mentions(&change.after, value)
            };
            if reading
                .before
                .iter()
                .chain([&reading.after])
                .any(is_newly_quoted)
            {
                return Some((&change.path, &reading.output));
            }
        }
    }
    None
}

fn code(text: &str) -> String {
    let longest_run = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let (fence, gap) = (
        "`".repeat(longest_run + 1),
        if longest_run > 0 || text.is_empty() {
            " "
        } else {
            ""
        },
    );
    format!("{fence}{gap}{}{gap}{fence}", one_line(text))
}

/// What stands between backticks stays code.
fn prose(text: &str) -> String {
    let line = one_line(text);
    let pieces: Vec<&str> = line.split('`').collect();
    // Two fences that touch would be read as one.
    if pieces.len().is_multiple_of(2)
        || line.contains("``")
        || pieces
            .iter()
            .skip(1)
            .step_by(2)
            .any(|piece| piece.trim().is_empty())
    {
        return inert(&line);
    }
    pieces
        .iter()
        .enumerate()
        .map(|(at, piece)| {
            if at % 2 == 1 {
                code(piece)
            } else {
                inert(piece)
            }
        })
        .collect()
}

/// A backslash stops Markdown. Only a zero-width space stops GitHub's mentions, references and links.
fn inert(text: &str) -> String {
    let escaped = text.chars().fold(String::new(), |mut escaped, c| {
        escaped.extend(r"\`*_[]<>&|~!$".contains(c).then_some('\\'));
        escaped.push(c);
        escaped.extend("@#".contains(c).then_some('\u{200b}'));
        escaped
    });
    escaped
        .replace("://", ":\u{200b}//")
        .replace("www.", "www\u{200b}.")
        .replace("GH-", "GH\u{200b}-")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::clock::Time;
    use crate::outcome::{Change, Gain, Proof, Reading, Spend, StepChange, Study};

    #[test]
    fn the_body_keeps_page_text_harmless() {
        let step = StepChange {
            before: Some(r#"click: button "Go""#.into()),
            after: Some(r#"click: button "` @ada #1""#.into()),
            why: r#"It is now button "<b>@ada</b> #1 [x](http://a.test)""#.into(),
        };
        let reading = Reading {
            output: "price".into(),
            before: Some("$1".into()),
            after: "$2".into(),
        };
        let caveats = vec!["`click: button \"Pay\"` is irreversible, and was not taken.".into()];
        let proof = Proof {
            passed: 6,
            cases: 2,
            old_failures: 3,
            readings: vec![reading],
            also_proven: vec!["shop/cart".into()],
            caveats,
            ..Proof::default()
        };
        let repair = Repair {
            skill: "shop/price".into(),
            changes: Vec::new(),
            steps: Scrubbed::new(&vec![step]),
            proof: Scrubbed::new(&proof),
            aim: Aim::Repair,
            study: None,
        };
        let run = Run {
            message: Some(scrub("step 2: not found")),
            ..Run::blank("shop/price", Time::UNIX_EPOCH)
        };
        insta::assert_snapshot!(body(&repair, Some(&run), Visibility::Private));
    }

    #[test]
    fn a_public_body_has_only_the_routes_own_words() {
        let steps = vec![
            StepChange {
                before: Some("open: /account?id=981&tab={{ tab }}, timeout: 5s".into()),
                after: Some("open: /me?customer=981".into()),
                why: "/account?id=981 is now /me?customer=981.".into(),
            },
            StepChange {
                before: None,
                after: Some("click: button \"Yes\"".into()),
                why: "It asks \"Is it you, Ada?\"".into(),
            },
        ];
        let reading = |output: &str, before: &str, after: &str| Reading {
            output: output.into(),
            before: Some(before.into()),
            after: after.into(),
        };
        let readings = vec![
            reading("name", "Ada King", "Ada King"),
            reading("balance", "$1,207", "$1,311"),
        ];
        let notes = Change {
            path: "skills/bank/SKILL.md".into(),
            before: None,
            after: "It shows $1,311.".into(),
        };
        let repair = Repair {
            skill: "bank".into(),
            changes: vec![notes],
            steps: Scrubbed::new(&steps),
            proof: Scrubbed::new(&Proof {
                passed: 3,
                cases: 1,
                readings,
                ..Proof::default()
            }),
            aim: Aim::Repair,
            study: None,
        };
        let message = Some(scrub("step 1: not found on /account?id=981"));
        let run = Run {
            message,
            step: Some(1),
            ..Run::blank("bank", Time::UNIX_EPOCH)
        };

        let text = body(&repair, Some(&run), Visibility::Public).into_inner();
        assert!(
            ["981", "Ada", "$1,"]
                .iter()
                .all(|private| !text.contains(private)),
            "{text}"
        );
        insta::assert_snapshot!(text);
        assert_eq!(
            output_quoted_in_diff(&repair),
            Some(("skills/bank/SKILL.md", "balance"))
        );
    }

    #[test]
    fn backticks_from_a_site_cannot_end_our_own() {
        assert_eq!(prose("`a @b` *c*"), r"`a @b` \*c\*");
        for text in ["` ``@team`", "` `@team", "`@team", "`a``@team`"] {
            assert!(!prose(text).contains("@team"), "{text}");
        }
    }

    #[test]
    fn an_improvement_shows_before_and_after_and_each_iteration() {
        let spend = Spend {
            calls: 4,
            input_tokens: 9000,
            output_tokens: 200,
            usd: Some(0.03),
            ..Spend::default()
        };
        let hypothesis = Some("Tell the owner to merge".into());
        let iteration = Iteration {
            number: 1,
            passed: true,
            score: 100,
            turns: 3,
            duration_ms: 4200,
            spend: spend.clone(),
            hypothesis,
            ..Iteration::default()
        };
        let gains = vec![Gain {
            what: "median time".into(),
            before: "2.1s".into(),
            after: "12ms".into(),
        }];
        let repair = Repair {
            aim: Aim::Optimize(Objective::Latency),
            skill: "shop/price".into(),
            changes: Vec::new(),
            steps: Scrubbed::default(),
            proof: Scrubbed::new(&Proof {
                passed: 3,
                cases: 1,
                gains,
                ..Proof::default()
            }),
            study: Some(Scrubbed::new(&Study {
                iterations: vec![iteration],
                spend,
                ..Study::default()
            })),
        };
        insta::assert_snapshot!(format!(
            "{}\n\n{}",
            title(&repair),
            body(&repair, None, Visibility::Private)
        ));
    }
}
