//! Reads a call that a test is about to make, together with the source that makes it.

use std::sync::Arc;

use serde_json::Value;
use sha2::{Digest, Sha256};
use tree_sitter::Node;

use super::calls::{CallKind, CodeSite, RecordedCall, RecordedLink};
use super::commands::ENTER_FRAME;
use super::protocol::{Call, Link, Position};
use super::syntax::{MethodCall, SourceFile, SourceFiles};
use super::texts::Templates;
use crate::locator::syntax::{Filter, Target, TargetPart, TextMatcher};
use crate::template::{Template, TemplatePart};

const KEY_BYTES: usize = 8;

/// The options that a target can stand for, or that only narrow a match without asserting anything.
const UNDERSTOOD_OPTIONS: [&str; 6] = [
    "exact",
    "hasText",
    "includeHidden",
    "level",
    "name",
    "visible",
];

/// Returns what a baseline would keep of a call.
pub fn translate(call: &Call, files: &mut SourceFiles) -> RecordedCall {
    let mut translator = Translator {
        files,
        templates: Templates::default(),
        identity: call.method.clone(),
        parts: Vec::new(),
        links: Vec::new(),
    };

    // A matcher's own name is not reported.
    let method = Some(call.method.as_str()).filter(|method| *method != "expect");
    let written = translator.find(call.position.as_ref(), method);

    let mut previous_selector = "";
    for link in &call.links {
        let link_written = if call.takes_selector {
            written.clone()
        } else {
            translator.find(link.position.as_ref(), Some(&link.method))
        };
        translator.add_link(link, link_written.as_ref(), previous_selector);
        previous_selector = link.selector.as_deref().unwrap_or_default();
    }

    let kind = kind_of(call);
    let value_index = usize::from(call.takes_selector);
    let value = match kind {
        CallKind::Act | CallKind::Request(_) => entered_value(call),
        _ => None,
    };
    let value = value.map(|value| {
        translator.template(
            written.as_ref(),
            |call| value_node(call, value_index),
            value,
        )
    });

    let options = call.arguments.last().unwrap_or(&Value::Null);
    let identity = translator.identity + &translator.templates.constants;
    RecordedCall {
        key: hex::encode(&Sha256::digest(identity)[..KEY_BYTES]),
        method: method_of(call),
        site: written.map(|written| written.site),
        links: translator.links,
        takes_selector: call.takes_selector,
        target: (!translator.parts.is_empty()).then_some(Target {
            parts: translator.parts,
        }),
        value,
        variables: translator.templates.variables,
        is_forced: options["force"] == true,
        timeout_ms: options["timeout"].as_f64().map(|timeout| timeout as u64),
        is_step: false,
        gap_ms: 0,
        kind,
    }
}

fn method_of(call: &Call) -> String {
    match (call.method.as_str(), call.arguments.first()) {
        ("setChecked", Some(Value::Bool(false))) => "uncheck".to_owned(),
        ("setChecked", _) => "check".to_owned(),
        (method, _) => method.to_owned(),
    }
}

/// Returns the text that a call enters or the option that it picks, however that is given.
fn entered_value(call: &Call) -> Option<&str> {
    let first = call.arguments.first()?;
    let forms = [first, &first[0], &first["label"], &first["value"]];
    forms.into_iter().find_map(Value::as_str)
}

fn value_node<'a>(call: &MethodCall<'a>, index: usize) -> Option<Node<'a>> {
    let option = call.option("label").or_else(|| call.option("value"));
    option.or_else(|| call.argument(index))
}

