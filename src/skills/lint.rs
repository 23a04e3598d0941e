//! Warnings about a skill that is valid, but is probably not what its author wants.

use super::contract::Expectation;
use super::guide::guide_warnings;
use super::skill::Skill;
use super::step::Action;
use crate::diagnostic::Diagnostic;

impl Skill {
    /// Returns every warning about the skill's contract and guide.
    pub fn warnings(&self) -> Vec<Diagnostic> {
        let mut warnings = Vec::new();
        warnings.extend(draft_warning(self));
        warnings.extend(only_typed_text_warning(self));
        if let Some(guide) = &self.files.guide {
            warnings.extend(guide_warnings(self.id(), guide));
        }
        warnings
    }
}

fn draft_warning(skill: &Skill) -> Option<Diagnostic> {
    let reason = skill.draft_reason()?;
    let warning = Diagnostic::new(format!("{} is a draft, and is never scheduled", skill.id()));
    Some(warning.help(reason))
}

/// Warns if the contract expects only text that the route itself puts on the page.
fn only_typed_text_warning(skill: &Skill) -> Option<Diagnostic> {
    let source = skill.files.contract_source.as_ref()?;
    let expectations = &skill.contract().expect;
    let first = expectations.first()?;

    let expects_only_typed_text = expectations
        .iter()
        .all(|expectation| match &expectation.value {
            Expectation::See(text) => is_typed_by_route(skill, &text.to_string()),
            _ => false,
        });
    if !expects_only_typed_text {
        return None;
    }

    let warning = source.at(&first.span).error(
        "this contract expects only what the route itself types, so it can pass on a broken site",
    );
    Some(warning.help("also expect something that the site says in reply"))
}

fn is_typed_by_route(skill: &Skill, text: &str) -> bool {
    let text = text.to_lowercase();
    skill
        .steps
        .iter()
        .any(|planned| match &planned.step.action {
            Action::Fill(_, typed) | Action::Type(typed) => {
                typed.to_string().to_lowercase().contains(&text)
            }
            _ => false,
        })
}
