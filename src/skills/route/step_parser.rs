//! Validates the keys of a step in a route file, and turns them into a [`Step`].

use std::str::FromStr;
use std::sync::Arc;

use indexmap::IndexMap;

use super::step_file::{
    COMMON_KEYS, Dialog, Key, KeySpans, ReadValue, StepFile, Until, VERBS, is_member_key,
};
use crate::diagnostic::{Diagnostic, Located, Source};
use crate::skills::contract::check_value_name;
use crate::skills::step::{
    Action, Branches, CaptureKind, Gesture, ListOptions, MailAction, ReadAction, RequestAction,
    Step, strings_in,
};
use crate::template::Template;

/// The common keys that mean nothing to an `if`.
const KEYS_OF_OTHER_VERBS: [&str; 3] = ["optional", "irreversible", "dialog"];

/// Builds the step that `file` describes, without its branches. An error that points nowhere is about the whole step.
pub(super) fn parse_step(
    file: &StepFile,
    spans: &KeySpans,
    source: &Arc<Source>,
) -> Result<Step, Diagnostic> {
    let verb = find_verb(spans, source)?;
    let parser = ActionParser { file, verb, source };
    let action = parser
        .action()
        .map_err(|error| error.or_at(&source.at(&spans[verb])))?;

    Ok(Step {
        action,
        optional: is_true(&file.optional),
        timeout: file.timeout.as_deref().copied(),
        irreversible: is_true(&file.irreversible),
        accept_dialog: file.dialog.as_deref() == Some(&Dialog::Accept),
        branches: Branches::default(),
    })
}

/// Returns the step's verb, after checking that every other key goes with it.
fn find_verb(spans: &KeySpans, source: &Arc<Source>) -> Result<&'static str, Diagnostic> {
    let all_verbs = VERBS.map(|(verb, _)| verb);
    let Some(&(verb, own_keys)) = VERBS.iter().find(|(verb, _)| spans.contains_key(*verb)) else {
        let error = Diagnostic::new("this step has no verb with a value");
        return Err(error.suggest("", all_verbs));
    };
    let mut allowed_keys = [own_keys, &COMMON_KEYS].concat();
    if verb == "if" {
        allowed_keys.retain(|key| !KEYS_OF_OTHER_VERBS.contains(key));
    }

    for (key, span) in spans {
        let key = key.as_str();
        if key == verb || is_member_key(key) || allowed_keys.contains(&key) {
            continue;
        }

        let remedy = if all_verbs.contains(&key) {
            "start each step with its own `- `".to_owned()
        } else {
            format!("`{verb}` takes {}", allowed_keys.join(", "))
        };
        let error = source
            .at(span)
            .error(format!("`{key}` does not go with `{verb}`"));
        return Err(error.help(remedy));
    }
    Ok(verb)
}

/// Builds the action of a step whose verb is known.
struct ActionParser<'a> {
    file: &'a StepFile,
    verb: &'static str,
    source: &'a Arc<Source>,
}

