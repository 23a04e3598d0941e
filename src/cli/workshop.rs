//! What `heal`, `learn` and `optimize` share: their flags, their progress, and what is done with a change.

use indicatif::ProgressBar;
use tokio::time::Instant;

use super::approve::ApproveFlag;
use super::context::{BrowserFlags, Context};
use super::present;
use super::terminal::{self, BAD, FAINT, GOOD, Line, PLAIN, WARY, say};
use crate::clock;
use crate::diagnostic::{Diagnostic, one_line};
use crate::outcome::{Aim, Cause, Iteration, Repair, RepairOutcome, RepairReport};
use crate::pipeline::{ChangeAnswer, Checked, Delivery, Error, Occasion, Pipeline, Watcher};
use crate::secret::scrub;

#[derive(Clone, Copy, clap::Args)]
pub struct ChangeFlags {
    #[command(flatten)]
    delivery: Delivery,
    /// Call no model: repair by search alone
    #[arg(long)]
    pub no_model: bool,
    #[command(flatten)]
    approve: ApproveFlag,
    #[command(flatten)]
    browser: BrowserFlags,
}

pub struct Workshop {
    pub pipeline: Pipeline,
    pub progress: Progress,
    aim: Aim,
    flags: ChangeFlags,
    json: bool,
    started: Instant,
}

/// A spinner on a terminal, and plain lines elsewhere.
pub struct Progress(pub ProgressBar);

impl Watcher for Progress {
    fn progress(&self, line: &str) {
        match self.0.is_hidden() {
            true => Line::new(FAINT, one_line(line)).aside(),
            false => self.0.set_message(one_line(&scrub(line))),
        }
    }

    fn iteration(&self, iteration: &Iteration) {
        let [number, _, score, turns, time, cost] = iteration.cells();
        let (style, verdict) = if iteration.passed {
            (GOOD, "pass")
        } else {
            (WARY, "fail")
        };
        let row = Line::new(style.bold(), format_args!("iteration {number}: {verdict}"))
            .then(
                PLAIN,
                format_args!("  score {score:>3}  turns {turns:>2}  {time:>6}  cost {cost}"),
            )
            .then(
                WARY,
                if iteration.reverted {
                    "  (worse, so taken back)"
                } else {
                    ""
                },
            );
        let remarks = iteration.hypothesis.iter().chain([&iteration.outcome]);
        let row = remarks.fold(row, |row, remark| {
            row.then(FAINT, format_args!("\n  {}", one_line(remark)))
        });
        self.0.suspend(|| row.aside());
    }
}

impl Workshop {
    pub async fn open(context: &Context, aim: Aim, flags: ChangeFlags) -> Result<Self, Error> {
        let started = Instant::now();
        if flags.no_model && aim != Aim::Repair {
            return Err(Diagnostic::new("only a model can do this")
                .help("leave out --no-model")
                .into());
        }
        let (pipeline, spinner) = (
            context.pipeline_over(context.workspace().await?, flags.browser)?,
            terminal::spinner(),
        );
        pipeline.workspace.policy.as_ref()?;
        let pipeline = pipeline.with_approvals(flags.approve.approvals(&spinner));
        Ok(Self {
            pipeline,
            progress: Progress(spinner),
            aim,
            flags,
            json: context.json,
            started,
        })
    }

    /// Checks the skill, and shows its failure if it has one.
    pub async fn check(&self, skill: &str) -> Result<Checked, Error> {
        self.progress.0.set_message(format!("checking {skill}"));
        let checked = self.pipeline.check(skill, Occasion::Asked).await?;
        if let Some((cause, mut report)) = checked.run.cause.zip(checked.trace.report.clone()) {
            let is_under_way = self.aim == Aim::Repair && Cause::is_repairable(cause);
            report
                .notes
                .retain(|(heading, _)| heading != "next" || !is_under_way);
            self.progress
                .0
                .suspend(|| terminal::complain(&report, checked.run.verdict.name()));
        }
        Ok(checked)
    }

    /// Proposes and writes as the flags say, and prints the result. `failure` is what a repair mends.
    pub async fn close(
        &self,
        skill: &str,
        healing: &RepairReport,
        failure: Option<&Checked>,
    ) -> Result<(), Error> {
        self.progress.0.finish_and_clear();
        let answer = self
            .pipeline
            .hand_over(skill, self.aim, healing, failure, self.flags.delivery)
            .await?;
        let answer = ChangeAnswer {
            duration_ms: clock::millis(self.started.elapsed()),
            ..answer
        };
        if self.json {
            terminal::json(&answer)
        } else {
            self.show(&answer, &healing.result)
        }
        Ok(())
    }

    fn show(&self, answer: &ChangeAnswer, result: &RepairOutcome) {
        let style = if result.reason().is_some() { BAD } else { GOOD };
        let heading = Line::new(style.bold(), answer.result.replace('_', " "))
            .then(PLAIN, format_args!(": {}", answer.skill));
        heading
            .then(
                FAINT,
                format_args!(" in {}", present::took(answer.duration_ms)),
            )
            .print();
        match result.repair() {
            Some(repair) => present::repair(repair),
            None => answer
                .reason
                .iter()
                .for_each(|reason| say(format_args!("  {reason}"))),
        }
        if let Some(study) = answer.study {
            say(format_args!(
                "model: {}\n       each turn is in {}",
                study.spend, study.evidence
            ));
        }
        let Some(repair) = result.repair() else {
            return;
        };
        match (&answer.proposal, &answer.reason) {
            (Some(proposal), _) => say(format_args!("\nproposed: {}", proposal.location)),
            (None, Some(why)) => say(format_args!("\nnot proposed: {why}")),
            (None, None) if self.flags.delivery.apply => {}
            (None, None) => say(
                "\nNothing was written. Add --apply to write it, or --propose to offer it for review.",
            ),
        }
        if self.flags.delivery.apply {
            repair
                .changes
                .iter()
                .for_each(|change| say(format_args!("wrote {}", change.path)));
        } else if let Some(patch) = answer
            .study
            .filter(|_| answer.proposal.is_none())
            .and_then(|_| self.keep(repair))
        {
            say(format_args!(
                "To take it without paying again: git apply {patch}"
            ));
        }
    }

    fn keep(&self, repair: &Repair) -> Option<String> {
        let path = format!("{}/change.patch", repair.study.as_ref()?.evidence);
        std::fs::write(&path, repair.patch()).ok().map(|()| path)
    }
}
