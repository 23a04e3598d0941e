//! Hands one job to `healing`, with the baselines and the model that it needs.

use super::{Error, Pipeline};
use crate::agent::AgentContext;
use crate::clock;
use crate::diagnostic::Diagnostic;
use crate::formats::route::RouteSubject;
use crate::outcome::{Aim, Iteration, RepairOutcome, RepairReport, new_run_id};
pub use crate::repair::Watcher;
use crate::repair::{self, RepairContext, RepairRequest, Subject};
use crate::runner::Baseline;
use crate::secret::scrub;
use crate::skills::Skill;

/// For a job that nobody is looking at, on the skill that it names.
pub(super) struct Logged<'a>(pub &'a str);

impl Watcher for Logged<'_> {
    fn progress(&self, line: &str) {
        tracing::debug!("{}: {line}", self.0);
    }

    fn iteration(
        &self,
        Iteration {
            number,
            outcome,
            spend,
            ..
        }: &Iteration,
    ) {
        tracing::info!("{}: iteration {number}: {outcome} ({spend})", self.0);
    }
}

impl Logged<'_> {
    pub fn conclusion(&self, result: &RepairOutcome, aim: Aim) {
        let reason = result
            .reason()
            .map(|why| format!(": {why}"))
            .unwrap_or_default();
        tracing::info!("{}: {}{reason}", self.0, result.name(aim).replace('_', " "));
    }
}

pub(super) fn unattempted(why: impl AsRef<str>) -> RepairReport {
    RepairOutcome::NotAttempted(scrub(why)).into()
}

impl Pipeline {
    /// For one job, with an evidence folder of its own.
    pub fn agent_context(&self) -> Result<AgentContext, Diagnostic> {
        self.agent_context_for(&new_run_id(clock::now()))
    }

    pub(super) fn agent_context_for(&self, run: &str) -> Result<AgentContext, Diagnostic> {
        self.workspace.agent_context(
            &self.store,
            &self.approvals,
            self.run_context.evidence_folder(run),
        )
    }

    /// It changes none of the user's files.
    pub(super) async fn commission(
        &self,
        skill: &Skill,
        request: RepairRequest<'_>,
        watcher: &dyn Watcher,
    ) -> Result<RepairReport, Error> {
        let RepairRequest {
            aim,
            agent_context,
            earlier,
            ..
        } = request;
        let (mut baselines, mut resting) = (
            vec![(skill, self.store.value::<Baseline>(skill.id()).await?)],
            Vec::new(),
        );
        for other in self.sharing_a_route_with(skill) {
            match self.may_visit(other.id(), clock::now()).await? {
                true => baselines.push((other, self.store.value(other.id()).await?)),
                false => resting.push(other),
            }
        }
        let subjects: Vec<RouteSubject> = baselines
            .iter()
            .map(|(skill, baseline)| RouteSubject::new(skill, baseline.as_ref()))
            .collect();
        let context = RepairContext {
            subject: &subjects[0],
            related: subjects[1..]
                .iter()
                .map(|other| other as &dyn Subject)
                .collect(),
            resting,
            run_context: &self.run_context,
            budget: &self.workspace.policy.as_ref()?.budget,
            watcher,
        };
        let at = clock::now();
        let healing = repair::run(request, context).await;
        // One that only found the earlier repair still good is nothing new.
        if earlier.is_none() || healing.result.repair() != earlier {
            let folder = agent_context
                .and_then(|agent_context| agent_context.journal.folder.file_name()?.to_str());
            if let Some(folder) =
                folder.filter(|folder| self.run_context.evidence_folder(folder).exists())
            {
                self.share_evidence(folder).await;
            }
            let kept = self
                .keep_repair(
                    folder.map_or_else(|| new_run_id(at), String::from),
                    at,
                    skill.id(),
                    aim,
                    &healing,
                )
                .await;
            kept.unwrap_or_else(|error| tracing::warn!("the repair is not listed: {error}"));
        }
        metrics::counter!("skillkeeper_repairs_total", "skill" => skill.id().to_owned(), "result" => healing.result.name(aim))
            .increment(1);
        Ok(healing)
    }

    fn sharing_a_route_with<'a>(&'a self, skill: &'a Skill) -> impl Iterator<Item = &'a Skill> {
        let shares = |other: &Skill| {
            let mut routes = [skill.id()]
                .into_iter()
                .chain(skill.used.keys().map(String::as_str));
            routes.any(|id| other.id() == id || other.used.contains_key(id))
        };
        let others = self
            .workspace
            .skills
            .values()
            .flatten()
            .map(|other| &**other);
        others.filter(move |other| other.id() != skill.id() && !other.is_draft() && shares(other))
    }
}
