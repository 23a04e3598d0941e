//! `heal`

use super::context::{Context, Exit};
use super::workshop::{ChangeFlags, Workshop};
use crate::outcome::{Aim, exit_code};
use crate::pipeline::Means;

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  skillkeeper heal shop/find-price\n  skillkeeper heal shop/find-price --apply\n  skillkeeper heal shop/find-price --propose"
)]
pub struct Args {
    skill: String,
    #[command(flatten)]
    flags: ChangeFlags,
}

pub async fn run(context: &Context, Args { skill, flags }: Args) -> Exit {
    let workshop = Workshop::open(context, Aim::Repair, flags).await?;
    let skill = workshop.pipeline.workspace.id(&skill)?;
    let checked = workshop.check(skill).await?;
    let means = if flags.no_model {
        Means::Search
    } else {
        Means::SearchThenModel
    };
    let healing = workshop
        .pipeline
        .heal(&checked.run, means, &workshop.progress)
        .await?;
    workshop.close(skill, &healing, Some(&checked)).await?;
    Ok(if healing.result.repair().is_some() {
        0
    } else {
        exit_code(checked.run.cause)
    })
}
