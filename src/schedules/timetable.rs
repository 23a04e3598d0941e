//! `schedules/*.yaml`, and the slots that they give each skill.

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use chrono::TimeDelta;
use schemars::JsonSchema;
use serde::Deserialize;

use super::cadence::Cadence;
use super::quiet::Quiet;
use super::{Globs, LocationQuorum};
use crate::clock::{self, CLOCK_TOLERANCE, EXAMPLE_ZONE, Period, Time, Zone};
use crate::diagnostic::{Diagnostic, Located, Source, yaml};

const BUILT_IN: &str = include_str!("../../schedules/daily.yaml");
/// After this many windows in a row, a skill counts as always quiet.
const MOST_WINDOWS: usize = 400;
/// A record this far in the future was made by a clock that was wrong.
const CLOCK_STEP: TimeDelta = TimeDelta::hours(25);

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
    timezone: Option<Located<Zone>>,
    /// Globs of skill ids. With neither this nor `tags`, every skill.
    #[serde(default)]
    skills: Globs,
    /// Skills with any of these tags.
    #[serde(default)]
    tags: Vec<String>,
    /// Maintenance windows of these skills: no run, no alert, and not counted as up.
    #[serde(default)]
    quiet: Vec<QuietFile>,
    /// Each check is done once at each of these, by a `worker --location NAME`.
    #[serde(default)]
    locations: Vec<Located<String>>,
    /// How many of them must fail before a skill is down. By default more than half.
    quorum: Option<Located<usize>>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Quiet")]
struct QuietFile {
    /// When each begins.
    cron: Located<String>,
    /// How long it lasts.
    #[serde(rename = "for")]
    length: Period,
}

#[derive(Clone, Debug)]
pub struct Schedule {
    cadence: Cadence,
    quiet: Vec<Quiet>,
    skills: Globs,
    tags: Vec<String>,
    panel: LocationQuorum,
    pub surprise: Option<Diagnostic>,
    source: Arc<Source>,
}

impl Schedule {
    pub fn parse(source: &Arc<Source>) -> Result<Self, Diagnostic> {
        let file: ScheduleFile = yaml::parse(source)?;
        let zone = file
            .timezone
            .as_ref()
            .map_or_else(clock::local_zone, |zone| zone.0);
        let surprise = file.timezone.and_then(|zone| {
            Some(
                source
                    .at(&zone.span)
                    .error(zone.surprise()?)
                    .help(format!("name a city, as in {EXAMPLE_ZONE}")),
            )
        });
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
        let window = |QuietFile { cron, length }: &QuietFile| {
            let starts = Cadence::cron(cron, zone).map_err(|why| {
                source
                    .at(&cron.span)
                    .error(why)
                    .help(r#"write `cron: "0 2 * * sun"`"#)
            })?;
            Ok(Quiet {
                starts,
                length: length.0,
            })
        };
        let quiet = file
            .quiet
            .iter()
            .map(window)
            .collect::<Result<_, Diagnostic>>()?;
        let panel = LocationQuorum::parse(&file.locations, file.quorum.as_ref(), source)?;
        Ok(Self {
            cadence,
            quiet,
            skills: file.skills,
            tags: file.tags,
            panel,
            surprise,
            source: Arc::clone(source),
        })
    }

    /// What holds in a workspace with no schedule.
    pub fn built_in() -> Self {
        Self::parse(&Source::new("schedules/daily.yaml", BUILT_IN))
            .expect("the built-in schedule is valid")
    }

    pub fn json_schema() -> schemars::Schema {
        schemars::schema_for!(ScheduleFile)
    }
}

const EXAMPLES: &str = r#"write `cron: "0 9 * * *"` or `every: 3h`"#;

/// The slots of one skill, from every schedule that covers it.
pub struct Timetable<'a>(Vec<&'a Schedule>);

impl<'a> Timetable<'a> {
    pub fn of(schedules: &'a [Schedule], id: &str, tags: &[String]) -> Self {
        Self(
            schedules
                .iter()
                .filter(|schedule| schedule.skills.or_tags_cover(&schedule.tags, id, tags))
                .collect(),
        )
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Of the first schedule that lists locations.
    pub fn panel(&self) -> LocationQuorum {
        let mut panels = self.0.iter().map(|schedule| &schedule.panel);
        panels
            .find(|panel| !panel.locations.is_empty())
            .cloned()
            .unwrap_or_default()
    }

    pub fn sources(&self) -> impl Iterator<Item = &'a Source> {
        self.0.iter().map(|schedule| &*schedule.source)
    }

    /// Without those in quiet windows.
    pub fn slots_after(&self, time: Time) -> impl Iterator<Item = Time> {
        let next = |&time: &Time| {
            let mut after = time;
            for _ in 0..MOST_WINDOWS {
                let slot = self
                    .0
                    .iter()
                    .filter_map(|schedule| schedule.cadence.next_after(after))
                    .min()?;
                match self.window_at(slot) {
                    Some(window) => after = window.end - Duration::from_millis(1),
                    None => return Some(slot),
                }
            }
            None
        };
        std::iter::successors(Some(time), next).skip(1)
    }

    /// The first slot that has not been served, given when the last one was. Missed slots give one run, and so does none.
    pub fn next_slot(&self, served: Option<Time>, now: Time) -> Option<Time> {
        let Some(served) = served else {
            return (!self.is_empty()).then_some(now);
        };
        // A slot was served in the future, so the clock has been set back. The skill may wait for the clock to catch
        // up if that skips just one slot, which is then not served twice.
        let is_far_ahead = served > now + CLOCK_TOLERANCE
            && (served - now > CLOCK_STEP
                || self
                    .slots_after(now)
                    .nth(1)
                    .is_some_and(|slot| slot <= served));
        if is_far_ahead {
            return Some(now);
        }
        self.slots_after(served).next()
    }

