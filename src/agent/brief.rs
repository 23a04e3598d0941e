//! What the doer is told at the start of an attempt, and the tools that it is offered.
//!
//! The brief contains no expectation, `forbid` rule, holdout case or secret value.

use indexmap::IndexMap;
use serde_json::{Value, json};

use super::assignment::{Assignment, MAX_LISTED_SKILLS, Purpose};
use super::context::AgentContext;
use crate::diagnostic::Diagnostic;
use crate::model::Chat;
use crate::runner::Execution;
use crate::skills::{PlannedStep, Skill, SkillSources, guide_body};

/// The tools that take route steps.
const STEP_TOOLS: &[&str] = &[
    "open",
    "go",
    "click",
    "double_click",
    "hover",
    "check",
    "uncheck",
    "fill",
    "type",
    "press",
    "select",
    "upload",
    "drag",
    "scroll",
    "tab",
    "compute",
    "wait",
    "read",
    "request",
    "download",
    "pdf",
    "fill_form",
];

/// The tools that look at the page.
const INSPECTION_TOOLS: &[&str] = &["snapshot", "text", "requests", "screenshot", "eval"];

/// The material of the doer's first message.
pub(super) struct Brief<'a, 'e> {
    pub context: &'a AgentContext,
    pub assignment: &'a Assignment<'a>,
    pub execution: &'a Execution<'e>,

    /// The advice that goes into every prompt.
    pub lessons: &'a [&'a str],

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
            "outputs": describe_outputs(skill),
            "outputs_alone": skill.can_pass_without_page(),
            "route": self.old_route(),
            "is_test": skill.steps_are_calls,
            "next_step": self.assignment.first_step + 1,
            "skills": listed_skills,
            "guide": self.assignment.guide.map(|guide| guide_body(guide).trim()),
            "strategy": self.assignment.strategy.map(str::trim),
            "lessons": self.lessons,
            "results": self.search_results,
        });
        let tools = self.tool_names(&listed_skills);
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

    fn tool_names(&self, listed_skills: &[Value]) -> Vec<&'static str> {
        let is_one_off = self.assignment.purpose == Purpose::OneOff;

        let mut tools = [STEP_TOOLS, INSPECTION_TOOLS].concat();
        if self.assignment.has_route() {
            tools.push("follow");
        } else if !is_one_off {
            tools.extend(["if", "end_if"]);
        }
        if self.execution.run_context.mailbox.is_some() {
            tools.push("mail");
        }
        if !listed_skills.is_empty() {
            tools.push(if is_one_off { "run_skill" } else { "use" });
        }
        if is_one_off && self.execution.site.base().is_some() {
            tools.push("page_tool");
        }
        if self.context.search.is_some() {
            tools.push("search");
        }
        tools.push(if is_one_off { "answer" } else { "finish" });
        tools.push("give_up");
        tools
    }
}

fn describe_skill(files: &SkillSources) -> Value {
    let inputs: Vec<_> = files.contract.inputs.keys().collect();
    json!({"id": files.id, "goal": files.contract.goal, "inputs": inputs})
}

/// Returns each output with what the contract's schema says that it is.
///
/// The schema's rules for the value are left out, because they are expectations.
fn describe_outputs(skill: &Skill) -> IndexMap<String, String> {
    let mut descriptions = IndexMap::new();
    for name in skill.outputs() {
        let property = match &skill.contract().schema {
            Some(schema) => &schema["properties"][name.as_str()],
            None => &Value::Null,
        };

        let mut phrases = Vec::new();
        if let Some(description) = property["description"].as_str() {
            phrases.push(description);
        }
        if property["type"] == "array" {
            phrases.push("a list");
        }
        descriptions.insert(name, phrases.join(", "));
    }
    descriptions
}
