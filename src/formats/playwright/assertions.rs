//! Keeps a repair from weakening what a test asserts.
//!
//! A locator that reaches an assertion is part of it. The judge decides whether it may move to
//! another element. The rules here refuse the moves that no evidence could justify.

use std::path::Path;
use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;
use tree_sitter::Node;

use super::retarget::Retargeting;
use crate::locator::element_state::ElementState;
use crate::locator::similarity::mentions;
use crate::locator::syntax::{Target, TargetPart};
use crate::playwright::{
    CallKind, CodeSite, RecordedCall, SourceFile, enclosing_function, source_files,
};
use crate::repair::FormatError;

/// The names of what lets a test pass without doing its job, or gives it longer to.
static LENIENCY: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i)^(skip|skipif|fixme|xfail|fail|only|slow|retries|force|catch|\w*timeout)$")
        .expect("a fixed pattern")
});

/// A text that a selector looks for.
static SELECTOR_TEXT: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?:text|title|label|alt|value)[\w-]*\W{1,4}?["']([^"']+)["']|^text=(.+)"#)
        .expect("a fixed pattern")
});

/// What follows the subject of an assertion that any wrong locator satisfies.
const ABSENCE: &str =
    r"\)\s*\.\s*(not\b|not_to_|toBeHidden|to_be_hidden|toHaveCount\(\s*0|to_have_count\(\s*0)";

/// Checks a new target against every recorded call that shares the edited locator.
pub fn check_retargeting(
    retargeting: &Retargeting,
    new: &Target,
    calls: &[&RecordedCall],
) -> Result<(), FormatError> {
    let sharing = calls
        .iter()
        .filter(|call| call.is_written_at_any(&retargeting.sites))
        .collect_vec();
    let is_acted_on = sharing.iter().any(|call| call.acts());

    for call in sharing {
        let finds_by_text = call
            .target
            .as_ref()
            .is_some_and(|target| target.last().kind == "text");
        let loses_words = || loses_words(&retargeting.old_parts, new);
        let loses_state = || {
            let state = call.target.as_ref().and_then(ElementState::of);
            let has_new_subject =
                call.target.as_ref().map(Target::last) == retargeting.old_parts.last();
            has_new_subject && state.is_some_and(|state| !state.is_kept_by(new))
        };

        let reason = match call.kind {
            CallKind::Absence => "is also expected to find nothing, as any wrong locator does",
            CallKind::Question => "is also used to ask whether there is such an element",
            _ if !call.is_assertion() => continue,
            _ if loses_state() => "picks its element by the state that is asserted",
            _ if finds_by_text && loses_words() => "finds the text that is asserted",
            // A control that is also used is asserted to be there, and not to have those words.
            CallKind::Presence if !is_acted_on && loses_words() => {
                "finds the text that is asserted"
            }
            _ => continue,
        };
        return Err(weakens(&retargeting.sites[0], reason));
    }
    Ok(())
}

/// Returns whether a new target lacks any of the words by which these parts found their element.
fn loses_words(old_parts: &[TargetPart], new: &Target) -> bool {
    let new_words = new.parts.iter().flat_map(words_of).collect_vec();
    let mut old_words = old_parts.iter().flat_map(words_of);
    old_words.any(|old| {
        !new_words
            .iter()
            .any(|new| *new == old || (new.len() == old.len() && mentions(new, &old)))
    })
}

fn words_of(part: &TargetPart) -> Vec<String> {
    let name = part.name.as_ref().map(|name| name.template().to_string());
    let mut words = part
        .filters
        .iter()
        .map(|(_, text)| text.template().to_string())
        .collect_vec();
    if !part.is_selector() {
        words.extend(name);
    } else if let Some(selector) = name {
        for groups in SELECTOR_TEXT.captures_iter(&selector) {
            words.extend(
                groups
                    .iter()
                    .skip(1)
                    .flatten()
                    .map(|text| text.as_str().to_owned()),
            );
        }
    }
    words
}

