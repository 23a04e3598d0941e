//! `doctor`: tests each thing that skillkeeper depends on, and prints a line for each.

use std::error::Error;
use std::io;

use futures::future::join_all;
use itertools::Itertools;
use serde_json::json;

use crate::alerts::{Channel, OutboxEntry};
use crate::browser::BrowserError;
use crate::cli::args::BrowserArgs;
use crate::cli::context::Context;
use crate::cli::exit::CommandResult;
use crate::cli::output::terminal::{self, BAD, Format, GOOD, Line, PLAIN};
use crate::clock;
use crate::diagnostic::{Diagnostic, counted};
use crate::github::{AccessCheck, PublishError};
use crate::model::ModelError;
use crate::outcome::{Cause, exit_code};
use crate::records::back_up;
use crate::runner::RunContext;
use crate::secret::scrub;
use crate::services::{ServiceError, Services};
use crate::store::{Bucket, StoreError};
use crate::workspace::Workspace;

#[derive(clap::Args)]
pub struct Args {
    /// Also send a test message on each channel, fetch the heartbeat, and test the GitHub token's
    /// permissions
    #[arg(long)]
    send: bool,
}

/// Whether the tests may send things that others will see.
#[derive(Clone, Copy, PartialEq, Eq)]
enum TestMode {
    Quiet,
    Send,
}

/// A description of a part that works, or the reason why it does not.
type TestResult = Result<String, Problem>;

