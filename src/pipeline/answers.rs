//! The shapes that the commands print and the API serves.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Value, json};

use super::{Checked, JobResult, Pipeline, Status};
use crate::clock::Time;
use crate::diagnostic::{Diagnostic, Source};
use crate::outcome::{Cause, Run, TracedStep};
use crate::runner::Site;
use crate::secret::{Scrubbed, scrub};
use crate::skills::{Mode, guide_body};
use crate::store::StoreError;
use crate::template::Expr;

#[derive(Serialize, JsonSchema)]
pub struct RunDetail {
    #[serde(flatten)]
    pub run: Run,
    /// The failure, at the user's own line.
    pub report: Option<String>,
    pub steps: Vec<TracedStep>,
    pub page: Option<String>,
    pub console_errors: Vec<String>,
    pub failed_requests: Vec<String>,
    /// Names in its evidence folder.
    pub files: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct JobAnswer {
    #[serde(flatten)]
    run: Run,
    /// Those that it ran with. One that the caller left out has the contract's value.
    inputs: Scrubbed<Value>,
    /// On drift, what a caller needs in order to finish the job another way.
    fallback: Option<Handoff>,
}

#[derive(Serialize, JsonSchema)]
struct Handoff {
    goal: Scrubbed,
    site: Option<Scrubbed>,
    inputs: Scrubbed<Value>,
    /// The number of the step that failed, the step itself, and the page that it failed on.
    step: Option<usize>,
    action: Option<String>,
    page: Option<String>,
    /// The text of `SKILL.md`.
    notes: Option<Scrubbed>,
}

#[derive(Serialize, JsonSchema)]
pub struct SkillDetail {
    #[serde(flatten)]
    status: Status,
    #[serde(flatten)]
    files: SkillFiles,
}

#[derive(Default, Serialize, JsonSchema)]
pub struct SkillFiles {
    mode: Option<Mode>,
    /// A check of it takes an irreversible step.
    commits: bool,
    /// The names of its inputs.
    inputs: Vec<String>,
    /// The texts of `check.yaml` and `route.yaml`, and the body of `SKILL.md`.
    contract: Option<Scrubbed>,
    route: Option<Scrubbed>,
    guide: Option<Scrubbed>,
    /// Why its files do not load, or why it is a draft.
    problem: Option<Scrubbed>,
}

impl From<Checked> for RunDetail {
    fn from(Checked { run, trace }: Checked) -> Self {
        let trace = trace.into_inner();
        Self {
            report: trace
                .report
                .map(|report| report.render(run.verdict.name(), false)),
            run,
            steps: trace.steps,
            page: trace.page,
            console_errors: trace.console_errors,
            failed_requests: trace.failed_requests,
            files: trace.files,
        }
    }
}

impl Pipeline {
    /// `given` are the caller's inputs.
    pub fn answer(&self, result: &JobResult, given: IndexMap<String, String>) -> JobAnswer {
        let Checked { run, trace } = &result.checked;
        let skill = self.workspace.skill(&run.skill);
        let scope = skill.and_then(|skill| {
            skill
                .scope(&self.run_context.vault, &skill.contract().every_case()[0])
                .ok()
        });
        let mut inputs = scope
            .as_ref()
            .map(|scope| scope.inputs.clone())
            .unwrap_or_default();
        // A value such as `run.id` would come out differently here, so it is shown as it is written.
        let written = skill.iter().flat_map(|skill| &skill.contract().inputs);
        inputs.extend(
            written
                .filter(|(_, value)| value.values().any(|expr| *expr == Expr::RunId))
                .map(|(name, value)| (name.clone(), value.to_string())),
        );
        inputs.extend(given);
        let inputs = Scrubbed::new(&json!(inputs));
        let fallback = skill
            .zip(scope)
            .filter(|_| run.cause == Some(Cause::Drift))
            .map(|(skill, scope)| Handoff {
                goal: scrub(&skill.contract().goal),
                site: Site::of(skill, &scope)
                    .ok()
                    .and_then(|site| site.base().map(scrub)),
                inputs: inputs.clone(),
                step: run.step,
                action: trace.steps.last().map(|step| step.text.clone()),
                page: trace.page.clone(),
                notes: skill.files.guide.as_ref().map(|guide| scrub(&guide.text)),
            });
        JobAnswer {
            run: Run {
                outputs: result.outputs_for_caller.clone(),
                ..run.clone()
            },
            inputs,
            fallback,
        }
    }

    pub async fn detail_of(&self, id: &str, now: Time) -> Result<SkillDetail, StoreError> {
        Ok(SkillDetail {
            status: self.status_of(id, now).await?,
            files: self.files_of(id),
        })
    }

    pub fn files_of(&self, id: &str) -> SkillFiles {
        let text = |source: &Source| scrub(&source.text[source.body_start()..]);
        match &self.workspace.skills[id] {
            Err(error) => SkillFiles {
                problem: Some(scrub(error.render("error", false))),
                ..SkillFiles::default()
            },
            Ok(skill) => SkillFiles {
                mode: Some(skill.mode()),
                commits: skill.check_commits(),
                inputs: skill.contract().inputs.keys().cloned().collect(),
                contract: skill.files.contract_source.as_deref().map(text),
                route: skill.files.route.as_ref().map(|route| text(&route.source)),
                guide: skill
                    .files
                    .guide
                    .as_ref()
                    .map(|guide| scrub(guide_body(&guide.text))),
                problem: skill
                    .lacks()
                    .map(|lack| scrub(format!("It is a draft, and is never scheduled: {lack}."))),
            },
        }
    }
}

/// A caller's inputs, as JSON has them.
pub fn inputs_as_text(
    inputs: impl IntoIterator<Item = (String, Value)>,
) -> Result<IndexMap<String, String>, Diagnostic> {
    let text = |(name, value): (String, Value)| match value {
        Value::String(text) => Ok((name, text)),
        Value::Number(_) | Value::Bool(_) => Ok((name, value.to_string())),
        _ => Err(Diagnostic::new(format!(
            "the input `{name}` is not text or a number"
        ))),
    };
    inputs.into_iter().map(text).collect()
}
