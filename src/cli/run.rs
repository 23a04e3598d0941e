//! `run`

use indexmap::IndexMap;

use super::approve::ApproveFlag;
use super::context::{BrowserFlags, Context, Exit, name_and_value};
use super::terminal;
use crate::outcome::exit_code;
use crate::pipeline::{Checked, Fallback, JobMode};

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  skillkeeper run shop/find-price --input product=Kettle\n  skillkeeper run shop/order -i sku=k7 --commit"
)]
pub struct Args {
    skill: String,
    /// Replaces one of the contract's inputs
    #[arg(short, long = "input", value_name = "NAME=VALUE", value_parser = name_and_value)]
    inputs: Vec<(String, String)>,
    /// Take irreversible steps, with every input given; without this the run stops before the first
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

pub async fn run(context: &Context, args: Args) -> Exit {
    let approvals = args.approve.approvals(&indicatif::ProgressBar::hidden());
    let pipeline = context
        .pipeline(args.browser)
        .await?
        .with_approvals(approvals);
    let inputs: IndexMap<String, String> = args.inputs.into_iter().collect();
    let mode = if args.commit {
        JobMode::Commit
    } else {
        JobMode::Run
    };
    let result = pipeline
        .job(
            pipeline.workspace.id(&args.skill)?,
            inputs.clone(),
            mode,
            args.fallback,
        )
        .await?;
    let Checked { run, trace } = &result.checked;
    trace
        .report
        .iter()
        .filter(|_| run.cause.is_some())
        .for_each(|report| terminal::complain(report, run.verdict.name()));
    terminal::json(&pipeline.answer(&result, inputs));
    Ok(exit_code(run.cause))
}
