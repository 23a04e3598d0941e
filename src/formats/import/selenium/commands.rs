//! Converts each of Selenium's commands to steps, inputs or expectations.

use std::collections::HashSet;
use std::mem;

use url::Url;

use super::flatten::FlatCommand;
use super::keys::{self, Key};
use super::locator;
use super::project::Command;
use super::route::{Asserted, RouteBuilder};
use super::variables::{Variables, has_variable, variable_names};
use crate::diagnostic::one_line;
use crate::formats::import::imported::Import;
use crate::formats::import::irreversible;
use crate::formats::import::steps::{SkipReason, press, set_viewport, timeout_from_millis};
use crate::locator::control_words::names_a_password;
use crate::locator::syntax::Target;
use crate::skills::{Action, Gesture, OutputCheck, ReadAction, Step};
use crate::template::{Expr, Template};

/// How the name of a command that checks something begins, as in `verifyText`.
const ASSERTION_PREFIXES: [&str; 3] = ["assert", "verify", "waitFor"];

/// How a locator begins if its whole selector is a variable.
const VARIABLE_SELECTOR_PREFIXES: [&str; 3] = ["${", "css=${", "xpath=${"];

/// Converts the commands of one test to a skill. `site` is the project's URL.
pub fn convert(id: String, goal: &str, site: Option<&Url>, commands: &[FlatCommand]) -> Import {
    let mut converter = Converter {
        site: site.cloned(),
        password_variables: password_variables(commands),
        ..Converter::default()
    };
    converter.route.builder.contract.goal = goal.to_owned();
    if let Some(site) = site {
        converter.route.builder.visit(site);
    }

    for flat in commands {
        if flat.is_in_block {
            converter.route.skip(flat.number, &SkipReason::ControlFlow);
        } else if let Err(reason) = converter.convert(flat.command) {
            converter.route.skip(flat.number, &reason);
        }

        if flat.command.opens_window {
            converter.has_opened_window = true;
        }
    }

    let mut import = converter.route.finish(id, site);
    for input in converter.variables.unset_inputs() {
        import.notes.push(format!(
            "the test never sets `{input}`: give that input a value"
        ));
    }
    import
}

/// Returns the variables that the test types into a password field.
fn password_variables(commands: &[FlatCommand]) -> HashSet<String> {
    commands
        .iter()
        .filter(|flat| flat.command.enters_password())
        .flat_map(|flat| variable_names(&flat.command.value))
        .collect()
}

#[derive(Default)]
struct Converter {
    route: RouteBuilder,
    variables: Variables,
    site: Option<Url>,
    password_variables: HashSet<String>,

    /// Whether the test has chosen to accept the dialog that its next click opens.
    accepts_next_dialog: bool,

    /// Whether a window has been opened that the test has not yet switched to.
    has_opened_window: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum WaitUntil {
    Present,
    Gone,
}

impl Converter {
    fn convert(&mut self, command: &Command) -> Result<(), SkipReason> {
        match command.name.as_str() {
            "open" => self.open(&command.target),
            "setWindowSize" => set_viewport(&mut self.route.builder, &command.target),
            "click" | "clickAt" => self.point(Gesture::Click, command),
            "doubleClick" | "doubleClickAt" => self.point(Gesture::DoubleClick, command),
            "mouseOver" => self.point(Gesture::Hover, command),
            "check" => self.point(Gesture::Check, command),
            "uncheck" => self.point(Gesture::Uncheck, command),
            "type" | "sendKeys" => self.send_keys(command),
            "select" => self.select(command),
            "store" => self.store(&command.value, &command.target),
            "storeText" | "storeValue" | "storeAttribute" => self.read(command),
            "executeScript" | "executeAsyncScript" | "runScript" => self.eval(command),
            "assert" | "verify" => self.assert_output(&command.target, &command.value),
            "chooseOkOnNextConfirmation" => {
                self.accepts_next_dialog = true;
                Ok(())
            }
            // A route looks in every frame, and follows a new tab, by itself.
            "selectFrame" => Ok(()),
            "selectWindow" if self.has_opened_window => {
                self.has_opened_window = false;
                Ok(())
            }
            "run" => Err(SkipReason::UnresolvedRun),
            "pause" => Err(SkipReason::Pause),
            _ => self.convert_family(command),
        }
    }

    /// Converts the commands that go by many names: assertions, and answers to dialogs.
    fn convert_family(&mut self, command: &Command) -> Result<(), SkipReason> {
        let name = command.name.as_str();
        let subject = ASSERTION_PREFIXES
            .iter()
            .find_map(|prefix| name.strip_prefix(prefix));

        match subject {
            Some("Text") => self.assert_text(Asserted::Text, command),
            Some("Value") => self.assert_text(Asserted::FieldValue, command),
            Some("ElementPresent" | "ElementVisible") => self.wait(WaitUntil::Present, command),
            Some("ElementNotPresent" | "ElementNotVisible") => self.wait(WaitUntil::Gone, command),
            Some("Confirmation") => {
                self.mark_dialog_opener(&command.target);
                Err(SkipReason::DialogText)
            }
            _ if accepts_dialog(name) => self.accept_dialog(),
            // A route dismisses a dialog by itself.
            _ if dismisses_dialog(name) => Ok(()),
            _ => Err(SkipReason::UnknownCommand(one_line(name))),
        }
    }

