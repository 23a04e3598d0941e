//! Writes the title, body and comments of a pull request. The body's template is `description.md`.

use std::collections::HashMap;

use itertools::Itertools;
use minijinja::Environment;
use minijinja::value::Serde;
use serde_json::json;

use super::change_set::ChangeSet;
use super::client::Visibility;
use super::reviews::ReviewReply;
use super::{disclosure, markdown};
use crate::diagnostic::one_line;
use crate::outcome::{Aim, FileChange, Iteration, Objective, Repair};
use crate::secret::{Scrubbed, scrub};
use crate::template::document_environment;

/// The start of the hidden line by which we recognise our own pull requests.
pub const MARKER_PREFIX: &str = "<!-- skillkeeper repair ";

/// The hidden line that shows that we closed a pull request, and not a person.
pub const WITHDRAWN_MARKER: &str = "<!-- skillkeeper withdrawn -->";

/// The hidden line that shows that a pull request is a draft until another environment changes.
pub const DRAFT_MARKER: &str = "<!-- skillkeeper draft -->";

/// A body has the markers of at most this many parts. The first is the one that is looked for.
const MAX_MARKED_PARTS: usize = 100;

/// GitHub refuses a body of more than 65,536 characters.
const MAX_BODY_BYTES: usize = 60_000;

pub fn title(set: &ChangeSet) -> String {
    let repair = set.first().change;
    let skill = one_line(&repair.skill);
    match repair.aim {
        Aim::Repair if set.parts.len() > 1 => {
            format!("Repair {skill} and {} more", set.parts.len() - 1)
        }
        Aim::Repair => format!("Repair {skill}"),
        Aim::Learn => format!("Add a route for {skill}"),
        Aim::Optimize(Objective::Latency) => format!("Make {skill} faster"),
        Aim::Optimize(Objective::Turns) => format!("Make {skill} shorter"),
        Aim::Optimize(Objective::Reliability) => format!("Make {skill} more reliable"),
    }
}

/// Returns the hidden line that identifies this repair in a pull request's body.
pub fn marker(repair: &Repair) -> String {
    format!("{MARKER_PREFIX}{} -->", repair.digest())
}

/// Returns whether a repair's title is one that `title` writes, and not a person's.
pub fn is_our_title(title: &str) -> bool {
    let words: Vec<&str> = title.split(' ').collect();
    matches!(words[..], ["Repair", _] | ["Repair", _, "and", _, "more"])
}

/// Returns all the hidden lines of a body. They differ whenever the body must be written again.
pub fn markers(set: &ChangeSet) -> String {
    let parts = set.parts.iter().take(MAX_MARKED_PARTS);
    let mut lines: Vec<String> = parts.map(|part| marker(part.change)).collect();
    if set.must_be_draft() {
        lines.push(DRAFT_MARKER.to_owned());
    }
    if set.parts.len() > 1 || !set.left_out.is_empty() {
        let digest = set.combined.digest();
        lines.push(format!(
            "<!-- skillkeeper all {digest}, without {} -->",
            set.left_out.len()
        ));
    }
    format!("\n\n{}\n<!-- skillkeeper end -->", lines.join("\n"))
}

/// Renders a pull request's body. `picture_urls` has the URL of each picture, by its name.
///
/// In a public repository, the body quotes nothing from the site but the names of the changed
/// controls.
pub fn body(
    set: &ChangeSet,
    visibility: Visibility,
    picture_urls: &HashMap<String, String>,
) -> Scrubbed {
    let first = set.first();
    let repair = first.change;
    let others = set.parts[1..].iter().map(|part| {
        json!({
            "skill": part.failure.map_or(&part.change.skill, |run| &run.skill),
            "repair": part.change,
        })
    });

    // The table leaves out each iteration's hypothesis, because that is a model's own text which
    // nobody has reviewed.
    let iteration_rows: Vec<_> = match &repair.study {
        Some(study) => study.iterations.iter().map(Iteration::table_row).collect(),
        None => Vec::new(),
    };
    let values = json!({
        "repair": repair,
        "run": first.failure,
        "others": others.collect_vec(),
        "left_out": set.left_out,
        "breaks": set.breaks,
        "has_merged_files": set.has_merged_files(),
        "pictures": picture_urls,
        "link": set.link,
        "is_private": visibility == Visibility::Private,
        "proof_sentences": repair.proof.sentences(),
        "has_new_contract": repair.changes.iter().any(FileChange::is_contract),
        "spend": repair.study.as_ref().map(|study| study.spend.to_string()),
        "iteration_rows": iteration_rows,
    });

    let rendered = template_environment(visibility)
        .render_str(include_str!("description.md"), Serde(values))
        .expect("the built-in template renders");
    let text = whole_lines_within(&rendered, MAX_BODY_BYTES);
    scrub(format!("{}{}\n", text.trim_end(), markers(set)))
}

/// Returns an existing body with the reason for its withdrawal added.
pub fn withdrawn_body(body: &str, reason: &str) -> String {
    format!("> **Withdrawn:** {reason}.\n\n{body}\n{WITHDRAWN_MARKER}\n")
}

/// Returns the comment that answers a request for changes.
pub fn reply(reply: &ReviewReply, visibility: Visibility) -> Scrubbed {
    let values = json!({"reply": reply, "is_private": visibility == Visibility::Private});
    let rendered = template_environment(visibility)
        .render_str(include_str!("reply.md"), Serde(values))
        .expect("the built-in template renders");
    scrub(rendered.trim())
}

