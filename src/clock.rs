//! Instants, lengths of time as people write them, and the machine's time zone.

use std::borrow::Cow;
use std::time::Duration;
use std::{env, fmt};

use chrono::{DateTime, SubsecRound, Utc};
use chrono_tz::Tz;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::Deserialize;

pub type Time = DateTime<Utc>;

pub const EXAMPLE_ZONE: &str = "America/New_York";
/// The clocks of two machines may differ by this much without either having been set.
pub const CLOCK_TOLERANCE: Duration = Duration::from_mins(1);
pub const LONGEST_BACK_OFF: Duration = Duration::from_hours(1);
const LONGEST: Duration = Duration::from_secs(366 * 24 * 3600);

pub fn now() -> Time {
    Utc::now().trunc_subsecs(3)
}

fn named(name: String) -> Option<Tz> {
    name.trim_start_matches(':').parse().ok()
}

/// The value of `TZ`, if it names no zone and is passed over. One that names a file is the system's own zone.
pub fn unknown_local_zone() -> Option<String> {
    env::var("TZ").ok().filter(|name| {
        !name.is_empty()
            && !name.trim_start_matches(':').starts_with('/')
            && named(name.clone()).is_none()
    })
}

pub fn local_zone() -> Tz {
    let system = || iana_time_zone::get_timezone().ok().and_then(named);
    env::var("TZ")
        .ok()
        .and_then(named)
        .or_else(system)
        .unwrap_or(Tz::UTC)
}

/// The date on this machine.
pub fn today() -> chrono::NaiveDate {
    now().with_timezone(&local_zone()).date_naive()
}

pub fn millis(duration: Duration) -> u64 {
    u64::try_from(duration.as_millis()).unwrap_or(u64::MAX)
}

/// A length of time such as `500ms`, `10s` or `1h 30m`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(try_from = "String")]
pub struct Period(pub Duration);

impl Period {
    pub const fn seconds(seconds: u64) -> Self {
        Self(Duration::from_secs(seconds))
    }
}

impl std::str::FromStr for Period {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        parse_duration(text, LONGEST, "a year").map(Self)
    }
}

fn parse_duration(text: &str, limit: Duration, limit_in_words: &str) -> Result<Duration, String> {
    match humantime::parse_duration(text.trim()) {
        Ok(duration) if duration <= limit => Ok(duration),
        Ok(_) => Err(format!(
            "`{text}` is longer than the limit of {limit_in_words}"
        )),
        Err(_) => Err(format!(
            "`{text}` is not a length of time: give a unit, as in 500ms, 10s or 2m"
        )),
    }
}

/// How long records are kept, such as `90d` or `7y`.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct Age(pub Duration);

impl Age {
    /// The time before which a record is too old. Ids cannot express a time before 1970.
    pub fn cutoff(self, now: Time) -> Time {
        (now - self.0).max(Time::UNIX_EPOCH)
    }
}

impl TryFrom<String> for Age {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        parse_duration(&text, LONGEST * 1000, "1,000 years").map(Self)
    }
}

impl TryFrom<String> for Period {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl fmt::Display for Period {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        humantime::format_duration(self.0).fmt(f)
    }
}

impl JsonSchema for Period {
    fn schema_name() -> Cow<'static, str> {
        "Period".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": "string", "examples": ["500ms", "10s", "2m", "3h"]})
    }
}

/// A measured time, to the precision that a person cares about.
pub fn brief(duration: Duration) -> String {
    match millis(duration) {
        ms @ ..1000 => format!("{ms}ms"),
        ms @ ..60_000 => format!("{}s", (ms / 100) as f64 / 10.0),
        ms @ ..3_600_000 => Period::seconds(ms / 1000).to_string(),
        ms => Period::seconds(ms / 60_000 * 60).to_string(),
    }
}

/// A zone from the time zone database, such as `America/New_York`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(with = "String")]
pub struct Zone(pub Tz);

