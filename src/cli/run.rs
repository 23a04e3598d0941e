//! `run`

use indexmap::IndexMap;
use serde::Serialize;
use serde_json::{Value, json};

use super::approve::ApproveFlag;
use super::context::{BrowserFlags, Context, Exit, name_and_value};
use super::terminal;
use crate::outcome::{Cause, Run, exit_code};
use crate::pipeline::{Checked, Fallback, Pipeline};
use crate::runner::Site;
use crate::secret::Scrubbed;

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  skillkeeper run shop/find-price --input product=Kettle\n  skillkeeper run shop/order -i sku=k7 --commit"
)]
pub struct Args {
    skill: String,
    /// Replaces one of the contract's inputs
    #[arg(short, long = "input", value_name = "NAME=VALUE", value_parser = name_and_value)]
    inputs: Vec<(String, String)>,
    /// Take irreversible steps; without this the run stops before the first
    #[arg(long)]
    commit: bool,
    /// Who finishes the job if the route breaks
    #[arg(long, value_name = "WHO", default_value = "none")]
    fallback: Fallback,
    #[command(flatten)]
    approve: ApproveFlag,
    #[command(flatten)]
    browser: BrowserFlags,
}

#[derive(Serialize)]
struct Answer<'a> {
    #[serde(flatten)]
    run: &'a Run,
    fallback: Option<Scrubbed<Value>>,
}

pub async fn run(context: &Context, args: Args) -> Exit {
    let approvals = args.approve.approvals(&indicatif::ProgressBar::hidden());
    let pipeline = Pipeline { approvals, ..context.pipeline(args.browser).await? };
    let inputs: IndexMap<String, String> = args.inputs.into_iter().collect();
    let checked =
        pipeline.job(pipeline.workspace.id(&args.skill)?, inputs.clone(), args.commit, args.fallback).await?;
    let Checked { run, trace } = &checked;
    trace
        .report
        .iter()
        .filter(|_| run.cause.is_some())
        .for_each(|report| terminal::complain(report, run.verdict.name()));
    terminal::json(&Answer { run, fallback: fallback(&pipeline, &checked, inputs) });
    Ok(exit_code(run.cause))
}

/// What a caller needs in order to finish the job another way.
fn fallback(
    pipeline: &Pipeline,
    Checked { run, trace }: &Checked,
    given: IndexMap<String, String>,
) -> Option<Scrubbed<Value>> {
    let skill =
        pipeline.workspace.skills[&run.skill].as_ref().ok().filter(|_| run.cause == Some(Cause::Drift))?;
    let mut scope = skill.scope(&pipeline.rig.vault, &skill.contract().every_case()[0]).ok()?;
    scope.inputs.extend(given);
    Some(Scrubbed::new(&json!({
        "goal": skill.contract().goal,
        "site": Site::of(skill, &scope).ok()?.base(),
        "inputs": scope.inputs,
        "step": run.step,
        "action": trace.steps.last().map(|step| &step.text),
        "page": trace.page,
        "notes": skill.files.guide.as_ref().map(|guide| &guide.text),
    })))
}
