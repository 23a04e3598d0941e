//! Shows a page as targets, and takes the steps that a person tries on it.

use serde::Serialize;

use super::step_line::parse_step;
use crate::browser::{ElementHandle, HeldText};
use crate::diagnostic::Diagnostic;
use crate::locator::generator::{TargetPurpose, generate_target};
use crate::locator::syntax::Target;
use crate::outcome::Outputs;
use crate::runner::{
    Execution, ExecutionMode, Fault, IrreversibleSteps, RouteEnding, RunContext, StepOptions,
    StepOutcome,
};
use crate::secret::{Scrubbed, Secret, scrub};
use crate::skills::{
    Action, PlannedStep, Route, Skill, SkillBuilder, SkillIndex, SplicedStep, Step, StepList,
};

/// Only this many elements of a page get a target, since each is tried on the page.
const MAX_TARGETS: usize = 500;

/// The roles whose text names other things, and so does not change.
const CAPTION_ROLES: [&str; 4] = ["columnheader", "heading", "rowheader", "term"];

const HOW_TO_USE_A_SECRET: &str = "put it in .env, list its name under `secrets` in check.yaml, \
    and write `with: \"{{ secret.NAME }}\"`";

/// One line of a page's outline.
#[derive(Serialize)]
pub struct InspectedElement {
    /// How many groups it is in.
    pub depth: usize,

    pub role: String,
    pub name: Scrubbed,

    /// The line as the outline has it, with the element's state and value.
    #[serde(skip)]
    pub line: Scrubbed,

    /// A target that matches this element alone. A group has none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub target: Option<Scrubbed>,
}

/// An element that a target matches.
#[derive(Serialize)]
pub struct InspectedMatch {
    pub role: String,
    pub name: Scrubbed,
    pub text: Scrubbed,
    pub target: Option<Scrubbed>,
}

/// A skill's route that is taken one step at a time. No irreversible step is ever taken.
pub struct Inspector<'a> {
    execution: Execution<'a>,

    /// How many of the route's own steps have been taken.
    steps_taken: usize,

    added: Vec<AddedStep>,
}

/// A new step that has worked.
struct AddedStep {
    /// How many of the route's own steps come before it.
    position: usize,

    step: Step,

    /// The password that the step spells out, if it does.
    password: Option<Secret>,
}

impl<'a> Inspector<'a> {
    /// Opens a browser for the skill's own case.
    pub async fn start(run_context: &'a RunContext, skill: &'a Skill) -> Result<Self, Fault> {
        let case = &skill.contract().all_cases()[0];
        let execution =
            Execution::start(run_context, skill, case, None, ExecutionMode::Inspection).await?;
        Ok(Self {
            execution,
            steps_taken: 0,
            added: Vec::new(),
        })
    }

    /// Returns the number of the route's next step, unless all have been taken.
    pub fn next_step_number(&self) -> Option<usize> {
        let last = self.execution.skill.steps.last()?.number;
        (self.steps_taken < last).then_some(self.steps_taken + 1)
    }

    /// Takes the route's next step, with all that it uses. It is left for later if it is irreversible.
    pub async fn take_next_step(&mut self) -> Result<(), Diagnostic> {
        let steps = self.execution.skill.steps.iter();
        let number = self.steps_taken + 1;
        for planned in steps.filter(|planned| planned.number == number) {
            self.take(planned).await?;
        }
        self.steps_taken = number;
        Ok(())
    }

    /// Takes a step that is written on one line, such as `fill: label "Town", with: Leeds`.
    pub async fn take_written_step(
        &mut self,
        line: &str,
        index: &SkillIndex,
    ) -> Result<(), Diagnostic> {
        let step = parse_step(line)?;
        let skill = self.execution.skill;

        // The field may be gone after the step, or not be there yet before it.
        let mut password = self.password_in(&step).await;
        for planned in skill.expand_step(&step, index)? {
            self.take_new(&planned).await?;
        }
        if password.is_none() {
            password = self.password_in(&step).await;
        }

        // Only a new skill's contract can be given the secret.
        if password.is_some() && skill.files.route.is_some() {
            let error = Diagnostic::new("this step has a password in it, and will not be saved");
            return Err(error.help(HOW_TO_USE_A_SECRET));
        }
        self.added.push(AddedStep {
            position: self.steps_taken,
            step,
            password,
        });
        Ok(())
    }

    /// Returns the text that a step enters into a password field, unless that is a template.
    async fn password_in(&self, step: &Step) -> Option<Secret> {
        let (field, value) = match &step.action {
            Action::Fill(target, value) => (self.execution.find(target).await.ok()?.pop()?, value),
            Action::Type(value) => (self.execution.page()?.focused().await.ok()??, value),
            _ => return None,
        };

        let text = value.with_placeholder("");
        let is_password_field = matches!(
            field.read_back(&text).await,
            Ok(Some(HeldText::Password(_)))
        );
        (is_password_field && value.is_literal() && !text.is_empty()).then(|| Secret::new(text))
    }

