//! The expressions that can stand between `{{` and `}}`.

use std::fmt;
use std::str::FromStr;

use chrono::Weekday;
use chrono::format::StrftimeItems;

use super::dates::weekday_name;
use super::error::TemplateError;
use super::names::{is_name, is_unreserved_name};

/// What one `{{ … }}` stands for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Expr {
    /// An input, an earlier output, or a built-in date such as `today`.
    Name(String),

    /// `secret.NAME`.
    Secret(String),

    /// `totp(secret.NAME)`: a one-time code that is made from the secret.
    Totp(String),

    /// `env.NAME`: an environment variable.
    Env(String),

    /// `run.id`.
    RunId,

    /// `next("saturday")`: the first such day after today.
    Next(Weekday),

    /// `in_days(3)`: a date that is counted from today.
    InDays(i16),

    /// `DATE | date("%d/%m")`: a date in a `strftime` format.
    Date(Box<Expr>, String),
}

impl FromStr for Expr {
    type Err = TemplateError;

    fn from_str(text: &str) -> Result<Self, TemplateError> {
        let text = text.trim();
        let parsed = match text.split_once('|') {
            Some((date, filter)) => parse_formatted_date(date.trim(), filter.trim()),
            None => parse_value(text),
        };
        parsed.ok_or_else(|| TemplateError::UnknownExpression(text.to_owned()))
    }
}

impl fmt::Display for Expr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Name(name) => f.write_str(name),
            Self::Secret(name) => write!(f, "secret.{name}"),
            Self::Totp(name) => write!(f, "totp(secret.{name})"),
            Self::Env(name) => write!(f, "env.{name}"),
            Self::RunId => f.write_str("run.id"),
            Self::Next(weekday) => write!(f, "next(\"{}\")", weekday_name(*weekday)),
            Self::InDays(days) => write!(f, "in_days({days})"),
            Self::Date(date, format) => write!(f, "{date} | date(\"{format}\")"),
        }
    }
}

/// Parses the two sides of `DATE | date("FORMAT")`.
fn parse_formatted_date(date: &str, filter: &str) -> Option<Expr> {
    let format = unquote(argument_of("date", filter)?)?;
    if StrftimeItems::new(format).parse().is_err() {
        return None;
    }

    let date = parse_value(date)?;
    Some(Expr::Date(Box::new(date), format.to_owned()))
}

/// Parses an expression that has no `|` filter.
fn parse_value(text: &str) -> Option<Expr> {
    if text == "run.id" {
        return Some(Expr::RunId);
    }
    if let Some(name) = name_after("secret.", text) {
        return Some(Expr::Secret(name));
    }
    if let Some(name) = name_after("env.", text) {
        return Some(Expr::Env(name));
    }
    if let Some(secret) = argument_of("totp", text) {
        return name_after("secret.", secret).map(Expr::Totp);
    }
    if let Some(weekday) = argument_of("next", text) {
        return unquote(weekday)?.parse().ok().map(Expr::Next);
    }
    if let Some(days) = argument_of("in_days", text) {
        return days.parse().ok().map(Expr::InDays);
    }
    is_unreserved_name(text).then(|| Expr::Name(text.to_owned()))
}

/// Returns the name that follows `prefix`, if `text` is just those two.
fn name_after(prefix: &str, text: &str) -> Option<String> {
    let name = text.strip_prefix(prefix)?;
    is_name(name).then(|| name.to_owned())
}

/// Returns the argument, if `text` is a call of `function`.
fn argument_of<'a>(function: &str, text: &'a str) -> Option<&'a str> {
    let in_parentheses = text.strip_prefix(function)?.trim_start();
    let argument = in_parentheses.strip_prefix('(')?.strip_suffix(')')?;
    Some(argument.trim())
}

/// Returns what is between the quotes, if `text` is in single or double quotes.
pub(super) fn unquote(text: &str) -> Option<&str> {
    ['"', '\'']
        .into_iter()
        .find_map(|quote| text.strip_prefix(quote)?.strip_suffix(quote))
}
