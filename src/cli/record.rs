//! `record`

use std::sync::Arc;

use serde_json::json;

use super::context::{BrowserFlags, Context, Exit};
use super::present;
use super::terminal::{self, FAINT, GOOD, Keyboard, Line, PLAIN, STRONG, WARY, say};
use super::workshop::Progress;
use crate::browser::Browsers;
use crate::diagnostic::{Diagnostic, one_line};
use crate::outcome::{Cause, exit_code};
use crate::pipeline::{Error, Rehearsal};
use crate::recorder::{self, Recording};
use crate::runner::Fault;
use crate::skills::{Sketch, Transcript};
use crate::template::Template;
use crate::workspace::Workspace;

const HOW: &str = "Do the job in the window. Hold Alt and click a value to read it. Then press Enter here, or close the window.";

#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  skillkeeper record shop/find-price --site https://shop.example.com"
)]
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

pub async fn run(
    context: &Context,
    Args {
        skill: id,
        site,
        goal,
        see,
        session,
    }: Args,
) -> Exit {
    let mut workspace = context.workspace().await?;
    workspace.new_folder(&id)?;
    let goal = goal.unwrap_or_else(|| {
        id.rsplit('/')
            .next()
            .unwrap_or(&id)
            .replace(['-', '_'], " ")
    });
    let sketch = Sketch {
        goal,
        site: Some(site),
        see,
        session,
        ..Sketch::default()
    };
    let mut keyboard = terminal::keyboard();
    let Recording {
        mut transcript,
        uploads,
        offers,
    } = match in_a_window(&workspace, &id, sketch, &mut keyboard).await? {
        Ok(recording) => recording,
        Err(Fault::Config(error)) => return Err(error.into()),
        Err(fault) => {
            terminal::complain(&Diagnostic::new(fault.to_string()), "error");
            return Ok(Cause::Browser.exit_code());
        }
    };
    if transcript.sketch.see.is_empty() {
        transcript.sketch.see = ask(&transcript, &offers, &mut keyboard).await;
    }
    transcript.settle();
    let mut files = transcript.bundle();
    files.0.extend(uploads.0);
    transcript
        .passwords
        .iter()
        .for_each(|(name, password)| workspace.suggest(name, password));

    let (pipeline, progress) = (
        context.pipeline_over(workspace, BrowserFlags::default())?,
        Progress(terminal::spinner()),
    );
    Line::new(FAINT, "replaying it in a fresh browser").aside();
    let rehearsal = pipeline.rehearse(&id, &files, &progress).await?;
    progress.0.finish_and_clear();
    conclude(&rehearsal, &transcript, context.json);
    Ok(exit_code(rehearsal.checked.run.cause))
}

async fn in_a_window(
    workspace: &Workspace,
    id: &str,
    sketch: Sketch,
    keyboard: &mut Keyboard,
) -> Result<Result<Recording, Fault>, Error> {
    // The texts to see may name inputs that are yet to be typed.
    let skill = workspace.sketched(
        id,
        &Sketch {
            see: Vec::new(),
            ..sketch.clone()
        },
    )?;
    let mut run_context = workspace.run_context(Arc::<Browsers>::default(), workspace.store()?)?;
    run_context.browser.headed = true;
    Line::new(PLAIN, HOW).aside();
    let entered = terminal::enter_pressed(keyboard);
    let show = |line: &str| Line::new(FAINT, format_args!("  {}", one_line(line))).aside();
    let recording = recorder::record(&run_context, &skill, sketch, entered, &show).await;
    run_context.browsers.close().await;
    Ok(recording)
}

async fn ask(transcript: &Transcript, offers: &[String], keyboard: &mut Keyboard) -> Vec<String> {
    let question = match transcript.steps.iter().find(|step| step.irreversible) {
        Some(step) => {
            format!(
                "A check stops before `{step}`, which cannot be taken back. What must that page show?"
            )
        }
        None => "What must the last page show?".into(),
    };
    Line::new(STRONG, format_args!("\n{question}")).aside();
    offers
        .iter()
        .zip(1..)
        .for_each(|(text, number)| Line::new(PLAIN, format_args!("  {number}  {text}")).aside());
    let hint = if offers.is_empty() {
        "Type a text."
    } else {
        "Type numbers, or a text of your own. Enter alone takes the first."
    };
    Line::new(FAINT, hint).aside();
    keyboard
        .next_line()
        .await
        .ok()
        .flatten()
        .map(|answer| chosen(offers, answer.trim()))
        .unwrap_or_default()
}

fn chosen(offers: &[String], answer: &str) -> Vec<String> {
    let offer = |word: &str| {
        offers
            .get(word.parse::<usize>().ok()?.checked_sub(1)?)
            .cloned()
    };
    let picked: Option<Vec<String>> = answer
        .split([' ', ','])
        .filter(|word| !word.is_empty())
        .map(offer)
        .collect();
    match picked {
        Some(none) if none.is_empty() => offers.iter().take(1).cloned().collect(),
        Some(picked) => picked,
        None => vec![Template::literal(answer).to_string()],
    }
}

fn conclude(
    Rehearsal {
        checked,
        amended,
        folder,
    }: &Rehearsal,
    transcript: &Transcript,
    as_json: bool,
) {
    let (is_saved, secrets) = (checked.run.verdict.passed(), &transcript.sketch.secrets);
    if as_json {
        let mut line = json!(checked.run);
        (line["saved"], line["path"], line["secrets"]) = (
            is_saved.into(),
            folder.to_string_lossy().into(),
            json!(secrets),
        );
        return terminal::json(&line);
    }
    present::check(checked, false);
    amended
        .iter()
        .flat_map(|repair| repair.steps.iter())
        .for_each(|step| say(format_args!("  amended: {}", step.why)));
    if !is_saved {
        let line = format!(
            "\nIt did not replay, so it is no skill yet. To mend it by hand, move it to skills/ from\n  {}",
            folder.display()
        );
        return Line::new(WARY, line).print();
    }
    Line::new(GOOD.bold(), "saved")
        .then(PLAIN, format_args!(" in skills/{}", checked.run.skill))
        .print();
    if !secrets.is_empty() {
        say(format_args!(
            "What you typed is in no file. Set {} in the environment or in .env.",
            secrets.join(" and ")
        ));
    }
    if !transcript.sketch.is_settled {
        say("It expects nothing, so it is a draft. Add an `expect` to its check.yaml.");
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_answer_is_numbers_or_else_text() {
        let offers = ["Saved".to_owned(), "{{ name }}".to_owned()];
        for (answer, wanted) in [
            ("", "Saved"),
            ("2, 1", "{{ name }}|Saved"),
            ("404", "404"),
            ("1 left", "1 left"),
            ("{{", "{{ '{{' }}"),
        ] {
            assert_eq!(chosen(&offers, answer).join("|"), wanted);
        }
    }
}
