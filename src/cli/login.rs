//! `login`

use serde_json::json;
use url::Url;

use super::context::{Context, Exit};
use super::terminal::{self, Line, PLAIN, say};
use crate::diagnostic::Diagnostic;
use crate::outcome::Cause;
use crate::runner::{Fault, Sessions, Site};
use crate::workspace::Workspace;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  skillkeeper login shop --site https://shop.example.com/login")]
pub struct Args {
    /// The name that skills give as `session`
    session: String,
    /// Where to start; by default the site of a skill that uses the session
    #[arg(long, value_name = "URL")]
    site: Option<Url>,
}

pub async fn run(context: &Context, Args { session, site }: Args) -> Exit {
    let workspace = context.workspace().await?;
    let unknown = || {
        Diagnostic::new(format!("no skill uses the session `{session}`"))
            .help("say where to sign in with --site URL")
    };
    let site = site
        .or_else(|| site_of(&workspace, &session))
        .ok_or_else(unknown)?;
    Line::new(
        PLAIN,
        "Sign in in the window. Then press Enter here, or close the window.",
    )
    .aside();
    let mut keyboard = terminal::keyboard();
    let entered = terminal::enter_pressed(&mut keyboard);
    match Sessions::record(
        &workspace.run_context(context.browsers.clone(), workspace.store()?)?,
        &session,
        &site,
        entered,
    )
    .await
    {
        Ok(cookies) if context.json => {
            terminal::json(&json!({"session": session, "cookies": cookies}))
        }
        Ok(cookies) => say(format_args!(
            "saved the session {session}, with {cookies} cookies"
        )),
        Err(Fault::Config(error)) => return Err(error.into()),
        Err(fault) => {
            terminal::complain(&Diagnostic::new(fault.to_string()), "error");
            return Ok(Cause::Browser.exit_code());
        }
    }
    Ok(0)
}

fn site_of(workspace: &Workspace, session: &str) -> Option<Url> {
    let mut users = workspace.skills.values().flatten().filter(|skill| {
        skill
            .contract()
            .session
            .as_ref()
            .is_some_and(|name| **name == session)
    });
    users.find_map(|skill| Site::of(skill, &workspace.scope()).ok()?.base().cloned())
}
