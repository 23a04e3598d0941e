//! What each command becomes.

use std::collections::HashSet;
use std::time::Duration;

use regex::Regex;
use url::Url;

use super::locator;
use super::project::{Command, Line};
use super::variables::{Variables, name_of, names_in};
use crate::clock::Period;
use crate::diagnostic::one_line;
use crate::formats::import::import::Skipped;
use crate::formats::import::{Import, irreversible};
use crate::locator::meaning::names_a_password;
use crate::locator::syntax::Part;
use crate::locator::syntax::Target;
use crate::skills::{Action, Gesture, OutputCheck, Read, Step, Transcript, Viewport};
use crate::template::{Expr, Template};

/// Selenium's names for keys, where they are not the browser's without the underscore.
const KEYS: [(&str, &str); 5] = [
    ("BKSP", "Backspace"),
    ("DEL", "Delete"),
    ("PGUP", "PageUp"),
    ("PGDN", "PageDown"),
    ("COMMAND", "Meta"),
];

#[derive(Default)]
struct Reader {
    transcript: Transcript,
    variables: Variables,
    site: Option<Url>,
    /// Variables that the test types into a password field.
    password_names: HashSet<String>,
    skipped: Vec<Skipped>,
    /// Since the last action. If another follows they are waits, and otherwise expectations.
    asserted: Vec<Asserted>,
    accepts_next_dialog: bool,
    has_opened_a_window: bool,
}

struct Asserted {
    number: usize,
    /// How many steps there were.
    at: usize,
    text: Template,
    is_a_fields_value: bool,
}

pub fn import(id: String, goal: &str, site: Option<&Url>, lines: &[Line]) -> Import {
    let typed = lines
        .iter()
        .map(|line| line.command)
        .filter(|command| enters_a_password(command));
    let password_names = typed
        .flat_map(|command| names_in(&command.value))
        .map(String::from)
        .collect();
    let mut reader = Reader {
        site: site.cloned(),
        password_names,
        ..Reader::default()
    };
    reader.transcript.sketch.goal = goal.to_owned();
    site.into_iter()
        .for_each(|site| reader.transcript.visit(site));
    for Line {
        number,
        command,
        is_in_block,
    } in lines
    {
        let taken = if *is_in_block {
            Err("a route does not branch or loop".into())
        } else {
            reader.take(*number, command)
        };
        reader
            .skipped
            .extend(taken.err().map(|why| Skipped { step: *number, why }));
        reader.has_opened_a_window |= command.opens_window;
    }
    reader.finish(id)
}

fn enters_a_password(command: &Command) -> bool {
    let mut locators = command.alternatives().chain([command.target.as_str()]);
    matches!(command.command.as_str(), "type" | "sendKeys") && locators.any(names_a_password)
}

impl Reader {
    fn take(&mut self, number: usize, command: &Command) -> Result<(), String> {
        let (kind, Command { target, value, .. }) = (command.command.as_str(), command);
        let claim = ["assert", "verify", "waitFor"]
            .into_iter()
            .find_map(|start| kind.strip_prefix(start));
        let lower = kind.to_lowercase();
        match (kind, claim) {
            ("open", _) => self.open(target),
            ("setWindowSize", _) => self.set_viewport(target),
            ("click" | "clickAt", _) => self.point(Gesture::Click, command),
            ("doubleClick" | "doubleClickAt", _) => self.point(Gesture::DoubleClick, command),
            ("mouseOver", _) => self.point(Gesture::Hover, command),
            ("check", _) => self.point(Gesture::Check, command),
            ("uncheck", _) => self.point(Gesture::Uncheck, command),
            ("type" | "sendKeys", _) => self.send_keys(command),
            ("select", _) => self.select(command),
            ("store", _) => self.store(value, target),
            ("storeText" | "storeValue" | "storeAttribute", _) => self.read(command),
            ("executeScript" | "executeAsyncScript" | "runScript", _) => self.eval(command),
            (_, Some(claim @ ("Text" | "Value"))) => {
                self.assert_text(number, value, claim == "Value")
            }
            (_, Some("ElementPresent" | "ElementVisible")) => self.wait(command, false),
            (_, Some("ElementNotPresent" | "ElementNotVisible")) => self.wait(command, true),
            (_, Some("Confirmation")) => {
                self.mark_opener_of(target);
                Err("a route does not read a dialog's text".into())
            }
            ("assert" | "verify", _) => self.assert_output(target, value),
            ("chooseOkOnNextConfirmation", _) => {
                self.accepts_next_dialog = true;
                Ok(())
            }
            _ if lower.contains("accept") || lower.contains("chooseok") => self.accept_dialog(),
            // A route looks in every frame, follows a new tab and dismisses a dialog by itself.
            _ if kind == "selectFrame"
                || lower.contains("dismiss")
                || lower.contains("choosecancel") =>
            {
                Ok(())
            }
            ("selectWindow", _) if std::mem::take(&mut self.has_opened_a_window) => Ok(()),
            ("run", _) => Err("the test that it runs is missing, or runs this one".into()),
            ("pause", _) => Err("each step waits for its own element".into()),
            _ => Err(format!("a skill has nothing like `{}`", one_line(kind))),
        }
    }

