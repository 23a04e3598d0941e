//! Works out when one skill is due, from all the schedules that cover it.

use std::ops::Range;
use std::time::Duration;

use chrono::TimeDelta;

use super::quorum::LocationQuorum;
use super::schedule::Schedule;
use crate::clock::{CLOCK_TOLERANCE, Time};
use crate::diagnostic::Source;

/// After this many quiet windows in a row, a skill counts as always quiet.
const MAX_CONSECUTIVE_WINDOWS: usize = 400;

/// A record that is further in the future than this was made by a clock that was wrong.
const MAX_CLOCK_SETBACK: TimeDelta = TimeDelta::hours(25);

/// The slots of one skill, merged from every schedule that covers it.
pub struct Timetable<'a> {
    schedules: Vec<&'a Schedule>,
}

impl<'a> Timetable<'a> {
    pub fn for_skill(
        schedules: impl IntoIterator<Item = &'a Schedule>,
        skill_id: &str,
        skill_tags: &[String],
    ) -> Self {
        let schedules = schedules
            .into_iter()
            .filter(|schedule| schedule.covers(skill_id, skill_tags))
            .collect();
        Self { schedules }
    }

    /// Returns whether no schedule covers the skill.
    pub fn is_empty(&self) -> bool {
        self.schedules.is_empty()
    }

    /// Returns the locations and quorum of the first schedule that lists locations.
    pub fn location_quorum(&self) -> LocationQuorum {
        self.schedules
            .iter()
            .map(|schedule| &schedule.location_quorum)
            .find(|quorum| !quorum.locations.is_empty())
            .cloned()
            .unwrap_or_default()
    }

    /// Returns the files of the schedules that cover the skill.
    pub fn sources(&self) -> impl Iterator<Item = &'a Source> {
        self.schedules.iter().map(|schedule| &*schedule.source)
    }

    /// Returns the slots after `time` in order, without those in quiet windows.
    pub fn slots_after(&self, time: Time) -> impl Iterator<Item = Time> {
        std::iter::successors(Some(time), |&previous| self.first_slot_after(previous)).skip(1)
    }

    /// Returns when the skill is next due, given when its last slot was served.
    ///
    /// A skill that has never run is due at once. Any number of missed slots give one run.
    pub fn next_slot(&self, last_served: Option<Time>, now: Time) -> Option<Time> {
        match last_served {
            None if self.is_empty() => None,
            None => Some(now),
            Some(served) if self.is_too_far_ahead(served, now) => Some(now),
            Some(served) => self.first_slot_after(served),
        }
    }

    /// Returns whether `time` is in a quiet window.
    pub fn is_quiet(&self, time: Time) -> bool {
        self.window_at(time).is_some()
    }

    /// Returns the first time from `time` on that is in no quiet window, or `None` if the
    /// skill is always quiet.
    pub fn outside_quiet(&self, mut time: Time) -> Option<Time> {
        for _ in 0..MAX_CONSECUTIVE_WINDOWS {
            match self.window_at(time) {
                Some(window) => time = window.end,
                None => return Some(time),
            }
        }
        None
    }

    /// Returns the parts of `period` that are in no quiet window. Some may be empty.
    pub fn without_quiet(&self, period: Range<Time>) -> Vec<Range<Time>> {
        let mut spans = Vec::new();
        let mut start = period.start;

        while start < period.end {
            let Some(window) = self.next_window(start) else {
                spans.push(start..period.end);
                break;
            };
            spans.push(start..window.start.min(period.end));
            start = window.end;
        }
        spans
    }

    fn first_slot_after(&self, mut time: Time) -> Option<Time> {
        for _ in 0..MAX_CONSECUTIVE_WINDOWS {
            let slot = self
                .schedules
                .iter()
                .filter_map(|schedule| schedule.cadence.next_after(time))
                .min()?;
            let Some(window) = self.window_at(slot) else {
                return Some(slot);
            };

            // A slot at the very end of the window counts, so search from just before it.
            time = window.end - Duration::from_millis(1);
        }
        None
    }

    /// Returns whether `served` is too far in the future to wait for.
    ///
    /// A slot that was served in the future means that the clock has been set back. The skill may
    /// wait for the clock to catch up if that skips just one slot, which is then not served twice.
    fn is_too_far_ahead(&self, served: Time, now: Time) -> bool {
        if served <= now + CLOCK_TOLERANCE {
            return false;
        }
        if served - now > MAX_CLOCK_SETBACK {
            return true;
        }

        let second_slot = self.slots_after(now).nth(1);
        second_slot.is_some_and(|slot| slot <= served)
    }

    /// Returns the quiet window that contains `time`.
    fn window_at(&self, time: Time) -> Option<Range<Time>> {
        self.next_window(time).filter(|window| window.start <= time)
    }

    /// Returns the earliest quiet window that has not ended by `time`.
    fn next_window(&self, time: Time) -> Option<Range<Time>> {
        self.schedules
            .iter()
            .flat_map(|schedule| &schedule.quiet)
            .filter_map(|quiet| quiet.next_window(time))
            .min_by_key(|window| window.start)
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
        let timetable = Timetable::for_skill(&all, "shop/cart", &["money".into()]);
        let slots: Vec<Time> = timetable.slots_after(at("00:00")).take(5).collect();
        assert_eq!(slots, ["02:00", "03:00", "04:00", "06:00", "08:00"].map(at));
        assert_eq!(
            Timetable::for_skill(&all, "wiki", &[]).next_slot(None, at("00:00")),
            None
        );
    }

    #[test]
    fn a_new_skill_is_due_at_once_and_missed_slots_give_one_run() {
        let all = schedules(&["every: 1h"]);
        let next = |served: Option<&str>| {
            Timetable::for_skill(&all, "a", &[]).next_slot(served.map(at), at("09:30"))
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
        let timetable = Timetable::for_skill(&all, "a", &[]);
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
    fn a_skill_that_is_always_quiet_has_no_slot() {
        let all = schedules(&["every: 1h\nquiet: [{cron: '@hourly', for: 2h}]"]);
        let timetable = Timetable::for_skill(&all, "a", &[]);
        assert_eq!(timetable.slots_after(at("00:00")).next(), None);
        assert_eq!(timetable.outside_quiet(at("00:00")), None);
    }

    #[test]
    fn a_frequent_job_keeps_its_pace_through_the_repeated_hour() {
        let all = schedules(&["cron: '*/20 * * * *'\ntimezone: America/New_York"]);
        let slots: Vec<Time> = Timetable::for_skill(&all, "a", &[])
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
        let all = schedules(&["every: 1h"]);
        let now = at("09:30");
        let cases = [
            (at("10:00"), at("11:00")),
            (at("11:00"), now),
            (now + TimeDelta::days(900), now),
        ];
        for (served, wanted) in cases {
            assert_eq!(
                Timetable::for_skill(&all, "a", &[]).next_slot(Some(served), now),
                Some(wanted),
                "{served}"
            );
        }
    }
}