impl Zone {
    /// What its name may hide from whoever chose it.
    pub fn surprise(self) -> Option<&'static str> {
        match self.0.name() {
            "EST" | "MST" => Some("this zone has no summer time"),
            name if name
                .strip_prefix("Etc/GMT")
                .is_some_and(|offset| !offset.trim_matches(['+', '-', '0']).is_empty()) =>
            {
                Some(
                    "this zone has no summer time, and its sign is reversed: Etc/GMT+2 is two hours behind UTC",
                )
            }
            _ => None,
        }
    }
}

impl TryFrom<String> for Zone {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        let mut zones = chrono_tz::TZ_VARIANTS.into_iter();
        let city = |name: &str| {
            name.rsplit('/')
                .next()
                .unwrap_or(name)
                .replace(' ', "_")
                .to_lowercase()
        };
        let distance = |zone: &Tz| strsim::damerau_levenshtein(&city(zone.name()), &city(&name));
        // An abbreviation or an offset is a letter or two from many zones, and means none of them.
        let is_city = |zone: &Tz| {
            zone.name()
                .split_once('/')
                .is_some_and(|(area, _)| area != "Etc")
        };
        let near = zones
            .clone()
            .filter(|zone| is_city(zone) && distance(zone) <= city(&name).len() / 5);
        let remedy = near
            .min_by_key(distance)
            .map_or(format!("name a city, as in {EXAMPLE_ZONE}"), |zone| {
                format!("did you mean `{zone}`?")
            });
        let known = zones.find(|zone| zone.name().eq_ignore_ascii_case(&name));
        known
            .map(Self)
            .ok_or_else(|| format!("`{name}` is not a time zone: {remedy}"))
    }
}

/// The wait that a `Retry-After` header asks for, in seconds or as a date.
pub fn retry_after(text: &str, now: Time) -> Option<Duration> {
    match text.trim().parse() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
        Err(_) => Some(
            (DateTime::parse_from_rfc2822(text).ok()?.to_utc() - now)
                .to_std()
                .unwrap_or_default(),
        ),
    }
}

/// The wait after this many failed tries: from 10 seconds, doubling up to an hour.
pub fn back_off(tries: u32) -> Duration {
    Duration::from_secs(5 << tries.min(10)).min(LONGEST_BACK_OFF)
}

/// Whether it is time for something that was put off until `time`, by a wait of at most `longest_wait`.
///
/// A time that is further off than that was worked out before the clock was set back, and is not waited for.
pub fn has_come(time: Time, now: Time, longest_wait: Duration) -> bool {
    time <= now || time > now + longest_wait + CLOCK_TOLERANCE
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_age_may_reach_back_past_1970_and_then_drops_nothing() {
        let now: Time = "2031-03-09T10:00:00Z".parse().unwrap();
        let cutoff =
            |text: &str| Age::try_from(text.to_owned()).map(|age| age.cutoff(now).to_string());
        assert_eq!(cutoff("730d").unwrap(), "2029-03-09 10:00:00 UTC");
        assert_eq!(cutoff("100y").unwrap(), "1970-01-01 00:00:00 UTC");
        assert!(cutoff("5000y").unwrap_err().contains("1,000 years"));
    }

    #[test]
    fn a_wait_from_before_the_clock_was_set_back_is_over() {
        let now: Time = "2031-03-09T10:00:00Z".parse().unwrap();
        let has_come_in = |minutes| {
            has_come(
                now + Duration::from_mins(minutes),
                now,
                Duration::from_mins(10),
            )
        };
        assert_eq!(
            [0, 5, 11, 12, 480].map(has_come_in),
            [true, false, false, true, true]
        );
    }

    #[test]
    fn a_zone_is_suggested_only_for_a_city() {
        for (name, remedy) in [
            ("New York", "`America/New_York`?"),
            ("Europe/Berln", "`Europe/Berlin`?"),
            ("America/London", "`Europe/London`?"),
            ("PST", "name a city"),
            ("UTC+2", "name a city"),
            ("GMT+2", "name a city"),
        ] {
            assert!(
                Zone::try_from(name.to_owned())
                    .unwrap_err()
                    .contains(remedy),
                "{name}"
            );
        }
    }
}
