//! Decides what of a repair may appear in a repository that is not private.
//!
//! A changed control's own name may. An output's value, a value in a query string and other text
//! from the page may not. The description can leave those out. A diff cannot, so a repair whose
//! diff has one is not proposed. What a model wrote in prose may quote anything, so it stays out.

use std::collections::HashSet;
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::error::Disclosure;
use crate::diagnostic::{Source, yaml};
use crate::locator::similarity::mentions;
use crate::locator::syntax::{Target, TargetPart, TextMatcher};
use crate::outcome::{FileChange, Repair};

/// A value that is shorter than this can appear in a text by chance.
const MIN_DISTINCTIVE_VALUE_CHARS: usize = 4;

/// The keys of a step whose target is a control that the step uses.
const CONTROL_KEYS: [&str; 12] = [
    "check",
    "next",
    "click",
    "double_click",
    "download",
    "drag",
    "fill",
    "hover",
    "select",
    "to",
    "uncheck",
    "upload",
];

/// The keys of a step whose target is any part of the page, which the step only looks at.
const CONTENT_KEYS: [&str; 5] = ["empty", "if", "read", "scroll", "wait"];

/// The other keys that a step can start with.
const KEYS_WITHOUT_TARGET: [&str; 12] = [
    "compute",
    "mail",
    "tab",
    "eval",
    "go",
    "open",
    "pdf",
    "press",
    "request",
    "screenshot",
    "type",
    "use",
];

/// The kinds of target that name a control, even in a step that only looks at it.
const CONTROL_KINDS: [&str; 8] = [
    "button",
    "checkbox",
    "combobox",
    "label",
    "name",
    "placeholder",
    "searchbox",
    "textbox",
];

/// Stands for what a description leaves out.
const OMITTED: &str = "…";

/// The key that starts a step, in a text that describes one step or several.
static STEP_START: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?:^|; )(\w+): ").expect("a fixed pattern"));

/// A value in a query string, a fragment or a JSON pointer. It is in whichever group matched.
static PARAMETER_VALUE: LazyLock<Regex> = LazyLock::new(|| {
    let named = r#"[?&#;/][\w.%-]+(?:\[\w*\])*=((?:,?[^\s"'`&#;,{}])+)"#;
    let unnamed = r"\?([\w-]{8,})(?:[^\w=\[.%-]|$)";
    Regex::new(&format!("{named}|{unnamed}")).expect("a fixed pattern")
});

/// A `{{ … }}` in a template, or a `${…}` in JavaScript.
static EXPRESSION: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\{\{.*?\}\}|\$\{.*?\}").expect("a fixed pattern"));

/// A text that a selector compares an attribute or an element's text with.
static SELECTOR_TEXT: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"([\w-]*)[\s)~|^$*]*[=,(]\s*("[^"]*"|'[^']*'|[^\]\s"'@(),]+\])"#)
        .expect("a fixed pattern")
});

/// The attributes whose values identify a control, and are not shown on the page.
const IDENTIFYING_ATTRIBUTES: [&str; 5] = ["class", "id", "name", "role", "type"];