    fn open(&mut self, url: &str) -> Result<(), SkipReason> {
        if !has_variable(url)
            && let Some(resolved) = self.resolve_url(url)
        {
            return self.route.open(&resolved);
        }

        // The inputs' present values show which host the step goes to.
        let example = self.variables.substitute_inputs(url, &self.route.builder);
        if let Some(resolved) = self.resolve_url(&example) {
            self.route.builder.visit(&resolved);
        }

        let template = self.template(url);
        self.route.push(Action::Open(template));
        Ok(())
    }

    fn point(&mut self, gesture: Gesture, command: &Command) -> Result<(), SkipReason> {
        let action = Action::Point(gesture, self.target(&command.target, command)?);
        let irreversible =
            action.may_write() && irreversible::is_suggested_by(command.all_locators());

        let mut step = Step {
            irreversible,
            ..action.into()
        };
        if gesture != Gesture::Hover {
            step.accept_dialog = mem::take(&mut self.accepts_next_dialog);
        }
        self.route.push(step);
        Ok(())
    }

    /// Marks the step that opened a dialog if its question, such as "Delete this order?", says that
    /// the step is irreversible.
    fn mark_dialog_opener(&mut self, question: &str) {
        if let Some(opener) = self.route.last_acting_step()
            && irreversible::is_suggested_by([question])
        {
            opener.irreversible = true;
        }
    }

    fn accept_dialog(&mut self) -> Result<(), SkipReason> {
        let opener = self
            .route
            .last_acting_step()
            .ok_or(SkipReason::NoDialogOpener)?;
        opener.accept_dialog = true;
        Ok(())
    }

    /// Converts `type`, which replaces a field's text, and `sendKeys`, which adds to it.
    fn send_keys(&mut self, command: &Command) -> Result<(), SkipReason> {
        let field = self.target(&command.target, command)?;
        let actions = self.keyboard_actions(command, &field)?;

        // Only `fill` names its field. The other actions go to whatever has the focus.
        if self.route.focused_target() != Some(&field) {
            match actions.first() {
                Some(Action::Fill(..)) => {}
                // A click would press a button once already, and the key a second time.
                Some(Action::Press(chord)) if chord.activates() => {
                    self.route.push(locator::focus(&field)?);
                }
                _ => self.route.push(Action::Point(Gesture::Click, field)),
            }
        }

        for action in actions {
            self.route.push(action);
        }
        Ok(())
    }

    /// Returns the actions that enter the text and press the keys in a command's value.
    fn keyboard_actions(
        &mut self,
        command: &Command,
        field: &Target,
    ) -> Result<Vec<Action>, SkipReason> {
        let is_password = command.enters_password();
        let mut actions = Vec::new();
        let mut held_modifiers = Vec::new();

        for (index, segment) in keys::segments(&command.value).into_iter().enumerate() {
            let text = segment.text;
            let value = if is_password && !text.is_empty() && !has_variable(text) {
                self.route.builder.add_password(text).into()
            } else {
                self.template(text)
            };

            let has_secret = value.secrets().next().is_some();
            if index == 0 && (command.name == "type" || has_secret) {
                actions.push(Action::Fill(field.clone(), value));
            } else if !text.is_empty() && held_modifiers.is_empty() {
                actions.push(Action::Type(value));
            } else if !text.is_empty() {
                actions.push(press_with(mem::take(&mut held_modifiers), text)?);
            }

            match segment.key {
                Some(Key::Modifier(modifier)) => held_modifiers.push(modifier),
                Some(Key::Other(key)) => {
                    actions.push(press_with(mem::take(&mut held_modifiers), &key)?);
                }
                None => {}
            }
        }
        Ok(actions)
    }

    fn select(&mut self, command: &Command) -> Result<(), SkipReason> {
        let option = match command.value.split_once('=') {
            Some(("label" | "value", option)) => option,
            Some(("index" | "id", _)) => return Err(SkipReason::OptionByIndexOrId),
            _ => &command.value,
        };

        let target = self.target(&command.target, command)?;
        let option = self.template(option);
        self.route.push(Action::Select(target, option));
        Ok(())
    }

    /// Sets a variable, which usually becomes an input.
    ///
    /// In the other cases the variable is still set, and the error says what became of it.
    fn store(&mut self, variable: &str, value: &str) -> Result<(), SkipReason> {
        if has_variable(value) {
            let template = self.template(value);
            self.variables.set(variable, template);
            return Err(SkipReason::StoreInlined);
        }

        let is_password = self.password_variables.contains(variable) || names_a_password(variable);
        if is_password && !value.is_empty() {
            let secret = self.route.builder.add_password(value);
            self.variables.set(variable, secret.clone().into());
            return Err(SkipReason::StoreBecameSecret {
                secret: secret.to_string(),
            });
        }

        let input = self.route.builder.add_input(variable, value);
        self.variables.set(variable, input.into());
        if value.is_empty() {
            return Err(SkipReason::StoreEmpty);
        }
        Ok(())
    }

