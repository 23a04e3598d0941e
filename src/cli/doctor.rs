//! `doctor`

use serde_json::json;

use super::context::{BrowserFlags, Context, Exit};
use super::terminal::{self, BAD, GOOD, Line, PLAIN};
use crate::outcome::{Cause, exit_code};
use crate::pipeline::Pipeline;
use crate::secret::scrub;
use crate::store::Lender;
use crate::workspace::Workspace;

type Finding = Result<String, String>;

pub async fn run(context: &Context) -> Exit {
    let workspace = context.workspace().await?;
    let rig = workspace.rig(context.browsers.clone())?;
    let browser = rig.browsers.describe(&rig.browser).await.map_err(|error| error.to_string());
    let mut findings =
        vec![("browser", Cause::Browser, browser), ("files", Cause::Config, files(&workspace))];
    if !workspace.skills.is_empty() || workspace.has_model() {
        let pipeline = context.pipeline_over(workspace, BrowserFlags::default())?;
        let (store, proposals, mail, model) =
            tokio::join!(store(&pipeline), proposals(&pipeline), mail(&pipeline), model(&pipeline));
        findings.extend([
            ("store", Cause::Browser, store),
            ("proposals", Cause::Config, proposals),
            ("mail", Cause::Config, mail),
            ("model", Cause::Config, model),
        ]);
    }
    for (part, _, finding) in &findings {
        let (Ok(detail) | Err(detail)) = finding;
        let (style, word) = if finding.is_ok() { (GOOD, "ok  ") } else { (BAD, "fail") };
        match context.json {
            true => terminal::json(&json!({"part": part, "ok": finding.is_ok(), "message": scrub(detail)})),
            false => Line::new(style.bold(), word).then(PLAIN, format_args!("  {part:10} {detail}")).print(),
        }
    }
    Ok(exit_code(findings.iter().filter(|(_, _, finding)| finding.is_err()).map(|(_, cause, _)| *cause)))
}

fn files(workspace: &Workspace) -> Finding {
    let problems = workspace.problems();
    match problems.errors.iter().chain(&problems.unset).collect::<Vec<_>>()[..] {
        [] if workspace.skills.is_empty() => Ok("no skills yet: `skillkeeper init` writes an example".into()),
        [] => Ok(format!("{} skills, with every secret and variable set", workspace.skills.len())),
        [only] => Err(only.to_string()),
        [first, ref rest @ ..] => Err(format!("{first} (`skillkeeper validate` shows {} more)", rest.len())),
    }
}

async fn store(pipeline: &Pipeline) -> Finding {
    pipeline.unsent().await.map_err(|error| error.to_string())?;
    let daemon = if Lender::is_running(&pipeline.workspace.state) {
        "a daemon is running"
    } else {
        "no daemon is running"
    };
    Ok(format!("{}; {daemon}", pipeline.workspace.state.path().display()))
}

async fn proposals(pipeline: &Pipeline) -> Finding {
    pipeline.desk().map_err(|error| error.to_string())?.examine().await.map_err(|trouble| trouble.message)
}

async fn mail(pipeline: &Pipeline) -> Finding {
    let way = pipeline
        .mailer()
        .map_err(|error| error.to_string())?
        .examine()
        .await
        .map_err(|refusal| refusal.message)?;
    let unsent = pipeline.unsent().await.unwrap_or_default();
    match unsent.iter().find_map(|waiting| waiting.refused.as_ref()) {
        Some(refused) => Err(format!("{} messages are waiting; {}", unsent.len(), refused.error)),
        None => Ok(way),
    }
}

async fn model(pipeline: &Pipeline) -> Finding {
    if !pipeline.workspace.has_model() {
        return Ok("none is set, so repair is by search alone".into());
    }
    let outfit = pipeline.outfit().map_err(|error| error.to_string())?;
    let mut models = vec![&outfit.doer, &outfit.teacher];
    models.dedup_by_key(|model| &model.name);
    for model in &models {
        model.examine(&outfit.meter).await.map_err(|error| format!("{}: {error}", model.name))?;
    }
    let names: Vec<&str> = models.iter().map(|model| model.name.as_str()).collect();
    Ok(format!("{} answered; {}", names.join(" and "), outfit.meter.spend()))
}