    fn finish(mut self, id: String) -> Import {
        let awaited = self
            .asserted
            .iter()
            .rev()
            .filter(|it| !it.text.is_literal() && !it.is_a_fields_value);
        // A value may come from the page, so it is awaited where the test had it too.
        awaited.for_each(|it| self.transcript.steps.insert(it.at, wait_for(&it.text)));
        let Transcript { sketch, steps, .. } = &mut self.transcript;
        sketch.see = self.asserted.iter().map(|it| it.text.to_string()).collect();
        if !steps
            .first()
            .is_some_and(|step| matches!(step.action, Action::Open(_)))
        {
            let start = self
                .site
                .as_ref()
                .map_or("/", |site| &site[url::Position::BeforePath..]);
            steps.insert(0, Action::Open(Template::literal(start)).into());
        }
        self.skipped.sort_by_key(|skipped| skipped.step);
        self.skipped.dedup_by_key(|skipped| skipped.step);
        let notes = self
            .variables
            .unset
            .iter()
            .map(|name| format!("the test never sets `{name}`: give that input a value"));
        Import {
            notes: notes.collect(),
            ..Import::of_route(id, &self.transcript, self.skipped)
        }
    }

    fn push(&mut self, step: impl Into<Step>) {
        let step = step.into();
        if step.action.acts() {
            self.await_asserted();
        }
        self.transcript.steps.push(step);
    }

    fn await_asserted(&mut self) {
        for Asserted {
            number,
            at,
            text,
            is_a_fields_value,
        } in self.asserted.drain(..).rev()
        {
            match is_a_fields_value {
                true => self.skipped.push(Skipped {
                    step: number,
                    why: "only a contract expects a field's value".into(),
                }),
                false => self.transcript.steps.insert(at, wait_for(&text)),
            }
        }
    }

    fn template(&mut self, text: &str) -> Template {
        self.variables.template(text, &mut self.transcript)
    }

    fn target(&mut self, own: &str, command: &Command) -> Result<Target, String> {
        let best = locator::best(own, command.alternatives());
        // A value is escaped where it lands, so one that is the whole selector is written out.
        let is_whole = ["${", "css=${", "xpath=${"]
            .iter()
            .any(|start| best.starts_with(start));
        let best = if is_whole {
            self.variables.spelled_out(best, &self.transcript)
        } else {
            best.to_owned()
        };
        locator::target(&best, |text| self.template(text))
    }

    fn open(&mut self, address: &str) -> Result<(), String> {
        let resolve = |address: &str| Url::options().base_url(self.site.as_ref()).parse(address);
        if !address.contains("${")
            && let Ok(url) = resolve(address)
        {
            self.await_asserted();
            return Ok(self.transcript.open(&url)?);
        }
        resolve(&self.variables.spelled_out(address, &self.transcript))
            .iter()
            .for_each(|url| self.transcript.visit(url));
        let address = self.template(address);
        self.push(Action::Open(address));
        Ok(())
    }

