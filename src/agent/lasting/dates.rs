//! Finds dates in a text, however they are spelled, and writes them as templates.

use std::ops::Range;
use std::sync::LazyLock;

use chrono::{Datelike, NaiveDate, Weekday};
use itertools::Itertools;
use regex::Regex;

use crate::diagnostic::word_list;
use crate::locator::similarity::mentions;
use crate::template::{Expr, Scope, Template, TemplatePart, days_from_today};

const ENGLISH_MONTHS: &str = "jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|\
                              aug(ust)?|sep(t|tember)?|oct(ober)?|nov(ember)?|dec(ember)?";

/// Matches a date that has at least a day and a month.
static DATE: LazyLock<Regex> = LazyLock::new(|| {
    let other_months = word_list(include_str!("months.txt"), "months")
        .flat_map(str::split_whitespace)
        .join("|");
    let month = format!("({ENGLISH_MONTHS}|{other_months})");
    let weekday = r"((mon|tues?|wed(nes)?|thu(rs)?|fri|sat(ur)?|sun)(day)?[.,]*\s+)?";
    let day = r"\d{1,2}(st|nd|rd|th)?";
    let year = r"([.,]*[\s-]+(de\s+)?\d{4})?";

    let spellings = [
        format!(r"{weekday}{month}\.?\s+{day}{year}"),
        format!(r"{weekday}{day}\.?[\s-]+((of|de)\s+)?{month}{year}"),
        format!(r"{weekday}\d{{4}}[-/.]\d{{1,2}}[-/.]\d{{1,2}}"),
        format!(r"{weekday}\d{{1,2}}[-/.]\d{{1,2}}[-/.]\d{{4}}"),
        format!(r"{weekday}\d{{1,2}}/\d{{1,2}}/\d{{2}}"),
    ];
    let without_spaces = r"(\d{4}[年년]\s*)?\d{1,2}[月월]\s*\d{1,2}[日일]";
    let pattern = format!(r"(?i)\b({})\b|{without_spaces}", spellings.join("|"));
    Regex::new(&pattern).expect("a fixed pattern")
});

/// Splits a date into numbers, words and what stands between them.
static TOKEN: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\d+|\p{L}+|[^\d\p{L}]+").expect("a fixed pattern"));

static NUMBER: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\d+").expect("a fixed pattern"));

/// Words in a date that are the same on every day.
const FIXED_WORDS: [&str; 7] = ["of", "年", "月", "日", "년", "월", "일"];

const ORDINAL_SUFFIXES: [&str; 4] = ["st", "nd", "rd", "th"];

/// A date that a job is about, with the expression that gives it in any run.
struct KnownDate {
    date: NaiveDate,
    expr: Expr,
}

/// The dates that one run may mean.
pub struct KnownDates {
    /// An earlier one wins over a later one for the same day.
    dates: Vec<KnownDate>,

    /// The numbers in the dates that the skill's owner has written out. Such a date is fixed.
    fixed_numbers: Vec<Vec<u32>>,

    this_year: i32,
}

/// A piece of a text whose dates have been found.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Piece {
    Text(String),
    Value(Expr),

    /// The "th" of "9th", for which templates have no format.
    OrdinalSuffix(String),
}

/// A date that changes from run to run, and that no known expression gives.
#[derive(Debug, PartialEq, Eq)]
pub(super) struct UnknownDate(pub String);

impl KnownDates {
    /// Finds the dates among a run's values, and those that the goal speaks of.
    pub fn new(scope: &Scope, goal: &str, owner_text: &str) -> Self {
        let named = scope.named_values().into_keys().map(Expr::Name);

        let mut dates = Vec::new();
        for expr in named.chain(relative_dates(goal)) {
            if let Ok(text) = scope.text(&Template::from(expr.clone()))
                && let Ok(date) = text.parse()
            {
                dates.push(KnownDate { date, expr });
            }
        }

        let written = DATE.find_iter(owner_text);
        Self {
            dates,
            fixed_numbers: written.map(|date| numbers_in(date.as_str())).collect(),
            this_year: scope.today().year(),
        }
    }

    /// Returns whether a goal speaks of a day that moves, as "this Saturday" does.
    pub fn is_relative_in(goal: &str) -> bool {
        let words = ["today", "tomorrow", "yesterday", "tonight"];
        words.iter().any(|word| mentions(goal, word)) || !weekdays_in(goal).is_empty()
    }

