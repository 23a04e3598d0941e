//! Runs a command that uses the Playwright library, and records its calls as a baseline.

use super::watcher::Watcher;
use crate::playwright::{HookMode, HookServer, Launch, LaunchEvent, Mode, SourceFiles};
use crate::process::{Environment, ProgramOutput};
use crate::runner::baseline::CaseRecording;
use crate::runner::execution::Execution;
use crate::runner::fault::Fault;
use crate::runner::programs::start::{build_command, cannot_start, code_folder};

/// Returns what the script has left, and its recording. That has no calls if it made none.
pub async fn record_script(
    execution: Execution<'_>,
    mut environment: Environment,
) -> Result<(ProgramOutput, CaseRecording), Fault> {
    let skill = execution.skill;
    let (folder, relative_folder) = code_folder(skill);
    let hooks = HookServer::start()?;
    hooks.add_variables(&mut environment, HookMode::ObserveScript);

    let command = build_command(skill, &folder, &environment);
    let mut launch =
        Launch::with_hooks(command, hooks).map_err(|error| cannot_start(skill, &error))?;
    let files = SourceFiles::new(&folder, &relative_folder);
    let mut watcher = Watcher::new(execution, files, true);

    let follow = async {
        let LaunchEvent::Connected { mut connection, .. } = launch.next_event().await else {
            return;
        };
        connection.set_mode(Mode::Check).await;
        tokio::join!(
            watcher.watch(connection),
            ignore_further_processes(&mut launch)
        );
    };
    // A script that is still running shows in its output, which then has no status.
    let _ = tokio::time::timeout(skill.contract().timeout().0, follow).await;
    Ok((launch.finish().await, watcher.recording()))
}

/// Waits for the script's end. Only the first of its processes to make a call is observed.
async fn ignore_further_processes(launch: &mut Launch) {
    while let LaunchEvent::Connected { mut connection, .. } = launch.next_event().await {
        connection.set_mode(Mode::Ignore).await;
    }
}