    async fn take(&mut self, planned: &PlannedStep) -> Result<(), Diagnostic> {
        let Err(fault) = self.try_step(planned).await else {
            return Ok(());
        };
        Err(self.execution.diagnose(&fault, Some(planned)).await.report)
    }

    /// Takes a step that is in no file. If its element is missing, the site has not changed.
    async fn take_new(&mut self, planned: &PlannedStep) -> Result<(), Diagnostic> {
        let Err(fault) = self.try_step(planned).await else {
            return Ok(());
        };
        if let Fault::Config(error) = fault {
            return Err(error);
        }

        let failure = self.execution.diagnose(&fault, Some(planned)).await;
        let mut error = Diagnostic::new(failure.message);
        error.notes = failure.report.notes;
        Err(error)
    }

    async fn try_step(&mut self, planned: &PlannedStep) -> Result<(), Fault> {
        let outcome = self.execution.take_step(planned, StepOptions::default());
        if outcome.await? == StepOutcome::Previewed {
            let message = "this step is irreversible, so it was not taken";
            return Err(planned.place.error(message).into());
        }
        Ok(())
    }

    pub fn url(&self) -> Scrubbed {
        scrub(self.execution.url().map(String::from).unwrap_or_default())
    }

    pub fn outputs(&self) -> &Outputs {
        &self.execution.scope.outputs
    }

    /// Returns the outline of the page, once it has settled.
    pub async fn elements(&mut self) -> Result<Vec<InspectedElement>, Fault> {
        self.prepare_to_look().await;
        let lines = self.execution.require_page()?.outline_lines(None).await?;

        let mut elements = Vec::new();
        let mut target_count = 0;
        for (line, handle) in lines {
            let mut target = None;
            if !line.is_group && target_count < MAX_TARGETS {
                target = self.target_of(&handle).await;
                target_count += 1;
            }
            elements.push(InspectedElement {
                depth: line.depth,
                name: scrub(&line.name),
                line: scrub(line.render(None)),
                role: line.role,
                target,
            });
        }
        Ok(elements)
    }

    pub async fn matches(&mut self, target: &Target) -> Result<Vec<InspectedMatch>, Fault> {
        self.prepare_to_look().await;

        let mut matches = Vec::new();
        for handle in self.execution.find(target).await? {
            let element = handle.describe().await?;
            let own_target = if matches.len() < MAX_TARGETS {
                self.target_of(&handle).await
            } else {
                None
            };
            matches.push(InspectedMatch {
                name: scrub(&element.name),
                text: scrub(&element.text),
                role: element.role,
                target: own_target,
            });
        }
        Ok(matches)
    }

    async fn prepare_to_look(&mut self) {
        self.execution.scope.bindings = None;
        self.execution.wait_until_quiet().await;
    }

    async fn target_of(&self, handle: &ElementHandle) -> Option<Scrubbed> {
        let element = handle.describe().await.ok()?;

        // A value is named by what stands around it, as its own text will change.
        let is_value = !element.is_control && !CAPTION_ROLES.contains(&element.role.as_str());
        let purpose = if is_value {
            TargetPurpose::Read
        } else {
            TargetPurpose::Act
        };
        let target = generate_target(&self.execution, handle, &element, purpose).await?;
        Some(scrub(target.to_string()))
    }

    pub fn added_steps(&self) -> impl Iterator<Item = &Step> {
        self.added.iter().map(|added| &added.step)
    }

    /// Adds the new steps to a new skill. Each password becomes one of its secrets.
    pub fn add_steps_to(&self, builder: &mut SkillBuilder) {
        for added in &self.added {
            let mut step = added.step.clone();
            if let Some(password) = &added.password
                && let Action::Fill(_, value) | Action::Type(value) = &mut step.action
            {
                *value = builder.add_password(password.expose()).into();
            }
            builder.steps.push(step);
        }
    }

    /// Returns the text of the skill's route with the new steps in their places.
    pub fn route_text(&self) -> Option<String> {
        let Some(route) = &self.execution.skill.files.route else {
            return Some(Route::text_for_steps(self.added_steps()));
        };

        let mut steps = Vec::new();
        for index in 0..=route.steps.len() {
            let added = self.added.iter().filter(|added| added.position == index);
            steps.extend(added.map(|added| SplicedStep {
                step: added.step.clone(),
                old_index: None,
            }));
            steps.extend(route.steps.get(index).map(|old| SplicedStep {
                step: old.step.clone(),
                old_index: Some(index),
            }));
        }
        route.splice(StepList::Steps, &steps)
    }

    /// Takes what is safe of the skill's cleanup, and saves the session.
    pub async fn finish(mut self) {
        let ending = if self.added.is_empty() {
            RouteEnding::Failed
        } else {
            RouteEnding::FailedOffRoute
        };
        let skill = self.execution.skill;
        let report = self
            .execution
            .run_cleanup(&skill.cleanup, ending, IrreversibleSteps::Skip)
            .await;
        if let Some(failure) = report.failure {
            tracing::warn!("what the steps made may still be on the site: {failure}");
        }
        self.execution.save_session_or_warn().await;
    }
}
