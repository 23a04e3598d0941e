//! The date arithmetic behind `today`, `next("saturday")`, `in_days(3)` and `| date("…")`.

use std::fmt::Write;

use chrono::{Datelike, NaiveDate, TimeDelta, Weekday};

/// Returns how many days after today a built-in date such as `tomorrow` is.
pub fn days_from_today(name: &str) -> Option<i16> {
    match name {
        "yesterday" => Some(-1),
        "today" => Some(0),
        "tomorrow" => Some(1),
        _ => None,
    }
}

pub(super) fn in_days(today: NaiveDate, days: i16) -> NaiveDate {
    today + TimeDelta::days(days.into())
}

/// Returns the first date after today that falls on `weekday`. This is never today itself.
pub(super) fn next_weekday(today: NaiveDate, weekday: Weekday) -> NaiveDate {
    let tomorrow = in_days(today, 1);
    let days_to_wait = weekday.days_since(tomorrow.weekday());
    tomorrow + TimeDelta::days(days_to_wait.into())
}

/// Rewrites a date such as `2031-03-09` in a `strftime` format.
///
/// Returns `None` if the text is not a date, or if the format asks for a time of day.
pub(super) fn reformat(iso_date: &str, format: &str) -> Option<String> {
    let date: NaiveDate = iso_date.parse().ok()?;

    // `to_string` would panic on a format that a date cannot fill.
    let mut text = String::new();
    write!(text, "{}", date.format(format)).ok()?;
    Some(text)
}

/// Returns the name by which a template refers to `weekday`.
pub(super) fn weekday_name(weekday: Weekday) -> &'static str {
    match weekday {
        Weekday::Mon => "monday",
        Weekday::Tue => "tuesday",
        Weekday::Wed => "wednesday",
        Weekday::Thu => "thursday",
        Weekday::Fri => "friday",
        Weekday::Sat => "saturday",
        Weekday::Sun => "sunday",
    }
}