    fn set_viewport(&mut self, size: &str) -> Result<(), String> {
        let Viewport(width, height) = Viewport::try_from(size.to_owned())?;
        let first = self
            .transcript
            .sketch
            .viewport
            .get_or_insert_with(|| format!("{width}x{height}"));
        if first == size {
            Ok(())
        } else {
            Err(format!("a skill has one viewport, which is {first}"))
        }
    }

    fn point(&mut self, gesture: Gesture, command: &Command) -> Result<(), String> {
        let action = Action::Point(gesture, self.target(&command.target, command)?);
        let accept_dialog =
            gesture != Gesture::Hover && std::mem::take(&mut self.accepts_next_dialog);
        let locators = command.alternatives().chain([command.target.as_str()]);
        let irreversible = action.may_write() && irreversible::is_named_by(locators);
        self.push(Step {
            accept_dialog,
            irreversible,
            ..action.into()
        });
        Ok(())
    }

    /// A question such as "Delete this order?" says what the step before it does.
    fn mark_opener_of(&mut self, question: &str) {
        if let Some(opener) = self
            .transcript
            .steps
            .iter_mut()
            .rfind(|step| step.action.acts())
        {
            opener.irreversible |= irreversible::is_named_by([question]);
        }
    }

    fn accept_dialog(&mut self) -> Result<(), String> {
        let opener = self
            .transcript
            .steps
            .iter_mut()
            .rfind(|step| step.action.acts());
        opener
            .map(|step| step.accept_dialog = true)
            .ok_or_else(|| "no step before it opens a dialog".into())
    }

    /// `type` replaces a field's text, and `sendKeys` adds to it. Either may hold keys such as `${KEY_ENTER}`.
    fn send_keys(&mut self, command: &Command) -> Result<(), String> {
        let (field, is_password) = (
            self.target(&command.target, command)?,
            enters_a_password(command),
        );
        let key = Regex::new(r"\$\{KEY_(\w+)\}").expect("a fixed pattern");
        let mut keys = key
            .captures_iter(&command.value)
            .map(|found| found.extract::<1>().1[0]);
        let (mut actions, mut held) = (Vec::new(), String::new());
        for (at, text) in key.split(&command.value).enumerate() {
            let value = match is_password && !text.is_empty() && !text.contains("${") {
                true => self.transcript.password(text).into(),
                false => self.template(text),
            };
            match text {
                _ if at == 0 && (command.command == "type" || value.secrets().next().is_some()) => {
                    actions.push(Action::Fill(field.clone(), value))
                }
                "" => {}
                _ if held.is_empty() => actions.push(Action::Type(value)),
                _ => actions.push(press(&std::mem::take(&mut held), text)?),
            }
            match keys.next().map(|name| {
                KEYS.iter()
                    .find(|(own, _)| *own == name)
                    .map_or(name, |(_, key)| key)
            }) {
                Some(name @ ("CONTROL" | "CTRL" | "SHIFT" | "ALT" | "META" | "Meta")) => {
                    held.extend([name, "+"])
                }
                Some(name) => {
                    actions.push(press(&std::mem::take(&mut held), &name.replace('_', ""))?)
                }
                None => {}
            }
        }
        let last_used = self
            .transcript
            .steps
            .iter()
            .rev()
            .filter(|step| step.action.acts())
            .find_map(|step| step.action.target());
        if last_used != Some(&field) && !matches!(actions.first(), Some(Action::Fill(..))) {
            // A click would press a button once already, and the key a second time.
            let activates =
                matches!(actions.first(), Some(Action::Press(chord)) if chord.activates());
            self.push(if activates {
                locator::focus(&field)?
            } else {
                Action::Point(Gesture::Click, field)
            });
        }
        actions.into_iter().for_each(|action| self.push(action));
        Ok(())
    }

    fn select(&mut self, command: &Command) -> Result<(), String> {
        let option = match command.value.split_once('=') {
            Some(("label" | "value", option)) => option,
            Some(("index" | "id", _)) => {
                return Err("`select` takes an option's label or value".into());
            }
            _ => &command.value,
        };
        let action = Action::Select(
            self.target(&command.target, command)?,
            self.template(option),
        );
        self.push(action);
        Ok(())
    }