    /// Splits a template into pieces, with an expression in place of each date that moves.
    pub(super) fn split(&self, template: &Template) -> Result<Vec<Piece>, UnknownDate> {
        let mut pieces = Vec::new();
        for part in template.parts() {
            let text = match part {
                TemplatePart::Text(text) => text,
                TemplatePart::Value(expr) => {
                    pieces.push(Piece::Value(expr.clone()));
                    continue;
                }
            };

            let mut done = 0;
            for span in self.moving_dates_in(text) {
                let spelled = &text[span.clone()];
                let mut spellings = self
                    .dates
                    .iter()
                    .filter_map(|known| known.spell_as(spelled));
                pieces.push(Piece::Text(text[done..span.start].to_owned()));
                pieces.extend(spellings.next().ok_or(UnknownDate(spelled.to_owned()))?);
                done = span.end;
            }
            pieces.push(Piece::Text(text[done..].to_owned()));
        }
        pieces.retain(|piece| *piece != Piece::Text(String::new()));
        Ok(pieces)
    }

    /// Returns the known date that falls on this day of its month.
    pub(super) fn on_day_of_month(&self, number: &str) -> Option<Expr> {
        let day: u32 = number.parse().ok()?;
        let known = self.dates.iter().find(|known| known.date.day() == day)?;
        Some(known.expr.clone())
    }

    /// Returns whether the skill's owner has written a date on this day of a month.
    pub(super) fn is_fixed_day(&self, number: &str) -> bool {
        let day = number.parse().unwrap_or_default();
        self.fixed_numbers.iter().any(|fixed| fixed.contains(&day))
    }

    fn moving_dates_in(&self, text: &str) -> Vec<Range<usize>> {
        let mut spans = Vec::new();
        for found in DATE.find_iter(text) {
            let numbers = numbers_in(found.as_str());
            let is_far_off = numbers
                .iter()
                .any(|&number| number > 99 && number.abs_diff(self.this_year.unsigned_abs()) > 1);
            let is_fixed = self.fixed_numbers.iter().any(|fixed| {
                fixed.iter().all(|number| numbers.contains(number))
                    || numbers.iter().all(|number| fixed.contains(number))
            });
            let is_input = self
                .dates
                .iter()
                .any(|known| known.is_input() && known.spell_as(found.as_str()).is_some());
            if is_input || !(is_far_off || is_fixed) {
                spans.push(found.range());
            }
        }
        spans
    }
}

impl KnownDate {
    fn is_input(&self) -> bool {
        matches!(&self.expr, Expr::Name(name) if days_from_today(name).is_none())
    }

    fn formatted(&self, format: &str) -> Expr {
        match format {
            "%Y-%m-%d" => self.expr.clone(),
            _ => Expr::Date(Box::new(self.expr.clone()), format.to_owned()),
        }
    }

    /// Returns the pieces that give `spelled` for this date, or `None` if that is another date.
    fn spell_as(&self, spelled: &str) -> Option<Vec<Piece>> {
        let tokens: Vec<&str> = TOKEN
            .find_iter(spelled)
            .map(|token| token.as_str())
            .collect();
        let mut fields = self.fields_for(&tokens);

        let mut pieces = Vec::new();
        let mut format = String::new();
        for token in tokens {
            if ORDINAL_SUFFIXES.contains(&token) {
                pieces.push(Piece::Value(self.formatted(&std::mem::take(&mut format))));
                pieces.push(Piece::OrdinalSuffix(token.to_owned()));
            } else if FIXED_WORDS.contains(&token) || !token.contains(char::is_alphanumeric) {
                format += token;
            } else {
                let gives_token = |specifier: &&str| {
                    self.date
                        .format(specifier)
                        .to_string()
                        .eq_ignore_ascii_case(token)
                };
                let index = fields
                    .iter()
                    .position(|field| field.iter().any(gives_token))?;
                format += fields.remove(index).into_iter().find(gives_token)?;
            }
        }
        if !format.is_empty() {
            pieces.push(Piece::Value(self.formatted(&format)));
        }
        Some(pieces)
    }

    /// Returns the `strftime` specifiers of each field of a date, the likeliest first.
    ///
    /// One date cannot show everything: "12" may or may not be padded, and 3/3 has no order.
    fn fields_for(&self, tokens: &[&str]) -> Vec<Vec<&'static str>> {
        let has_month_name = tokens.iter().any(|token| {
            self.date
                .format("%B")
                .to_string()
                .to_lowercase()
                .starts_with(&token.to_lowercase())
        });
        let is_unpadded = tokens
            .iter()
            .any(|token| token.len() == 1 && token.parse::<u8>().is_ok());
        let (day, month) = if has_month_name || is_unpadded {
            (vec!["%-d", "%d"], vec!["%B", "%b", "%-m", "%m"])
        } else {
            (vec!["%d", "%-d"], vec!["%m", "%-m"])
        };

        let starts_with_year = tokens.first().is_some_and(|first| first.len() == 4);
        let mut fields = if tokens.contains(&".") && !starts_with_year || has_month_name {
            vec![day, month]
        } else {
            vec![month, day]
        };
        fields.push(vec!["%Y", "%y"]);
        fields.push(vec!["%A", "%a"]);
        fields
    }
}

