//! `run`: runs a skill once with the caller's inputs, and prints one line of JSON.

use indexmap::IndexMap;

use crate::cli::args::{ApproveArgs, BrowserArgs, parse_input};
use crate::cli::context::Context;
use crate::cli::exit::CommandResult;
use crate::cli::output::progress::Progress;
use crate::cli::output::terminal;
use crate::outcome::exit_code;
use crate::records::RunRecord;
use crate::responses::JobResponse;
use crate::services::checks::{Fallback, JobMode};

const EXAMPLES: &str = "Examples:
  skillkeeper run shop/find-price --input product=Kettle
  skillkeeper run shop/order -i sku=k7 --commit
  skillkeeper run shop/find-price --fallback repair";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    skill: String,

    /// Replace one of the contract's inputs
    #[arg(short, long = "input", value_name = "NAME=VALUE", value_parser = parse_input)]
    inputs: Vec<(String, String)>,

    /// Take irreversible steps, with every input given; without this the run stops before the first
    #[arg(long)]
    commit: bool,

    /// Who finishes the job if the route breaks
    #[arg(long, value_name = "WHO", default_value = "none")]
    fallback: Fallback,

    #[command(flatten)]
    approve: ApproveArgs,

    #[command(flatten)]
    browser: BrowserArgs,
}

pub async fn run(context: &Context, args: Args) -> CommandResult {
    let services = context.services(args.browser).await?;
    let services = services.with_approvals(args.approve.approvals(&Progress::hidden()));
    let workspace = services.workspace();

    let id = workspace.id(&args.skill)?;
    let inputs: IndexMap<String, String> = args.inputs.into_iter().collect();
    let mode = if args.commit {
        JobMode::Commit
    } else {
        JobMode::Run
    };
    let jobs = services.jobs();
    let result = jobs.run(id, inputs.clone(), mode, args.fallback).await?;

    let RunRecord { run, trace } = &result.record;
    if run.cause.is_some()
        && let Some(report) = &trace.report
    {
        terminal::eprint_diagnostic(report, run.verdict.name());
    }
    terminal::print_json(&JobResponse::new(workspace, &result, inputs));
    Ok(exit_code(run.cause))
}
