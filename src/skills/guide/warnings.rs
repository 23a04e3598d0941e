//! Warns about a guide that does not follow the Agent Skills format.

use std::sync::Arc;

use super::format::{MAX_DESCRIPTION_CHARS, guide_name, is_guide_too_long};
use super::front_matter::FrontMatter;
use crate::diagnostic::{Diagnostic, Source};

/// Returns a warning for each rule of the format that `guide` breaks.
///
/// These are not errors. Other agents may refuse such a file, but skillkeeper can still follow it.
pub fn guide_warnings(skill_id: &str, guide: &Arc<Source>) -> Vec<Diagnostic> {
    let front_matter = FrontMatter::parse(&guide.text);
    let first_line = guide.at(&(guide.body_start()..guide.body_start()));
    let mut warnings = Vec::new();

    if is_guide_too_long(&guide.text) {
        let warning = first_line.error("this SKILL.md is long for an agent to read");
        warnings.push(warning.help("keep it under 500 lines and 5,000 tokens"));
    }

    let wanted_name = guide_name(skill_id);
    if front_matter.text("name").as_ref() != Some(&wanted_name) {
        let warning = first_line.error("this SKILL.md does not have its folder's name");
        let remedy = format!("write `name: {wanted_name}` between --- lines at the top");
        warnings.push(warning.help(remedy));
    }

    let description = front_matter.text("description").unwrap_or_default();
    if !(1..=MAX_DESCRIPTION_CHARS).contains(&description.chars().count()) {
        let warning = first_line.error("this SKILL.md needs a description");
        warnings.push(warning.help(
            "write `description:` under `name`: what it does and when to use it, \
             in up to 1,024 characters",
        ));
    }
    warnings
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::skills::guide_body;

    fn warnings(text: &str) -> Vec<String> {
        guide_warnings("shop/Find_Price", &Source::new("SKILL.md", text))
            .into_iter()
            .map(|warning| warning.title)
            .collect()
    }

    #[test]
    fn front_matter_is_checked_however_it_was_saved() {
        let good =
            "---\nname: find-price\ndescription: Finds it.\nmetadata: {by: ada}\n---\nSteps\n---\n";
        assert_eq!(guide_body(good), "Steps\n---\n");
        assert_eq!(warnings(good), [""; 0]);

        let from_windows = format!("\u{feff}{}", good.replace('\n', "\r\n"));
        assert_eq!(warnings(&from_windows), [""; 0]);

        let misnamed = good.replace("find-price", "other");
        assert_eq!(
            warnings(&misnamed),
            ["this SKILL.md does not have its folder's name"]
        );

        let long = good.to_owned() + &"line\n".repeat(500);
        assert_eq!(
            warnings(&long),
            ["this SKILL.md is long for an agent to read"]
        );

        assert_eq!(warnings("Steps").len(), 2);
    }
}
