//! Parses and formats durations as people write them.

use std::borrow::Cow;
use std::fmt;
use std::str::FromStr;
use std::time::Duration;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::Deserialize;

use super::instant::Time;

const LEAP_YEAR: Duration = Duration::from_hours(366 * 24);

const SECOND_MS: u64 = 1000;
const MINUTE_MS: u64 = 60 * SECOND_MS;
const HOUR_MS: u64 = 60 * MINUTE_MS;

/// Why a text is not a usable duration.
#[derive(Debug, thiserror::Error)]
pub enum ParseDurationError {
    #[error("`{text}` is longer than the limit of {limit}")]
    TooLong { text: String, limit: &'static str },

    #[error("`{0}` is not a length of time: give a unit, as in 500ms, 10s or 2m")]
    Malformed(String),
}

/// A duration of at most a year, such as `500ms`, `10s` or `1h 30m`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(try_from = "String")]
pub struct Period(pub Duration);

impl Period {
    pub const fn seconds(seconds: u64) -> Self {
        Self(Duration::from_secs(seconds))
    }
}

impl FromStr for Period {
    type Err = ParseDurationError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        parse_duration(text, LEAP_YEAR, "a year").map(Self)
    }
}

impl TryFrom<String> for Period {
    type Error = ParseDurationError;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}

impl fmt::Display for Period {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        humantime::format_duration(self.0).fmt(formatter)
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

/// How long records are kept, such as `90d` or `7y`.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct Age(pub Duration);

impl Age {
    /// Returns the time before which a record is too old.
    ///
    /// The result is never before 1970, because ids cannot express such a time.
    pub fn cutoff(self, now: Time) -> Time {
        (now - self.0).max(Time::UNIX_EPOCH)
    }
}

impl TryFrom<String> for Age {
    type Error = ParseDurationError;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        parse_duration(&text, LEAP_YEAR * 1000, "1,000 years").map(Self)
    }
}

fn parse_duration(
    text: &str,
    limit: Duration,
    limit_in_words: &'static str,
) -> Result<Duration, ParseDurationError> {
    let Ok(duration) = humantime::parse_duration(text.trim()) else {
        return Err(ParseDurationError::Malformed(text.to_owned()));
    };

    if duration > limit {
        return Err(ParseDurationError::TooLong {
            text: text.to_owned(),
            limit: limit_in_words,
        });
    }
    Ok(duration)
}

/// Returns a duration in whole milliseconds, saturating at `u64::MAX`.
pub fn millis(duration: Duration) -> u64 {
    u64::try_from(duration.as_millis()).unwrap_or(u64::MAX)
}

/// Formats a measured time with the precision that a reader needs: `12ms`, `4.2s` or `1h 30m`.
pub fn format_elapsed(duration: Duration) -> String {
    let elapsed_ms = millis(duration);
    match elapsed_ms {
        0..SECOND_MS => format!("{elapsed_ms}ms"),
        SECOND_MS..MINUTE_MS => {
            let tenths = elapsed_ms / 100;
            format!("{}s", tenths as f64 / 10.0)
        }
        MINUTE_MS..HOUR_MS => Period::seconds(elapsed_ms / SECOND_MS).to_string(),
        _ => Period(Duration::from_mins(elapsed_ms / MINUTE_MS)).to_string(),
    }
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

        let error = cutoff("5000y").unwrap_err();
        assert!(error.to_string().contains("1,000 years"));
    }
}
