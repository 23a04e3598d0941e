//! `optimize`

use super::context::{Context, Exit};
use super::workshop::{ChangeFlags, Workshop};
use crate::outcome::{Aim, Objective, exit_code};

#[derive(clap::Args)]
#[command(after_help = "Example:\n  skillkeeper optimize shop/find-price --for latency --propose")]
pub struct Args {
    skill: String,
    /// What counts as better
    #[arg(long = "for", value_name = "GOAL")]
    objective: Objective,
    #[command(flatten)]
    flags: ChangeFlags,
}

pub async fn run(
    context: &Context,
    Args {
        skill,
        objective,
        flags,
    }: Args,
) -> Exit {
    let workshop = Workshop::open(context, Aim::Optimize(objective), flags).await?;
    let skill = workshop.pipeline.workspace.id(&skill)?;
    workshop.pipeline.agent_context()?;
    let checked = workshop.check(skill).await?;
    let healing = workshop
        .pipeline
        .optimize(&checked.run, objective, &workshop.progress)
        .await?;
    workshop.close(skill, &healing, None).await?;
    Ok(exit_code(checked.run.cause.or(healing.cause)))
}
