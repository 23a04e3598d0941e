//! Updates `SKILL.md` where it lists steps, or quotes a name or a URL that a repair changed.

use crate::locator::syntax::TextMatcher;
use crate::outcome::FileChange;
use crate::repair::{CandidateStep, old_step};
use crate::skills::{Action, Skill, SkillSources, Step, guide_body, guide_sections};

/// The delimiters that mark a name. Only marked text is replaced, because the same words in a
/// sentence may mean something else.
const DELIMITERS: [(&str, &str); 6] = [
    ("\"", "\""),
    ("'", "'"),
    ("`", "`"),
    ("“", "”"),
    ("**", "**"),
    ("_", "_"),
];

/// A new name with one of these characters could change the Markdown around it.
const MARKUP_CHARACTERS: [char; 7] = ['"', '\'', '`', '<', '[', '*', '\\'];

struct Replacement {
    old: String,
    new: String,
}

/// Returns the change to a skill's guide, if that lists the old route's steps as `learn` wrote them.
pub fn update_listed_steps(old: &Skill, new: &Skill) -> Option<FileChange> {
    let guide = old.files.guide.as_ref()?;
    let mut after = guide_sections::with_listed_steps_updated(&guide.text, old, new)?;
    if guide.text.contains("\r\n") {
        after = after.replace('\n', "\r\n");
    }

    (after != guide.text).then(|| FileChange {
        path: guide.path.clone(),
        before: Some(guide.text.clone()),
        after,
    })
}

/// Returns the change to the guide of `owner`, if it quotes a name that `steps` replace.
pub fn update_quoted_names(
    owner: &SkillSources,
    skill: &Skill,
    steps: &[CandidateStep],
) -> Option<FileChange> {
    let guide = owner.guide.as_ref()?;
    let renames = renames(owner, skill, steps);

    let mut replacements = Vec::new();
    for (open, close) in DELIMITERS {
        for Replacement { old, new } in &renames {
            replacements.push(Replacement {
                old: format!("{open}{old}{close}"),
                new: format!("{open}{new}{close}"),
            });
        }
    }

    // The front matter is left alone. It is YAML, which a new name could break.
    let body = guide_body(&guide.text);
    let front_matter = &guide.text[..guide.text.len() - body.len()];
    let after = format!("{front_matter}{}", replace_all(body, &replacements));
    if after == guide.text {
        return None;
    }

    Some(FileChange {
        path: guide.path.clone(),
        before: Some(guide.text.clone()),
        after,
    })
}

/// Returns the names that changed in the steps of `owner`, and that are safe to replace.
fn renames(owner: &SkillSources, skill: &Skill, steps: &[CandidateStep]) -> Vec<Replacement> {
    let is_still_used = |name: &str| {
        let mut unchanged = steps.iter().filter(|step| !step.changed);
        unchanged.any(|step| literal_name(step.step()).as_deref() == Some(name))
    };

    let mut renames = Vec::new();
    for step in steps {
        if step.changed
            && step.planned.owner.id == owner.id
            && let Some(origin) = step.origin
            && let Some(old) = literal_name(&old_step(skill, origin).step)
            && let Some(new) = literal_name(step.step())
            && !is_still_used(&old)
            && !new.contains(MARKUP_CHARACTERS)
        {
            renames.push(Replacement { old, new });
        }
    }
    renames
}

/// Makes all replacements in one pass, so that two names can trade places.
fn replace_all(text: &str, replacements: &[Replacement]) -> String {
    let mut replaced = String::new();
    let mut rest = text;

    while let Some(character) = rest.chars().next() {
        let found = replacements
            .iter()
            .find(|replacement| rest.starts_with(&replacement.old));
        if let Some(replacement) = found {
            replaced.push_str(&replacement.new);
            rest = &rest[replacement.old.len()..];
        } else {
            replaced.push(character);
            rest = &rest[character.len_utf8()..];
        }
    }
    replaced
}

/// Returns what a person would call the step's element or page, if that is a fixed text.
fn literal_name(step: &Step) -> Option<String> {
    let template = if let Action::Open(url) = &step.action {
        url
    } else {
        let part = step.action.target()?.last();
        match &part.name {
            Some(TextMatcher::Quoted(name)) if !part.is_selector() => name,
            _ => return None,
        }
    };
    template.is_literal().then(|| template.with_placeholder(""))
}
