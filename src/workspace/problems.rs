//! Everything that is wrong with a workspace's files, without running anything.

use std::sync::Arc;

use super::Workspace;
use crate::alerts::{Channel, Way};
use crate::clock;
use crate::diagnostic::Diagnostic;
use crate::health::Event;
use crate::runner::Site;
use crate::skills::{Action, Mode, Skill};

#[derive(Default)]
pub struct Problems {
    pub errors: Vec<Diagnostic>,
    pub warnings: Vec<Diagnostic>,
    /// Secrets and variables that are not set here. The files may be right, and meant for another machine.
    pub unset: Vec<Diagnostic>,
}

impl Workspace {
    pub fn problems(&self) -> Problems {
        let mut problems = Problems::default();
        let files = [
            self.policy.as_ref().err(),
            self.channels.as_ref().err(),
            self.writer.as_ref().err(),
            self.prompts.as_ref().err(),
            self.profile.as_ref().err(),
            self.schedules.as_ref().err(),
        ];
        let skills = self.skills.values().map(|skill| skill.as_ref().err());
        problems
            .errors
            .extend(files.into_iter().chain(skills).flatten().cloned());
        // A mistake in a used route is the mistake of every skill that uses it.
        problems.errors = problems
            .errors
            .iter()
            .enumerate()
            .filter(|(at, error)| !problems.errors[..*at].contains(error))
            .map(|(_, error)| error.clone())
            .collect();

        problems.errors.extend(self.check_budget().err());

        let scope = self.scope();
        for policy in self.policy.iter() {
            problems.unset.extend(
                policy
                    .templates()
                    .filter_map(|template| policy.resolve(template, |it| scope.text(it)).err()),
            );
        }
        for channels in self.channels.iter() {
            problems.unset.extend(
                channels
                    .templates()
                    .filter_map(|template| channels.resolve(template, |it| scope.text(it)).err()),
            );
        }
        let run_context = self
            .store()
            .and_then(|store| self.run_context(Arc::default(), store));
        let has_sessions = self
            .skills
            .values()
            .flatten()
            .any(|skill| skill.contract().session.is_some());
        problems.errors.extend(
            run_context
                .iter()
                .filter(|_| has_sessions)
                .filter_map(|run_context| run_context.sessions().seal().err()),
        );
        problems
            .unset
            .extend(run_context.err().into_iter().chain(self.public_url().err()));
        self.skills
            .values()
            .flatten()
            .for_each(|skill| self.examine(skill, &mut problems));
        problems
    }

    fn examine(&self, skill: &Skill, problems: &mut Problems) {
        let id = skill.id();
        problems.warnings.extend(skill.warnings());
        if !skill.is_draft()
            && self.schedules.is_ok()
            && self
                .timetable(id)
                .slots_after(clock::now())
                .next()
                .is_none()
        {
            problems
                .warnings
                .push(Diagnostic::new(format!("no schedule covers {id}")).help(
                    "add it to `skills` in a file of schedules/, with slots outside `quiet`",
                ));
        }
        if self.settings.store.is_none() && !self.timetable(id).panel().locations.is_empty() {
            let warning = Diagnostic::new(format!(
                "{id} is checked on this machine, and not at its `locations`"
            ));
            problems
                .warnings
                .push(warning.help("set `store` in skillkeeper.yaml, and start a worker at each"));
        }
        let hears = |channel: &Channel| {
            !matches!(channel.way, Way::Files)
                && channel.hears(Event::Failure, Some((id, self.tags_of(id))))
        };
        if !skill.is_draft()
            && self.channels.as_ref().is_ok_and(|channels| {
                !channels.reach_nobody() && !channels.list().iter().any(hears)
            })
        {
            let warning = Diagnostic::new(format!("no channel would hear that {id} fails"));
            problems
                .warnings
                .push(warning.help("widen `skills`, `tags` or `events` in alerts/channels.yaml"));
        }
        if skill.mode() == Mode::Agent && self.policy.is_ok() && !self.has_model() {
            let warning = Diagnostic::new(format!("{id} has no route to run, and no model is set"));
            problems
                .warnings
                .push(warning.help("write its route.yaml, or set `model` in healing/policy.yaml"));
        }
        for need in skill
            .contract()
            .needs
            .iter()
            .filter(|need| !self.skills.contains_key(need.as_str()))
        {
            let error = Diagnostic::new(format!("there is no skill `{}`", need.value))
                .suggest(need, self.skills.keys().map(String::as_str));
            problems.errors.push(skill.in_contract(&need.span, error));
        }
        for planned in &skill.steps {
            if let Action::Upload(_, file) = &planned.step.action
                && file.is_literal()
            {
                problems.errors.extend(
                    planned
                        .owner
                        .own_file(&file.outline(""))
                        .err()
                        .map(|error| error.or_at(&planned.place)),
                );
            }
        }
        let is_fixed = skill
            .contract()
            .site
            .iter()
            .chain(&skill.contract().hosts)
            .all(|address| address.is_literal());
        match skill.scope(&self.vault, &skill.contract().every_case()[0]) {
            Ok(scope) if !is_fixed => problems.unset.extend(Site::of(skill, &scope).err()),
            other => problems.unset.extend(other.err()),
        }
        problems
            .errors
            .extend(Site::of(skill, &self.scope()).err().filter(|_| is_fixed));
    }
}