    fn read(&mut self, command: &Command) -> Result<(), SkipReason> {
        let (locator, attribute) = match (command.name.as_str(), command.target.rsplit_once('@')) {
            ("storeAttribute", Some((locator, attribute))) => (locator, Some(attribute)),
            ("storeValue", _) => (command.target.as_str(), Some("value")),
            _ => (command.target.as_str(), None),
        };

        let target = self.target(locator, command)?;
        let output = self.declare_output(&command.value);
        self.route.push(Action::Read(ReadAction {
            attribute: attribute.map(String::from),
            ..ReadAction::new(target, output)
        }));
        Ok(())
    }

    fn eval(&mut self, command: &Command) -> Result<(), SkipReason> {
        if command.target.trim().is_empty() {
            return Err(SkipReason::EmptyScript);
        }

        let source = self
            .variables
            .script(&command.target, &mut self.route.builder)?;
        let output = match command.value.as_str() {
            "" => None,
            variable => Some(self.declare_output(variable)),
        };
        self.route.push(Action::Eval { source, output });
        Ok(())
    }

    fn wait(&mut self, until: WaitUntil, command: &Command) -> Result<(), SkipReason> {
        let target = self.target(&command.target, command)?;
        let action = Action::Wait {
            target,
            gone: until == WaitUntil::Gone,
        };
        let timeout = command.value.parse().ok().and_then(timeout_from_millis);

        self.route.push(Step {
            timeout,
            ..action.into()
        });
        Ok(())
    }

    fn assert_text(&mut self, asserted: Asserted, command: &Command) -> Result<(), SkipReason> {
        // The IDE writes a line break as `\n`.
        let text = self.template(&one_line(&command.value.replace(r"\n", " ")));

        let literal = text.with_placeholder("");
        let is_password = self
            .route
            .builder
            .passwords
            .values()
            .any(|known| *known == literal);
        let has_secret = text.secrets().next().is_some();
        if text.parts().is_empty() || is_password || has_secret {
            return Err(SkipReason::NoVisibleText);
        }

        let target = self.target(&command.target, command)?;
        self.route.add_assertion(asserted, target, text);
        Ok(())
    }

    /// Has the contract compare the output that `variable` stands for with a fixed text.
    fn assert_output(&mut self, variable: &str, expected: &str) -> Result<(), SkipReason> {
        let Some(name) = self.variables.input_or_output(variable) else {
            return Err(SkipReason::UnsupportedComparison);
        };

        let contract_draft = &mut self.route.builder.contract;
        let is_input = contract_draft.inputs.contains_key(name);
        if is_input || expected.is_empty() || has_variable(expected) {
            return Err(SkipReason::UnsupportedComparison);
        }

        contract_draft.checks.push(OutputCheck {
            output: name.to_owned(),
            rule: "equals".into(),
            value: Template::literal(expected).to_string(),
        });
        Ok(())
    }

    /// Returns the target for the best of `primary` and the command's other locators.
    fn target(&mut self, primary: &str, command: &Command) -> Result<Target, SkipReason> {
        let mut best = locator::best(primary, command.alternative_locators()).to_owned();

        // A value is escaped where it lands, so one that is the whole selector must be written out.
        if VARIABLE_SELECTOR_PREFIXES
            .iter()
            .any(|prefix| best.starts_with(prefix))
        {
            best = self.variables.substitute_inputs(&best, &self.route.builder);
        }
        locator::to_target(&best, |text| self.template(text))
    }

    fn template(&mut self, text: &str) -> Template {
        self.variables.template(text, &mut self.route.builder)
    }

    /// Makes `variable` stand for a new output, and returns the output's name.
    fn declare_output(&mut self, variable: &str) -> String {
        let output = self.route.builder.unused_name(variable);
        self.variables
            .set(variable, Expr::Name(output.clone()).into());
        output
    }

    fn resolve_url(&self, url: &str) -> Option<Url> {
        Url::options().base_url(self.site.as_ref()).parse(url).ok()
    }
}

fn accepts_dialog(command_name: &str) -> bool {
    let name = command_name.to_lowercase();
    name.contains("accept") || name.contains("chooseok")
}

fn dismisses_dialog(command_name: &str) -> bool {
    let name = command_name.to_lowercase();
    name.contains("dismiss") || name.contains("choosecancel")
}

/// Returns the action that presses `key` while `modifiers` are held.
fn press_with(modifiers: Vec<String>, key: &str) -> Result<Action, SkipReason> {
    let mut chord = modifiers;
    chord.push(key.to_owned());
    press(&chord.join("+"))
}
