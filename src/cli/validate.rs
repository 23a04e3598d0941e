//! `validate`

use serde_json::json;

use super::context::{BrowserFlags, Context, Exit};
use super::terminal::{self, say};
use crate::diagnostic::{Diagnostic, counted};
use crate::outcome::Cause;
use crate::secret::scrub;

pub async fn run(context: &Context) -> Exit {
    let workspace = context.workspace().await?;
    if workspace.skills.is_empty() {
        return Err(workspace.nothing_to_run().into());
    }
    let mut problems = workspace.problems();
    problems.warnings.extend(workspace.surprises());
    let pipeline = context.pipeline_over(workspace.clone(), BrowserFlags::default());
    let is_new = |error: &Diagnostic| {
        problems
            .errors
            .iter()
            .chain(&problems.unset)
            .all(|known| known.title != error.title)
    };
    let unusable = pipeline
        .ok()
        .and_then(|pipeline| pipeline.check_channels().err())
        .filter(is_new);
    problems.errors.extend(unusable);
    let warnings = problems
        .warnings
        .iter()
        .chain(&problems.unset)
        .map(|warning| ("warning", warning));
    for (level, diagnostic) in warnings.chain(problems.errors.iter().map(|error| ("error", error)))
    {
        terminal::complain(diagnostic, level);
        if context.json {
            terminal::json(&json!({"level": level, "message": scrub(diagnostic.to_string())}));
        }
    }
    let (skills, errors, warnings) = (
        workspace.skills.len(),
        problems.errors.len(),
        problems.warnings.len() + problems.unset.len(),
    );
    match context.json {
        true => terminal::json(&json!({"skills": skills, "errors": errors, "warnings": warnings})),
        false => say(format_args!(
            "{}: {}, {}",
            counted(skills, "skill"),
            counted(errors, "error"),
            counted(warnings, "warning")
        )),
    }
    Ok(if errors == 0 {
        0
    } else {
        Cause::Config.exit_code()
    })
}
