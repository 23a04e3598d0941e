//! Builds what a job with a model needs from `healing/policy.yaml`.

use std::path::PathBuf;
use std::sync::Arc;

use sha2::{Digest, Sha256};

use super::load::Workspace;
use super::settings_file::Loaded;
use crate::agent::{AgentContext, Approvals, Journal, WebSearch};
use crate::diagnostic::Diagnostic;
use crate::model::{Meter, Model, Pricing};
use crate::skills::{Mode, OwnAgent, SkillSources};
use crate::store::Store;

impl Workspace {
    pub fn has_model(&self) -> bool {
        self.policy
            .as_ref()
            .is_ok_and(|policy| policy.model.is_some())
    }

    /// Gives the policy's `agent` to each skill in agent mode whose contract names none.
    pub(super) fn apply_default_agent(&mut self) {
        let settings = self
            .policy
            .as_ref()
            .ok()
            .and_then(|policy| policy.agent.as_ref());
        let Some(agent) = settings.and_then(|settings| OwnAgent::new(settings, &self.root)) else {
            return;
        };

        let agent = Arc::new(agent);
        for skill in self.skills.values_mut().flatten() {
            if skill.mode() == Mode::Agent && skill.contract().agent.is_none() {
                let files = SkillSources {
                    agent: Some(Arc::clone(&agent)),
                    ..SkillSources::clone(&skill.files)
                };
                *skill = skill.with_files(files).into();
            }
        }
    }

    /// Refuses a limit in dollars that could never be reached, because a model has no `price`.
    pub fn check_budget(&self) -> Loaded<()> {
        let Ok(policy) = &self.policy else {
            return Ok(());
        };
        let dollar_limit = policy
            .budget
            .usd
            .as_ref()
            .or(policy.budget.usd_per_day.as_ref());
        let (Some(limit), Some(model)) = (dollar_limit, policy.unpriced_model()) else {
            return Ok(());
        };

        let model_name = &model.name.value;
        let error = Diagnostic::new(format!("this limit cannot be kept, as the model {model_name} has no `price`")).help(
            "give the model a `price`, or replace `usd` and `usd_per_day` with `tokens` and `tokens_per_day`",
        );
        Err(policy.locate(&limit.span, error))
    }

    /// Returns the context for one job, whose budget starts now.
    pub fn agent_context(
        &self,
        store: &Store,
        approvals: &Approvals,
        evidence_folder: PathBuf,
    ) -> Loaded<AgentContext> {
        let policy = self.policy.as_ref().map_err(Clone::clone)?;
        self.check_budget()?;

        let scope = self.scope();
        let Some(doer) = policy.resolve(&policy.model, |model| Model::new(model, &scope))? else {
            return Err(Diagnostic::new("this needs a model, and none is set")
                .help("set `model` in healing/policy.yaml"));
        };
        let teacher = policy.resolve(&policy.teacher, |model| Model::new(model, &scope))?;
        let pricing = match policy.unpriced_model() {
            Some(_) => Pricing::Unknown,
            None => Pricing::Known,
        };

        Ok(AgentContext {
            teacher: teacher.unwrap_or_else(|| doer.clone()),
            doer,
            meter: Meter::new(&policy.budget, pricing, store),
            prompts: self.prompts.clone()?,
            profile: self.profile.as_deref().map_err(Clone::clone)?.clone(),
            search: policy.resolve(&policy.search, |search| WebSearch::new(search, &scope))?,
            runs_changed_scripts: policy.run_changed_scripts,
            approvals: approvals.clone(),
            journal: Journal::new(&self.state, evidence_folder),
            skill_index: self.skill_index.clone(),
        })
    }
}

const FINGERPRINT_BYTES: usize = 8;

impl Workspace {
    /// Returns a text that changes with the settings that decide what a repair can find.
    pub fn repair_settings_fingerprint(&self) -> String {
        let Ok(policy) = &self.policy else {
            return String::new();
        };
        let models: Vec<_> = policy.models().map(|model| model.templates()).collect();
        let scope = self.scope();
        let values: Vec<_> = models
            .into_iter()
            .flatten()
            .map(|template| scope.text(template).is_ok())
            .collect();
        let names: Vec<_> = policy.models().map(|model| &model.name).collect();

        let settings = format!(
            "{names:?} {values:?} {:?} {}",
            policy.budget, policy.run_changed_scripts
        );
        hex::encode(&Sha256::digest(settings)[..FINGERPRINT_BYTES])
    }
}
