//! Hands one job to `healing`, with the baselines and the model that it needs.

use super::{Error, Pipeline};
use crate::agent::{AgentContext, RecordedStep};
use crate::clock;
use crate::diagnostic::Diagnostic;
use crate::outcome::{Aim, Iteration, Repair, RepairOutcome, RepairReport, new_run_id};
use crate::repair::{self, ChangeRequest, Job, ModelHelp, Patient, Submitted};
use crate::runner::Baseline;
use crate::secret::scrub;
use crate::skills::Skill;

/// Hears how a job is going.
pub trait Watcher: Sync {
    fn progress(&self, line: &str);
    fn iteration(&self, iteration: &Iteration);
}

/// For a job that nobody is looking at, on the skill that it names.
pub(super) struct Logged<'a>(pub &'a str);

pub(super) struct RepairRequest<'a> {
    pub aim: Aim,
    pub skill: &'a Skill,
    /// For a repair, the case that failed.
    pub case: usize,
    /// Without one, there is only search.
    pub agent_context: Option<&'a AgentContext>,
    pub may_commit: bool,
    pub earlier: Option<&'a Repair>,
    pub submitted: Option<Submitted<'a>>,
    pub request: Option<ChangeRequest>,
    pub seed: Vec<RecordedStep>,
    pub is_drafting: bool,
}

impl<'a> RepairRequest<'a> {
    pub fn new(aim: Aim, skill: &'a Skill, agent_context: Option<&'a AgentContext>) -> Self {
        Self {
            aim,
            skill,
            case: 0,
            agent_context,
            may_commit: true,
            earlier: None,
            submitted: None,
            request: None,
            seed: Vec::new(),
            is_drafting: false,
        }
    }
}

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
        commission: RepairRequest<'_>,
        watcher: &dyn Watcher,
    ) -> Result<RepairReport, Error> {
        let RepairRequest {
            aim,
            skill,
            case,
            agent_context,
            may_commit,
            earlier,
            submitted,
            request,
            seed,
            is_drafting,
        } = commission;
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
        let mut patients = baselines.iter().map(|(skill, baseline)| Patient {
            skill,
            baseline: baseline.as_ref(),
        });
        let on_iteration = |iteration: &Iteration| watcher.iteration(iteration);
        let job = Job {
            aim,
            run_context: &self.run_context,
            patient: patients.next().expect("the skill itself"),
            others: patients.collect(),
            resting,
            case,
            may_commit,
            earlier,
            submitted,
            budget: &self.workspace.policy.as_ref()?.budget,
            progress: &|line| watcher.progress(line),
            model_help: agent_context.map(|agent_context| ModelHelp {
                agent_context,
                on_iteration: &on_iteration,
                request,
                seed,
                is_drafting,
            }),
        };
        let at = clock::now();
        let healing = repair::carry_out(job).await;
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
