//! Shows a page as targets, and takes the steps that a person tries on it.

use serde::Serialize;

use crate::browser::ElementHandle;
use crate::diagnostic::{Diagnostic, Source};
use crate::locator::generator::{TargetPurpose, generate_target};
use crate::locator::syntax::Target;
use crate::outcome::Outputs;
use crate::runner::{
    Execution, ExecutionMode, Fault, IrreversibleSteps, RouteEnding, RunContext, StepOptions,
    StepOutcome,
};
use crate::secret::{Scrubbed, scrub};
use crate::skills::{PlannedStep, Route, Skill, SkillIndex, SplicedStep, Step, StepList};

/// Only this many elements of a page get a target, since each is tried on the page.
const MAX_TARGETS: usize = 500;

/// The roles whose text names other things, and so does not change.
const CAPTION_ROLES: [&str; 4] = ["columnheader", "heading", "rowheader", "term"];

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

    /// The new steps that have worked, each with the number of the route's steps before it.
    added: Vec<(usize, Step)>,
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
        let parse = |step: String| Route::parse(Source::new("step", format!("steps:\n- {step}")));
        let line = line.trim_start_matches("- ");
        let mut route = parse(format!("{{{line}}}"))
            .or_else(|error| parse(line.to_owned()).map_err(|_| error))?;
        let step = route.steps.remove(0).step;

        for planned in self.execution.skill.expand_step(&step, index)? {
            self.take(&planned).await?;
        }
        self.added.push((self.steps_taken, step));
        Ok(())
    }

    async fn take(&mut self, planned: &PlannedStep) -> Result<(), Diagnostic> {
        match self
            .execution
            .take_step(planned, StepOptions::default())
            .await
        {
            Ok(StepOutcome::Done | StepOutcome::Skipped) => Ok(()),
            Ok(StepOutcome::Previewed) => Err(planned
                .place
                .error("this step is irreversible, so it was not taken")),
            Err(fault) => Err(self.execution.diagnose(&fault, Some(planned)).await.report),
        }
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
        self.added.iter().map(|(_, step)| step)
    }

    /// Returns the text of the skill's route with the new steps in their places.
    pub fn route_text(&self) -> Option<String> {
        let Some(route) = &self.execution.skill.files.route else {
            return Some(Route::text_for_steps(self.added_steps()));
        };

        let mut steps = Vec::new();
        for index in 0..=route.steps.len() {
            let added = self.added.iter().filter(|(position, _)| *position == index);
            steps.extend(added.map(|(_, step)| SplicedStep {
                step: step.clone(),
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
