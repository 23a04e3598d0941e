//! The steps that `heal`, `learn` and `optimize` share, before and after the search for a change.

use tokio::time::Instant;

use super::args::RepairArgs;
use super::context::Context;
use super::output::progress::Progress;
use super::output::repairs;
use super::output::terminal::{self, Format};
use crate::clock;
use crate::diagnostic::Diagnostic;
use crate::outcome::{Aim, Repair, RepairReport};
use crate::records::RunRecord;
use crate::responses::ChangeResponse;
use crate::services::checks::Trigger;
use crate::services::{ChangeActions, ServiceError, Services};
use crate::workspace::Workspace;

/// One run of `heal`, `learn` or `optimize`.
pub struct RepairSession {
    pub services: Services,
    pub progress: Progress,
    aim: Aim,
    actions: ChangeActions,
    format: Format,
    started: Instant,
}

impl RepairSession {
    pub async fn start(
        context: &Context,
        aim: Aim,
        args: RepairArgs,
    ) -> Result<Self, ServiceError> {
        Self::start_in(context.workspace().await?, context, aim, args)
    }

    /// Starts with a workspace that is loaded already.
    pub fn start_in(
        workspace: Workspace,
        context: &Context,
        aim: Aim,
        args: RepairArgs,
    ) -> Result<Self, ServiceError> {
        let started = Instant::now();
        if args.no_model && aim != Aim::Repair {
            let error = Diagnostic::new("only a model can do this").help("leave out --no-model");
            return Err(error.into());
        }

        let services = context.services_for(workspace, args.browser)?;
        let progress = Progress::start();

        // A broken policy file is reported before any work is done.
        services.workspace().policy.as_ref()?;

        Ok(Self {
            services: services.with_approvals(args.approve.approvals(&progress)),
            progress,
            aim,
            actions: args.actions,
            format: context.format,
            started,
        })
    }

    /// Checks the skill, and prints its failure if it has one.
    pub async fn check(&self, skill: &str) -> Result<RunRecord, ServiceError> {
        self.progress.set_message(format!("checking {skill}"));
        let record = self.services.checks().check(skill, Trigger::Manual).await?;

        if let Some(cause) = record.run.cause
            && let Some(mut report) = record.trace.report.clone()
        {
            // The `next` note would advise the repair that is about to start.
            if self.aim == Aim::Repair && cause.is_repairable() {
                report.notes.retain(|(heading, _)| heading != "next");
            }
            self.progress
                .suspend(|| terminal::eprint_diagnostic(&report, record.run.verdict.name()));
        }
        Ok(record)
    }

    /// Proposes and applies the change as the flags ask, and prints the result.
    ///
    /// `failure` is the failed check that the change repairs, if it is a repair.
    pub async fn finish(
        &self,
        skill: &str,
        report: &RepairReport,
        failure: Option<&RunRecord>,
    ) -> Result<(), ServiceError> {
        self.progress.clear();

        let proposals = self.services.proposals();
        let proposal = proposals.act_on(report, failure, self.actions).await?;
        let mut response = ChangeResponse::new(
            self.services.workspace(),
            skill,
            self.aim,
            report,
            proposal.as_ref(),
        );
        response.duration_ms = clock::millis(self.started.elapsed());

        if self.format.is_json() {
            terminal::print_json(&response);
            return Ok(());
        }
        let evidence_root = self.services.workspace().state.evidence_folder("");
        repairs::print_outcome(&response, &report.result, &evidence_root);
        if let Some(repair) = report.result.repair() {
            self.print_actions_taken(&response, repair);
        }
        Ok(())
    }

    /// Prints whether the change was proposed or written, and how to take it if it was neither.
    fn print_actions_taken(&self, response: &ChangeResponse, repair: &Repair) {
        if let Some(proposal) = &response.proposal {
            terminal::print(format_args!("\nproposed: {}", proposal.location));
        } else if let Some(reason) = &response.reason {
            terminal::print(format_args!("\nnot proposed: {reason}"));
        } else if !repair.is_proven() {
            terminal::print(
                "\nNothing was written. Read the script, or add --propose to offer it for review.",
            );
        } else if !self.actions.apply {
            terminal::print(
                "\nNothing was written. Add --apply to write it, or --propose to offer it for review.",
            );
        }

        if self.actions.apply && repair.is_proven() {
            for change in &repair.changes {
                terminal::print(format_args!("wrote {}", change.path));
            }
            return;
        }

        // A change that a model found has cost money, so it is kept even if nobody asked for it.
        let used_model = response.study.is_some();
        if used_model
            && response.proposal.is_none()
            && let Some(path) = save_patch(repair)
        {
            terminal::print(format_args!(
                "To take it without paying again: git apply {path}"
            ));
        }
    }
}

/// Writes the change as a patch beside the model's evidence. Returns its path if that worked.
fn save_patch(repair: &Repair) -> Option<String> {
    let study = repair.study.as_ref()?;
    let path = format!("{}/change.patch", study.evidence);
    std::fs::write(&path, repair.patch()).ok()?;
    Some(path)
}
