//! The entry point: parses the arguments, runs a command and returns its exit code.

use std::process::ExitCode;
use std::time::Duration;

use clap::Parser;

use super::commands::Cli;
use super::context::Context;
use super::exit::{self, INTERRUPTED};
use super::logging::{self, LogStyle};
use super::output::terminal::Format;
use super::signals::stop_requested;
use crate::runner::save_interrupted_sessions;

/// A repair nests many futures, whose frames are large in a debug build. The daemon and the MCP
/// server run one on a worker thread, which needs as much stack as the main thread has.
const THREAD_STACK_SIZE: usize = 8 << 20;

/// How long the exit waits for blocked threads, such as one that reads standard input.
const SHUTDOWN_TIMEOUT: Duration = Duration::from_millis(200);

/// Runs the `skillkeeper` program with this process's arguments.
pub fn main() -> ExitCode {
    let Cli {
        root,
        environment,
        json,
        command,
    } = Cli::parse();

    let log_style = if !command.is_daemon() {
        LogStyle::Command
    } else if json {
        LogStyle::DaemonJson
    } else {
        LogStyle::DaemonText
    };
    logging::start(log_style);

    let format = if json || command.always_prints_json() {
        Format::Json
    } else {
        Format::Text
    };
    let context = Context::new(root, environment, format);

    let runtime = tokio::runtime::Builder::new_multi_thread()
        .enable_all()
        .thread_stack_size(THREAD_STACK_SIZE)
        .build()
        .expect("the system can start threads");
    let result = runtime.block_on(async {
        let stops_at_once = !command.shuts_down_gracefully();
        let result = tokio::select! {
            result = command.run(&context) => result,
            () = stop_requested(), if stops_at_once => Ok(INTERRUPTED),
        };
        save_interrupted_sessions().await;
        context.browsers.close().await;
        result
    });
    runtime.shutdown_timeout(SHUTDOWN_TIMEOUT);

    let code = result.unwrap_or_else(|error| exit::report_error(error, format));
    ExitCode::from(code)
}
