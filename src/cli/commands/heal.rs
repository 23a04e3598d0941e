//! `heal`: checks skills, repairs those that fail, proves each repair and prints its diff.

use crate::cli::args::{RepairArgs, SelectionArgs};
use crate::cli::context::Context;
use crate::cli::exit::CommandResult;
use crate::cli::output::terminal;
use crate::cli::repair_session::RepairSession;
use crate::diagnostic::Diagnostic;
use crate::outcome::{Aim, Cause, Repair, exit_code};
use crate::services::ServiceError;
use crate::services::repairs::RepairMethod;

const EXAMPLES: &str = "Examples:
  skillkeeper heal shop/find-price
  skillkeeper heal shop/find-price --apply
  skillkeeper heal shop/find-price --propose
  skillkeeper heal --site https://pr-41.preview.example.com --apply";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    selection: SelectionArgs,

    #[command(flatten)]
    repair: RepairArgs,
}

pub async fn run(context: &Context, args: Args) -> CommandResult {
    if args.selection.site.is_some() && args.repair.actions.propose {
        let error = Diagnostic::new("a repair for a preview would break the skill on its own site");
        return Err(error
            .help("use --apply, and commit it together with the site's change")
            .into());
    }

    let mut workspace = context.workspace().await?;
    let ids = args.selection.ids(&workspace)?;

    let mut causes = Vec::new();
    for (index, id) in ids.iter().enumerate() {
        // The last repair may have changed a route that this skill uses.
        if index > 0 && args.repair.actions.apply {
            workspace = context.workspace().await?;
        }
        let deployed = args.selection.deploy(workspace.clone(), &ids)?;
        let session = RepairSession::start_in(deployed, context, Aim::Repair, args.repair)?;

        let cause = heal(&session, id, args.repair).await?;
        causes.extend(cause);
        if cause == Some(Cause::Login) && index + 1 < ids.len() {
            terminal::eprint(
                "The other skills were not tried, as the site refused the credentials.",
            );
            break;
        }
    }
    Ok(exit_code(causes))
}

/// Heals one skill. Returns the cause of its failure, unless it passes or was repaired.
async fn heal(
    session: &RepairSession,
    id: &str,
    args: RepairArgs,
) -> Result<Option<Cause>, ServiceError> {
    let check = session.check(id).await?;

    let method = if args.no_model {
        RepairMethod::Search
    } else {
        RepairMethod::SearchThenModel
    };
    let repairs = session.services.repairs();
    let report = repairs
        .repair(&check.run, method, &session.progress)
        .await?;
    session.finish(id, &report, Some(&check)).await?;

    if report.result.repair().is_some_and(Repair::is_proven) {
        return Ok(None);
    }

    // The skill passes, and its cleanup could not be repaired.
    let is_cleanup_left = check.run.cause.is_none()
        && report.result.reason().is_some()
        && report.suggestion.is_some();
    Ok(check.run.cause.or(is_cleanup_left.then_some(Cause::Drift)))
}
