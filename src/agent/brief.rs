//! What the doer is told at the start of an attempt.
//!
//! The brief contains no expectation, `forbid` rule, holdout case or secret value.

use serde_json::{Value, json};

use super::assignment::{Assignment, MAX_LISTED_SKILLS};
use super::context::AgentContext;
use super::offered_tools::offered_tools;
use crate::diagnostic::Diagnostic;
use crate::model::Chat;
use crate::runner::Execution;
use crate::skills::{PlannedStep, SkillSources, guide_body};

/// The material of the doer's first message.
pub(super) struct Brief<'a, 'e> {
    pub context: &'a AgentContext,
    pub assignment: &'a Assignment<'a>,
    pub execution: &'a Execution<'e>,

    /// What came of the steps that were taken for the doer, or an empty string.
    pub progress: &'a str,

    /// The index of the first old step that has not been taken.
    pub next_old_step: usize,

    /// The results of a web search for the goal, or an empty string.
    pub search_results: &'a str,
}

impl Brief<'_, '_> {
    /// Renders the brief as the first message of a new chat.
    pub fn start_chat(&self) -> Result<Chat, Diagnostic> {
        let skill = self.execution.skill;
        let listed_skills = self.listed_skills();
        let secret_names: Vec<&str> = skill.secrets().map(|(_, name)| name.as_str()).collect();

        let values = json!({
            "purpose": self.assignment.purpose,
            "goal": skill.contract().goal,
            "site": self.execution.site.base(),
            "today": self.execution.scope.today(),
            "inputs": self.execution.scope.inputs,
            "secrets": secret_names,
            "outputs": skill.described_outputs(),
            "outputs_alone": skill.can_pass_without_page(),
            "route": self.old_route(),
            "is_test": skill.steps_are_calls,
            "next_step": self.next_old_step + 1,
            "skills": listed_skills,
            "guide": self.assignment.texts.guide.map(|guide| guide_body(guide).trim()),
            "files": self.assignment.texts.resources.keys().collect::<Vec<_>>(),
            "progress": self.progress,
            "findings": self.assignment.head_start.map(|head_start| &head_start.findings),
            "strategy": self.assignment.shown_strategy().map(str::trim),
            "results": self.search_results,
        });
        let tools = offered_tools(
            self.context,
            self.assignment,
            self.execution,
            !listed_skills.is_empty(),
        );
        self.context.prompts.start_chat("doer", &values, &tools)
    }

    /// Describes the skills that the doer may run or `use`.
    fn listed_skills(&self) -> Vec<Value> {
        let skills = match self.assignment.skills {
            Some(runnable) => runnable.list(),
            None => self
                .assignment
                .usable_routes(&self.context.skill_index, self.execution.skill),
        };
        skills
            .into_iter()
            .take(MAX_LISTED_SKILLS)
            .map(describe_skill)
            .collect()
    }

    fn old_route(&self) -> Vec<String> {
        if !self.assignment.has_route() {
            return Vec::new();
        }
        let steps = &self.execution.skill.steps;
        let describe = |planned: &PlannedStep| match planned.branch {
            Some(branch) if branch.is_then => format!("(then) {}", planned.step.describe()),
            Some(_) => format!("(else) {}", planned.step.describe()),
            None => planned.step.describe(),
        };
        steps.iter().map(describe).collect()
    }
}

fn describe_skill(files: &SkillSources) -> Value {
    let inputs: Vec<_> = files.contract.inputs.keys().collect();
    json!({"id": files.id, "goal": files.contract.goal, "inputs": inputs})
}
