//! `record`: turns what the user does in a window into a skill, and replays it to verify it.

use std::sync::Arc;

use serde_json::json;

use crate::browser::BrowserPool;
use crate::cli::args::BrowserArgs;
use crate::cli::context::Context;
use crate::cli::exit::{CommandResult, report_window_fault};
use crate::cli::output::keyboard::Keyboard;
use crate::cli::output::progress::Progress;
use crate::cli::output::runs;
use crate::cli::output::terminal::{self, BOLD, DIM, Format, GOOD, Line, PLAIN, WARNING};
use crate::diagnostic::one_line;
use crate::outcome::exit_code;
use crate::recorder::{self, Recording};
use crate::runner::Fault;
use crate::services::repairs::VerifiedRecording;
use crate::skills::{ContractDraft, SkillBuilder};
use crate::template::Template;
use crate::workspace::Workspace;

const INSTRUCTIONS: &str = "Do the job in the window. Hold Alt and click a value to read it. \
    Then press Enter here, or close the window.";

const EXAMPLES: &str = "Example:
  skillkeeper record shop/find-price --site https://shop.example.com";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The id of the new skill
    skill: String,

    /// Where the job starts
    #[arg(long, value_name = "URL")]
    site: String,

    /// What the job is; by default the words of the id
    #[arg(long, value_name = "TEXT")]
    goal: Option<String>,

    /// Text that the last page must show; without this you are asked
    #[arg(long, value_name = "TEXT")]
    see: Vec<String>,

    /// A saved session to start from
    #[arg(long, value_name = "NAME")]
    session: Option<String>,
}

pub async fn run(context: &Context, args: Args) -> CommandResult {
    let id = args.skill;
    let mut workspace = context.workspace().await?;

    // An id that is invalid or taken is refused before the user does any work.
    workspace.new_folder(&id)?;

    let contract_draft = ContractDraft {
        goal: args.goal.unwrap_or_else(|| goal_from_id(&id)),
        site: Some(args.site),
        see: args.see,
        session: args.session,
        ..ContractDraft::default()
    };
    let mut keyboard = Keyboard::new();
    let recording = match record_in_window(&workspace, &id, contract_draft, &mut keyboard).await {
        Ok(recording) => recording,
        Err(fault) => return report_window_fault(fault),
    };

    let mut builder = recording.builder;
    if builder.contract.see.is_empty() {
        builder.contract.see =
            ask_for_expected_texts(&builder, &recording.suggested_expectations, &mut keyboard)
                .await;
    }
    builder.finish_expectations();

    let mut files = builder.to_files();
    files.0.extend(recording.uploads.0);

    // The replay needs the passwords that were typed, which are written to no file.
    for (name, password) in &builder.passwords {
        workspace.set_variable_default(name, password);
    }

    let services = context.services_for(workspace, BrowserArgs::default())?;
    let progress = Progress::start();
    Line::new(DIM, "replaying it in a fresh browser").eprint();
    let verified = services.recordings().verify(&id, &files, &progress).await?;
    progress.clear();

    if context.format.is_json() {
        print_result_as_json(&verified, &builder.contract);
    } else {
        print_result(&verified, &builder.contract);
    }
    Ok(exit_code(verified.record.run.cause))
}

/// Turns `shop/find-price` into `find price`.
fn goal_from_id(id: &str) -> String {
    let name = id.rsplit('/').next().unwrap_or(id);
    name.replace(['-', '_'], " ")
}

/// Opens a browser of its own, and records until the user presses Enter or closes the window.
async fn record_in_window(
    workspace: &Workspace,
    id: &str,
    contract_draft: ContractDraft,
    keyboard: &mut Keyboard,
) -> Result<Recording, Fault> {
    // The expected texts are left out, since they may name inputs that are yet to be typed.
    let draft_without_texts = ContractDraft {
        see: Vec::new(),
        ..contract_draft.clone()
    };
    let skill = workspace.skill_from_draft(id, &draft_without_texts)?;
    let mut run_context =
        workspace.run_context(Arc::<BrowserPool>::default(), workspace.store()?)?;
    run_context.browser.headed = true;

    terminal::eprint(INSTRUCTIONS);
    let enter_pressed = keyboard.wait_for_enter();
    let print_step = |step: &str| Line::new(DIM, format_args!("  {}", one_line(step))).eprint();
    let recording = recorder::record(
        &run_context,
        &skill,
        contract_draft,
        enter_pressed,
        &print_step,
    )
    .await;

    run_context.browsers.close().await;
    recording
}

