//! `mcp`

use super::context::{BrowserFlags, Context, Exit};
use crate::mcp::{self, Grant};
use crate::pipeline::Delivery;

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  skillkeeper -C ~/checks mcp\n  skillkeeper -C ~/checks mcp 'shop/*' --propose"
)]
pub struct Args {
    /// The ids, folders or globs to offer; by default every skill that is no draft
    skills: Vec<String>,
    /// Let the agent take irreversible steps; without this every run is a preview
    #[arg(long)]
    allow_commits: bool,
    #[command(flatten)]
    delivery: Delivery,
    #[command(flatten)]
    browser: BrowserFlags,
}

pub async fn run(
    context: &Context,
    Args {
        skills,
        allow_commits,
        delivery,
        browser,
    }: Args,
) -> Exit {
    mcp::serve(
        context.pipeline(browser).await?,
        Grant {
            skills,
            may_commit: allow_commits,
            delivery,
        },
    )
    .await?;
    Ok(0)
}
