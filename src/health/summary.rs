//! Says in one sentence how many skills are down, and why.

use itertools::Itertools;

use crate::outcome::Cause;

/// The latest failure of a skill that is down.
pub struct DownSkill<'a> {
    pub cause: Option<Cause>,
    pub message: Option<&'a str>,
}

/// Returns a sentence such as "3 of 5 skills are down: the site is down", if several are.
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
    if let Ok(Some(cause)) = down.iter().map(|skill| skill.cause).all_equal_value() {
        return Some(format!("{count}: {}", cause.headline()));
    }
    Some(count)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reason_is_given_only_if_it_is_true_of_every_skill() {
        let outage = (Cause::SiteDown, "shop.test returns 503");
        let timeout = (Cause::SiteDown, "shop.test does not respond");
        let redesign = (Cause::Drift, "the button is gone");

        for (failures, expected) in [
            (vec![outage], None),
            (
                vec![outage, outage, outage],
                Some("3 of 5 skills are down: shop.test returns 503"),
            ),
            (
                vec![outage, timeout],
                Some("2 of 5 skills are down: the site is down"),
            ),
            (vec![outage, redesign], Some("2 of 5 skills are down")),
        ] {
            let down: Vec<DownSkill> = failures
                .into_iter()
                .map(|(cause, message)| DownSkill {
                    cause: Some(cause),
                    message: Some(message),
                })
                .collect();
            assert_eq!(summarize_failures(&down, 5).as_deref(), expected);
        }
    }
}
