//! `demo`

use std::net::SocketAddr;
use std::sync::Arc;

use super::context::{BrowserFlags, Context, Exit, stop_requested};
use super::terminal::{self, FAINT, Line, PLAIN, STRONG, say};
use super::{present, serve, token};
use crate::daemon::Role;
use crate::demo::{Levers, Scene, tour};
use crate::diagnostic::Diagnostic;
use crate::outcome::exit_code;
use crate::store::Lender;
use crate::workspace::{DEMO_SITE_VARIABLE, Workspace, write_demo};

#[derive(clap::Args)]
pub struct Args {
    /// Exit when the story is over; otherwise the shop and a dashboard stay up
    #[arg(long)]
    pub once: bool,
    /// Where the dashboard is then served [default: 127.0.0.1:7420]
    #[arg(long, value_name = "ADDRESS", conflicts_with = "once")]
    listen: Option<SocketAddr>,
    #[command(flatten)]
    browser: BrowserFlags,
}

pub async fn run(context: &Context, args: Args) -> Exit {
    let failed = |error| Diagnostic::new(format!("cannot make the demo's workspace: {error}"));
    let folder = tempfile::Builder::new()
        .prefix("skillkeeper-demo-")
        .tempdir()
        .map_err(failed)?;
    write_demo(folder.path()).map_err(failed)?;
    let (shop, mut workspace) = (context.shop().await?, Workspace::load(folder.path())?);
    workspace.suggest(DEMO_SITE_VARIABLE, &shop.url);
    let pipeline = context.pipeline_over(workspace, args.browser)?;
    let lender = Lender::start(&pipeline.store).await?;
    let pipeline = pipeline.with_store(&lender.store);

    let show = |scene: Scene| {
        if context.json {
            print_json(scene)
        } else {
            print(scene)
        }
    };
    let pipeline = tokio::select! {
        toured = tour(&pipeline, shop, &show) => match toured? {
            Ok(pipeline) => pipeline,
            Err(checked) => return Ok(exit_code(checked.run.cause)),
        },
        () = stop_requested() => return Ok(0),
    };
    if args.once {
        Line::new(STRONG, "\nNext: ")
            .then(
                PLAIN,
                "run `skillkeeper init` in a new folder, and point its example at your own site.",
            )
            .aside();
        return Ok(0);
    }
    let address = args.listen.unwrap_or(token::USUAL_ADDRESS);
    let levers = Arc::new(Levers(Arc::clone(shop)));
    serve::until_stopped(
        pipeline,
        Role::default(),
        Some(address),
        Some(levers),
        stop_requested(),
    )
    .await
}

fn print(scene: Scene) {
    match scene {
        Scene::Heading(text) => Line::new(STRONG, format_args!("\n{text}\n")).print(),
        Scene::Check(checked) => present::check(checked, false),
        Scene::Repair(repair) => present::repair(repair),
        Scene::Remark(text) => say(text),
        Scene::Message(letter) => {
            let text = format!("Subject: {}\n\n{}", letter.subject, letter.text);
            text.lines()
                .for_each(|line| Line::new(FAINT, "│ ").then(PLAIN, line).print());
        }
    }
}

fn print_json(scene: Scene) {
    if let Scene::Check(checked) = scene {
        terminal::json(&checked.run);
    }
}
