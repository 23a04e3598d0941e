//! `doctor`

use std::collections::BTreeSet;

use futures::future::join_all;
use serde_json::json;

use super::context::{BrowserFlags, Context, Exit};
use super::terminal::{self, BAD, GOOD, Line, PLAIN};
use crate::alerts::{Channel, OutboxEntry};
use crate::clock;
use crate::diagnostic::counted;
use crate::outcome::{Cause, exit_code};
use crate::pipeline::{Pipeline, back_up};
use crate::secret::scrub;
use crate::store::{Bucket, StoreError};
use crate::workspace::Workspace;

type Finding = Result<String, String>;

#[derive(clap::Args)]
pub struct Args {
    /// Also send a test message on each channel, fetch the heartbeat, and try the GitHub token's rights
    #[arg(long)]
    send: bool,
}

pub async fn run(context: &Context, Args { send }: Args) -> Exit {
    let workspace = context.workspace().await?;
    let run_context = workspace.run_context(context.browsers.clone(), workspace.store()?)?;
    let browser = run_context
        .browsers
        .describe(&run_context.browser)
        .await
        .map_err(|error| error.to_string());
    let mut findings = vec![
        ("browser".into(), Cause::Browser, browser),
        ("files".into(), Cause::Config, files(&workspace)),
    ];
    if !workspace.skills.is_empty()
        || workspace.has_model()
        || workspace.settings.store.is_some()
        || send
    {
        let pipeline = context.pipeline_over(workspace, BrowserFlags::default())?;
        let (store, proposals, channels, model) = tokio::join!(
            store(&pipeline),
            proposals(&pipeline, send),
            channels(&pipeline, send),
            model(&pipeline)
        );
        let settings = [("proposals".to_owned(), proposals)]
            .into_iter()
            .chain(channels)
            .chain([("model".into(), model)]);
        if send && let Err(error) = pipeline.retry_now().await {
            tracing::warn!("what is waiting was not made due: {error}");
        }
        findings.push(("store".into(), Cause::Store, store));
        if let Some(bucket) = &pipeline.run_context.bucket {
            findings.push(("evidence".into(), Cause::Config, evidence(bucket).await));
        }
        findings.extend(settings.map(|(part, finding)| (part, Cause::Config, finding)));
    }
    for (part, _, finding) in &findings {
        let (Ok(detail) | Err(detail)) = finding;
        let (style, word) = if finding.is_ok() {
            (GOOD, "ok  ")
        } else {
            (BAD, "fail")
        };
        match context.json {
            true => terminal::json(
                &json!({"part": part, "ok": finding.is_ok(), "message": scrub(detail)}),
            ),
            false => Line::new(style.bold(), word)
                .then(PLAIN, format_args!("  {part:10} {detail}"))
                .print(),
        }
    }
    Ok(exit_code(
        findings
            .iter()
            .filter(|(_, _, finding)| finding.is_err())
            .map(|(_, cause, _)| *cause),
    ))
}

fn files(workspace: &Workspace) -> Finding {
    let problems = workspace.problems();
    match problems
        .errors
        .iter()
        .chain(&problems.unset)
        .collect::<Vec<_>>()[..]
    {
        [] if workspace.skills.is_empty() => {
            Ok("no skills yet: `skillkeeper init` writes an example".into())
        }
        [] => {
            let doubts: String = workspace
                .surprises()
                .iter()
                .map(|warning| format!("; but {warning}"))
                .collect();
            Ok(format!(
                "{}, with every secret and variable set{doubts}",
                counted(workspace.skills.len(), "skill")
            ))
        }
        [only] => Err(only.to_string()),
        [first, ref rest @ ..] => Err(format!(
            "{first} (`skillkeeper validate` shows {} more)",
            rest.len()
        )),
    }
}

