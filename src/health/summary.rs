//! Says in one sentence how many skills are down, and why.

use itertools::Itertools;

use crate::outcome::Cause;

/// The latest failure of a skill that is down.
pub struct DownSkill<'a> {
    /// The host of the skill's site, or an empty string if that is not known.
    pub host: String,

    pub cause: Option<Cause>,
    pub message: Option<&'a str>,
}

/// Returns a sentence such as "3 of 5 skills are down: shop.example.com is down", if several are.
///
/// A reason is given only if it is true of them all: their message, or else their cause.
pub fn summarize_failures(down: &[DownSkill], skill_count: usize) -> Option<String> {
    if down.len() < 2 {
        return None;
    }
    let count = format!("{} of {skill_count} skills are down", down.len());

    if let Ok(Some(message)) = down.iter().map(|skill| skill.message).all_equal_value() {
        return Some(format!("{count}: {message}"));
    }
    let Ok(Some(cause)) = down.iter().map(|skill| skill.cause).all_equal_value() else {
        return Some(count);
    };

    let common_host = down
        .iter()
        .map(|skill| skill.host.as_str())
        .all_equal_value();
    let reason = match common_host {
        Ok("") | Err(_) => cause.headline().to_owned(),
        Ok(host) if cause == Cause::SiteDown => format!("{host} is down"),
        Ok(host) => format!("{} on {host}", cause.headline()),
    };
    Some(format!("{count}: {reason}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reason_is_given_only_if_it_is_true_of_every_skill() {
        let outage = ("shop.test", Cause::SiteDown, "shop.test returns 503");
        let timeout = ("shop.test", Cause::SiteDown, "shop.test does not respond");
        let elsewhere = ("wiki.test", Cause::SiteDown, "wiki.test returns 503");
        let no_button = ("shop.test", Cause::Drift, "the button is gone");
        let no_link = ("shop.test", Cause::Drift, "the link is gone");

        for (failures, expected) in [
            (vec![outage], None),
            (
                vec![outage, outage, outage],
                Some("3 of 5 skills are down: shop.test returns 503"),
            ),
            (
                vec![outage, timeout],
                Some("2 of 5 skills are down: shop.test is down"),
            ),
            (
                vec![outage, elsewhere],
                Some("2 of 5 skills are down: the site is down"),
            ),
            (
                vec![no_button, no_link],
                Some("2 of 5 skills are down: the site changed on shop.test"),
            ),
            (vec![outage, no_button], Some("2 of 5 skills are down")),
        ] {
            let down: Vec<DownSkill> = failures
                .into_iter()
                .map(|(host, cause, message)| DownSkill {
                    host: host.to_owned(),
                    cause: Some(cause),
                    message: Some(message),
                })
                .collect();
            assert_eq!(summarize_failures(&down, 5).as_deref(), expected);
        }
    }
}
