//! The inputs and the result of a caller's job.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Value, json};

use crate::diagnostic::Diagnostic;
use crate::outcome::{Cause, Run};
use crate::records::RunRecord;
use crate::runner::Site;
use crate::secret::{Scrubbed, scrub};
use crate::services::checks::JobResult;
use crate::skills::Skill;
use crate::template::{Expr, Scope};
use crate::workspace::Workspace;

/// The result of a job.
#[derive(Serialize, JsonSchema)]
pub struct JobResponse {
    #[serde(flatten)]
    run: Run,
    /// The inputs that the job ran with. One that the caller left out has the contract's value.
    inputs: Scrubbed<Value>,
    /// After drift, what the caller needs in order to finish the job another way.
    fallback: Option<Handoff>,
}

/// What an agent needs in order to finish a job whose route has broken.
#[derive(Serialize, JsonSchema)]
struct Handoff {
    goal: Scrubbed,
    site: Option<Scrubbed>,
    inputs: Scrubbed<Value>,
    /// The number of the step that failed.
    step: Option<usize>,
    /// The text of the step that failed.
    action: Option<String>,
    /// The page on which the step failed.
    page: Option<String>,
    /// The text of `SKILL.md`.
    notes: Option<Scrubbed>,
}

impl JobResponse {
    pub fn new(
        workspace: &Workspace,
        result: &JobResult,
        given_inputs: IndexMap<String, String>,
    ) -> Self {
        let record = &result.record;
        let skill = workspace.skill(&record.run.skill);
        let scope = skill.and_then(|skill| workspace.example_scope(skill).ok());

        let mut inputs = scope
            .as_ref()
            .map(|scope| scope.inputs.clone())
            .unwrap_or_default();
        if let Some(skill) = skill {
            // `run.id` would come out differently here, so such an input is shown as it is written.
            for (name, template) in &skill.contract().inputs {
                if template.expressions().any(|expr| *expr == Expr::RunId) {
                    inputs.insert(name.clone(), template.to_string());
                }
            }
        }
        inputs.extend(given_inputs);
        let inputs = Scrubbed::new(&json!(inputs));

        let mut fallback = None;
        if record.run.cause == Some(Cause::Drift)
            && let (Some(skill), Some(scope)) = (skill, &scope)
        {
            fallback = Some(Handoff::new(skill, scope, record, inputs.clone()));
        }

        let run = Run {
            outputs: result.outputs_for_caller.clone(),
            ..record.run.clone()
        };
        Self {
            run,
            inputs,
            fallback,
        }
    }
}

impl Handoff {
    fn new(skill: &Skill, scope: &Scope, record: &RunRecord, inputs: Scrubbed<Value>) -> Self {
        let site = Site::for_skill(skill, scope).ok();
        Self {
            goal: scrub(&skill.contract().goal),
            site: site.and_then(|site| site.base().map(scrub)),
            inputs,
            step: record.run.step,
            action: record.trace.steps.last().map(|step| step.text.clone()),
            page: record.trace.page.clone(),
            notes: skill.files.guide.as_ref().map(|guide| scrub(&guide.text)),
        }
    }
}

/// Converts inputs that a caller gave as JSON to the texts that a skill takes.
pub fn inputs_as_text(
    inputs: impl IntoIterator<Item = (String, Value)>,
) -> Result<IndexMap<String, String>, Diagnostic> {
    let mut texts = IndexMap::new();
    for (name, value) in inputs {
        let text = match value {
            Value::String(text) => text,
            Value::Number(_) | Value::Bool(_) => value.to_string(),
            _ => {
                return Err(Diagnostic::new(format!(
                    "the input `{name}` is not text or a number"
                )));
            }
        };
        texts.insert(name, text);
    }
    Ok(texts)
}
