//! `mcp`: offers skills as tools to an agent, over standard input and output.

use crate::cli::args::BrowserArgs;
use crate::cli::context::Context;
use crate::cli::exit::{CommandResult, SUCCESS};
use crate::mcp::{self, Permissions};
use crate::services::ChangeActions;

const EXAMPLES: &str = "Examples:
  skillkeeper -C ~/checks mcp
  skillkeeper -C ~/checks mcp 'shop/*' --propose";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The ids, folders or globs to offer; by default every skill but the drafts
    skills: Vec<String>,

    /// Let the agent take irreversible steps; without this every run is a preview
    #[arg(long)]
    allow_commits: bool,

    #[command(flatten)]
    actions: ChangeActions,

    #[command(flatten)]
    browser: BrowserArgs,
}

pub async fn run(context: &Context, args: Args) -> CommandResult {
    let services = context.services(args.browser).await?;
    let permissions = Permissions {
        skills: args.skills,
        may_commit: args.allow_commits,
        change_actions: args.actions,
    };

    mcp::serve(services, permissions).await?;
    Ok(SUCCESS)
}