async fn store(pipeline: &Pipeline) -> Finding {
    let describe = async {
        pipeline.workspace.state.check_room()?;
        // Only a read of every record shows that none is damaged.
        back_up(&pipeline.store, &mut std::io::sink()).await?;
        let daemon = if pipeline.store.has_daemon().await? {
            "a daemon is running"
        } else {
            "no daemon is running"
        };
        let Some(postgres) = pipeline.store.postgres() else {
            return Ok(format!(
                "{}; {daemon}",
                pipeline.workspace.state.path().display()
            ));
        };
        let manned = pipeline.manned_locations(clock::now()).await?;
        let places = manned.iter().map(|name| {
            if name.is_empty() {
                "with no location".into()
            } else {
                format!("at {name}")
            }
        });
        let workers = match Vec::from_iter(places.collect::<BTreeSet<String>>()).join(", ") {
            nowhere if nowhere.is_empty() => "no worker is".to_owned(),
            places => format!("workers are {places}"),
        };
        Ok(format!(
            "PostgreSQL at {}; {daemon}; {workers}",
            postgres.name()
        ))
    };
    describe
        .await
        .map_err(|error: StoreError| format!("{error}; {}", error.remedy()))
}

async fn evidence(bucket: &Bucket) -> Finding {
    let (folder, name) = ("doctor", "test.txt");
    let try_out = async {
        bucket.put(folder, name, Vec::new()).await?;
        bucket.read(folder, name).await?;
        bucket.remove(folder, &bucket.names(folder).await?).await
    };
    try_out
        .await
        .map(|()| format!("{} took a file, and gave it back", bucket.url))
        .map_err(|error| error.to_string())
}

async fn proposals(pipeline: &Pipeline, send: bool) -> Finding {
    let desk = pipeline.desk().map_err(|error| error.to_string())?;
    let way = desk
        .examine(send)
        .await
        .map_err(|trouble| trouble.message)?;
    with_backlog(way, pipeline.unproposed().await.unwrap_or_default(), send)
}

/// After a real try that worked, an old refusal is no longer a fault.
fn with_backlog(way: String, backlog: Option<String>, was_tried: bool) -> Finding {
    match backlog {
        None => Ok(way),
        Some(_) if was_tried => Ok(format!("{way}; whatever is waiting is now due")),
        Some(trouble) => Err(trouble),
    }
}

async fn channels(pipeline: &Pipeline, send: bool) -> Vec<(String, Finding)> {
    let channels = pipeline
        .workspace
        .channels
        .as_ref()
        .map(|channels| channels.list())
        .unwrap_or_default();
    let mut findings = join_all(
        channels
            .iter()
            .map(async |it| (it.name.clone(), channel(pipeline, it, send).await)),
    )
    .await;
    let heartbeat = match pipeline.heartbeat() {
        Ok(None) => return findings,
        Ok(Some(heartbeat)) if send => heartbeat
            .beat()
            .await
            .map(|()| "it answered".into())
            .map_err(|refusal| refusal.message),
        Ok(Some(_)) => Ok("`doctor --send` tries it".into()),
        Err(error) => Err(error.to_string()),
    };
    findings.push(("heartbeat".into(), heartbeat));
    findings
}

async fn channel(pipeline: &Pipeline, channel: &Channel<'_>, send: bool) -> Finding {
    let way = match send {
        true => pipeline
            .send_test(channel)
            .await
            .map(|()| "it took a test message".into())?,
        false => pipeline
            .courier(channel)
            .map_err(|error| error.to_string())?
            .examine()
            .await
            .map_err(|refusal| refusal.message)?,
    };
    let mut queue = pipeline.unsent().await.unwrap_or_default();
    queue.retain(|waiting| waiting.channel == channel.name);
    with_backlog(way, OutboxEntry::trouble_of(&queue), send)
}

async fn model(pipeline: &Pipeline) -> Finding {
    if !pipeline.workspace.has_model() {
        return Ok("none is set, so repair is by search alone".into());
    }
    let agent_context = pipeline
        .agent_context()
        .map_err(|error| error.to_string())?;
    let mut models = vec![&agent_context.doer, &agent_context.teacher];
    models.dedup_by_key(|model| &model.name);
    for model in &models {
        model
            .examine(&agent_context.meter)
            .await
            .map_err(|error| format!("{}: {error}", model.name))?;
    }
    let names: Vec<&str> = models.iter().map(|model| model.name.as_str()).collect();
    Ok(format!(
        "{} answered; {}",
        names.join(" and "),
        agent_context.meter.spend()
    ))
}
