//! `heal`

use serde::Serialize;
use tokio::time::Instant;

use super::context::{BrowserFlags, Context, Exit};
use super::present;
use super::terminal::{self, BAD, FAINT, GOOD, Line, PLAIN, say};
use crate::clock;
use crate::diagnostic::{Diagnostic, one_line};
use crate::health::Offer;
use crate::outcome::{Cause, Healed, Proof, Proposal, Repair, exit_code};
use crate::pipeline::{Occasion, Pipeline};
use crate::secret::{Scrubbed, scrub};

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  skillkeeper heal shop/find-price\n  skillkeeper heal shop/find-price --apply\n  skillkeeper heal shop/find-price --propose"
)]
pub struct Args {
    skill: String,
    /// Write the repair to the skill's files
    #[arg(long)]
    apply: bool,
    /// Open a pull request, or write a patch when GitHub is not set up
    #[arg(long)]
    propose: bool,
    /// Repair by search alone
    #[arg(long)]
    no_model: bool,
    #[command(flatten)]
    browser: BrowserFlags,
}

#[derive(Serialize)]
struct Answer<'a> {
    skill: &'a str,
    result: &'static str,
    by: Option<&'static str>,
    reason: Option<&'a Scrubbed>,
    diff: Option<Scrubbed>,
    trials: usize,
    model_calls: usize,
    duration_ms: u64,
    proposal: Option<&'a Proposal>,
    proof: Option<&'a Scrubbed<Proof>>,
}

pub async fn run(context: &Context, args: Args) -> Exit {
    let started = Instant::now();
    let pipeline = context.pipeline(args.browser).await?;
    let skill = pipeline.workspace.id(&args.skill)?;
    pipeline.workspace.policy.as_ref()?;

    let spinner = terminal::spinner();
    spinner.set_message(format!("checking {skill}"));
    let checked = pipeline.check(skill, Occasion::Asked).await?;
    let report = checked.trace.report.clone().filter(|_| checked.run.cause.is_some());
    if let Some(mut report) = report {
        report
            .notes
            .retain(|(heading, _)| heading != "next" || !checked.run.cause.is_some_and(Cause::is_repairable));
        spinner.suspend(|| terminal::complain(&report, checked.run.verdict.name()));
    }
    let progress = |line: &str| match spinner.is_hidden() {
        true => Line::new(FAINT, one_line(line)).aside(),
        false => spinner.set_message(one_line(&scrub(line))),
    };
    let healing = pipeline.heal(&checked.run, &progress).await?;
    spinner.finish_and_clear();

    let repair = healing.result.repair();
    let offer = match repair.filter(|_| args.propose) {
        Some(repair) => Some(pipeline.propose(&checked, repair).await?),
        None => None,
    };
    repair.filter(|_| args.apply).map(|repair| apply(&pipeline, repair)).transpose()?;
    let (proposal, obstacle) = match &offer {
        Some(Offer::Open(proposal)) => (Some(proposal), None),
        Some(Offer::Declined(why) | Offer::Failed { error: why, .. }) => (None, Some(why)),
        None => (None, None),
    };
    let answer = Answer {
        skill,
        result: healing.result.name(),
        by: repair.map(|_| "search"),
        reason: healing.result.reason().or(obstacle),
        diff: repair.map(Repair::diff),
        trials: healing.trials,
        model_calls: 0,
        duration_ms: clock::millis(started.elapsed()),
        proposal,
        proof: repair.map(|repair| &repair.proof),
    };
    if context.json {
        terminal::json(&answer)
    } else {
        show(&answer, &healing.result, args.apply)
    }
    Ok(if repair.is_some() { 0 } else { exit_code(checked.run.cause) })
}

fn apply(pipeline: &Pipeline, repair: &Repair) -> Result<(), Diagnostic> {
    let root = &pipeline.workspace.root;
    if let Some(change) = repair.changes.iter().find(|change| !change.fits(root)) {
        return Err(Diagnostic::new(format!(
            "{} was edited during the repair, so nothing was written",
            change.path
        ))
        .help("run heal again"));
    }
    repair.changes.iter().try_for_each(|change| {
        change.write(root).map_err(|error| Diagnostic::new(format!("cannot write {}: {error}", change.path)))
    })
}

fn show(answer: &Answer, result: &Healed, applied: bool) {
    let style = if result.reason().is_some() { BAD } else { GOOD };
    let heading = Line::new(style.bold(), answer.result.replace('_', " "))
        .then(PLAIN, format_args!(": {}", answer.skill));
    heading.then(FAINT, format_args!(" in {}", present::took(answer.duration_ms))).print();
    let Some(repair) = result.repair() else {
        return answer.reason.iter().for_each(|reason| say(format_args!("  {reason}")));
    };
    present::repair(repair);
    match (answer.proposal, answer.reason) {
        (Some(proposal), _) => say(format_args!("\nproposed: {}", proposal.location)),
        (None, Some(why)) => say(format_args!("\nnot proposed: {why}")),
        (None, None) if !applied => {
            say("\nNothing was written. Add --apply to write it, or --propose to offer it for review.")
        }
        (None, None) => {}
    }
    repair.changes.iter().filter(|_| applied).for_each(|change| say(format_args!("wrote {}", change.path)));
}