/// Why a part does not work.
#[derive(Debug, thiserror::Error)]
enum Problem {
    #[error(transparent)]
    Browser(#[from] BrowserError),

    #[error(transparent)]
    Config(#[from] Diagnostic),

    #[error("{first} (`skillkeeper validate` shows {others} more)")]
    SeveralInFiles { first: Diagnostic, others: usize },

    #[error("{}; {}", .0, .0.remedy())]
    Store(#[from] StoreError),

    #[error(transparent)]
    Bucket(#[from] object_store::Error),

    #[error(transparent)]
    Service(#[from] ServiceError),

    #[error(transparent)]
    GitHub(#[from] PublishError),

    /// A channel or the heartbeat could not be reached, or refused the test.
    #[error(transparent)]
    Delivery(Box<dyn Error + Send + Sync>),

    /// An earlier proposal or message failed, and is still waiting. This describes it.
    #[error("{0}")]
    Backlog(String),

    #[error("{name}: {error}")]
    Model { name: String, error: ModelError },
}

impl Problem {
    fn delivery(error: impl Error + Send + Sync + 'static) -> Self {
        Self::Delivery(Box::new(error))
    }
}

/// One line of the report.
struct Finding {
    part: String,

    /// Decides the exit code if the test failed.
    cause: Cause,

    result: TestResult,
}

impl Finding {
    fn new(part: &str, cause: Cause, result: TestResult) -> Self {
        Self {
            part: part.to_owned(),
            cause,
            result,
        }
    }

    fn print(&self, format: Format) {
        let part = &self.part;
        let is_ok = self.result.is_ok();
        let detail = match &self.result {
            Ok(description) => description.clone(),
            Err(problem) => problem.to_string(),
        };

        if format.is_json() {
            terminal::print_json(&json!({"part": part, "ok": is_ok, "message": scrub(detail)}));
            return;
        }

        let verdict = if is_ok {
            Line::new(GOOD.bold(), "ok  ")
        } else {
            Line::new(BAD.bold(), "fail")
        };
        verdict
            .append(PLAIN, format_args!("  {part:10} {detail}"))
            .print();
    }
}

pub async fn run(context: &Context, args: Args) -> CommandResult {
    let mode = if args.send {
        TestMode::Send
    } else {
        TestMode::Quiet
    };
    let workspace = context.workspace().await?;
    let run_context = context.run_context(&workspace)?;

    let mut findings = vec![
        Finding::new("browser", Cause::Browser, test_browser(&run_context).await),
        Finding::new("files", Cause::Config, test_files(&workspace)),
    ];

    // In a folder where nothing is set up, there is no more to test and no store is created.
    let is_set_up =
        !workspace.skills.is_empty() || workspace.has_model() || workspace.settings.store.is_some();
    if is_set_up || mode == TestMode::Send {
        let services = context.services_for(workspace, BrowserArgs::default())?;
        findings.extend(test_services(&services, mode).await);
    }

    for finding in &findings {
        finding.print(context.format);
    }

    let failures = findings.iter().filter(|finding| finding.result.is_err());
    Ok(exit_code(failures.map(|finding| finding.cause)))
}

/// Tests the store, the evidence bucket, proposals, the channels and the models.
async fn test_services(services: &Services, mode: TestMode) -> Vec<Finding> {
    let (store, proposals, channels, models) = tokio::join!(
        test_store(services),
        test_proposals(services, mode),
        test_channels(services, mode),
        test_models(services)
    );
    if mode == TestMode::Send
        && services.workspace().channels.is_ok()
        && let Err(error) = retry_backlog_now(services).await
    {
        tracing::warn!("what is waiting was not made due: {error}");
    }

    let mut findings = vec![Finding::new("store", Cause::Store, store)];
    if let Some(bucket) = &services.run_context().bucket {
        let result = test_bucket(bucket).await;
        findings.push(Finding::new("evidence", Cause::Config, result));
    }
    findings.push(Finding::new("proposals", Cause::Config, proposals));
    findings.extend(channels);
    findings.push(Finding::new("model", Cause::Config, models));
    findings
}

/// Ends the back-off of every message and proposal that has failed.
async fn retry_backlog_now(services: &Services) -> Result<(), ServiceError> {
    services.delivery().retry_now().await?;
    services.proposals().retry_now().await?;
    Ok(())
}

async fn test_browser(run_context: &RunContext) -> TestResult {
    Ok(run_context.browsers.describe(&run_context.browser).await?)
}

fn test_files(workspace: &Workspace) -> TestResult {
    let problems = workspace.problems();
    let mut errors = problems.errors.into_iter().chain(problems.unset);
    if let Some(first) = errors.next() {
        return Err(match errors.count() {
            0 => Problem::Config(first),
            others => Problem::SeveralInFiles { first, others },
        });
    }

    if workspace.skills.is_empty() {
        return Ok("no skills yet: `skillkeeper init` writes an example".to_owned());
    }

    let skills = counted(workspace.skills.len(), "skill");
    let mut description = format!("{skills}, with every secret and variable set");
    for warning in workspace.lints() {
        description.push_str(&format!("; but {warning}"));
    }
    Ok(description)
}

async fn test_store(services: &Services) -> TestResult {
    let state = &services.workspace().state;
    let store = services.store();
    state.ensure_free_space()?;

    // Only a read of every record shows that none is damaged.
    back_up(store, &mut io::sink()).await?;

    let daemon = if store.has_daemon().await? {
        "a daemon is running"
    } else {
        "no daemon is running"
    };
    let Some(postgres) = store.postgres() else {
        return Ok(format!("{}; {daemon}", state.path().display()));
    };

    let workers = describe_workers(services).await?;
    Ok(format!(
        "PostgreSQL at {}; {daemon}; {workers}",
        postgres.name()
    ))
}

async fn describe_workers(services: &Services) -> Result<String, StoreError> {
    let presence = services.records().presence();
    let locations = presence.live_locations(clock::now()).await?;
    if locations.is_empty() {
        return Ok("no worker is".to_owned());
    }

    let descriptions = locations.iter().map(|location| {
        if location.is_empty() {
            "with no location".to_owned()
        } else {
            format!("at {location}")
        }
    });
    Ok(format!("workers are {}", descriptions.sorted().join(", ")))
}

/// Writes, reads, lists and removes a file.
async fn test_bucket(bucket: &Bucket) -> TestResult {
    const FOLDER: &str = "doctor";
    const FILE: &str = "test.txt";

    bucket.put(FOLDER, FILE, Vec::new()).await?;
    bucket.read(FOLDER, FILE).await?;
    let names = bucket.list(FOLDER).await?;
    bucket.remove(FOLDER, &names).await?;

    Ok(format!("{} took a file, and gave it back", bucket.url))
}

async fn test_proposals(services: &Services, mode: TestMode) -> TestResult {
    let access_check = match mode {
        TestMode::Quiet => AccessCheck::ReadOnly,
        TestMode::Send => AccessCheck::TryWrites,
    };
    let proposals = services.proposals();
    let description = proposals.publisher()?.check_access(access_check).await?;

    let backlog = proposals.first_failure().await.unwrap_or_default();
    consider_backlog(description, backlog, mode)
}

/// Tests each channel, and then the heartbeat if there is one.
async fn test_channels(services: &Services, mode: TestMode) -> Vec<Finding> {
    // A channels file that does not load is reported under `files`.
    let Ok(settings) = &services.workspace().channels else {
        return Vec::new();
    };
    let channels = settings.list();
    let tests = channels.iter().map(async |channel| {
        let result = test_channel(services, channel, mode).await;
        Finding::new(&channel.name, Cause::Config, result)
    });
    let mut findings = join_all(tests).await;

    if let Some(result) = test_heartbeat(services, mode).await {
        findings.push(Finding::new("heartbeat", Cause::Config, result));
    }
    findings
}

async fn test_channel(services: &Services, channel: &Channel<'_>, mode: TestMode) -> TestResult {
    let channels = services.channels();
    let description = match mode {
        TestMode::Quiet => {
            let notifier = channels.notifier(channel)?;
            notifier.examine().await.map_err(Problem::delivery)?
        }
        TestMode::Send => {
            channels
                .send_test(channel)
                .await
                .map_err(Problem::delivery)?;
            "it took a test message".to_owned()
        }
    };

    let mut queue = services.delivery().unsent().await.unwrap_or_default();
    queue.retain(|entry| entry.channel == channel.name);
    consider_backlog(description, OutboxEntry::describe_backlog(&queue), mode)
}

/// Returns `None` if no heartbeat is set up.
async fn test_heartbeat(services: &Services, mode: TestMode) -> Option<TestResult> {
    let heartbeat = match services.channels().heartbeat() {
        Ok(Some(heartbeat)) => heartbeat,
        Ok(None) => return None,
        Err(error) => return Some(Err(error.into())),
    };
    if mode == TestMode::Quiet {
        return Some(Ok("`doctor --send` tries it".to_owned()));
    }

    match heartbeat.ping().await {
        Ok(()) => Some(Ok("it answered".to_owned())),
        Err(error) => Some(Err(Problem::delivery(error))),
    }
}

/// Fails a part that passed its test but has a backlog, unless a real send has just worked.
fn consider_backlog(description: String, backlog: Option<String>, mode: TestMode) -> TestResult {
    let Some(backlog) = backlog else {
        return Ok(description);
    };
    match mode {
        TestMode::Send => Ok(format!("{description}; whatever is waiting is now due")),
        TestMode::Quiet => Err(Problem::Backlog(backlog)),
    }
}

/// Calls the doer's model, and the teacher's if that is another.
async fn test_models(services: &Services) -> TestResult {
    if !services.workspace().has_model() {
        return Ok("none is set, so repair is by search alone".to_owned());
    }

    let agent_context = services.models().new_context()?;
    let mut models = vec![&agent_context.doer, &agent_context.teacher];
    models.dedup_by_key(|model| &model.name);

    for model in &models {
        if let Err(error) = model.check_connection(&agent_context.meter).await {
            let name = model.name.clone();
            return Err(Problem::Model { name, error });
        }
    }

    let names = models.iter().map(|model| &model.name).join(" and ");
    Ok(format!("{names} answered; {}", agent_context.meter.spend()))
}
