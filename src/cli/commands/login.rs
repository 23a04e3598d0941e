//! `login`: opens a window for the user to sign in, and saves the session.

use serde_json::json;
use url::Url;

use crate::cli::context::Context;
use crate::cli::exit::{CommandResult, SUCCESS, report_window_fault};
use crate::cli::output::keyboard::Keyboard;
use crate::cli::output::terminal;
use crate::diagnostic::Diagnostic;
use crate::runner::{Sessions, Site};
use crate::workspace::Workspace;

const EXAMPLES: &str = "Example:
  skillkeeper login shop --site https://shop.example.com/login";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The name that skills give as `session`
    session: String,

    /// Where to start; by default the site of a skill that uses the session
    #[arg(long, value_name = "URL")]
    site: Option<Url>,
}

pub async fn run(context: &Context, args: Args) -> CommandResult {
    let workspace = context.workspace().await?;
    let session = args.session;
    let site = match args.site {
        Some(site) => site,
        None => find_site(&workspace, &session)?,
    };

    terminal::eprint("Sign in in the window. Then press Enter here, or close the window.");
    let mut keyboard = Keyboard::new();
    let run_context = context.run_context(&workspace)?;
    let recorded = Sessions::record(&run_context, &session, &site, keyboard.wait_for_enter()).await;
    let cookie_count = match recorded {
        Ok(count) => count,
        Err(fault) => return report_window_fault(fault),
    };

    if context.format.is_json() {
        terminal::print_json(&json!({"session": session, "cookies": cookie_count}));
    } else {
        terminal::print(format_args!(
            "saved the session {session}, with {cookie_count} cookies"
        ));
    }
    Ok(SUCCESS)
}

/// Returns the site of the first skill that uses the session and has one.
fn find_site(workspace: &Workspace, session: &str) -> Result<Url, Diagnostic> {
    for skill in workspace.loaded_skills() {
        if let Some(name) = &skill.contract().session
            && name.as_str() == session
            && let Ok(site) = Site::for_skill(skill, &workspace.scope())
            && let Some(url) = site.base()
        {
            return Ok(url.clone());
        }
    }

    let error = Diagnostic::new(format!("no skill uses the session `{session}`"));
    Err(error.help("say where to sign in with --site URL"))
}
