//! What the doer is told, and the tools that it gets. No expectation, `forbid`, holdout or secret is in it.

use indexmap::IndexMap;
use serde::Serialize;
use serde_json::{Value, json};

use super::{ActionPolicy, AgentContext, Skills};
use crate::diagnostic::Diagnostic;
use crate::model::Chat;
use crate::runner::Execution;
use crate::skills::{Case, Files, Skill, guide_body};

const STEPS: &str = "open go click double_click hover check uncheck fill type press select upload drag scroll wait read \
                     request download pdf fill_form";
const LOOKS: &str = "snapshot text requests screenshot eval";
const MOST_SKILLS: usize = 40;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Purpose {
    /// A run in agent mode.
    Run,
    /// The rest of a route that broke.
    Fallback,
    Errand,
    Learn,
    /// As [`Self::Learn`], for a skill whose outputs have no names yet.
    Draft,
    Repair,
    Latency,
    Turns,
    Reliability,
}

pub struct Task<'a> {
    pub purpose: Purpose,
    pub conduct: &'a dyn ActionPolicy,
    pub case: &'a Case,
    pub guide: Option<&'a str>,
    pub strategy: Option<&'a str>,
    /// Take irreversible steps, and do not stop before them.
    pub commit: bool,
    /// The old steps before this one have been taken.
    pub from: usize,
    /// For an errand.
    pub skills: Option<&'a dyn Skills>,
}

impl<'a> Task<'a> {
    /// With the skill's own texts, from its start, and stopping before what is irreversible.
    pub fn new(
        purpose: Purpose,
        skill: &'a Skill,
        case: &'a Case,
        conduct: &'a dyn ActionPolicy,
    ) -> Self {
        let [guide, strategy] = [&skill.files.guide, &skill.files.strategy]
            .map(|text| text.as_ref().map(|it| it.text.as_str()));
        Self {
            purpose,
            conduct,
            case,
            guide,
            strategy,
            commit: false,
            from: 0,
            skills: None,
        }
    }

    /// Whether there is a route to `follow`. Without one, the attempt starts on the site's front page.
    pub(super) fn has_route(&self) -> bool {
        !matches!(
            self.purpose,
            Purpose::Run | Purpose::Errand | Purpose::Learn | Purpose::Draft
        )
    }

    /// Whether its steps are to be replayed.
    pub(super) fn is_recorded(&self) -> bool {
        !matches!(
            self.purpose,
            Purpose::Run | Purpose::Errand | Purpose::Fallback
        )
    }

    /// The routes that it may `use`: those written for the same site.
    pub(super) fn usable<'b>(
        &self,
        agent_context: &'b AgentContext,
        skill: &Skill,
    ) -> Vec<&'b Files> {
        let site = |files: &Files| files.contract.site.as_ref().map(|site| site.value.clone());
        let fits = |files: &&Files| {
            files.route.is_some() && files.id != skill.id() && site(files) == site(&skill.files)
        };
        let shelf = agent_context
            .shelf
            .values()
            .flatten()
            .map(|files| &**files)
            .filter(fits);
        shelf
            .take(if matches!(self.purpose, Purpose::Learn | Purpose::Draft) {
                MOST_SKILLS
            } else {
                0
            })
            .collect()
    }

    pub(super) fn chat(
        &self,
        agent_context: &AgentContext,
        execution: &Execution,
        lessons: &[&str],
        results: &str,
    ) -> Result<Chat, Diagnostic> {
        let (skill, is_errand) = (execution.skill, self.purpose == Purpose::Errand);
        let contract = skill.contract();
        let listed = self
            .skills
            .map_or_else(|| self.usable(agent_context, skill), Skills::list);
        let skills: Vec<Value> = listed
            .iter()
            .take(MOST_SKILLS)
            .map(|files| json!({"id": files.id, "goal": files.contract.goal, "inputs": Vec::from_iter(files.contract.inputs.keys())}))
            .collect();
        let route = skill
            .steps
            .iter()
            .filter(|_| self.has_route())
            .map(|planned| planned.step.describe());
        let brief = json!({
            "purpose": self.purpose,
            "goal": contract.goal,
            "site": execution.site.base(),
            "today": execution.scope.today(),
            "inputs": execution.scope.inputs,
            "secrets": Vec::from_iter(skill.secrets().map(|(_, name)| name.as_str())),
            "outputs": outputs(skill),
            "outputs_alone": skill.may_be_requests(),
            "route": Vec::from_iter(route),
            "next_step": self.from + 1,
            "skills": skills,
            "guide": self.guide.map(|guide| guide_body(guide).trim()),
            "strategy": self.strategy.map(str::trim),
            "lessons": lessons,
            "results": results,
        });
        let optional = [
            ("follow", self.has_route()),
            (
                if is_errand { "run_skill" } else { "use" },
                !skills.is_empty(),
            ),
            ("page_tool", is_errand && execution.site.base().is_some()),
            ("search", agent_context.search.is_some()),
            (if is_errand { "answer" } else { "finish" }, true),
            ("give_up", true),
        ];
        let always = STEPS.split_whitespace().chain(LOOKS.split_whitespace());
        let tools: Vec<&str> = always
            .chain(
                optional
                    .into_iter()
                    .filter_map(|(tool, has)| has.then_some(tool)),
            )
            .collect();
        agent_context.prompts.chat("doer", &brief, &tools)
    }
}

/// Each with what the schema says that it is. The schema's rules for its value stay out.
fn outputs(skill: &Skill) -> IndexMap<String, String> {
    let about = |name: &str| {
        let property = skill
            .contract()
            .schema
            .as_ref()
            .map_or(&Value::Null, |schema| &schema["properties"][name]);
        let list = (property["type"] == "array").then_some("a list");
        property["description"]
            .as_str()
            .into_iter()
            .chain(list)
            .collect::<Vec<_>>()
            .join(", ")
    };
    skill
        .outputs()
        .into_iter()
        .map(|name| (name.clone(), about(&name)))
        .collect()
}
