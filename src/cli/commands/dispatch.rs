//! The list of commands, and the call to each.

use std::path::PathBuf;

use clap::{CommandFactory, Parser, Subcommand};

use super::{
    ask, backup, check, completions, demo, doctor, export, guide, heal, history, import, init,
    inspect, learn, list, login, manual, mcp, optimize, pause, record, restore, resume, run,
    schedule, schema, serve, sessions, show, status, token, validate, worker,
};
use crate::cli::context::Context;
use crate::cli::exit::CommandResult;

/// Runs browser automations on a schedule, and repairs them when the site changes.
#[derive(Parser)]
#[command(name = "skillkeeper", version, max_term_width = 110)]
#[command(after_help = include_str!("examples.txt"))]
pub struct Cli {
    /// The workspace
    #[arg(short = 'C', global = true, value_name = "DIR", default_value = ".")]
    pub root: PathBuf,

    /// The environment [default: the first in skillkeeper.yaml]
    #[arg(long = "env", global = true, value_name = "NAME")]
    pub environment: Option<String>,

    /// Print results as JSON, one object a line
    #[arg(long, global = true)]
    pub json: bool,

    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Show a check, a failure and a repair on a bundled shop
    Demo(demo::Args),

    /// Create a workspace with a working example
    Init,

    /// Open a window, and turn what you do there into a skill
    Record(record::Args),

    /// Show a page with a target for each element, and try steps on it
    Inspect(inspect::Args),

    /// Create skills from recordings, Agent Skills folders and tasks
    Import(import::Args),

    /// Write a skill as a Playwright test, or as a folder for any agent
    Export(export::Args),

    /// Find skills by goal, site and tag, with their health
    List(list::Args),

    /// Check the workspace's files, without running anything
    Validate,

    /// Check the browser, the store, GitHub, the channels and the model
    Doctor(doctor::Args),

    /// Run skills now and record the runs; send and repair nothing
    Check(check::Args),

    /// Run a skill once with your inputs, and print one line of JSON
    Run(run::Args),

    /// Check skills, repair them, prove each repair and print its diff
    Heal(heal::Args),

    /// Have a model find a skill's first route, and prove it
    Learn(learn::Args),

    /// Have a model find a faster, shorter or more reliable route, and prove it
    Optimize(optimize::Args),

    /// Have a model do a one-off job, or answer a question from a site
    Ask(ask::Args),

    /// Run skills on schedule, repair them, propose the repairs and send alerts
    Serve(serve::Args),

    /// Run checks for the `serve` processes that share a PostgreSQL store
    Worker(worker::Args),

    /// Offer skills as tools to an agent, over standard input and output
    Mcp(mcp::Args),

    /// Show the health of each skill
    Status,

    /// List the latest checks, newest first
    History(history::Args),

    /// Show one run with its evidence
    Show(show::Args),

    /// List the next scheduled runs
    Schedule(schedule::Args),

    /// Stop the daemon's checks, repairs and alerts of some skills
    Pause(pause::Args),

    /// End a pause, and let the daemon try credentials that a site refused
    Resume(resume::Args),

    /// Print the token of the API, or a link that signs in to the dashboard
    Token(token::Args),

    /// Write the whole store as lines of JSON, even while a daemon runs
    Backup(backup::Args),

    /// Replace the store with a backup, and keep the old one beside it
    Restore(restore::Args),

    /// Open a window to sign in, and save the session
    Login(login::Args),

    /// List, import, export and delete saved sessions
    Sessions(sessions::Args),

    /// Print the JSON Schema of a kind of file, for an editor
    Schema(schema::Args),

    /// Print a SKILL.md that teaches a coding agent to use this program
    Guide,

    /// Print completions for a shell
    Completions(completions::Args),

    /// Print the manual page
    Manual(manual::Args),
}

impl Command {
    /// Returns whether the command logs as a daemon does.
    pub fn is_daemon(&self) -> bool {
        matches!(self, Self::Serve(_) | Self::Worker(_))
    }

    /// Returns whether the command prints JSON even without `--json`.
    pub fn always_prints_json(&self) -> bool {
        matches!(self, Self::Run(_))
    }

    /// Returns whether the command handles stop signals itself, to finish its work first.
    pub fn shuts_down_gracefully(&self) -> bool {
        match self {
            Self::Serve(args) => !args.once,
            Self::Demo(args) => !args.once,
            Self::Worker(_) => true,
            _ => false,
        }
    }

    pub async fn run(self, context: &Context) -> CommandResult {
        match self {
            Self::Demo(args) => demo::run(context, args).await,
            Self::Init => init::run(context),
            Self::Record(args) => record::run(context, args).await,
            Self::Inspect(args) => inspect::run(context, args).await,
            Self::Import(args) => import::run(context, args).await,
            Self::Export(args) => export::run(context, args),
            Self::List(args) => list::run(context, args).await,
            Self::Validate => validate::run(context).await,
            Self::Doctor(args) => doctor::run(context, args).await,
            Self::Check(args) => check::run(context, args).await,
            Self::Run(args) => run::run(context, args).await,
            Self::Heal(args) => heal::run(context, args).await,
            Self::Learn(args) => learn::run(context, args).await,
            Self::Optimize(args) => optimize::run(context, args).await,
            Self::Ask(args) => ask::run(context, args).await,
            Self::Serve(args) => serve::run(context, args).await,
            Self::Worker(args) => worker::run(context, args).await,
            Self::Mcp(args) => mcp::run(context, args).await,
            Self::Status => status::run(context).await,
            Self::History(args) => history::run(context, args).await,
            Self::Show(args) => show::run(context, args).await,
            Self::Schedule(args) => schedule::run(context, args).await,
            Self::Pause(args) => pause::run(context, args).await,
            Self::Resume(args) => resume::run(context, args).await,
            Self::Token(args) => token::run(context, args),
            Self::Backup(args) => backup::run(context, args).await,
            Self::Restore(args) => restore::run(context, args).await,
            Self::Login(args) => login::run(context, args).await,
            Self::Sessions(args) => sessions::run(context, args).await,
            Self::Schema(args) => schema::run(args),
            Self::Guide => guide::run(),
            Self::Completions(args) => completions::run(Cli::command(), args),
            Self::Manual(args) => manual::run(Cli::command(), args),
        }
    }
}
