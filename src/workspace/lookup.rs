//! What the workspace's files say about one skill: its tags, its schedule, its host and who hears
//! of its failures.

use std::sync::Arc;

use url::Url;

use super::load::Workspace;
use super::settings_file::Loaded;
use crate::alerts::{Channel, Destination};
use crate::diagnostic::Diagnostic;
use crate::health::Event;
use crate::http::is_web;
use crate::runner::Site;
use crate::schedules::{Schedule, Timetable};
use crate::skills::Skill;
use crate::template::Scope;

impl Workspace {
    /// Returns the scope in which the templates of settings are filled in.
    pub fn scope(&self) -> Scope {
        Scope::for_settings(Arc::clone(&self.vault))
    }

    /// Returns the scope of a skill's first case, with the contract's own inputs.
    pub fn example_scope(&self, skill: &Skill) -> Loaded<Scope> {
        skill.scope(&self.vault, &skill.contract().all_cases()[0])
    }

    /// Returns a skill, if it exists and its files load.
    pub fn skill(&self, id: &str) -> Option<&Skill> {
        self.skills.get(id)?.as_deref().ok()
    }

    /// Returns every skill whose files load, in the order of their ids.
    pub fn loaded_skills(&self) -> impl Iterator<Item = &Skill> {
        self.skills
            .values()
            .filter_map(|skill| skill.as_deref().ok())
    }

    pub fn tags_of(&self, id: &str) -> &[String] {
        self.skill(id).map_or(&[], |skill| &skill.contract().tags)
    }

    /// Returns whether the daemon checks a skill.
    ///
    /// It never checks a draft. It does check a skill that does not load, so that its owner is
    /// notified.
    pub fn is_watched(&self, id: &str) -> bool {
        self.skills.contains_key(id) && !self.skill(id).is_some_and(Skill::is_draft)
    }

    /// Returns whether a skill is a test. Those of a project share one process, whose own
    /// configuration says how many run at once.
    pub fn runs_in_batches(&self, id: &str) -> bool {
        self.skill(id).is_some_and(|skill| skill.test().is_some())
    }

    /// Returns the schedules that cover a skill in this environment.
    pub fn timetable(&self, id: &str) -> Timetable<'_> {
        let schedules = self.schedules_for(id).iter();
        let is_default = self.is_default_environment();
        let own = schedules
            .filter(|schedule| schedule.is_for_environment(self.environment(), is_default));
        Timetable::for_skill(own, id, self.tags_of(id))
    }

    /// Returns whether a schedule covers a skill in any environment.
    pub fn is_scheduled_anywhere(&self, id: &str) -> bool {
        !Timetable::for_skill(self.schedules_for(id), id, self.tags_of(id)).is_empty()
    }

    fn schedules_for(&self, id: &str) -> &[Schedule] {
        match &self.schedules {
            Ok(schedules) if self.is_watched(id) => schedules,
            _ => &[],
        }
    }

    /// Returns the host of a skill's site, or an empty string if that cannot be worked out.
    pub fn host_of(&self, id: &str) -> String {
        let site = self.site_of(id);
        site.and_then(|site| site.hosts().first().cloned())
            .unwrap_or_default()
    }

    /// Returns the same with its port, unless that is the usual one.
    pub fn authority_of(&self, id: &str) -> String {
        let site = self.site_of(id);
        site.map(|site| site.authority().to_owned())
            .unwrap_or_default()
    }

    fn site_of(&self, id: &str) -> Option<Site> {
        let skill = self.skill(id)?;
        Site::for_skill(skill, &self.example_scope(skill).ok()?).ok()
    }

    /// Returns whether a channel subscribes to an event of a skill, or of the whole workspace.
    pub fn is_subscribed(&self, channel: &Channel, event: Event, skill: Option<&str>) -> bool {
        channel.subscribes_to(event, skill.map(|id| (id, self.tags_of(id))))
    }

    /// Returns whether a failure is sent by mail or to a webhook, and not only written to a file.
    pub fn failure_reaches_somebody(&self, skill: Option<&str>) -> bool {
        let Ok(channels) = &self.channels else {
            return false;
        };
        channels.list().iter().any(|channel| {
            !matches!(channel.destination, Destination::Files)
                && self.is_subscribed(channel, Event::Failure, skill)
        })
    }

    /// Returns the URL at which people reach the dashboard, if one is set.
    pub fn public_url(&self) -> Loaded<Option<Url>> {
        self.settings.resolve(
            &self.settings.server.public_url,
            |template| match Url::parse(&self.scope().text(template)?) {
                Ok(url) if is_web(&url) && url.path() == "/" => Ok(url),
                _ => Err(Diagnostic::new("this is not the address of a whole site")
                    .help("write https://HOST, with no path")),
            },
        )
    }

    /// Returns the URL of a run's page, if the dashboard has a public URL.
    pub fn link_to(&self, run: &str) -> Option<String> {
        let base = self.public_url().ok()??;
        Some(format!("{base}runs/{run}"))
    }

    /// Returns the URL of a skill's page in this environment, if the dashboard has a public URL.
    pub fn link_to_skill(&self, id: &str) -> Option<String> {
        let mut url = self.public_url().ok()??;
        url.path_segments_mut()
            .ok()?
            .push("skills")
            .extend(id.split('/'));
        if let Some(name) = self.environment_in_store() {
            url.query_pairs_mut().append_pair("env", name);
        }
        Some(url.into())
    }
}