impl ActionParser<'_> {
    fn action(&self) -> Result<Action, Diagnostic> {
        let file = self.file;
        let output = self.output()?;

        let action = match self.verb {
            "open" => Action::Open(self.argument(&file.open)?),
            "go" => Action::Go(self.argument(&file.go)?),
            "click" => self.point(Gesture::Click, &file.click)?,
            "double_click" => self.point(Gesture::DoubleClick, &file.double_click)?,
            "hover" => self.point(Gesture::Hover, &file.hover)?,
            "check" => self.point(Gesture::Check, &file.check)?,
            "uncheck" => self.point(Gesture::Uncheck, &file.uncheck)?,
            "fill" => Action::Fill(self.parse_argument(&file.fill)?, self.with_value()?),
            "type" => Action::Type(self.argument(&file.r#type)?),
            "press" => Action::Press(self.parse_argument(&file.press)?),
            "select" => Action::Select(self.parse_argument(&file.select)?, self.with_value()?),
            "upload" => Action::Upload(self.parse_argument(&file.upload)?, self.with_value()?),
            "drag" => Action::Drag(
                self.parse_argument(&file.drag)?,
                self.parse("to", &file.to)?,
            ),
            "scroll" => Action::Scroll(self.parse_argument(&file.scroll)?),
            "wait" => Action::Wait {
                target: self.parse_argument(&file.wait)?,
                gone: file.until.as_deref() == Some(&Until::Gone),
            },
            "request" => Action::Request(self.request()?),
            "read" => Action::Read(self.read(output)?),
            "compute" => Action::Compute {
                formula: self.parse_argument(&file.compute)?,
                output: output.ok_or_else(|| self.missing("as"))?,
            },
            "if" => {
                self.require("then", &file.then)?;
                Action::If(self.parse_argument(&file.r#if)?)
            }
            "mail" => Action::Mail(MailAction {
                to: self.argument(&file.mail)?,
                subject: file.subject.as_deref().cloned(),
                pattern: file.pattern.as_deref().cloned(),
                output,
            }),
            "tab" => Action::Tab(self.parse_argument(&file.tab)?),
            "eval" => Action::Eval {
                source: self.argument(&file.eval)?,
                output,
            },
            "download" => Action::Download {
                target: self.parse_argument(&file.download)?,
                output,
            },
            "screenshot" => Action::Capture {
                kind: CaptureKind::Screenshot,
                name: self.argument(&file.screenshot)?,
                output,
            },
            "pdf" => Action::Capture {
                kind: CaptureKind::Pdf,
                name: self.argument(&file.pdf)?,
                output,
            },
            "use" => Action::Use {
                skill: self.argument(&file.r#use)?,
                inputs: file.inputs.as_deref().cloned().unwrap_or_default(),
            },
            verb => unreachable!("`{verb}` is in VERBS, but has no action"),
        };
        Ok(action)
    }

    fn point(&self, gesture: Gesture, target: &Key) -> Result<Action, Diagnostic> {
        Ok(Action::Point(gesture, self.parse_argument(target)?))
    }

    fn read(&self, output: Option<String>) -> Result<ReadAction, Diagnostic> {
        let file = self.file;
        let Some(ReadValue::Target(target)) = file.read.as_deref() else {
            // The value is JSON pointers, which only a request has.
            return Err(self.missing("request"));
        };

        Ok(ReadAction {
            target: target.parse()?,
            output: output.ok_or_else(|| self.missing("as"))?,
            attribute: file.attribute.as_deref().cloned(),
            pattern: file.pattern.as_deref().cloned(),
            all: is_true(&file.all),
            list: Box::new(self.list_options()?),
        })
    }

    fn list_options(&self) -> Result<ListOptions, Diagnostic> {
        let file = self.file;
        let needs_list = file.next.is_some() || file.empty.is_some();
        if needs_list && !is_true(&file.all) {
            let error = Diagnostic::new("`next` and `empty` are about a list");
            return Err(error.help("add `all: true`"));
        }
        if file.max_pages.is_some() && file.next.is_none() {
            return Err(self.missing("next"));
        }
        if file.fields.is_some() && (file.pattern.is_some() || file.attribute.is_some()) {
            let error = Diagnostic::new("`pattern` and `attribute` do not go with `fields`");
            return Err(error.help("a field is its element's text, which `compute` can cut"));
        }

        let mut fields = IndexMap::new();
        for (name, target) in file.fields.iter().flat_map(|fields| fields.iter()) {
            fields.insert(name.clone(), self.parse_text(target)?);
        }
        let parse_if_given = |key: &Key| key.as_ref().map(|text| self.parse_text(text)).transpose();
        Ok(ListOptions {
            fields,
            next: parse_if_given(&file.next)?,
            max_pages: file.max_pages.as_ref().map(|limit| limit.get()),
            empty: parse_if_given(&file.empty)?,
        })
    }

    fn request(&self) -> Result<RequestAction, Diagnostic> {
        let file = self.file;
        let url = self.argument(&file.request)?;
        let read = self.pointers()?;
        self.check_body()?;

        Ok(RequestAction {
            url,
            method: self.method()?,
            headers: file.headers.as_deref().cloned().unwrap_or_default(),
            body: file.body.as_deref().cloned(),
            read,
        })
    }

    /// Returns a request's JSON pointers, by the names of their outputs.
    fn pointers(&self) -> Result<IndexMap<String, Template>, Diagnostic> {
        if let Some(read) = &self.file.read
            && matches!(read.value, ReadValue::Target(_))
        {
            let error = self.source.at(&read.span).error("a request reads JSON");
            return Err(error.help("write `read: {name: /json/pointer}`"));
        }

        let mut pointers = IndexMap::new();
        for (output, pointer) in self.file.pointers() {
            let place = self.source.at(&pointer.span);
            check_value_name(output, &place)?;

            // `""` means the whole response. A value that was left out does not.
            let as_written = self.source.text.get(pointer.span.clone());
            let is_whole_response = matches!(as_written, Some("\"\"" | "''"));
            if !is_whole_response && !pointer.with_placeholder("x").starts_with('/') {
                let error = place.error("this is not a JSON pointer");
                return Err(error.help("start it with a slash, as in /items/0/name"));
            }

            pointers.insert(output.clone(), pointer.value.clone());
        }
        Ok(pointers)
    }

    /// Checks that each string in a request's body is a valid template.
    fn check_body(&self) -> Result<(), Diagnostic> {
        let Some(body) = &self.file.body else {
            return Ok(());
        };
        for text in strings_in(body) {
            if let Err(error) = Template::parse(text) {
                return Err(self.source.at(&body.span).error(error.to_string()));
            }
        }
        Ok(())
    }

    fn method(&self) -> Result<String, Diagnostic> {
        let method = match &self.file.method {
            Some(method) => method.to_ascii_uppercase(),
            None if self.file.body.is_some() => "POST".to_owned(),
            None => "GET".to_owned(),
        };

        if reqwest::Method::from_str(&method).is_err() {
            let error = Diagnostic::new(format!("`{method}` is not an HTTP method"));
            return Err(error.help("write GET, POST, PUT or DELETE"));
        }
        Ok(method)
    }

    /// Returns the value of `as`, if the step has one.
    fn output(&self) -> Result<Option<String>, Diagnostic> {
        let Some(name) = &self.file.r#as else {
            return Ok(None);
        };
        check_value_name(name, &self.source.at(&name.span))?;
        Ok(Some(name.value.clone()))
    }

    /// Returns the value of `with`, which the step must have.
    fn with_value(&self) -> Result<Template, Diagnostic> {
        Ok(self.require("with", &self.file.with)?.value.clone())
    }

    /// Returns the value of the verb's own key.
    fn argument<T: Clone>(&self, key: &Key<T>) -> Result<T, Diagnostic> {
        Ok(self.require(self.verb, key)?.value.clone())
    }

    /// Parses the value of the verb's own key, as a target or a key chord.
    fn parse_argument<T: FromStr<Err = Diagnostic>>(&self, key: &Key) -> Result<T, Diagnostic> {
        self.parse(self.verb, key)
    }

    fn parse<T: FromStr<Err = Diagnostic>>(&self, name: &str, key: &Key) -> Result<T, Diagnostic> {
        self.parse_text(self.require(name, key)?)
    }

    fn parse_text<T: FromStr<Err = Diagnostic>>(
        &self,
        text: &Located<String>,
    ) -> Result<T, Diagnostic> {
        T::from_str(text).map_err(|error| error.or_at(&self.source.at(&text.span)))
    }

    fn require<'k, T>(&self, name: &str, key: &'k Key<T>) -> Result<&'k Located<T>, Diagnostic> {
        key.as_ref().ok_or_else(|| self.missing(name))
    }

    fn missing(&self, name: &str) -> Diagnostic {
        let error = Diagnostic::new(format!("`{}` needs `{name}`", self.verb));
        error.help(format!("add `{name}: …` under it"))
    }
}

fn is_true(key: &Key<bool>) -> bool {
    key.as_deref() == Some(&true)
}