/// A class or an escape in a regular expression, which is not literal text.
static PATTERN_SYNTAX: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\\.|\[[^\]]*\]|\{[\d,]*\}|\(\?\w*").expect("a fixed pattern"));

/// Returns a witness without the address or the parameter that it names in backticks.
pub fn public_witness(witness: &str) -> String {
    match witness.split_once('`').zip(witness.rsplit_once('`')) {
        Some(((before, _), (_, after))) => format!("{before}`{OMITTED}`{after}"),
        None => witness.to_owned(),
    }
}

/// Reduces the description of some steps to their verbs, and the names of their controls.
pub fn public_steps(description: &str) -> String {
    let mut steps = Vec::new();
    for (key, argument) in described_steps(description) {
        if KEYS_WITHOUT_TARGET.contains(&key) {
            steps.push(format!("{key}: {OMITTED}"));
        } else if takes_target(key) {
            steps.push(format!("{key}: {}", public_target(key, argument)));
        }
    }

    if steps.is_empty() {
        return OMITTED.to_owned();
    }
    steps.join("; ")
}

/// Returns the key of each step in a description, with all the text that follows it.
fn described_steps(description: &str) -> impl Iterator<Item = (&str, &str)> {
    STEP_START.captures_iter(description).map(|start| {
        let (_, [key]) = start.extract();
        (key, &description[start.get_match().end()..])
    })
}

/// Returns the target that `argument` starts with.
fn leading_target(argument: &str) -> Option<Target> {
    // Further keys or steps may follow the target, and its quoted text may have commas too.
    let ends = argument.match_indices([',', ';']).map(|(index, _)| index);
    ends.chain([argument.len()])
        .find_map(|end| argument[..end].parse().ok())
}

/// Returns the kind and the own name of the target that `argument` starts with.
fn public_target(key: &str, argument: &str) -> String {
    let Some(target) = leading_target(argument) else {
        return OMITTED.to_owned();
    };

    let element = target.last();
    let mut shown = TargetPart::bare(&element.kind);
    if is_control(key, element) && !element.is_selector() {
        shown.name.clone_from(&element.name);
    }

    if Target::from(shown.clone()) == target {
        return shown.to_string();
    }
    format!("{shown} {OMITTED}")
}

/// Returns whether a change is to a file of prose, such as `strategy.md`, that a model wrote.
pub fn is_prose(change: &FileChange) -> bool {
    Path::new(&change.path).extension() == Some("md".as_ref())
}

/// Finds what a repair's diff would disclose. Returns the file's path too.
pub fn find_in_diff(repair: &Repair) -> Option<(&str, Disclosure)> {
    // A route works without its notes, so those are left out. Here the prose is the repair.
    let needs_prose = repair.proof.of_text || repair.changes.iter().all(is_prose);

    for change in &repair.changes {
        if needs_prose {
            return Some((&change.path, Disclosure::Prose));
        }
        if is_prose(change) {
            continue;
        }

        // A new contract is made of what its author asked for.
        if change.is_contract() {
            continue;
        }

        if let Some(output) = added_output(repair, change) {
            return Some((&change.path, Disclosure::Output(output.to_owned())));
        }
        if adds_parameter_value(change) {
            return Some((&change.path, Disclosure::ParameterValue));
        }
        if adds_page_text(repair, change) {
            return Some((&change.path, Disclosure::PageText));
        }
    }
    None
}

/// Returns the name of an output whose value the change adds.
fn added_output<'a>(repair: &'a Repair, change: &FileChange) -> Option<&'a str> {
    let is_added = |value: &String| {
        value.chars().count() >= MIN_DISTINCTIVE_VALUE_CHARS
            && !mentions(change.old_text(), value)
            && mentions(&change.after, value)
    };

    for reading in &repair.proof.readings {
        if reading.before.iter().chain([&reading.after]).any(is_added) {
            return Some(&reading.output);
        }
    }
    None
}

/// Returns whether the change adds a parameter's value that the file did not have under any name.
fn adds_parameter_value(change: &FileChange) -> bool {
    !parameter_values(&change.after).is_subset(&parameter_values(change.old_text()))
}

/// Returns the fixed values of the parameters in a file.
fn parameter_values(text: &str) -> HashSet<String> {
    let fixed_text = EXPRESSION.replace_all(text, "");

    let mut values = HashSet::new();
    for groups in PARAMETER_VALUE.captures_iter(&fixed_text) {
        // Group 0 is the whole match.
        if let Some(value) = groups.iter().skip(1).flatten().next() {
            values.insert(value.as_str().to_owned());
        }
    }
    values
}

/// Returns whether the change quotes text from the page that the file did not have.
fn adds_page_text(repair: &Repair, change: &FileChange) -> bool {
    let texts = if repair.proof.of_test {
        page_texts_in_new_steps(repair)
    } else {
        page_texts_in_route(change)
    };

    let old_words: HashSet<String> = words_of(change.old_text()).collect();
    let new_words: HashSet<String> = words_of(&change.after).collect();
    texts
        .iter()
        .flat_map(|text| words_of(text))
        .any(|word| new_words.contains(&word) && !old_words.contains(&word))
}

fn page_texts_in_route(change: &FileChange) -> Vec<String> {
    let mut texts = Vec::new();
    for (key, value) in step_values(&change.path, &change.after) {
        if key == "pattern" {
            texts.extend(literal_words(&value));
        } else if takes_target(&key)
            && let Ok(target) = value.parse()
        {
            texts.extend(page_texts(&key, &target));
        }
    }
    texts
}

/// A test's new locators are written from the targets of its new steps, so they have the same texts.
fn page_texts_in_new_steps(repair: &Repair) -> Vec<String> {
    let descriptions = repair.steps.iter().filter_map(|step| step.after.as_deref());

    let mut texts = Vec::new();
    for (key, argument) in descriptions.flat_map(described_steps) {
        if takes_target(key)
            && let Some(target) = leading_target(argument)
        {
            texts.extend(page_texts(key, &target));
        }
    }
    texts
}

