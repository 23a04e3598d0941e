//! `heal`: checks a skill, repairs it, proves the repair and prints the diff.

use crate::cli::args::RepairArgs;
use crate::cli::context::Context;
use crate::cli::exit::{CommandResult, SUCCESS};
use crate::cli::repair_session::RepairSession;
use crate::outcome::{Aim, Cause, exit_code};
use crate::services::repairs::RepairMethod;

const EXAMPLES: &str = "Examples:
  skillkeeper heal shop/find-price
  skillkeeper heal shop/find-price --apply
  skillkeeper heal shop/find-price --propose";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    skill: String,

    #[command(flatten)]
    repair: RepairArgs,
}

pub async fn run(context: &Context, args: Args) -> CommandResult {
    let session = RepairSession::start(context, Aim::Repair, args.repair).await?;
    let id = session.services.workspace().id(&args.skill)?;
    let check = session.check(id).await?;

    let method = if args.repair.no_model {
        RepairMethod::Search
    } else {
        RepairMethod::SearchThenModel
    };
    let repairs = session.services.repairs();
    let report = repairs
        .repair(&check.run, method, &session.progress)
        .await?;
    session.finish(id, &report, Some(&check)).await?;

    if report.result.repair().is_some() {
        return Ok(SUCCESS);
    }

    // The skill passes, and its cleanup could not be repaired.
    let is_cleanup_left = check.run.cause.is_none()
        && report.result.reason().is_some()
        && report.suggestion.is_some();
    Ok(exit_code(
        check.run.cause.or(is_cleanup_left.then_some(Cause::Drift)),
    ))
}