/// Refuses to edit a named locator that any source expects to find nothing. That source may be a
/// branch or a test that no baseline has seen.
pub fn check_not_asserted_absent(retargeting: &Retargeting, dir: &Path) -> Result<(), FormatError> {
    let file = &retargeting.edit.file;
    let site = &retargeting.sites[0];
    let Some(name) = file.call_of(site).and_then(|call| name_given_to(call.node)) else {
        return Ok(());
    };

    let pattern = format!(
        r"expect(\.soft)?\([^;\n]*\b{}\b[^;\n]*{ABSENCE}",
        regex::escape(file.text(name))
    );
    let assertion = Regex::new(&pattern).map_err(|_| FormatError::CallNotUnderstood)?;

    let is_local = name.kind() == "identifier"
        && name
            .parent()
            .is_some_and(|parent| is_plain_assignment(parent));
    let is_asserted_absent = match enclosing_function(name) {
        Some(function) if is_local => assertion.is_match(file.text(function)),
        _ => source_files(dir).iter().any(|path| {
            std::fs::read_to_string(dir.join(path)).is_ok_and(|text| assertion.is_match(&text))
        }),
    };
    if is_asserted_absent {
        return Err(weakens(
            site,
            "is also expected to find nothing, as any wrong locator does",
        ));
    }
    Ok(())
}

fn is_plain_assignment(node: Node) -> bool {
    matches!(node.kind(), "variable_declarator" | "assignment")
}

/// Returns the name of the variable, the field or the function whose value a locator is.
fn name_given_to(locator: Node) -> Option<Node> {
    for ancestor in std::iter::successors(locator.parent(), Node::parent) {
        let target = match ancestor.kind() {
            "variable_declarator" | "public_field_definition" => {
                ancestor.child_by_field_name("name")
            }
            "assignment" | "assignment_expression" => ancestor.child_by_field_name("left"),
            "pair" => ancestor.child_by_field_name("key"),
            "return_statement" => enclosing_function(ancestor)?.child_by_field_name("name"),
            "expression_statement" => return None,
            _ => continue,
        };
        let target = target?;
        let field = target
            .child_by_field_name("property")
            .or(target.child_by_field_name("attribute"));
        return Some(field.unwrap_or(target));
    }
    None
}

fn weakens(site: &CodeSite, reason: &'static str) -> FormatError {
    FormatError::WeakensAssertion {
        place: format!("{}:{}", site.file.display(), site.line),
        reason,
    }
}

/// Compares a file's syntax trees before and after an edit. They must demand the same.
pub fn check_same_demands(old: &SourceFile, new: &SourceFile) -> Result<(), FormatError> {
    let path = old.source.path.clone();
    if new.has_error() && !old.has_error() {
        let remedy = "the edited source would not parse";
        return Err(FormatError::NotEditable { path, remedy });
    }
    if demands_of(old) != demands_of(new) {
        return Err(FormatError::ChangesAssertions { path });
    }
    Ok(())
}

/// Returns each matcher with its arguments, each `assert`, and each option that makes a test lenient.
fn demands_of(file: &SourceFile) -> Vec<&str> {
    let mut demands = Vec::new();
    for call in file.calls() {
        let receiver = file.text(call.receiver);
        if receiver.starts_with("expect(") || receiver.starts_with("expect.") {
            // This includes any `not` between the subject and the matcher.
            let subject_end = receiver.rfind(')').map_or(0, |index| index + 1);
            demands.push(
                &file.source.text[call.receiver.start_byte() + subject_end..call.node.end_byte()],
            );
        }
    }

    for node in file.nodes() {
        if node.kind() == "assert_statement" {
            demands.push(file.text(node));
        } else if node.kind().ends_with("identifier") && LENIENCY.is_match(file.text(node)) {
            demands.extend(node.parent().map(|parent| file.text(parent)));
        }
    }
    demands.sort_unstable();
    demands
}
