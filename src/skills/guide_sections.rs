//! Keeps the steps that `SKILL.md` lists in step with the route.

use std::ops::Range;

use itertools::Itertools;

use super::skill::Skill;

/// The heading of the steps in a guide that we wrote.
const WORKFLOW: &str = "## Workflow";

/// The headings of what we add to a guide that a person wrote.
const PROVEN_STEPS: &str = "## Proven steps";
const GOTCHAS: &str = "## Gotchas";

const PROVEN_STEPS_INTRODUCTION: &str =
    "These steps have been tested on the site. Where other text here differs, follow them.";

/// Returns the guide with the steps of `new`. A person's own text is never replaced.
pub fn with_route(guide: &str, old: &Skill, new: &Skill) -> String {
    if let Some(updated) = with_listed_steps_updated(guide, old, new) {
        return updated;
    }

    let section = format!("{PROVEN_STEPS_INTRODUCTION}\n\n{}", numbered_steps(new));
    with_section(guide, PROVEN_STEPS, &section)
}

/// Returns the guide with the steps of `new`, if it lists those of `old` just as we write them.
pub fn with_listed_steps_updated(guide: &str, old: &Skill, new: &Skill) -> Option<String> {
    let guide = guide.replace("\r\n", "\n");
    let old_steps = numbered_steps(old);
    let is_listed = [WORKFLOW, PROVEN_STEPS].iter().any(|heading| {
        section_span(&guide, heading).is_some_and(|span| guide[span].contains(&old_steps))
    });
    if old.steps.is_empty() || !is_listed {
        return None;
    }
    Some(guide.replacen(&old_steps, &numbered_steps(new), 1))
}

/// Returns the guide with each line of `gotchas` that it lacks.
pub fn with_gotchas(guide: &str, gotchas: &str) -> String {
    let new_lines = gotchas
        .lines()
        .filter(|line| !guide.contains(line.trim()))
        .join("\n");
    if new_lines.is_empty() {
        return guide.to_owned();
    }

    let known = section_span(guide, GOTCHAS).map_or("", |span| guide[span].trim());
    with_section(guide, GOTCHAS, format!("{known}\n{new_lines}").trim())
}

fn numbered_steps(skill: &Skill) -> String {
    let steps = (1..).zip(&skill.steps);
    steps
        .map(|(number, planned)| format!("{number}. {}", planned.step.to_sentence()))
        .join("\n")
}

/// Replaces the text under a heading, or adds both at the end.
fn with_section(guide: &str, heading: &str, text: &str) -> String {
    let Some(span) = section_span(guide, heading) else {
        return format!("{}\n\n{heading}\n{text}\n", guide.trim_end());
    };
    let after = &guide[span.end..];
    let gap = if after.is_empty() { "" } else { "\n" };
    format!("{}\n{text}\n{gap}{after}", guide[..span.start].trim_end())
}

/// Returns the place of the text between a heading and the next of its level or above.
fn section_span(guide: &str, heading: &str) -> Option<Range<usize>> {
    let mut start = None;
    let mut offset = 0;
    let mut is_in_code = false;

    for line in guide.split_inclusive('\n') {
        is_in_code ^= line.starts_with("```");
        let is_heading = !is_in_code && (line.starts_with("## ") || line.starts_with("# "));
        if is_heading && let Some(start) = start {
            return Some(start..offset);
        }

        offset += line.len();
        if is_heading && line.trim_end() == heading {
            start = Some(offset);
        }
    }
    Some(start?..guide.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn opening(path: &str) -> Skill {
        Skill::from_texts(&[("job", "goal: Go", &format!("steps: [open: {path}]"))]).unwrap()
    }

    #[test]
    fn a_persons_text_stays_and_our_section_is_written_once() {
        let guide = "## Workflow\n1. Look around.\n";
        let learned = with_route(guide, &opening("/a"), &opening("/b"));
        let optimised = with_route(&learned, &opening("/b"), &opening("/c"));

        assert!(optimised.starts_with(guide));
        assert_eq!(optimised.matches(PROVEN_STEPS).count(), 1);
        assert!(optimised.contains("/c") && !optimised.contains("/b"));
    }

    #[test]
    fn gotchas_join_those_that_are_there() {
        let guide = "## Gotchas\n- Slow.\n```sh\n# wait\n```\n\n## End\n";
        assert_eq!(
            with_gotchas(guide, "- Slow.\n- Covered."),
            "## Gotchas\n- Slow.\n```sh\n# wait\n```\n- Covered.\n\n## End\n"
        );
    }
}