/// Returns the words and numbers of a text, in lower case.
fn words_of(text: &str) -> impl Iterator<Item = String> {
    text.split(|character: char| !character.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .map(str::to_lowercase)
}

/// Returns each key of each step of a route, with its text. Any other file has none.
fn step_values(path: &str, text: &str) -> Vec<(String, String)> {
    let Ok(route) = yaml::parse::<Value>(&Source::new(path, text)) else {
        return Vec::new();
    };
    [
        values_in_list(&route["steps"]),
        values_in_list(&route["cleanup"]),
    ]
    .concat()
}

/// Returns the same for one list of steps, and for the lists under its `if` steps.
fn values_in_list(list: &Value) -> Vec<(String, String)> {
    let steps = list.as_array().into_iter().flatten();

    let mut values = Vec::new();
    for (key, value) in steps.filter_map(Value::as_object).flatten() {
        match (key.as_str(), value) {
            ("then" | "else", _) => values.extend(values_in_list(value)),
            ("fields", Value::Object(fields)) => {
                let targets = fields.values().filter_map(Value::as_str);
                values.extend(targets.map(|target| ("read".to_owned(), target.to_owned())));
            }
            (_, Value::String(text)) => values.push((key.clone(), text.clone())),
            _ => {}
        }
    }
    values
}

/// Returns the fixed texts in a target, apart from a control's own name.
fn page_texts(key: &str, target: &Target) -> Vec<String> {
    let mut texts = Vec::new();
    for (index, part) in target.parts.iter().enumerate() {
        let is_named_control = index + 1 == target.parts.len() && is_control(key, part);
        match &part.name {
            Some(selector) if part.is_selector() => {
                texts.extend(selector_texts(&selector.template().with_placeholder("")));
            }
            // A test id is not shown on the page.
            Some(name) if !is_named_control && part.kind != "testid" => {
                texts.extend(fixed_texts(name))
            }
            _ => {}
        }
        texts.extend(part.filters.iter().flat_map(|(_, text)| fixed_texts(text)));
    }
    texts
}

fn fixed_texts(matcher: &TextMatcher) -> Vec<String> {
    let text = matcher.template().with_placeholder(" ");
    match matcher {
        TextMatcher::Quoted(_) => vec![text],
        TextMatcher::Pattern { .. } => literal_words(&text),
    }
}

/// Returns the words that a regular expression matches literally.
fn literal_words(pattern: &str) -> Vec<String> {
    words_of(&PATTERN_SYNTAX.replace_all(pattern, " ")).collect()
}

/// Returns the texts that a selector looks for, as in `[title="Ada King"]`.
fn selector_texts(selector: &str) -> Vec<String> {
    let mut texts = Vec::new();
    for groups in SELECTOR_TEXT.captures_iter(selector) {
        if !IDENTIFYING_ATTRIBUTES.contains(&&groups[1]) {
            texts.push(groups[2].to_owned());
        }
    }
    texts
}

fn takes_target(key: &str) -> bool {
    CONTROL_KEYS.contains(&key) || CONTENT_KEYS.contains(&key)
}

fn is_control(key: &str, element: &TargetPart) -> bool {
    CONTROL_KEYS.contains(&key) || CONTROL_KINDS.contains(&element.kind.as_str())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::outcome::{Aim, Proof, StepChange};
    use crate::secret::Scrubbed;

    #[test]
    fn a_public_step_has_only_its_verb_and_the_name_of_its_control() {
        for (description, expected) in [
            (r#"click: button "Yes, pay""#, r#"click: button "Yes, pay""#),
            (
                r#"click: row has "King, Ada" >> button "Edit""#,
                r#"click: button "Edit" …"#,
            ),
            (
                r#"fill: label "Name", with: Ada; press: Enter"#,
                r#"fill: label "Name"; press: …"#,
            ),
            (r#"wait: heading "Hello, Ada""#, "wait: heading …"),
            (r##"click: css "#user-981""##, "click: css …"),
            ("open: /users/ada?id=981#tab, timeout: 5s", "open: …"),
            ("Ada: King", "…"),
        ] {
            assert_eq!(public_steps(description), expected);
        }
    }

    fn repair_of(old_step: &str, new_step: &str) -> Repair {
        let change = FileChange {
            path: "skills/bank/route.yaml".into(),
            before: Some(format!("steps:\n- {old_step}\n")),
            after: format!("steps:\n- {new_step}\n"),
        };
        Repair {
            aim: Aim::Repair,
            skill: "bank".into(),
            changes: vec![change],
            steps: Scrubbed::default(),
            proof: Scrubbed::default(),
            study: None,
        }
    }

    fn disclosure_of(old_step: &str, new_step: &str) -> Option<Disclosure> {
        find_in_diff(&repair_of(old_step, new_step)).map(|(_, disclosure)| disclosure)
    }

    #[test]
    fn prose_may_be_left_out_unless_it_is_the_repair() {
        let mut repair = repair_of("open: /", "open: /home");
        repair.changes.push(FileChange {
            path: "skills/bank/strategy.md".into(),
            before: None,
            after: "Ada King's account is the second.".into(),
        });
        assert_eq!(find_in_diff(&repair), None);

        repair.changes.remove(0);
        assert_eq!(
            find_in_diff(&repair),
            Some(("skills/bank/strategy.md", Disclosure::Prose))
        );
    }

    #[test]
    fn a_diff_may_not_add_the_value_of_a_parameter() {
        for (new_step, discloses) in [
            ("open: /me?customer=981&view={{ tab }}", false),
            ("{open: '/me?customer=981', timeout: 5s}", false),
            ("open: /me", false),
            ("open: /me?id=981&owner=ada", true),
            ("open: /me#owner=ada", true),
            ("open: /me?k7Qm2Zx9Rb", true),
            ("{request: /me, read: {n: /users/name=Ada/count}}", true),
        ] {
            assert_eq!(
                disclosure_of("open: /account?id=981&tab={{ tab }}", new_step),
                discloses.then_some(Disclosure::ParameterValue),
                "{new_step}"
            );
        }
    }

    #[test]
    fn a_diff_may_add_no_page_text_but_the_name_of_its_element() {
        for (new_step, discloses) in [
            (r#"click: row has "Rent" >> link "Change""#, false),
            (r#"click: row has "{{ payee }}" >> button "Edit""#, false),
            (r#"click: css "button[name=edit]""#, false),
            (r#"{read: cell under "Rent", as: sum}"#, false),
            (
                r#"{read: testid "sum", as: sum, pattern: '(\d{1,3}[,.]\d+)'}"#,
                false,
            ),
            (
                r#"{read: testid "sum", as: sum, pattern: 'Ada owes (\d+)'}"#,
                true,
            ),
            (r#"{read: cell under "Ada King", as: sum}"#, true),
            (r#"click: button near "Ada King""#, true),
            (r#"click: css "a[title='Ada King']""#, true),
            (r#"click: css "a[title=Ada]""#, true),
            (r#"click: xpath "//tr[contains(., 'Ada')]//a""#, true),
            (r#"click: row has "Ada King" >> button "Edit""#, true),
            (r#"click: dialog "Pay Ada King" >> button "Edit""#, true),
            (r#"click: button "Edit" near "Ada King""#, true),
            (r#"wait: text "Welcome, Ada""#, true),
        ] {
            assert_eq!(
                disclosure_of(r#"click: row has "Rent" >> button "Edit""#, new_step),
                discloses.then_some(Disclosure::PageText),
                "{new_step}"
            );
        }
    }

    #[test]
    fn a_test_may_gain_no_page_text_but_the_name_of_its_element() {
        for (new_step, new_call, expected) in [
            (
                r#"click: link "Change""#,
                "getByRole('link', { name: 'Change' })",
                None,
            ),
            ("open: /me?id={{ id }}", "goto(`/me?id=${id}`)", None),
            (
                r#"click: row has "Ada King" >> button"#,
                "getByRole('row').filter({ hasText: 'Ada King' }).getByRole('button')",
                Some(Disclosure::PageText),
            ),
            (
                "open: /me?id=981",
                "goto('/me?id=981')",
                Some(Disclosure::ParameterValue),
            ),
        ] {
            let repair = Repair {
                changes: vec![FileChange {
                    path: "e2e/bank.spec.ts".into(),
                    before: Some("await page.getByText('Edit');".into()),
                    after: format!("await page.{new_call};"),
                }],
                steps: Scrubbed::new(&vec![StepChange {
                    after: Some(new_step.into()),
                    before: None,
                    why: String::new(),
                    witness: None,
                    ..StepChange::default()
                }]),
                proof: Scrubbed::new(&Proof {
                    of_test: true,
                    ..Proof::default()
                }),
                ..repair_of("", "")
            };
            let found = find_in_diff(&repair).map(|(_, disclosure)| disclosure);
            assert_eq!(found, expected, "{new_call}");
        }
    }
}
