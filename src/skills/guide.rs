//! `SKILL.md`, in the Agent Skills format.

use super::{Files, FrontMatter};
use crate::diagnostic::Diagnostic;

const MOST_LINES: usize = 500;
/// About 5,000 tokens.
const MOST_BYTES: usize = 20_000;
const LONGEST_DESCRIPTION: usize = 1024;

/// What follows the front matter.
pub fn guide_body(text: &str) -> &str {
    let rest = text
        .trim_start_matches('\u{feff}')
        .strip_prefix("---")
        .and_then(|rest| rest.split_once("\n---"));
    rest.map_or(text, |(_, rest)| {
        rest.split_once('\n').map_or("", |(_, body)| body)
    })
}

pub fn is_guide_too_long(text: &str) -> bool {
    text.len() > MOST_BYTES || text.lines().count() > MOST_LINES
}

/// The last part of an id, as far as the format allows: up to 64 of a-z, 0-9 and single hyphens.
pub fn guide_name(id: &str) -> String {
    let folder = id
        .rsplit('/')
        .next()
        .unwrap_or_default()
        .to_ascii_lowercase();
    let words: Vec<&str> = folder
        .split(|c: char| !c.is_ascii_alphanumeric())
        .filter(|word| !word.is_empty())
        .collect();
    let name: String = words.join("-").chars().take(64).collect();
    if name.is_empty() {
        "skill".into()
    } else {
        name.trim_end_matches('-').to_owned()
    }
}

impl Files {
    /// Other agents may refuse such a file. We can still follow it.
    pub(super) fn guide_warnings(&self) -> Vec<Diagnostic> {
        let Some(guide) = &self.guide else {
            return Vec::new();
        };
        let head = FrontMatter::of(&guide.text);
        let [name, description] =
            ["name", "description"].map(|key| head.text(key).unwrap_or_default());
        let warnings = [
            (is_guide_too_long(&guide.text), "is long for an agent to read", "keep it under 500 lines and 5,000 tokens".to_owned()),
            (name != guide_name(&self.id), "does not have its folder's name", format!("write `name: {}` between --- lines at the top", guide_name(&self.id))),
            (
                !(1..=LONGEST_DESCRIPTION).contains(&description.chars().count()),
                "needs a description",
                "write `description:` under `name`: what it does and when to use it, in up to 1,024 characters".to_owned(),
            ),
        ];
        let place = guide.at(&(guide.body_start()..guide.body_start()));
        let warnings = warnings.into_iter().filter(|(applies, ..)| *applies);
        warnings
            .map(|(_, what, remedy)| place.error(format!("this SKILL.md {what}")).help(remedy))
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::diagnostic::Source;

    #[test]
    fn front_matter_is_checked_however_it_was_saved() {
        let warnings = |text: &str| {
            let guide = Some(Source::new("SKILL.md", text));
            let files = Files {
                guide,
                ..Files::parse("shop/Find_Price", None, None).unwrap()
            };
            files
                .guide_warnings()
                .into_iter()
                .map(|warning| warning.title)
                .collect::<Vec<_>>()
        };
        let good =
            "---\nname: find-price\ndescription: Finds it.\nmetadata: {by: ada}\n---\nSteps\n---\n";
        assert_eq!(guide_body(good), "Steps\n---\n");
        assert_eq!(warnings(good), [""; 0]);
        assert_eq!(
            warnings(&format!("\u{feff}{}", good.replace('\n', "\r\n"))),
            [""; 0]
        );
        assert_eq!(
            warnings(&good.replace("find-price", "other")),
            ["this SKILL.md does not have its folder's name"]
        );
        assert_eq!(
            warnings(&(good.to_owned() + &"line\n".repeat(500))),
            ["this SKILL.md is long for an agent to read"]
        );
        assert_eq!(warnings("Steps").len(), 2);
    }
}