    pub fn is_quiet(&self, time: Time) -> bool {
        self.window_at(time).is_some()
    }

    /// `time`, or the end of the quiet that it falls in.
    pub fn outside_quiet(&self, time: Time) -> Option<Time> {
        let ends = std::iter::successors(Some(time), |time| Some(self.window_at(*time)?.end));
        ends.take(MOST_WINDOWS)
            .last()
            .filter(|time| !self.is_quiet(*time))
    }

    pub fn without_quiet(&self, mut rest: Range<Time>) -> Vec<Range<Time>> {
        let mut spans = Vec::new();
        while !rest.is_empty() {
            let window = self.next_window(rest.start).unwrap_or(rest.end..rest.end);
            spans.push(rest.start..window.start.min(rest.end));
            rest.start = window.end;
        }
        spans
    }

    fn window_at(&self, time: Time) -> Option<Range<Time>> {
        self.next_window(time).filter(|window| window.start <= time)
    }

    fn next_window(&self, time: Time) -> Option<Range<Time>> {
        let windows = self
            .0
            .iter()
            .flat_map(|schedule| &schedule.quiet)
            .filter_map(|quiet| quiet.next_window(time));
        windows.min_by_key(|window| window.start)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn schedules(files: &[&str]) -> Vec<Schedule> {
        files
            .iter()
            .map(|text| Schedule::parse(&Source::new("s.yaml", *text)).unwrap())
            .collect()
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
        assert_eq!(
            Timetable::of(&all, "wiki", &[]).next_slot(None, at("00:00")),
            None
        );
    }

    #[test]
    fn a_new_skill_is_due_at_once_and_missed_slots_give_one_run() {
        let all = schedules(&["every: 1h"]);
        let next = |served: Option<&str>| {
            Timetable::of(&all, "a", &[]).next_slot(served.map(at), at("09:30"))
        };
        assert_eq!(next(None), Some(at("09:30")));
        assert_eq!(next(Some("02:00")), Some(at("03:00")));
        assert_eq!(next(Some("09:30")), Some(at("10:00")));
    }

    #[test]
    fn a_quiet_window_has_no_slots_from_its_start_until_its_end() {
        let all = schedules(&[
            "every: 1h\ntimezone: UTC\nquiet: [{cron: 0 2 * * *, for: 2h}, {cron: 30 3 * * *, for: 1h}]",
        ]);
        let timetable = Timetable::of(&all, "a", &[]);
        assert_eq!(
            timetable
                .slots_after(at("00:00"))
                .take(3)
                .collect::<Vec<_>>(),
            ["01:00", "05:00", "06:00"].map(at)
        );
        assert_eq!(
            ["01:59", "02:00", "04:30"].map(|time| timetable.outside_quiet(at(time))),
            ["01:59", "04:30", "04:30"].map(|time| Some(at(time)))
        );
        let spans = timetable.without_quiet(at("01:00")..at("05:00"));
        assert_eq!(
            Vec::from_iter(spans.into_iter().filter(|span| !span.is_empty())),
            [at("01:00")..at("02:00"), at("04:30")..at("05:00")]
        );
    }

    #[test]
    fn most_locations_must_fail_unless_a_quorum_that_can_be_met_is_given() {
        let quorum = |keys: &str| {
            let schedule = Schedule::parse(&Source::new("s.yaml", format!("every: 1h\n{keys}")));
            schedule
                .map(|schedule| schedule.panel.quorum)
                .map_err(|error| error.to_string()[..8].to_owned())
        };
        for (keys, wanted) in [
            ("locations: [a, b]", Ok(2)),
            ("locations: [a, b, 3]", Ok(2)),
            ("locations: [a, b]\nquorum: 1", Ok(1)),
            ("locations: [a, b]\nquorum: 3", Err("s.yaml:3")),
            ("locations: [a, b]\nquorum: 0", Err("s.yaml:3")),
            ("quorum: 1", Err("s.yaml:2")),
            ("locations: [a, a]", Err("s.yaml:2")),
        ] {
            assert_eq!(quorum(keys), wanted.map_err(String::from), "{keys}");
        }
    }

    #[test]
    fn a_skill_that_is_always_quiet_has_no_slot() {
        let all = schedules(&["every: 1h\nquiet: [{cron: '@hourly', for: 2h}]"]);
        let timetable = Timetable::of(&all, "a", &[]);
        assert_eq!(
            (
                timetable.slots_after(at("00:00")).next(),
                timetable.outside_quiet(at("00:00"))
            ),
            (None, None)
        );
    }

    #[test]
    fn a_frequent_job_keeps_its_pace_through_the_repeated_hour() {
        let all = schedules(&["cron: '*/20 * * * *'\ntimezone: America/New_York"]);
        let slots: Vec<Time> = Timetable::of(&all, "a", &[])
            .slots_after("2031-11-02T04:00:00Z".parse().unwrap())
            .take(12)
            .collect();
        assert!(
            slots
                .windows(2)
                .all(|pair| pair[1] - pair[0] == TimeDelta::minutes(20)),
            "{slots:?}"
        );
    }

    #[test]
    fn a_clock_that_was_set_back_costs_at_most_one_slot() {
        let (all, now) = (schedules(&["every: 1h"]), at("09:30"));
        let cases = [
            (at("10:00"), at("11:00")),
            (at("11:00"), now),
            (now + TimeDelta::days(900), now),
        ];
        for (served, wanted) in cases {
            assert_eq!(
                Timetable::of(&all, "a", &[]).next_slot(Some(served), now),
                Some(wanted),
                "{served}"
            );
        }
    }
}