fn template_environment(visibility: Visibility) -> Environment<'static> {
    let mut environment = document_environment();
    environment.add_filter("code", markdown::code_span);
    environment.add_filter("prose", markdown::prose);
    environment.add_filter("step", move |text: &str| match visibility {
        Visibility::Private => text.to_owned(),
        Visibility::Public => disclosure::public_steps(text),
    });
    environment.add_filter("witness", move |text: &str| match visibility {
        Visibility::Private => markdown::prose(text),
        Visibility::Public => markdown::prose(&disclosure::public_witness(text)),
    });
    environment
}

/// Returns as many whole lines from the start of the text as fit into `max_bytes`.
fn whole_lines_within(text: &str, max_bytes: usize) -> &str {
    let mut end = 0;
    for line in text.split_inclusive('\n') {
        if end + line.len() > max_bytes {
            break;
        }
        end += line.len();
    }
    &text[..end]
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::clock::Time;
    use crate::github::change_set::Part;
    use crate::github::error::Disclosure;
    use crate::outcome::{Gain, OutputComparison, Proof, Run, Spend, StepChange, Study};

    fn repair_of(skill: &str, steps: Vec<StepChange>, proof: Proof) -> Repair {
        Repair {
            aim: Aim::Repair,
            skill: skill.into(),
            changes: Vec::new(),
            steps: Scrubbed::new(&steps),
            proof: Scrubbed::new(&proof),
            study: None,
        }
    }

    fn set_of<'a>(change: &'a Repair, failure: Option<&'a Run>) -> ChangeSet<'a> {
        ChangeSet::new(&change.skill, Part { change, failure })
    }

    fn body(change: &Repair, failure: Option<&Run>, visibility: Visibility) -> Scrubbed {
        super::body(&set_of(change, failure), visibility, &HashMap::new())
    }

    fn output(name: &str, before: &str, after: &str) -> OutputComparison {
        OutputComparison {
            output: name.into(),
            before: Some(before.into()),
            after: after.into(),
        }
    }

    #[test]
    fn the_body_keeps_page_text_harmless() {
        let step = StepChange {
            before: Some(r#"click: button "Go""#.into()),
            after: Some(r#"click: button "` @ada #1""#.into()),
            why: r#"It is now button "<b>@ada</b> #1 [x](http://a.test)""#.into(),
            witness: Some("It sends the same request, `POST /cart`.".into()),
            ..StepChange::default()
        };
        let proof = Proof {
            passed: 6,
            cases: 2,
            old_failures: 3,
            readings: vec![output("price", "$1", "$2")],
            also_proven: vec!["shop/cart".into()],
            caveats: vec!["`click: button \"Pay\"` is irreversible, and was not taken.".into()],
            ..Proof::default()
        };
        let repair = repair_of("shop/price", vec![step], proof);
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
                witness: Some("It sends the same request, `GET /accounts/981`.".into()),
                ..StepChange::default()
            },
            StepChange {
                before: None,
                after: Some("click: dialog \"Ada?\" >> button \"Yes\"".into()),
                why: "It asks \"Is it you, Ada?\"".into(),
                witness: None,
                ..StepChange::default()
            },
        ];
        let proof = Proof {
            passed: 3,
            cases: 1,
            old_failures: 3,
            readings: vec![
                output("name", "Ada King", "Ada King"),
                output("balance", "$1,207", "$1,311"),
            ],
            caveats: vec!["The model's attempts sent POST /users/Ada.".into()],
            ..Proof::default()
        };
        let mut repair = repair_of("bank", steps, proof);
        repair.changes.push(FileChange {
            path: "skills/bank/route.yaml".into(),
            before: None,
            after: r#"steps: [click: link "$1,311"]"#.into(),
        });
        let run = Run {
            message: Some(scrub("step 1: not found on /account?id=981")),
            step: Some(1),
            ..Run::blank("bank", Time::UNIX_EPOCH)
        };

        let text = body(&repair, Some(&run), Visibility::Public).into_inner();
        for private in ["981", "Ada", "$1,"] {
            assert!(!text.contains(private), "{text}");
        }
        insta::assert_snapshot!(text);
        assert_eq!(
            disclosure::find_in_diff(&repair),
            Some((
                "skills/bank/route.yaml",
                Disclosure::Output("balance".into())
            ))
        );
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
        let iteration = Iteration {
            number: 1,
            passed: true,
            score: 100,
            turns: 3,
            duration_ms: 4200,
            spend: spend.clone(),
            hypothesis: Some("Tell the owner to merge".into()),
            ..Iteration::default()
        };
        let study = Study {
            iterations: vec![iteration],
            spend,
            ..Study::default()
        };
        let proof = Proof {
            passed: 3,
            cases: 1,
            gains: vec![Gain {
                what: "median time".into(),
                before: "2.1s".into(),
                after: "12ms".into(),
            }],
            ..Proof::default()
        };
        let repair = Repair {
            aim: Aim::Optimize(Objective::Latency),
            study: Some(Scrubbed::new(&study)),
            ..repair_of("shop/price", Vec::new(), proof)
        };

        let text = body(&repair, None, Visibility::Private);
        insta::assert_snapshot!(format!("{}\n\n{text}", title(&set_of(&repair, None))));
    }
}
