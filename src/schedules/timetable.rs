//! `schedules/*.yaml`, and the slots that they give each skill.

use std::sync::Arc;

use globset::{Glob, GlobSet};
use schemars::JsonSchema;
use serde::Deserialize;

use super::cadence::Cadence;
use crate::clock::{self, Period, Time, Zone};
use crate::diagnostic::{Diagnostic, Located, Source, yaml};

const BUILT_IN: &str = include_str!("../../schedules/daily.yaml");

/// When skills run.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Schedule")]
struct ScheduleFile {
    /// Five fields as in crontab, six with seconds first, or a name such as `@daily`.
    cron: Option<Located<String>>,
    /// A fixed pace, in place of `cron`.
    every: Option<Located<Period>>,
    /// By default the machine's.
    timezone: Option<Zone>,
    /// Globs of skill ids. With neither this nor `tags`, every skill.
    #[serde(default)]
    skills: Vec<Located<String>>,
    /// Skills with any of these tags.
    #[serde(default)]
    tags: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct Schedule {
    cadence: Cadence,
    skills: GlobSet,
    tags: Vec<String>,
}

impl Schedule {
    pub fn parse(source: &Arc<Source>) -> Result<Self, Diagnostic> {
        let file: ScheduleFile = yaml::parse(source)?;
        let zone = file.timezone.map_or_else(clock::local_zone, |zone| zone.0);
        let (cadence, span) = match (&file.cron, &file.every) {
            (Some(cron), None) => (Cadence::cron(cron, zone), &cron.span),
            (None, Some(every)) => (Cadence::every(every.0), &every.span),
            (_, every) => {
                let span = every.as_ref().map_or(0..0, |every| every.span.clone());
                return Err(source
                    .at(&span)
                    .error("a schedule takes one of `cron` and `every`")
                    .help(EXAMPLES));
            }
        };
        let cadence = cadence.map_err(|why| source.at(span).error(why).help(EXAMPLES))?;
        let glob = |text: &Located<String>| {
            Glob::new(text).map_err(|error| source.at(&text.span).error(error.to_string()))
        };
        let globs = file.skills.iter().map(glob).collect::<Result<Vec<_>, _>>()?;
        let skills = GlobSet::new(globs).map_err(|error| source.at(&(0..0)).error(error.to_string()))?;
        Ok(Self { cadence, skills, tags: file.tags })
    }

    /// What holds in a workspace with no schedule.
    pub fn built_in() -> Self {
        Self::parse(&Source::new("schedules/daily.yaml", BUILT_IN)).expect("the built-in schedule is valid")
    }

    pub fn json_schema() -> schemars::Schema {
        schemars::schema_for!(ScheduleFile)
    }

    fn covers(&self, id: &str, tags: &[String]) -> bool {
        let everything = self.skills.is_empty() && self.tags.is_empty();
        everything || self.skills.is_match(id) || self.tags.iter().any(|tag| tags.contains(tag))
    }
}

const EXAMPLES: &str = r#"write `cron: "0 9 * * *"` or `every: 3h`"#;

/// The slots of one skill, from every schedule that covers it.
pub struct Timetable<'a>(Vec<&'a Cadence>);

impl<'a> Timetable<'a> {
    pub fn of(schedules: &'a [Schedule], id: &str, tags: &[String]) -> Self {
        Self(
            schedules
                .iter()
                .filter(|schedule| schedule.covers(id, tags))
                .map(|schedule| &schedule.cadence)
                .collect(),
        )
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn slots_after(&self, time: Time) -> impl Iterator<Item = Time> {
        let next = |&time: &Time| self.0.iter().filter_map(|cadence| cadence.next_after(time)).min();
        std::iter::successors(Some(time), next).skip(1)
    }

    /// When the next run is due, given when the last slot was served. Missed slots give one run.
    pub fn next_run(&self, served: Option<Time>, now: Time) -> Option<Time> {
        match served {
            None => (!self.is_empty()).then_some(now),
            Some(served) => self.slots_after(served).next().map(|slot| slot.max(now)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn schedules(files: &[&str]) -> Vec<Schedule> {
        files.iter().map(|text| Schedule::parse(&Source::new("s.yaml", *text)).unwrap()).collect()
    }

    fn at(time: &str) -> Time {
        format!("2031-01-01T{time}:00Z").parse().unwrap()
    }

    #[test]
    fn schedules_that_cover_a_skill_merge_without_repeats() {
        let all = schedules(&[
            "every: 2h\nskills: [shop/*]",
            "every: 3h\ntags: [money]",
            "every: 1m\nskills: [blog]",
        ]);
        let timetable = Timetable::of(&all, "shop/cart", &["money".into()]);
        let slots: Vec<Time> = timetable.slots_after(at("00:00")).take(5).collect();
        assert_eq!(slots, ["02:00", "03:00", "04:00", "06:00", "08:00"].map(at));
        assert_eq!(Timetable::of(&all, "wiki", &[]).next_run(None, at("00:00")), None);
    }

    #[test]
    fn a_new_skill_is_due_at_once_and_missed_slots_give_one_run() {
        let all = schedules(&["every: 1h"]);
        let next = |served: Option<&str>| Timetable::of(&all, "a", &[]).next_run(served.map(at), at("09:30"));
        assert_eq!(next(None), Some(at("09:30")));
        assert_eq!(next(Some("02:00")), Some(at("09:30")));
        assert_eq!(next(Some("09:30")), Some(at("10:00")));
    }
}
