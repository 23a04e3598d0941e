//! Writes a route's control flow: optional steps, branches, dialogs, and the stop at an irreversible step.

use super::actions::statements;
use super::expressions::ExpressionWriter;
use super::locators::{WHOLE_PAGE, locator, optional_locator};
use crate::skills::{Action, Irreversible, PlannedStep, Skill, Step};

const ACCEPT_NEXT_DIALOG: &str = r#"page.once("dialog", (dialog) => dialog.accept());"#;
const STOP_ACCEPTING_DIALOGS: &str = r#"page.removeAllListeners("dialog");"#;

/// Writes steps as statements, in the order in which they run.
pub struct StepWriter {
    takes_irreversible_steps: bool,

    /// Whether the route has `tab` steps. Only then does the test follow a new tab.
    pub follows_tabs: bool,

    /// Whether the last step that acted accepts a dialog. If none opened, its listener is still
    /// there, and must not accept the dialog of the next step.
    has_dialog_listener: bool,
}

impl StepWriter {
    pub fn new(skill: &Skill) -> Self {
        let mut steps = skill.steps.iter().chain(&skill.cleanup);
        Self {
            takes_irreversible_steps: skill.contract().irreversible == Irreversible::Allow,
            follows_tabs: steps.any(|planned| matches!(planned.step.action, Action::Tab(_))),
            has_dialog_listener: false,
        }
    }

    /// Returns whether the test ends at this step, and only checks that it could be taken.
    pub fn stops_at(&self, planned: &PlannedStep) -> bool {
        planned.step.irreversible && !self.takes_irreversible_steps
    }

    /// Returns the statements for `steps`, up to the first at which the test stops.
    pub fn write<'a>(
        &mut self,
        writer: &mut ExpressionWriter<'a>,
        steps: &'a [PlannedStep],
    ) -> Vec<String> {
        let mut lines = Vec::new();
        let mut remaining = steps;

        while let Some((planned, following)) = remaining.split_first() {
            writer.bindings = planned.bindings.as_deref();
            if self.stops_at(planned) {
                lines.extend(check_without_taking(writer, &planned.step));
                if planned.branch.is_some() {
                    lines.push("return page;".to_owned());
                }
                break;
            }

            if planned.condition.is_some() {
                let (branches, rest) = following.split_at(planned.branch_length(following));
                lines.extend(self.write_if(writer, planned, branches));
                remaining = rest;
                continue;
            }

            let (dependents, rest) =
                following.split_at(planned.dependent_steps.min(following.len()));
            lines.extend(self.write_group(writer, planned, dependents));
            if dependents.iter().any(|dependent| self.stops_at(dependent)) {
                break;
            }
            remaining = rest;
        }
        lines
    }

    /// Writes an `if`, given the steps of both its `branches`.
    fn write_if<'a>(
        &mut self,
        writer: &mut ExpressionWriter<'a>,
        planned: &'a PlannedStep,
        branches: &'a [PlannedStep],
    ) -> Vec<String> {
        let (then, otherwise) = branches.split_at(planned.then_length(branches));
        let target = planned.step.action.target().expect("an `if` has a target");
        let locator = optional_locator(writer, WHOLE_PAGE, target);

        let mut lines = vec![format!(
            "if (await showsOnceSettled(page, async () => {locator})) {{"
        )];
        lines.extend(
            self.write(writer, then)
                .iter()
                .map(|line| format!("  {line}")),
        );
        if !otherwise.is_empty() {
            lines.push("} else {".to_owned());
            lines.extend(
                self.write(writer, otherwise)
                    .iter()
                    .map(|line| format!("  {line}")),
            );
        }
        lines.push("}".to_owned());
        lines
    }

    /// Writes one step, and the `dependents` that are skipped whenever it is.
    fn write_group<'a>(
        &mut self,
        writer: &mut ExpressionWriter<'a>,
        planned: &'a PlannedStep,
        dependents: &'a [PlannedStep],
    ) -> Vec<String> {
        let step = &planned.step;
        let mut lines = Vec::new();
        if step.action.interacts() {
            if self.has_dialog_listener {
                lines.push(STOP_ACCEPTING_DIALOGS.to_owned());
            }
            self.has_dialog_listener = step.accept_dialog;
        }

        let mut body = Vec::new();
        if step.accept_dialog {
            body.push(ACCEPT_NEXT_DIALOG.to_owned());
        }
        body.extend(statements(writer, planned));
        if self.follows_tabs && step.action.presses() {
            body.push("page = await followNewTab(page);".to_owned());
        }

        // The condition is written before this step's outputs, and the dependents' bindings, change
        // what its names mean.
        let block = optional_block(writer, step);
        writer.outputs.extend(step.action.outputs());
        body.extend(self.write(writer, dependents));

        match block {
            Some(block) => {
                lines.push(block.opening);
                lines.extend(body.iter().map(|line| format!("  {line}")));
                lines.push(block.closing.to_owned());
            }
            None => lines.extend(body),
        }
        lines
    }
}

/// The lines before and after a block of statements.
struct Block {
    opening: String,
    closing: &'static str,
}

/// Returns the block that lets the test go on without `step`, if the step is optional.
fn optional_block(writer: &mut ExpressionWriter, step: &Step) -> Option<Block> {
    if !step.optional {
        return None;
    }

    let Some(target) = step.action.target() else {
        return Some(Block {
            opening: "try {".to_owned(),
            closing: "} catch {}",
        });
    };
    let locator = locator(writer, target);
    Some(Block {
        opening: format!("if (await appears(async () => {locator})) {{"),
        closing: "}",
    })
}

/// Returns the statement that finds an irreversible step's element ready, if it has an element.
fn check_without_taking(writer: &mut ExpressionWriter, step: &Step) -> Option<String> {
    writer.leave_out(format!(
        "`{step}` and what follows: it is irreversible, so the test only finds it ready"
    ));

    let locator = locator(writer, step.action.target()?);
    Some(format!("await {locator}.click({{ trial: true }});"))
}
