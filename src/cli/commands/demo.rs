//! `demo`: runs the walkthrough in a temporary workspace, and then serves its dashboard.

use std::io;
use std::net::SocketAddr;
use std::sync::Arc;

use tempfile::TempDir;

use crate::cli::args::BrowserArgs;
use crate::cli::context::Context;
use crate::cli::dashboard_address::DEFAULT_ADDRESS;
use crate::cli::exit::{CommandResult, SUCCESS};
use crate::cli::output::terminal::{self, BOLD, DIM, Format, Line, PLAIN};
use crate::cli::output::{repairs, runs};
use crate::cli::serving::{DaemonOptions, run_daemon};
use crate::cli::signals::stop_requested;
use crate::daemon::Role;
use crate::demo::{DemoEvent, Ending, ShopControls, run_walkthrough};
use crate::diagnostic::Diagnostic;
use crate::outcome::exit_code;
use crate::store::DaemonGuard;
use crate::workspace::{DEMO_SITE_VARIABLE, Workspace, write_demo};

const NEXT_STEP: &str =
    "run `skillkeeper init` in a new folder, and point its example at your own site.";

#[derive(clap::Args)]
pub struct Args {
    /// Exit after the walkthrough; otherwise the shop and a dashboard stay up
    #[arg(long)]
    pub once: bool,

    /// Where the dashboard is then served [default: 127.0.0.1:7420]
    #[arg(long, value_name = "ADDRESS", conflicts_with = "once")]
    listen: Option<SocketAddr>,

    #[command(flatten)]
    browser: BrowserArgs,
}

pub async fn run(context: &Context, args: Args) -> CommandResult {
    let folder = create_workspace()
        .map_err(|error| Diagnostic::new(format!("cannot make the demo's workspace: {error}")))?;
    let shop = context.demo_shop().await?;
    let mut workspace = Workspace::load(folder.path())?;
    workspace.set_variable_default(DEMO_SITE_VARIABLE, &shop.url);

    let services = context.services_for(workspace, args.browser)?;
    let store_server = DaemonGuard::start(services.store()).await?;
    let services = services.with_store(&store_server.store);

    let show = match context.format {
        Format::Text => print_event,
        Format::Json => print_event_as_json,
    };
    let ending = tokio::select! {
        ending = run_walkthrough(&services, shop, &show) => ending?,
        () = stop_requested() => return Ok(SUCCESS),
    };
    let repaired_services = match ending {
        Ending::Completed(services) => *services,
        Ending::CheckFailed(cause) => return Ok(exit_code(cause)),
    };

    if args.once {
        Line::new(BOLD, "\nNext: ")
            .append(PLAIN, NEXT_STEP)
            .eprint();
        return Ok(SUCCESS);
    }

    let options = DaemonOptions {
        role: Role::default(),
        address: Some(args.listen.unwrap_or(DEFAULT_ADDRESS)),
        demo_controls: Some(Arc::new(ShopControls::new(Arc::clone(shop)))),
    };
    run_daemon(repaired_services, options, stop_requested()).await
}

fn create_workspace() -> io::Result<TempDir> {
    let folder = tempfile::Builder::new()
        .prefix("skillkeeper-demo-")
        .tempdir()?;
    write_demo(folder.path())?;
    Ok(folder)
}

fn print_event(event: DemoEvent) {
    match event {
        DemoEvent::Heading(text) => Line::new(BOLD, format_args!("\n{text}\n")).print(),
        DemoEvent::Check(record) => runs::print_check(record, Format::Text),
        DemoEvent::Repair(repair) => repairs::print_repair(repair),
        DemoEvent::Note(text) => terminal::print(text),
        DemoEvent::Message(message) => {
            let email = format!("Subject: {}\n\n{}", message.subject, message.text);
            for line in email.lines() {
                Line::new(DIM, "│ ").append(PLAIN, line).print();
            }
        }
    }
}

/// Prints a check's run. The other events have no JSON form.
fn print_event_as_json(event: DemoEvent) {
    if let DemoEvent::Check(record) = event {
        terminal::print_json(&record.run);
    }
}
