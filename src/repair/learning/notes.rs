//! What the teacher writes: `strategy.md`, and in agent mode `SKILL.md`.

use chrono::NaiveDate;

use crate::diagnostic::{Source, one_line};
use crate::outcome::Change;
use crate::skills::Files;

/// In characters.
pub const LONGEST_STRATEGY: usize = 4000;
/// Each part's argument of `revise`, and its heading.
pub const PARTS: [(&str, &str); 4] = [
    ("fast_path", "Fast path"),
    ("steps", "Steps"),
    ("site_facts", "Site facts"),
    ("do_not", "Do not"),
];
const SITE_FACTS: usize = 2;
const DO_NOT: usize = 3;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Notes {
    pub parts: [String; 4],
    pub guide: Option<String>,
}

impl Notes {
    /// What a person wrote under no heading of ours counts as facts about the site.
    pub fn of(files: &Files) -> Self {
        let (mut parts, mut part) = (<[String; 4]>::default(), SITE_FACTS);
        for line in files
            .strategy
            .iter()
            .flat_map(|source| source.text[source.body_start()..].lines())
        {
            let heading = line
                .strip_prefix('#')
                .map(|rest| rest.trim_matches(['#', ' ', ':']));
            match heading.and_then(|heading| {
                PARTS
                    .iter()
                    .position(|(_, own)| own.eq_ignore_ascii_case(heading))
            }) {
                Some(next) => part = next,
                None if heading.is_some_and(|heading| heading.eq_ignore_ascii_case("strategy")) => {
                }
                None => parts[part] += &format!("{line}\n"),
            }
        }
        Self {
            parts: parts.map(|part| part.trim().to_owned()),
            guide: files.guide.as_ref().map(|guide| guide.text.clone()),
        }
    }

    pub fn strategy(&self) -> Option<String> {
        let parts = PARTS
            .iter()
            .zip(&self.parts)
            .map(|((_, heading), text)| format!("## {heading}\n{text}").trim().to_owned());
        let text = || format!("# Strategy\n\n{}\n", parts.collect::<Vec<_>>().join("\n\n"));
        self.parts.iter().any(|part| !part.is_empty()).then(text)
    }

    /// Goes back to `earlier`, and keeps what is now known not to work. The oldest of that makes room.
    pub fn reverted_to(&self, earlier: &Self, hypothesis: &str, today: NaiveDate) -> Self {
        let tried = format!(
            "- {today}: this did worse, and was taken back: {}",
            one_line(hypothesis)
        );
        let lines = earlier.parts[DO_NOT]
            .lines()
            .chain(self.parts[DO_NOT].lines())
            .chain([tried.as_str()]);
        let lines: Vec<&str> = lines
            .collect::<indexmap::IndexSet<_>>()
            .into_iter()
            .collect();
        let with = |from: usize| {
            let mut notes = earlier.clone();
            notes.parts[DO_NOT] = lines[from..].join("\n");
            notes
        };
        (0..lines.len())
            .map(with)
            .find(Self::fits)
            .unwrap_or_else(|| earlier.clone())
    }

    pub fn fits(&self) -> bool {
        self.strategy()
            .is_none_or(|text| text.chars().count() <= LONGEST_STRATEGY)
    }

    /// To the files, in the line endings that they have.
    pub fn changes(&self, files: &Files) -> Vec<Change> {
        let old = Self::of(files);
        let change = |name: &str, source: Option<&Source>, after: String| {
            let before = source.map(|source| source.text.clone());
            let after = match before
                .as_ref()
                .is_some_and(|before| before.contains("\r\n"))
            {
                true => after.replace("\r\n", "\n").replace('\n', "\r\n"),
                false => after,
            };
            Change {
                path: files.path_of(name),
                before,
                after,
            }
        };
        let guide = self
            .guide
            .clone()
            .filter(|_| self.guide != old.guide)
            .map(|text| change("SKILL.md", files.guide.as_deref(), text));
        let strategy = self
            .strategy()
            .filter(|_| self.parts != old.parts)
            .map(|text| change("strategy.md", files.strategy.as_deref(), text));
        guide.into_iter().chain(strategy).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn files(strategy: &str) -> Files {
        Files {
            strategy: Some(Source::new("strategy.md", strategy)),
            ..Files::parse("job", None, None).unwrap()
        }
    }

    #[test]
    fn a_persons_own_file_loses_nothing_and_is_left_alone_until_it_changes() {
        let files = files(
            "\u{feff}The menu is slow.\r\n### do not:\r\n- Use the calendar.\r\n# Steps\r\n1. Search.\r\n",
        );
        let mut notes = Notes::of(&files);
        assert_eq!(
            notes.parts,
            ["", "1. Search.", "The menu is slow.", "- Use the calendar."]
        );
        assert_eq!(notes.changes(&files), []);
        notes.parts[0] = "Open /find.".into();
        let after = &notes.changes(&files)[0].after;
        assert!(after.starts_with("# Strategy\r\n\r\n## Fast path\r\nOpen /find.\r\n"));
        assert_eq!(Notes::of(&self::files(after)), notes);
    }

    #[test]
    fn what_did_not_work_survives_a_revert_within_the_limit() {
        let earlier = Notes::of(&files(&format!(
            "## Steps\n{}\n## Do not\n- old",
            "s".repeat(3850)
        )));
        let worse = Notes::of(&files("## Steps\nGuess.\n## Do not\n- new"));
        let today = NaiveDate::from_ymd_opt(2031, 3, 9).unwrap();
        let reverted = worse.reverted_to(&earlier, "Guessing is faster", today);
        assert_eq!(reverted.parts[1], earlier.parts[1]);
        assert_eq!(
            reverted.parts[DO_NOT],
            "- old\n- new\n- 2031-03-09: this did worse, and was taken back: Guessing is faster"
        );
        assert!(
            worse.reverted_to(&reverted, "Another guess", today).parts[DO_NOT]
                .ends_with("Another guess")
        );
        assert!(worse.reverted_to(&reverted, "Another guess", today).fits());
    }
}
