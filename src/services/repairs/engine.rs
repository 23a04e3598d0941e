//! Runs one search of the `repair` module, and lists it in the skill's history.

use crate::agent::AgentContext;
use crate::clock::{self, Time};
use crate::formats::route::RouteSubject;
use crate::outcome::{RepairReport, Suggestion, new_run_id};
use crate::records::{EvidenceFiles, Records, RepairRecord};
use crate::repair::{self, KnownRepair, RepairContext, RepairRequest, Subject, Watcher};
use crate::runner::RunContext;
use crate::secret::Scrubbed;
use crate::services::error::ServiceError;
use crate::services::scheduling::Scheduling;
use crate::skills::Skill;
use crate::workspace::Workspace;

/// Gives the `repair` module the baselines and the related skills that a search needs.
#[derive(Clone, Copy)]
pub struct RepairEngine<'a> {
    pub(in crate::services) workspace: &'a Workspace,
    pub(in crate::services) records: Records<'a>,
    pub(in crate::services) run_context: &'a RunContext,
    pub(in crate::services) evidence: EvidenceFiles<'a>,
    pub(in crate::services) scheduling: Scheduling<'a>,
}

impl RepairEngine<'_> {
    /// Searches for a change and proves it. It changes none of the user's files.
    #[tracing::instrument(name = "repair", skip_all, fields(skill = skill.id()))]
    pub(super) async fn search(
        &self,
        skill: &Skill,
        request: RepairRequest<'_>,
        watcher: &dyn Watcher,
    ) -> Result<RepairReport, ServiceError> {
        let RepairRequest {
            aim,
            agent_context,
            earlier,
            ..
        } = request;
        let baseline = self
            .records
            .baselines()
            .get_with_snapshots(skill.id())
            .await?;

        // A change to a shared route must be proven for every skill that uses it.
        let mut related = Vec::new();
        let mut suspended = Vec::new();
        for other in self.skills_sharing_a_route(skill) {
            if self.scheduling.may_visit(other.id(), clock::now()).await? {
                related.push((
                    other,
                    self.records
                        .baselines()
                        .get_with_snapshots(other.id())
                        .await?,
                ));
            } else {
                suspended.push(other);
            }
        }

        let subject = RouteSubject::new(skill, baseline.as_ref());
        let related_subjects: Vec<RouteSubject> = related
            .iter()
            .map(|(skill, baseline)| RouteSubject::new(skill, baseline.as_ref()))
            .collect();
        let context = RepairContext {
            subject: &subject,
            related: related_subjects
                .iter()
                .map(|subject| subject as &dyn Subject)
                .collect(),
            suspended,
            known_repairs: self.known_repairs(skill).await?,
            run_context: self.run_context,
            budget: &self.workspace.policy.as_ref()?.budget,
            watcher,
        };
        let started_at = clock::now();
        let mut report = Box::pin(repair::run(request, context)).await;

        let only_confirms_earlier = earlier.is_some() && report.result.repair() == earlier;
        if !only_confirms_earlier {
            let id = search_id(agent_context, started_at);
            self.save_evidence(&id, &mut report).await;
            let record = RepairRecord::new(id, started_at, skill.id(), aim, &report);
            if let Err(error) = self.records.repairs().add(&record).await {
                tracing::warn!("the repair is not listed: {error}");
            }
        }

        let repairs = metrics::counter!(
            "skillkeeper_repairs_total",
            "skill" => skill.id().to_owned(),
            "result" => report.result.name(aim),
        );
        repairs.increment(1);
        Ok(report)
    }

    /// Saves the pictures of a suggestion in the search's folder, and uploads all that is in it.
    async fn save_evidence(&self, folder: &str, report: &mut RepairReport) {
        for picture in &report.pictures {
            if let Err(error) = self
                .evidence
                .write(folder, &picture.name, &picture.png)
                .await
            {
                tracing::warn!("{} was not kept: {error}", picture.name);
            }
        }
        if !std::mem::take(&mut report.pictures).is_empty()
            && let Some(suggestion) = &mut report.suggestion
        {
            *suggestion = Scrubbed::new(&Suggestion {
                evidence: Some(folder.to_owned()),
                ..Suggestion::clone(suggestion)
            });
        }

        if self.evidence.folder_path(folder).exists() {
            self.evidence.upload(folder).await;
        }
    }

    /// Returns the changes that wait to be merged for the other skills of the skill's site.
    async fn known_repairs(&self, skill: &Skill) -> Result<Vec<KnownRepair>, ServiceError> {
        let site_of = |skill: &Skill| {
            skill
                .contract()
                .site
                .as_ref()
                .map(|site| site.value.clone())
        };

        let mut known = Vec::new();
        for other in self.workspace.loaded_skills() {
            if other.id() != skill.id()
                && site_of(other) == site_of(skill)
                && let Some(open) = self.records.incidents().open_for(other.id()).await?
                && let Some(repair) = open.value.repair()
                && repair.still_applies(&self.workspace.root)
                && let Ok(repaired) = RouteSubject::new(other, None).load_skill(&repair.changes)
            {
                known.extend(KnownRepair::between(other, &repaired));
            }
        }
        Ok(known)
    }

    /// Returns the other skills that run the skill's own route or one that it uses.
    fn skills_sharing_a_route(&self, skill: &Skill) -> Vec<&Skill> {
        let mut routes = vec![skill.id()];
        routes.extend(skill.used.keys().map(String::as_str));
        let shares_a_route = |other: &Skill| {
            routes
                .iter()
                .any(|&id| other.id() == id || other.used.contains_key(id))
        };

        self.workspace
            .loaded_skills()
            .filter(|other| other.id() != skill.id() && !other.is_draft() && shares_a_route(other))
            .collect()
    }
}

/// Returns the id of a search, which names its evidence folder. A model's journal has chosen one.
fn search_id(agent_context: Option<&AgentContext>, started_at: Time) -> String {
    let folder = agent_context.and_then(|context| context.journal.folder.file_name()?.to_str());
    folder.map_or_else(|| new_run_id(started_at), str::to_owned)
}
