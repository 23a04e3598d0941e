//! A one-off job for the doer, which may be kept as a skill.

use indexmap::IndexMap;

use super::{Error, Fallback, JobMode, Pipeline, Watcher};
use crate::agent::{self, Errand, Skills};
use crate::diagnostic::Diagnostic;
use crate::outcome::{RepairReport, Run};
use crate::runner::{Baseline, RunContext};
use crate::skills::{Files, Mode, Sketch, Skill};

/// The skills that an errand may run.
struct Offered<'a> {
    pipeline: &'a Pipeline,
    skills: Vec<&'a Files>,
    commit: bool,
}

#[async_trait::async_trait]
impl Skills for Offered<'_> {
    fn list(&self) -> Vec<&Files> {
        self.skills.clone()
    }

    async fn run(&self, id: &str, inputs: IndexMap<String, String>) -> Result<Run, String> {
        let mode = if self.commit {
            JobMode::Commit
        } else {
            JobMode::Preview
        };
        let job = self.pipeline.job(id, inputs, mode, Fallback::None).await;
        job.map(|result| result.checked.run)
            .map_err(|error| error.to_string())
    }
}

impl Pipeline {
    /// With `save`, a job that was done is also learned under that id. Nothing is written.
    pub async fn ask(
        &self,
        sketch: &Sketch,
        commit: bool,
        save: Option<&str>,
        watcher: &dyn Watcher,
    ) -> Result<(Errand, Option<RepairReport>), Error> {
        let agent_context = self.agent_context()?;
        let skill = match save {
            Some(id) => self.workspace.sketched(id, sketch)?,
            None => Skill::link(
                &sketch.over(Files::parse("ask", None, None)?)?,
                &self.workspace.shelf,
            )?,
        };
        let offered = Offered {
            pipeline: self,
            skills: self.offered(sketch.site.is_some()).await?,
            commit,
        };
        if sketch.site.is_none() && agent_context.search.is_none() && offered.skills.is_empty() {
            let error = Diagnostic::new("there is nowhere to start");
            return Err(error
                .help("give --site URL, or set `search` in healing/policy.yaml")
                .into());
        }
        let mut run_context = RunContext::clone(&self.run_context);
        run_context.browser.page_tools = true;
        watcher.progress("the doer is at work");
        let mut errand =
            agent::run_errand(&agent_context, &run_context, &skill, commit, &offered).await;
        let Some(id) = save.filter(|_| errand.cause.is_none()) else {
            return Ok((errand, None));
        };
        let learned = self
            .create_from(
                id,
                sketch,
                std::mem::take(&mut errand.deeds),
                &agent_context,
                watcher,
            )
            .await?;
        Ok((errand, Some(learned)))
    }

    /// With no site, the pages that are read are strangers'. So no skill is offered that has something to lose.
    async fn offered(&self, has_site: bool) -> Result<Vec<&Files>, Error> {
        let mut offered = Vec::new();
        for skill in self
            .workspace
            .skills
            .values()
            .flatten()
            .filter(|skill| !skill.is_draft() && skill.mode() != Mode::Agent)
        {
            let only_reads =
                |baseline: Baseline| baseline.cases.iter().all(|walk| walk.writes.is_empty());
            let is_open = skill.mode() == Mode::Route
                && skill.secrets().next().is_none()
                && skill.contract().session.is_none();
            if has_site || (is_open && self.store.value(skill.id()).await?.is_some_and(only_reads))
            {
                offered.push(&*skill.files);
            }
        }
        Ok(offered)
    }
}
