//! `validate`: checks the workspace's files, without running anything.

use serde_json::json;

use crate::cli::args::BrowserArgs;
use crate::cli::context::Context;
use crate::cli::exit::{CommandResult, SUCCESS};
use crate::cli::output::terminal::{self, Format};
use crate::diagnostic::{Diagnostic, counted};
use crate::outcome::Cause;
use crate::secret::scrub;
use crate::workspace::Workspace;

pub async fn run(context: &Context) -> CommandResult {
    let workspace = context.workspace().await?;
    if workspace.skills.is_empty() {
        return Err(workspace.nothing_to_run().into());
    }

    let problems = workspace.problems();
    let mut errors = problems.errors;
    let mut warnings = problems.warnings;
    warnings.extend(workspace.lints());

    if let Some(error) = find_channel_error(context, &workspace) {
        let mut reported = errors.iter().chain(&problems.unset);
        if !reported.any(|known| known.title == error.title) {
            errors.push(error);
        }
    }

    // An unset secret or variable is only a warning: the files may be meant for another machine.
    warnings.extend(problems.unset);

    for warning in &warnings {
        print_problem(warning, "warning", context.format);
    }
    for error in &errors {
        print_problem(error, "error", context.format);
    }

    if context.format.is_json() {
        terminal::print_json(&json!({
            "skills": workspace.skills.len(),
            "errors": errors.len(),
            "warnings": warnings.len(),
        }));
    } else {
        terminal::print(format_args!(
            "{}: {}, {}",
            counted(workspace.skills.len(), "skill"),
            counted(errors.len(), "error"),
            counted(warnings.len(), "warning")
        ));
    }

    if errors.is_empty() {
        Ok(SUCCESS)
    } else {
        Ok(Cause::Config.exit_code())
    }
}

/// Returns why the alert channels cannot be set up. They are not tested if the services cannot be.
fn find_channel_error(context: &Context, workspace: &Workspace) -> Option<Diagnostic> {
    let services = context
        .services_for(workspace.clone(), BrowserArgs::default())
        .ok()?;
    services.channels().validate().err()
}

fn print_problem(problem: &Diagnostic, level: &str, format: Format) {
    terminal::eprint_diagnostic(problem, level);
    if format.is_json() {
        terminal::print_json(&json!({"level": level, "message": scrub(problem.to_string())}));
    }
}
