//! One-off tasks for a model, as `ask` gives them. A task that was done can be kept as a skill.

use indexmap::IndexMap;

use super::learning::Learning;
use crate::agent::{self, RunnableSkills, TaskReport};
use crate::diagnostic::Diagnostic;
use crate::outcome::{RepairReport, Run};
use crate::records::Records;
use crate::repair::Watcher;
use crate::runner::RunContext;
use crate::services::checks::check::Commits;
use crate::services::checks::job::{JobMode, Jobs};
use crate::services::checks::skill_runner::Fallback;
use crate::services::error::ServiceError;
use crate::services::models::Models;
use crate::skills::{ContractDraft, Mode, Skill, SkillSources};
use crate::store::StoreError;
use crate::workspace::Workspace;

/// Runs one-off tasks. It writes none of the user's files.
#[derive(Clone, Copy)]
pub struct OneOffTasks<'a> {
    pub(in crate::services) workspace: &'a Workspace,
    pub(in crate::services) records: Records<'a>,
    pub(in crate::services) run_context: &'a RunContext,
    pub(in crate::services) models: Models<'a>,
    pub(in crate::services) jobs: Jobs<'a>,
    pub(in crate::services) learning: Learning<'a>,
}

impl OneOffTasks<'_> {
    /// Has a model do a task. With `save_as`, a task that was done is also learned under that id.
    pub async fn run(
        &self,
        contract_draft: &ContractDraft,
        commits: Commits,
        save_as: Option<&str>,
        watcher: &dyn Watcher,
    ) -> Result<(TaskReport, Option<RepairReport>), ServiceError> {
        let agent_context = self.models.new_context()?;
        let skill = match save_as {
            Some(id) => self.workspace.skill_from_draft(id, contract_draft)?,
            None => {
                let files = contract_draft.apply_to(SkillSources::parse("ask", None, None)?)?;
                Skill::link(&files, &self.workspace.skill_index)?
            }
        };

        let callable = CallableSkills {
            jobs: self.jobs,
            skills: self.callable_skills(contract_draft).await?,
            commits,
        };
        if contract_draft.site.is_none()
            && agent_context.search.is_none()
            && callable.skills.is_empty()
        {
            let error = Diagnostic::new("there is nowhere to start")
                .help("give --site URL, or set `search` in healing/policy.yaml");
            return Err(error.into());
        }

        let mut run_context = self.run_context.clone();
        run_context.browser.page_tools = true;
        watcher.progress("the doer is at work");
        let may_commit = commits == Commits::Allowed;
        let mut result =
            agent::run_task(&agent_context, &run_context, &skill, may_commit, &callable).await;

        let mut learned = None;
        if let Some(id) = save_as
            && result.cause.is_none()
        {
            let steps = std::mem::take(&mut result.steps);
            learned = Some(
                self.learning
                    .create_from_steps(id, contract_draft, steps, &agent_context, watcher)
                    .await?,
            );
        }
        Ok((result, learned))
    }

    /// Returns the skills that the model may run as tools.
    ///
    /// A task with no site reads strangers' pages, which may hold instructions for the model. It
    /// therefore gets only skills that can neither leak nor change anything.
    async fn callable_skills(
        &self,
        contract_draft: &ContractDraft,
    ) -> Result<Vec<&SkillSources>, StoreError> {
        let mut callable = Vec::new();
        for skill in self.workspace.loaded_skills() {
            if skill.is_draft() || skill.mode() == Mode::Agent {
                continue;
            }
            if contract_draft.site.is_some() || self.only_reads_public_pages(skill).await? {
                callable.push(&*skill.files);
            }
        }
        Ok(callable)
    }

    async fn only_reads_public_pages(&self, skill: &Skill) -> Result<bool, StoreError> {
        let signs_in = skill.secrets().next().is_some() || skill.contract().session.is_some();
        if skill.mode() != Mode::Route || signs_in {
            return Ok(false);
        }

        let Some(baseline) = self.records.baselines().get(skill.id()).await? else {
            return Ok(false);
        };
        Ok(baseline.cases.iter().all(|case| case.writes.is_empty()))
    }
}

/// The skills that the model may run during one task.
struct CallableSkills<'a> {
    jobs: Jobs<'a>,
    skills: Vec<&'a SkillSources>,
    commits: Commits,
}

#[async_trait::async_trait]
impl RunnableSkills for CallableSkills<'_> {
    fn list(&self) -> Vec<&SkillSources> {
        self.skills.clone()
    }

    async fn run(&self, id: &str, inputs: IndexMap<String, String>) -> Result<Run, StoreError> {
        let mode = match self.commits {
            Commits::Allowed => JobMode::Commit,
            Commits::Forbidden => JobMode::Preview,
        };
        let result = self.jobs.run(id, inputs, mode, Fallback::None).await?;
        Ok(result.record.run)
    }
}
