//! Time zones: the machine's own, and those that users name in their files.

use std::env;

use chrono::NaiveDate;
use chrono_tz::{TZ_VARIANTS, Tz};
use schemars::JsonSchema;
use serde::Deserialize;

use super::instant::now;

/// The zone that messages give as an example.
pub const EXAMPLE_ZONE: &str = "America/New_York";

/// A suggested city may differ from what was written by one typo in this many letters.
const LETTERS_PER_TYPO: usize = 5;

/// Returns the zone that `TZ` names, or else the system's zone, or else UTC.
pub fn local_zone() -> Tz {
    zone_from_environment()
        .or_else(system_zone)
        .unwrap_or(Tz::UTC)
}

/// Returns the value of `TZ` if it is ignored because it names no known zone.
pub fn unknown_local_zone() -> Option<String> {
    let name = env::var("TZ").ok()?;

    // A path, such as `:/etc/localtime`, stands for the system's own zone.
    let is_path = name.trim_start_matches(':').starts_with('/');
    if name.is_empty() || is_path || parse_local_zone(&name).is_some() {
        return None;
    }
    Some(name)
}

/// Returns today's date in the local zone.
pub fn today() -> NaiveDate {
    now().with_timezone(&local_zone()).date_naive()
}

fn zone_from_environment() -> Option<Tz> {
    parse_local_zone(&env::var("TZ").ok()?)
}

fn system_zone() -> Option<Tz> {
    parse_local_zone(&iana_time_zone::get_timezone().ok()?)
}

/// Parses a zone's name as the system writes it, which may be with a leading colon.
fn parse_local_zone(name: &str) -> Option<Tz> {
    name.trim_start_matches(':').parse().ok()
}

/// A zone from the time zone database, such as `America/New_York`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(with = "String")]
pub struct Zone(pub Tz);

impl Zone {
    /// Returns a warning if the zone does not behave as its name suggests.
    pub fn caveat(self) -> Option<&'static str> {
        let name = self.0.name();
        if matches!(name, "EST" | "MST") {
            return Some("this zone has no summer time");
        }

        let offset = name.strip_prefix("Etc/GMT")?;
        let is_utc = offset.trim_matches(['+', '-', '0']).is_empty();
        if is_utc {
            return None;
        }
        Some(
            "this zone has no summer time, and its sign is reversed: \
             Etc/GMT+2 is two hours behind UTC",
        )
    }
}

/// Why a name is not a time zone.
#[derive(Debug, thiserror::Error)]
pub enum ParseZoneError {
    #[error("`{name}` is not a time zone: did you mean `{suggestion}`?")]
    Misspelled { name: String, suggestion: Tz },

    #[error("`{name}` is not a time zone: name a city, as in {}", EXAMPLE_ZONE)]
    Unknown { name: String },
}

impl TryFrom<String> for Zone {
    type Error = ParseZoneError;

    fn try_from(name: String) -> Result<Self, Self::Error> {
        let known = TZ_VARIANTS
            .into_iter()
            .find(|zone| zone.name().eq_ignore_ascii_case(&name));
        if let Some(zone) = known {
            return Ok(Self(zone));
        }

        match zone_with_similar_city(&name) {
            Some(suggestion) => Err(ParseZoneError::Misspelled { name, suggestion }),
            None => Err(ParseZoneError::Unknown { name }),
        }
    }
}

/// Returns the zone whose city is spelled most like the one in `name`, if any is close.
///
/// Only cities are suggested. An abbreviation or an offset is a letter or two away from many zones,
/// and means none of them.
fn zone_with_similar_city(name: &str) -> Option<Tz> {
    let city = city_of(name);
    let max_distance = city.len() / LETTERS_PER_TYPO;
    let distance = |zone: &Tz| strsim::damerau_levenshtein(&city_of(zone.name()), &city);

    TZ_VARIANTS
        .into_iter()
        .filter(|zone| is_named_after_city(*zone) && distance(zone) <= max_distance)
        .min_by_key(distance)
}

/// Returns the last part of a zone's name, normalised for comparison.
fn city_of(name: &str) -> String {
    let city = name.rsplit('/').next().unwrap_or(name);
    city.replace(' ', "_").to_lowercase()
}

fn is_named_after_city(zone: Tz) -> bool {
    zone.name()
        .split_once('/')
        .is_some_and(|(area, _)| area != "Etc")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_zone_is_suggested_only_for_a_city() {
        for (name, hint) in [
            ("New York", "`America/New_York`?"),
            ("Europe/Berln", "`Europe/Berlin`?"),
            ("America/London", "`Europe/London`?"),
            ("PST", "name a city"),
            ("UTC+2", "name a city"),
            ("GMT+2", "name a city"),
        ] {
            let error = Zone::try_from(name.to_owned()).unwrap_err();
            assert!(error.to_string().contains(hint), "{name}");
        }
    }
}
