//! The arguments, and the way from them to a command and its exit code.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use super::context::{Context, Exit, stop_requested};
use super::{
    ask, backup, check, demo, doctor, export, heal, history, import, init, learn, lessons, list,
    log, login, manual, mcp, optimize, pause, record, run, schedule, schema, serve, sessions, show,
    status, terminal, token, validate, worker,
};
use crate::diagnostic::Diagnostic;
use crate::outcome::Cause;
use crate::pipeline::Error;
use crate::secret::scrub;
use crate::store::StoreError;

/// What a shell reports for a program that Ctrl-C ended.
const INTERRUPTED: u8 = 130;

/// Runs browser automations on a schedule, and repairs them when the site changes.
#[derive(Parser)]
#[command(name = "skillkeeper", version, after_help = include_str!("examples.txt"), max_term_width = 110)]
struct Program {
    /// The workspace
    #[arg(short = 'C', global = true, value_name = "DIR", default_value = ".")]
    root: PathBuf,
    /// Print results as JSON, one object a line
    #[arg(long, global = true)]
    json: bool,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Show the whole loop on a bundled shop
    Demo(demo::Args),
    /// Make a workspace, with an example that runs
    Init,
    /// Open a window, and turn what you do there into a skill
    Record(record::Args),
    /// Make skills of recordings, Agent Skills folders and tasks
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
    /// Do a skill's job once for a caller, and print one line of JSON
    Run(run::Args),
    /// Check a skill, repair it, prove the repair and print the diff
    Heal(heal::Args),
    /// Have a model find a skill's first route, and prove it
    Learn(learn::Args),
    /// Have a model find a faster, shorter or surer route, and prove it
    Optimize(optimize::Args),
    /// Have a model do a one-off job, or answer a question from a site
    Ask(ask::Args),
    /// List and forget what models have learned across skills
    Lessons(lessons::Args),
    /// Run skills on schedule, repair them, propose the repairs and tell people
    Serve(serve::Args),
    /// Do checks for the `serve` processes that share a PostgreSQL store
    Worker(worker::Args),
    /// Offer skills as tools to an agent, over standard input and output
    Mcp(mcp::Args),
    /// Show how each skill stands
    Status,
    /// List the latest checks, newest first
    History(history::Args),
    /// Show one run with its evidence
    Show(show::Args),
    /// List the coming slots
    Schedule(schedule::Args),
    /// Stop the daemon's checks, repairs and alerts of some skills
    Pause(pause::PauseArgs),
    /// End a pause, and let the daemon try credentials that a site refused
    Resume(pause::ResumeArgs),
    /// Print the token of the API, or a link that signs in to the dashboard
    Token(token::Args),
    /// Write the whole record as lines of JSON, even while a daemon runs
    Backup(backup::BackupArgs),
    /// Replace the record with a backup, and keep the old one beside it
    Restore(backup::RestoreArgs),
    /// Open a window to sign in, and save the session
    Login(login::Args),
    /// List, import, export and delete saved sessions
    Sessions(sessions::Args),
    /// Print the JSON Schema of a kind of file, for an editor
    Schema(schema::Args),
    /// Print a SKILL.md that teaches a coding agent to use this program
    Guide,
    /// Print completions for a shell
    Completions(manual::CompletionsArgs),
    /// Print the manual page
    Manual(manual::ManualArgs),
}

/// Runs the `skillkeeper` program with this process's arguments.
pub fn main() -> ExitCode {
    let Program {
        root,
        json,
        command,
    } = Program::parse();
    log::start(
        matches!(command, Command::Serve(_) | Command::Worker(_)),
        json,
    );
    let context = Context::new(root, json || matches!(command, Command::Run(_)));
    let runtime = tokio::runtime::Runtime::new().expect("the system can start threads");
    let exit = runtime.block_on(async {
        // A daemon drains when it is asked to stop. Everything else stops at once.
        let drains = matches!(&command, Command::Serve(args) if !args.once)
            || matches!(&command, Command::Worker(_))
            || matches!(&command, Command::Demo(args) if !args.once);
        let exit = tokio::select! {
            exit = dispatch(&context, command) => exit,
            () = stop_requested(), if !drains => Ok(INTERRUPTED),
        };
        context.browsers.close().await;
        exit
    });
    runtime.shutdown_timeout(std::time::Duration::from_millis(200));
    exit.unwrap_or_else(|error| report(&context, error)).into()
}

async fn dispatch(context: &Context, command: Command) -> Exit {
    match command {
        Command::Demo(args) => demo::run(context, args).await,
        Command::Init => init::run(context),
        Command::Record(args) => record::run(context, args).await,
        Command::Import(args) => import::run(context, args).await,
        Command::Export(args) => export::run(context, args),
        Command::List(args) => list::run(context, args).await,
        Command::Mcp(args) => mcp::run(context, args).await,
        Command::Guide => manual::guide(),
        Command::Completions(args) => manual::completions(Program::command(), args),
        Command::Manual(args) => manual::manual(Program::command(), args),
        Command::Validate => validate::run(context).await,
        Command::Doctor(args) => doctor::run(context, args).await,
        Command::Check(args) => check::run(context, args).await,
        Command::Run(args) => run::run(context, args).await,
        Command::Heal(args) => heal::run(context, args).await,
        Command::Learn(args) => learn::run(context, args).await,
        Command::Optimize(args) => optimize::run(context, args).await,
        Command::Ask(args) => ask::run(context, args).await,
        Command::Lessons(args) => lessons::run(context, args).await,
        Command::Serve(args) => serve::run(context, args).await,
        Command::Worker(args) => worker::run(context, args).await,
        Command::Status => status::run(context).await,
        Command::History(args) => history::run(context, args).await,
        Command::Show(args) => show::run(context, args).await,
        Command::Schedule(args) => schedule::run(context, args).await,
        Command::Pause(args) => pause::pause(context, args).await,
        Command::Resume(args) => pause::resume(context, args).await,
        Command::Token(args) => token::run(context, &args),
        Command::Backup(args) => backup::backup(context, args).await,
        Command::Restore(args) => backup::restore(context, args).await,
        Command::Login(args) => login::run(context, args).await,
        Command::Sessions(args) => sessions::run(context, args).await,
        Command::Schema(args) => schema::run(&args),
    }
}

fn report(context: &Context, error: Error) -> u8 {
    let (cause, diagnostic) = match error {
        Error::Config(diagnostic) => (Cause::Config, diagnostic),
        Error::Store(error) => {
            let is_busy = matches!(error, StoreError::Busy | StoreError::DaemonRunning);
            (
                if is_busy { Cause::Busy } else { Cause::Store },
                Diagnostic::new(error.to_string()).help(error.remedy()),
            )
        }
    };
    terminal::complain(&diagnostic, "error");
    if context.json {
        terminal::json(
            &serde_json::json!({"verdict": cause.verdict(), "cause": cause, "message": scrub(diagnostic.to_string())}),
        );
    }
    cause.exit_code()
}
