//! Dates in templates.

use std::fmt::Write;

use chrono::{Datelike, NaiveDate, TimeDelta, Weekday};

pub fn named_offset(name: &str) -> Option<i16> {
    match name {
        "yesterday" => Some(-1),
        "today" => Some(0),
        "tomorrow" => Some(1),
        _ => None,
    }
}

pub fn in_days(today: NaiveDate, days: i16) -> NaiveDate {
    today + TimeDelta::days(days.into())
}

/// The first such day after today, so never today itself.
pub fn next(today: NaiveDate, day: Weekday) -> NaiveDate {
    let tomorrow = in_days(today, 1);
    tomorrow + TimeDelta::days(day.days_since(tomorrow.weekday()).into())
}

pub fn reformat(iso: &str, format: &str) -> Option<String> {
    let mut text = String::new();
    write!(text, "{}", iso.parse::<NaiveDate>().ok()?.format(format)).ok()?;
    Some(text)
}