fn kind_of(call: &Call) -> CallKind {
    if let Some(request) = &call.request {
        return CallKind::Request(request.method.clone());
    }
    let first = call.arguments.first().unwrap_or(&Value::Null);
    let read = |all: bool, attribute: &Value| CallKind::Read {
        all,
        attribute: attribute.as_str().map(String::from),
    };

    match call.method.as_str() {
        "expect" => kind_of_assertion(first),
        "all" | "count" | "isHidden" | "isVisible" => CallKind::Question,
        "allInnerTexts" | "allTextContents" => read(true, &Value::Null),
        "innerText" | "inputValue" | "textContent" => read(false, &Value::Null),
        "getAttribute" => read(false, first),
        "waitFor" | "waitForSelector" => match first["state"].as_str() {
            Some("hidden" | "detached") => CallKind::Absence,
            _ => CallKind::Presence,
        },
        _ => CallKind::Act,
    }
}

fn kind_of_assertion(details: &Value) -> CallKind {
    let matcher = details["matcher"].as_str().unwrap_or_default();
    if details["isNot"] == true
        || details["count"] == 0
        || matches!(matcher, "to.be.hidden" | "to.be.detached")
    {
        return CallKind::Absence;
    }

    let is_list = matcher.ends_with(".array") || details["count"].as_u64() > Some(1);
    match matcher.trim_end_matches(".array") {
        _ if is_list => CallKind::Read {
            all: true,
            attribute: None,
        },
        "to.have.text" | "to.contain.text" | "to.have.value" => CallKind::Read {
            all: false,
            attribute: None,
        },
        "to.be.visible" | "to.be.attached" | "to.be.in.viewport" | "to.have.count" => {
            CallKind::Presence
        }
        _ => CallKind::State,
    }
}

/// A call that was found in the source.
#[derive(Clone)]
struct Written {
    file: Arc<SourceFile>,
    site: CodeSite,
}

/// Builds the target and the templates of one call.
struct Translator<'a> {
    files: &'a mut SourceFiles,
    templates: Templates,

    /// What the call's key is made from.
    identity: String,

    parts: Vec<TargetPart>,
    links: Vec<RecordedLink>,
}

