//! Finds a first route, or a better one.

use super::commission::{Logged, unattempted};
use super::{Error, Pipeline, Watcher};
use crate::agent::{AgentContext, RecordedStep};
use crate::clock;
use crate::diagnostic::Diagnostic;
use crate::health::{Event, Health, Improvement, Notice};
use crate::outcome::{Aim, Change, Objective, RepairOutcome, RepairReport, Run};
use crate::repair::RepairRequest;
use crate::skills::{Mode, Sketch, Skill};

impl Pipeline {
    /// From the contract alone.
    pub async fn learn(&self, id: &str, watcher: &dyn Watcher) -> Result<RepairReport, Error> {
        let (skill, agent_context) = (self.workspace.skills[id].as_ref()?, self.agent_context()?);
        let refusal = |why: &str, remedy: String| {
            Err(Diagnostic::new(format!("{id} {why}")).help(remedy).into())
        };
        if skill.files.route.is_some() {
            return refusal(
                "has a route already",
                "`heal` mends it, and `optimize` looks for a better one".into(),
            );
        } else if skill.files.contract_source.is_none() {
            return refusal(
                "has no contract",
                "give --goal and --site, and one is drafted".into(),
            );
        } else if skill.contract().site.is_none() || skill.contract().expect.is_empty() {
            return refusal(
                "cannot prove a route",
                format!("give skills/{id}/check.yaml a `site` and an `expect`"),
            );
        }
        self.commission(
            skill,
            RepairRequest {
                agent_context: Some(&agent_context),
                ..RepairRequest::new(Aim::Learn)
            },
            watcher,
        )
        .await
    }

    /// Drafts the contract too. It will expect every output that the route reads.
    pub async fn create(
        &self,
        id: &str,
        sketch: &Sketch,
        watcher: &dyn Watcher,
    ) -> Result<RepairReport, Error> {
        self.create_from(id, sketch, Vec::new(), &self.agent_context()?, watcher)
            .await
    }

    pub(super) async fn create_from(
        &self,
        id: &str,
        sketch: &Sketch,
        seed: Vec<RecordedStep>,
        agent_context: &AgentContext,
        watcher: &dyn Watcher,
    ) -> Result<RepairReport, Error> {
        let skill = self.workspace.sketched(id, sketch)?;
        let commission = RepairRequest {
            seed,
            is_drafting: true,
            agent_context: Some(agent_context),
            ..RepairRequest::new(Aim::Learn)
        };
        let mut healing = self.commission(&skill, commission, watcher).await?;
        if let RepairOutcome::Repaired(learned) = &mut healing.result {
            let route = learned
                .changes
                .iter()
                .find(|change| change.path == skill.route_path())
                .expect("a learned route");
            let outputs = skill
                .with_own_route(&route.after, &self.workspace.shelf)?
                .outputs()
                .into_iter()
                .collect();
            let after = Sketch {
                outputs,
                ..sketch.clone()
            }
            .text();
            learned.changes.insert(
                0,
                Change {
                    path: skill.files.path_of("check.yaml"),
                    before: None,
                    after,
                },
            );
        }
        Ok(healing)
    }

    /// `run` is the skill's latest check.
    pub async fn optimize(
        &self,
        run: &Run,
        objective: Objective,
        watcher: &dyn Watcher,
    ) -> Result<RepairReport, Error> {
        let skill = self.workspace.skills[&run.skill].as_ref()?;
        let bar = match (skill.mode(), objective) {
            _ if !run.verdict.passed() => "it does not pass, so there is nothing to compare with",
            _ if skill.contract().expect.is_empty() => {
                "its contract expects nothing, so nothing could be proven"
            }
            (Mode::Command, _) => "it runs a command; `learn` can give it a route",
            (Mode::Agent, Objective::Reliability) => {
                "a route is surer than any text; `learn` finds one"
            }
            _ => {
                let agent_context = self.agent_context()?;
                return self
                    .commission(
                        skill,
                        RepairRequest {
                            agent_context: Some(&agent_context),
                            ..RepairRequest::new(Aim::Optimize(objective))
                        },
                        watcher,
                    )
                    .await;
            }
        };
        Ok(unattempted(bar))
    }

    /// Learns the route of one skill in agent mode that has earned it, and says whether there was one.
    pub async fn promote_next(&self) -> Result<bool, Error> {
        let is_candidate = |skill: &Skill| {
            skill.mode() == Mode::Agent
                && skill.files.route.is_none()
                && !skill.is_draft()
                && skill.contract().may_heal()
        };
        for skill in self
            .workspace
            .skills
            .values()
            .flatten()
            .filter(|skill| self.workspace.has_model() && is_candidate(skill))
        {
            let (id, log) = (skill.id(), Logged(skill.id()));
            let (health, earlier) = (
                self.store.get_or_default::<Health>(id).await?.value,
                self.store.value(id).await?,
            );
            if Improvement::is_owed(earlier.as_ref(), &health, &skill.hash, clock::now())
                && self.may_visit(id, clock::now()).await?
            {
                // Noted first, so that neither a crash nor a full disk has it paid for again and again.
                self.note_improvement(id, unattempted("it was cut off").result)
                    .await?;
                let result = match self.learn(id, &log).await {
                    Err(Error::Config(error)) => unattempted(error.to_string()).result,
                    learned => learned?.result,
                };
                log.conclusion(&result, Aim::Learn);
                if let Some(why) = result.reason() {
                    let detail = format!(
                        "It calls a model on every run, and no route was found for it: {why}"
                    );
                    self.raise(Notice::new(
                        Event::Improvement,
                        Some(id),
                        &detail,
                        clock::now(),
                    ))
                    .await?;
                }
                self.note_improvement(id, result).await?;
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// A change that it holds is then owed a proposal.
    pub(super) async fn note_improvement(
        &self,
        id: &str,
        result: RepairOutcome,
    ) -> Result<(), Error> {
        let skill = self.workspace.skill(id);
        let hash = skill.map(|skill| skill.hash.clone()).unwrap_or_default();
        let improvement = Improvement {
            hash,
            at: clock::now(),
            result,
            offer: None,
        };
        Ok(self.store.put(id, &improvement).await?)
    }
}
