//! `optimize`: has a model find a better route for a skill that works.

use crate::cli::args::RepairArgs;
use crate::cli::context::Context;
use crate::cli::exit::CommandResult;
use crate::cli::repair_session::RepairSession;
use crate::outcome::{Aim, Objective, exit_code};

const EXAMPLES: &str = "Example:
  skillkeeper optimize shop/find-price --for latency --propose";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    skill: String,

    /// What counts as better
    #[arg(long = "for", value_name = "GOAL")]
    objective: Objective,

    #[command(flatten)]
    repair: RepairArgs,
}

pub async fn run(context: &Context, args: Args) -> CommandResult {
    let session = RepairSession::start(context, Aim::Optimize(args.objective), args.repair).await?;
    let services = &session.services;
    let id = services.workspace().id(&args.skill)?;

    // A missing model is reported before the site is visited.
    services.models().new_context()?;

    let check = session.check(id).await?;
    let report = services
        .learning()
        .optimize(&check.run, args.objective, &session.progress)
        .await?;
    session.finish(id, &report, None).await?;

    Ok(exit_code(check.run.cause.or(report.cause)))
}
