//! Finds everything that is wrong with a workspace's files, without running anything.

use std::sync::Arc;

use super::load::Workspace;
use crate::clock;
use crate::diagnostic::Diagnostic;
use crate::runner::{Site, missing_mailbox};
use crate::skills::{Action, Skill};

/// What `validate` reports.
#[derive(Default)]
pub struct Problems {
    pub errors: Vec<Diagnostic>,
    pub warnings: Vec<Diagnostic>,

    /// Secrets and variables that are not set here. The files may be meant for another machine.
    pub unset: Vec<Diagnostic>,
}

impl Workspace {
    pub fn problems(&self) -> Problems {
        let mut problems = Problems {
            errors: self.load_errors(),
            ..Problems::default()
        };
        problems.errors.extend(self.check_budget().err());
        self.check_settings(&mut problems);
        self.check_mailbox(&mut problems);

        for skill in self.loaded_skills() {
            problems.warnings.extend(skill.warnings());
            problems.warnings.extend(self.warnings_about(skill));
            problems.errors.extend(self.missing_references(skill));
            if skill.own_agent().is_some() && !skill.is_draft() {
                problems
                    .errors
                    .extend(skill.ensure_agent_can_be_judged().err());
            }
            self.check_site(skill, &mut problems);
        }
        self.check_other_environments(&mut problems);
        problems
    }

    /// Checks the sites of the skills that a schedule runs in another environment.
    fn check_other_environments(&self, problems: &mut Problems) {
        let names = self.environment_names().into_iter();
        for other in names
            .filter(|name| Some(*name) != self.environment())
            .flat_map(|name| self.in_environment(name))
        {
            let mut found = Problems::default();
            for skill in other.loaded_skills() {
                if !other.timetable(skill.id()).is_empty() {
                    other.check_site(skill, &mut found);
                }
            }

            let name = other.environment().unwrap_or_default();
            for error in found.unset {
                if !problems.unset.contains(&error) {
                    problems.unset.push(error.note("environment", name));
                }
            }
        }
    }

    /// Returns the mistakes that keep files from loading.
    fn load_errors(&self) -> Vec<Diagnostic> {
        let of_settings = [
            self.policy.as_ref().err(),
            self.channels.as_ref().err(),
            self.message_composer.as_ref().err(),
            self.prompts.as_ref().err(),
            self.profile.as_ref().err(),
            self.schedules.as_ref().err(),
        ];
        let of_skills = self.skills.values().map(|skill| skill.as_ref().err());

        // A mistake in a shared route breaks every skill that uses it, and is reported once.
        let mut errors = Vec::new();
        for error in of_settings.into_iter().chain(of_skills).flatten() {
            if !errors.contains(error) {
                errors.push(error.clone());
            }
        }
        errors
    }

    /// Fills in every template of the settings, to find the variables that are not set.
    fn check_settings(&self, problems: &mut Problems) {
        let scope = self.scope();
        if let Ok(policy) = &self.policy {
            for template in policy.templates() {
                problems.unset.extend(
                    policy
                        .resolve(template, |template| scope.text(template))
                        .err(),
                );
            }
        }
        if let Ok(channels) = &self.channels {
            for template in channels.templates() {
                problems.unset.extend(
                    channels
                        .resolve(template, |template| scope.text(template))
                        .err(),
                );
            }
        }

        let uses_sessions = self
            .loaded_skills()
            .any(|skill| skill.contract().session.is_some());
        match self
            .store()
            .and_then(|store| self.run_context(Arc::default(), store))
        {
            Ok(run_context) if uses_sessions => problems
                .errors
                .extend(run_context.sessions().checked_cipher().err()),
            Ok(_) => {}
            Err(error) => problems.unset.push(error),
        }
        problems.unset.extend(self.public_url().err());
    }

    /// Returns the reasons why a skill would not be checked or reported as its author expects.
    fn warnings_about(&self, skill: &Skill) -> Vec<Diagnostic> {
        let id = skill.id();
        let timetable = self.timetable(id);
        let mut warnings = Vec::new();

        if !skill.is_draft()
            && self.schedules.is_ok()
            && timetable.slots_after(clock::now()).next().is_none()
            && !(timetable.is_empty() && self.is_scheduled_anywhere(id))
        {
            let warning = Diagnostic::new(format!("no schedule covers {id}"));
            warnings
                .push(warning.help(
                    "add it to `skills` in a file of schedules/, with slots outside `quiet`",
                ));
        }

        if self.settings.store.is_none() && !timetable.location_quorum().locations.is_empty() {
            let warning = Diagnostic::new(format!(
                "{id} is checked on this machine, and not at its `locations`"
            ));
            warnings
                .push(warning.help("set `store` in skillkeeper.yaml, and start a worker at each"));
        }

        let has_channels = self
            .channels
            .as_ref()
            .is_ok_and(|channels| !channels.reach_nobody());
        if !skill.is_draft() && has_channels && !self.failure_reaches_somebody(Some(id)) {
            let warning = Diagnostic::new(format!("no channel would hear that {id} fails"));
            warnings
                .push(warning.help("widen `skills`, `tags` or `events` in alerts/channels.yaml"));
        }

        if skill.is_run_by_doer() && self.policy.is_ok() && !self.has_model() {
            let warning = Diagnostic::new(format!("{id} has no route to run, and no model is set"));
            warnings
                .push(warning.help("write its route.yaml, or set `model` in healing/policy.yaml"));
        }
        warnings
    }

    /// Returns an error for each skill in `needs`, and each file to upload, that does not exist.
    fn missing_references(&self, skill: &Skill) -> Vec<Diagnostic> {
        let mut errors = Vec::new();

        for need in &skill.contract().needs {
            if !self.skills.contains_key(need.as_str()) {
                let error = Diagnostic::new(format!("there is no skill `{}`", need.value))
                    .suggest(need, self.skills.keys().map(String::as_str));
                errors.push(skill.locate_in_contract(&need.span, error));
            }
        }

        for planned in &skill.steps {
            if let Action::Upload(_, file) = &planned.step.action
                && file.is_literal()
                && let Err(error) = planned.owner.resolve_file(&file.with_placeholder(""))
            {
                errors.push(error.or_at(&planned.place));
            }
        }
        errors
    }

    /// Checks the account that `mail` steps read. Its password may be set only on another machine.
    fn check_mailbox(&self, problems: &mut Problems) {
        match self.mailbox() {
            Ok(None) if self.loaded_skills().any(Skill::reads_mail) => {
                problems.errors.push(missing_mailbox())
            }
            Ok(_) => {}
            Err(error) => problems.unset.push(error),
        }
    }

    /// Checks a skill's `site` and `hosts`.
    ///
    /// A wrong one is an error if it is written out. With a variable in it, it may only be unset.
    fn check_site(&self, skill: &Skill, problems: &mut Problems) {
        let contract = skill.contract();
        let is_literal = contract
            .site
            .iter()
            .chain(&contract.hosts)
            .all(|url| url.is_literal());

        match self.example_scope(skill) {
            Ok(_) if is_literal => {}
            Ok(scope) => problems.unset.extend(Site::for_skill(skill, &scope).err()),
            Err(error) => problems.unset.push(error),
        }
        if is_literal {
            problems
                .errors
                .extend(Site::for_skill(skill, &self.scope()).err());
        }
    }
}