    fn store(&mut self, name: &str, value: &str) -> Result<(), String> {
        let (template, remark) = match () {
            () if value.contains("${") => (
                self.template(value),
                Some("it is written out wherever it is used".into()),
            ),
            () if value.is_empty() => (
                self.transcript.input(name, "").into(),
                Some("it stores nothing".into()),
            ),
            () if self.password_names.contains(name) || names_a_password(name) => {
                let secret = self.transcript.password(value);
                (
                    secret.clone().into(),
                    Some(format!("it is a password, and is now {secret}")),
                )
            }
            () => (self.transcript.input(name, value).into(), None),
        };
        self.variables.known.insert(name.to_owned(), template);
        remark.map_or(Ok(()), Err)
    }

    fn output(&mut self, name: &str) -> String {
        let output = self.transcript.new_name(name);
        self.variables
            .known
            .insert(name.to_owned(), Expr::Name(output.clone()).into());
        output
    }

    fn read(&mut self, command: &Command) -> Result<(), String> {
        let (locator, attribute) = match (command.command.as_str(), command.target.rsplit_once('@'))
        {
            ("storeAttribute", Some((locator, attribute))) => (locator, Some(attribute.to_owned())),
            (kind, _) => (
                command.target.as_str(),
                (kind == "storeValue").then(|| "value".into()),
            ),
        };
        let (target, output) = (self.target(locator, command)?, self.output(&command.value));
        self.push(Action::Read(Read {
            target,
            output,
            attribute,
            pattern: None,
            all: false,
        }));
        Ok(())
    }

    fn eval(&mut self, command: &Command) -> Result<(), String> {
        if command.target.trim().is_empty() {
            return Err("its script is empty".into());
        }
        let source = self
            .variables
            .script(&command.target, &mut self.transcript)?;
        let output = (!command.value.is_empty()).then(|| self.output(&command.value));
        self.push(Action::Eval { source, output });
        Ok(())
    }

    fn wait(&mut self, command: &Command, gone: bool) -> Result<(), String> {
        let timeout = command
            .value
            .parse()
            .ok()
            .filter(|&ms| ms > 0)
            .map(|ms| Period(Duration::from_millis(ms)));
        let action = Action::Wait {
            target: self.target(&command.target, command)?,
            gone,
        };
        self.push(Step {
            timeout,
            ..action.into()
        });
        Ok(())
    }

    fn assert_text(
        &mut self,
        number: usize,
        text: &str,
        is_a_fields_value: bool,
    ) -> Result<(), String> {
        // The IDE writes a line break as `\n`.
        let text = self.template(&one_line(&text.replace(r"\n", " ")));
        let is_password = self
            .transcript
            .passwords
            .values()
            .any(|password| *password == text.outline(""));
        if text.parts().is_empty() || is_password || text.secrets().next().is_some() {
            return Err("it expects no text that a person could see".into());
        }
        self.asserted.push(Asserted {
            number,
            at: self.transcript.steps.len(),
            text,
            is_a_fields_value,
        });
        Ok(())
    }

    fn assert_output(&mut self, name: &str, value: &str) -> Result<(), String> {
        let is_output = |name: &&str| !self.transcript.sketch.inputs.contains_key(*name);
        let output = self
            .variables
            .known
            .get(name)
            .and_then(name_of)
            .filter(is_output)
            .map(String::from);
        let output = output.filter(|_| !value.is_empty() && !value.contains("${"));
        let output = output.ok_or("a contract compares what was read with a fixed text")?;
        let value = Template::literal(value).to_string();
        self.transcript.sketch.checks.push(OutputCheck {
            output,
            rule: "equals".into(),
            value,
        });
        Ok(())
    }
}

fn wait_for(text: &Template) -> Step {
    Action::Wait {
        target: Part {
            nth: Some(1),
            ..Part::named("text", text.clone())
        }
        .into(),
        gone: false,
    }
    .into()
}

fn press(held: &str, key: &str) -> Result<Action, String> {
    format!("{held}{key}")
        .parse()
        .map(Action::Press)
        .map_err(|error| error.title)
}