/// Returns the expressions for the days that a goal may mean.
///
/// Beside "this Saturday", tomorrow is left out: it is the same day only on a Friday.
fn relative_dates(goal: &str) -> Vec<Expr> {
    let mut exprs: Vec<Expr> = weekdays_in(goal).into_iter().map(Expr::Next).collect();
    let names_weekday = !exprs.is_empty();
    for name in ["today", "tomorrow", "yesterday"] {
        if !names_weekday || mentions(goal, name) {
            exprs.push(Expr::Name(name.to_owned()));
        }
    }

    for number in numbers_in(goal) {
        if let Ok(days) = i16::try_from(number) {
            if mentions(goal, &format!("{days} days ago")) {
                exprs.push(Expr::InDays(-days));
            } else if mentions(goal, &format!("{days} days")) {
                exprs.push(Expr::InDays(days));
            }
        }
    }
    exprs
}

fn weekdays_in(goal: &str) -> Vec<Weekday> {
    goal.split(|character: char| !character.is_alphabetic())
        .filter(|word| word.to_lowercase().ends_with("day"))
        .filter_map(|word| word.parse().ok())
        .collect()
}

fn numbers_in(text: &str) -> Vec<u32> {
    let numbers = NUMBER.find_iter(text);
    numbers
        .filter_map(|number| number.as_str().parse().ok())
        .collect()
}

/// Joins pieces into a template. Returns `None` if one of them needs a pattern.
pub(super) fn to_template(pieces: &[Piece]) -> Option<Template> {
    let to_part = |piece: &Piece| match piece {
        Piece::Text(text) => Some(TemplatePart::Text(text.clone())),
        Piece::Value(expr) => Some(TemplatePart::Value(expr.clone())),
        Piece::OrdinalSuffix(_) => None,
    };
    pieces.iter().map(to_part).collect()
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::secret::Vault;

    /// Rewrites a text on Friday, 8 January 2027.
    fn rewritten(goal: &str, text: &str) -> Option<String> {
        let today = NaiveDate::from_ymd_opt(2027, 1, 8).unwrap();
        let mut scope = Scope::new(Arc::new(Vault::default()), today, String::new());
        scope.inputs.insert("back".into(), "2027-02-14".into());

        let pieces = KnownDates::new(&scope, goal, goal).split(&Template::literal(text));
        let show = |piece: &Piece| match piece {
            Piece::Text(text) => text.clone(),
            Piece::Value(expr) => format!("<{expr}>"),
            Piece::OrdinalSuffix(_) => "TH".to_owned(),
        };
        Some(pieces.ok()?.iter().map(show).collect())
    }

    #[test]
    fn a_date_becomes_the_template_that_spells_it() {
        for (text, expected) in [
            (
                "Saturday, January 9, 2027",
                r#"<tomorrow | date("%A, %B %-d, %Y")>"#,
            ),
            (
                "Leave Sat 09 Jan, cheap",
                r#"Leave <tomorrow | date("%a %d %b")>, cheap"#,
            ),
            ("14.02.2027", r#"<back | date("%d.%m.%Y")>"#),
            ("2/14/27", r#"<back | date("%-m/%-d/%y")>"#),
            ("08/01/2027", r#"<today | date("%d/%m/%Y")>"#),
            ("on=2027-02-14", "on=<back>"),
            ("2027年1月9日", r#"<tomorrow | date("%Y年%-m月%-d日")>"#),
            (
                "Choose January 9th, 2027",
                r#"Choose <tomorrow | date("%B %-d")>TH<tomorrow | date(", %Y")>"#,
            ),
        ] {
            assert_eq!(rewritten("Find a flight", text).unwrap(), expected);
        }
    }

    #[test]
    fn the_goal_says_which_day_is_meant() {
        let saturday = r#"<next("saturday") | date("%-d %B")>"#;
        assert_eq!(
            rewritten("Fly this Saturday", "9 January").unwrap(),
            saturday
        );
        assert_eq!(
            rewritten("Fly in 3 days", "2027-01-11").unwrap(),
            "<in_days(3)>"
        );
        assert_eq!(
            rewritten("Fly on 3 March", "March 3, 2027").unwrap(),
            "March 3, 2027"
        );
    }

    #[test]
    fn a_date_that_nothing_gives_is_refused() {
        for text in ["January 20", "Samstag, 9. Januar 2027", "9 de enero"] {
            assert_eq!(rewritten("Find a flight", text), None, "{text}");
        }
    }

    #[test]
    fn other_numbers_are_left_alone() {
        for text in [
            "Born 01/01/1990",
            "Version 1.2.3",
            "Page 1/9",
            "You may 2FA",
        ] {
            assert_eq!(rewritten("Find a flight", text).unwrap(), text);
        }
    }
}