/// Asks which texts a check should expect. Returns none if standard input is closed.
async fn ask_for_expected_texts(
    builder: &SkillBuilder,
    suggestions: &[String],
    keyboard: &mut Keyboard,
) -> Vec<String> {
    let question = match builder.steps.iter().find(|step| step.irreversible) {
        Some(step) => format!(
            "A check stops before `{step}`, which cannot be taken back. What must that page show?"
        ),
        None => "What must the last page show?".to_owned(),
    };
    Line::new(BOLD, format_args!("\n{question}")).eprint();

    for (index, text) in suggestions.iter().enumerate() {
        terminal::eprint(format_args!("  {}  {text}", index + 1));
    }
    let hint = if suggestions.is_empty() {
        "Type a text."
    } else {
        "Type numbers, or a text of your own. Enter alone takes the first."
    };
    Line::new(DIM, hint).eprint();

    match keyboard.read_line().await {
        Some(answer) => parse_answer(suggestions, answer.trim()),
        None => Vec::new(),
    }
}

/// Reads an answer as the numbers of suggestions, or else as a literal text. Returns templates.
///
/// An empty answer picks the first suggestion.
fn parse_answer(suggestions: &[String], answer: &str) -> Vec<String> {
    let mut picked = Vec::new();
    for word in answer.split([' ', ',']).filter(|word| !word.is_empty()) {
        let Some(suggestion) = suggestion_by_number(suggestions, word) else {
            return vec![Template::literal(answer).to_string()];
        };
        picked.push(suggestion.clone());
    }

    if picked.is_empty()
        && let Some(first) = suggestions.first()
    {
        picked.push(first.clone());
    }
    picked
}

/// Returns the suggestion that `word` numbers, counting from 1.
fn suggestion_by_number<'a>(suggestions: &'a [String], word: &str) -> Option<&'a String> {
    let number: usize = word.parse().ok()?;
    suggestions.get(number.checked_sub(1)?)
}

fn print_result_as_json(verified: &VerifiedRecording, contract_draft: &ContractDraft) {
    let run = &verified.record.run;
    let mut result = json!(run);
    result["saved"] = json!(run.verdict.passed());
    result["path"] = json!(verified.folder.to_string_lossy());
    result["secrets"] = json!(contract_draft.secrets);
    terminal::print_json(&result);
}

fn print_result(verified: &VerifiedRecording, contract_draft: &ContractDraft) {
    runs::print_check(&verified.record, Format::Text);
    if let Some(repair) = &verified.repair {
        for step in repair.steps.iter() {
            terminal::print(format_args!("  amended: {}", step.why));
        }
    }

    let run = &verified.record.run;
    if !run.verdict.passed() {
        let advice = format!(
            "\nIt did not replay, so it is no skill yet. \
             To fix it by hand, move it to skills/ from\n  {}",
            verified.folder.display()
        );
        Line::new(WARNING, advice).print();
        return;
    }

    Line::new(GOOD.bold(), "saved")
        .append(PLAIN, format_args!(" in skills/{}", run.skill))
        .print();
    if !contract_draft.secrets.is_empty() {
        terminal::print(format_args!(
            "What you typed is in no file. Set {} in the environment or in .env.",
            contract_draft.secrets.join(" and ")
        ));
    }
    if !contract_draft.is_settled {
        terminal::print("It expects nothing, so it is a draft. Add an `expect` to its check.yaml.");
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_answer_is_numbers_or_else_text() {
        let suggestions = ["Saved".to_owned(), "{{ name }}".to_owned()];
        for (answer, expected) in [
            ("", "Saved"),
            ("2, 1", "{{ name }}|Saved"),
            ("404", "404"),
            ("1 left", "1 left"),
            ("{{", "{{ '{{' }}"),
        ] {
            assert_eq!(parse_answer(&suggestions, answer).join("|"), expected);
        }
    }
}
