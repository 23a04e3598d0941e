//! `validate`

use serde_json::json;

use super::context::{Context, Exit};
use super::terminal::{self, say};
use crate::outcome::Cause;
use crate::secret::scrub;

pub async fn run(context: &Context) -> Exit {
    let workspace = context.workspace().await?;
    if workspace.skills.is_empty() {
        return Err(workspace.nothing_to_run().into());
    }
    let problems = workspace.problems();
    let warnings = problems.warnings.iter().chain(&problems.unset).map(|warning| ("warning", warning));
    for (level, diagnostic) in warnings.chain(problems.errors.iter().map(|error| ("error", error))) {
        terminal::complain(diagnostic, level);
        if context.json {
            terminal::json(&json!({"level": level, "message": scrub(diagnostic.to_string())}));
        }
    }
    let (skills, errors, warnings) =
        (workspace.skills.len(), problems.errors.len(), problems.warnings.len() + problems.unset.len());
    let count = |count: usize, noun: &str| format!("{count} {noun}{}", if count == 1 { "" } else { "s" });
    match context.json {
        true => terminal::json(&json!({"skills": skills, "errors": errors, "warnings": warnings})),
        false => say(format_args!(
            "{}: {}, {}",
            count(skills, "skill"),
            count(errors, "error"),
            count(warnings, "warning")
        )),
    }
    Ok(if errors == 0 { 0 } else { Cause::Config.exit_code() })
}