impl Translator<'_> {
    fn find(&mut self, position: Option<&Position>, method: Option<&str>) -> Option<Written> {
        let position = position?;
        let file = self.files.get(&position.file)?;
        let site = file.call_at(position, method)?.site();
        self.identity += &site.digest;
        Some(Written { file, site })
    }

    /// Returns the template of the argument that `pick` finds. With no source, it is taken as fixed.
    fn template(
        &mut self,
        written: Option<&Written>,
        pick: impl for<'f> Fn(&MethodCall<'f>) -> Option<Node<'f>>,
        value: &str,
    ) -> Template {
        if let Some(Written { file, site }) = written
            && let Some(call) = file.call_of(site)
            && let Some(node) = pick(&call).or(call.all_arguments().pop())
        {
            return self.templates.of(file, node, site, value);
        }
        Template::literal(value)
    }

    fn matcher(
        &mut self,
        written: Option<&Written>,
        pick: impl for<'f> Fn(&MethodCall<'f>) -> Option<Node<'f>>,
        value: &Value,
    ) -> Option<TextMatcher> {
        if let Some(pattern) = value["pattern"].as_str() {
            return Some(TextMatcher::Pattern {
                source: self.template(written, pick, pattern),
                ignore_case: value["ignoreCase"] == true,
            });
        }
        Some(TextMatcher::Quoted(self.template(
            written,
            pick,
            value.as_str()?,
        )))
    }

    fn add_link(&mut self, link: &Link, written: Option<&Written>, previous_selector: &str) {
        if written.is_none() {
            self.identity += &link.method;
        }
        let is_understood = match self.add_to_target(link, written) {
            Some(is_understood) => is_understood,
            None => {
                self.add_raw_selector(link, previous_selector);
                link.arguments.is_empty()
            }
        };
        self.links.push(RecordedLink {
            site: match written {
                Some(written) if is_understood => Some(written.site.clone()),
                _ => None,
            },
            part: self.parts.len().saturating_sub(1),
        });
    }

    /// Adds a link to the target, and returns whether the target says all that its source does.
    /// Returns `None` if a target has no words for the link.
    fn add_to_target(&mut self, link: &Link, written: Option<&Written>) -> Option<bool> {
        let first = link.arguments.first().unwrap_or(&Value::Null);
        let options = link.arguments.last().unwrap_or(&Value::Null);
        let option_names = options
            .as_object()
            .filter(|options| !options.contains_key("pattern"));
        let mut option_names = option_names.into_iter().flat_map(|options| options.keys());
        let mut is_understood =
            option_names.all(|name| UNDERSTOOD_OPTIONS.contains(&name.as_str()));

        match link.method.as_str() {
            "getByRole" => {
                let role = first
                    .as_str()
                    .map(|role| if role == "img" { "image" } else { role })?;
                let name = self.matcher(written, |call| call.option("name"), &options["name"]);
                self.push_part(role, name, options);
            }
            method @ ("getByText" | "getByLabel" | "getByPlaceholder" | "getByTitle"
            | "getByTestId") => {
                let name = self.matcher(written, |call| call.argument(0), first)?;
                self.push_part(&method["getBy".len()..].to_lowercase(), Some(name), options);
            }
            method @ ("locator" | "frameLocator")
                if is_understood && options["visible"].is_null() =>
            {
                let mut selector = self.template(written, |call| call.argument(0), first.as_str()?);

                // A selector that comes whole from elsewhere says nothing as a template.
                if let [TemplatePart::Value(_)] = selector.parts() {
                    self.templates.variables.pop();
                    selector = Template::literal(first.as_str()?);
                    is_understood = false;
                }
                if method == "frameLocator" {
                    selector = joined(&selector, ENTER_FRAME);
                }
                self.parts.push(TargetPart::named("css", selector));
            }
            "filter" if is_understood && options["visible"].is_null() => {}
            "first" | "nth" => {
                let index = first.as_u64().or((link.method == "first").then_some(0))?;
                self.parts.last_mut().filter(|part| part.nth.is_none())?.nth =
                    Some(index as usize + 1);
                is_understood = self.is_fixed_index(written);
            }
            "describe" => is_understood = false,
            _ => return None,
        }

        if let Some(text) =
            self.matcher(written, |call| call.option("hasText"), &options["hasText"])
        {
            self.parts.last_mut()?.filters.push((Filter::Has, text));
        }
        Some(is_understood)
    }

    fn push_part(&mut self, kind: &str, name: Option<TextMatcher>, options: &Value) {
        let is_quoted = matches!(name, Some(TextMatcher::Quoted(_)));
        self.parts.push(TargetPart {
            is_partial: is_quoted && kind != "testid" && options["exact"] != true,
            name,
            ..TargetPart::bare(kind)
        });
    }

    fn is_fixed_index(&self, written: Option<&Written>) -> bool {
        let call = written.and_then(|written| written.file.call_of(&written.site));
        let index = call.and_then(|call| call.argument(0));
        index.is_none_or(|index| matches!(index.kind(), "number" | "integer"))
    }

    /// Adds what a link appends to Playwright's own selector, which `locator` takes too.
    fn add_raw_selector(&mut self, link: &Link, previous_selector: &str) {
        let own = match &link.selector {
            Some(selector) => {
                let appended = selector.strip_prefix(previous_selector).unwrap_or(selector);
                appended
                    .rsplit(ENTER_FRAME)
                    .next()
                    .unwrap_or_default()
                    .trim_start_matches(" >> ")
            }
            None => ENTER_FRAME.trim_start_matches(" >> "),
        };

        if let Some(last) = self.parts.last_mut()
            && last.kind == "css"
            && last.filters.is_empty()
            && last.nth.is_none()
            && let Some(TextMatcher::Quoted(selector)) = &mut last.name
        {
            *selector = joined(selector, &format!(" >> {own}"));
        } else {
            self.parts
                .push(TargetPart::named("css", Template::literal(own)));
        }
    }
}

fn joined(template: &Template, ending: &str) -> Template {
    let parts = template.parts().iter().cloned();
    parts
        .chain([TemplatePart::Text(ending.to_owned())])
        .collect()
}
