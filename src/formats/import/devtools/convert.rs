//! Converts the steps of a recording to those of a route.

use indexmap::IndexSet;
use itertools::Itertools;
use url::Url;

use super::recording::{Flow, FlowStep};
use super::selector::best_target;
use crate::diagnostic::{Diagnostic, one_line};
use crate::formats::import::imported::{Import, Skipped};
use crate::formats::import::irreversible;
use crate::formats::import::steps::{SkipReason, press, set_viewport, timeout_from_millis};
use crate::locator::control_words::{dangers_in_url, is_irreversible, names_a_password};
use crate::skills::{Action, Gesture, SkillBuilder, Step, slug};
use crate::template::Template;

const MODIFIER_KEYS: [&str; 4] = ["Alt", "Control", "Meta", "Shift"];

/// Converts a recording to a skill. It is named after the file if its title gives no name.
pub fn import(flow: &Flow, file_stem: &str) -> Result<Import, Diagnostic> {
    let mut converter = Converter::default();
    let mut skipped = Vec::new();
    for (number, recorded) in (1..).zip(&flow.steps) {
        if let Err(reason) = converter.convert(recorded) {
            skipped.push(Skipped::new(number, &reason));
        }
    }

    let mut builder = converter.builder;
    if builder.steps.is_empty() {
        let error = Diagnostic::new(format!("{file_stem} has no step that a route can take"));
        return Err(error.help("record it again"));
    }

    let title = if slug(&flow.title).is_empty() {
        file_stem
    } else {
        &flow.title
    };
    builder.contract.goal = title.to_owned();
    Ok(Import::from_builder(slug(title), &builder, skipped))
}

#[derive(Default)]
struct Converter {
    builder: SkillBuilder,

    /// The modifier keys that are down at this point of the recording.
    held_modifiers: IndexSet<String>,
}

impl Converter {
    fn convert(&mut self, recorded: &FlowStep) -> Result<(), SkipReason> {
        let first_new_step = self.builder.steps.len();

        match recorded.kind.as_str() {
            "setViewport" => {
                let size = format!("{}x{}", recorded.width.round(), recorded.height.round());
                set_viewport(&mut self.builder, &size)?;
            }
            "navigate" => {
                let url = Url::parse(&recorded.url).map_err(|_| SkipReason::NotAWebUrl)?;
                self.builder
                    .add_open_step(&url)
                    .map_err(|_| SkipReason::NotAWebUrl)?;
            }
            "keyDown" if MODIFIER_KEYS.contains(&recorded.key.as_str()) => {
                self.held_modifiers.insert(recorded.key.clone());
            }
            "keyUp" => {
                self.held_modifiers.shift_remove(&recorded.key);
            }
            _ => self.add_step(recorded)?,
        }

        self.follow_navigation(recorded, first_new_step);
        Ok(())
    }

    fn add_step(&mut self, recorded: &FlowStep) -> Result<(), SkipReason> {
        let action = self.action(recorded)?;
        let timeout = recorded.timeout.and_then(timeout_from_millis);
        let irreversible =
            action.may_write() && irreversible::is_suggested_by(recorded.element_selectors());

        self.builder.steps.push(Step {
            timeout,
            irreversible,
            ..action.into()
        });
        Ok(())
    }

    fn action(&mut self, recorded: &FlowStep) -> Result<Action, SkipReason> {
        match recorded.kind.as_str() {
            "click" => click(Gesture::Click, recorded),
            "doubleClick" => click(Gesture::DoubleClick, recorded),
            "hover" => Ok(Action::Point(Gesture::Hover, best_target(recorded)?)),
            "change" => self.fill(recorded),
            "keyDown" => press(&self.held_modifiers.iter().chain([&recorded.key]).join("+")),
            "waitForElement" => wait(recorded),
            "waitForExpression" => Err(SkipReason::WaitForScript),
            "scroll" => Err(SkipReason::Scroll),
            other => Err(SkipReason::UnknownStep(one_line(other))),
        }
    }

    fn fill(&mut self, recorded: &FlowStep) -> Result<Action, SkipReason> {
        let is_password =
            !recorded.value.is_empty() && recorded.element_selectors().any(names_a_password);
        let value = if is_password {
            self.builder.add_password(&recorded.value).into()
        } else {
            Template::literal(&recorded.value)
        };

        Ok(Action::Fill(best_target(recorded)?, value))
    }

    /// Takes note of where a recorded step led, so that the contract expects the route's last URL.
    ///
    /// The route's steps from `first_new_step` on are those that the recorded step became.
    fn follow_navigation(&mut self, recorded: &FlowStep, first_new_step: usize) {
        let builder = &mut self.builder;
        let Some(url) = recorded.destination() else {
            // After a further action, the page may no longer be at the URL that was expected.
            if builder.steps[first_new_step..]
                .iter()
                .any(|step| step.action.interacts())
            {
                builder.contract.url = None;
            }
            return;
        };
        builder.visit(&url);

        // A key press has no name to judge it by, only where its form led.
        if let [step] = &mut builder.steps[first_new_step..]
            && matches!(step.action, Action::Press(_))
            && is_irreversible(&dangers_in_url(url.path()))
        {
            step.irreversible = true;
        }

        // Every URL contains `/`, so expecting only that would check nothing.
        let local_url = builder.relative_url(&url);
        builder.contract.url = Some(if local_url == "/" {
            url.into()
        } else {
            local_url
        });
    }
}

fn click(gesture: Gesture, recorded: &FlowStep) -> Result<Action, SkipReason> {
    if recorded
        .button
        .as_ref()
        .is_some_and(|button| button != "primary")
    {
        return Err(SkipReason::OtherMouseButton);
    }
    Ok(Action::Point(gesture, best_target(recorded)?))
}

fn wait(recorded: &FlowStep) -> Result<Action, SkipReason> {
    let waits_for_one_element =
        recorded.count.is_none_or(|count| count == 1) && recorded.operator.as_deref() != Some("<=");
    if !waits_for_one_element || recorded.properties.is_some() || recorded.attributes.is_some() {
        return Err(SkipReason::WaitWithConditions);
    }

    // Several elements may match, and any one of them is enough.
    let mut target = best_target(recorded)?;
    if let Some(element) = target.parts.last_mut() {
        element.nth = Some(1);
    }
    Ok(Action::Wait {
        target,
        gone: recorded.visible == Some(false),
    })
}
