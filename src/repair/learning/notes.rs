//! What the teacher writes for the doer: `strategy.md`, or in agent mode the guide.

use std::ops::{Index, IndexMut};

use chrono::NaiveDate;
use itertools::Itertools;

use crate::diagnostic::one_line;
use crate::outcome::FileChange;
use crate::skills::{GuideTexts, Resources, SkillSources, is_script};

pub const MAX_STRATEGY_CHARS: usize = 4000;

/// A section of `strategy.md`.
#[derive(Clone, Copy)]
pub enum Section {
    FastPath,
    Steps,
    SiteFacts,
    DoNot,
}

impl Section {
    /// The sections in the order of the file.
    pub const ALL: [Self; 4] = [Self::FastPath, Self::Steps, Self::SiteFacts, Self::DoNot];

    /// Returns the argument of the teacher's `revise` tool that replaces this section.
    pub fn argument(self) -> &'static str {
        match self {
            Self::FastPath => "fast_path",
            Self::Steps => "steps",
            Self::SiteFacts => "site_facts",
            Self::DoNot => "do_not",
        }
    }

    fn heading(self) -> &'static str {
        match self {
            Self::FastPath => "Fast path",
            Self::Steps => "Steps",
            Self::SiteFacts => "Site facts",
            Self::DoNot => "Do not",
        }
    }

    fn with_heading(heading: &str) -> Option<Self> {
        let mut sections = Self::ALL.into_iter();
        sections.find(|section| section.heading().eq_ignore_ascii_case(heading))
    }
}

/// The texts that the doer follows. Index them by [`Section`] for a part of the strategy.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Notes {
    sections: [String; Section::ALL.len()],

    /// The whole of `SKILL.md`, if there is one.
    pub guide: Option<String>,

    /// The references and scripts beside it.
    pub resources: Resources,

    /// The teacher's reason for each change to those.
    pub reasons: Vec<String>,

    /// The traps that the attempts have met, as a list for the guide.
    pub gotchas: String,
}

impl Notes {
    /// Reads a skill's notes. What a person wrote under no heading of ours counts as site facts.
    pub fn read(files: &SkillSources) -> Self {
        let mut notes = Self {
            guide: files.guide.as_ref().map(|guide| guide.text.clone()),
            resources: Resources::clone(&files.resources),
            ..Self::default()
        };
        let Some(strategy) = &files.strategy else {
            return notes;
        };

        let mut current = Section::SiteFacts;
        for line in strategy.text[strategy.body_start()..].lines() {
            if let Some(heading) = line.strip_prefix('#') {
                let heading = heading.trim_matches(['#', ' ', ':']);
                if let Some(section) = Section::with_heading(heading) {
                    current = section;
                    continue;
                }
                if heading.eq_ignore_ascii_case("strategy") {
                    continue;
                }
            }
            notes[current].push_str(line);
            notes[current].push('\n');
        }

        for text in &mut notes.sections {
            *text = text.trim().to_owned();
        }
        notes
    }

    /// Returns the text of `strategy.md`, or `None` if every section is empty.
    pub fn strategy(&self) -> Option<String> {
        if self.sections.iter().all(String::is_empty) {
            return None;
        }
        let sections = Section::ALL.map(|section| {
            let text = format!("## {}\n{}", section.heading(), self[section]);
            text.trim().to_owned()
        });
        Some(format!("# Strategy\n\n{}\n", sections.join("\n\n")))
    }

    /// Returns all sections and the guide as one text, without headings.
    pub fn full_text(&self) -> String {
        let guide = self.guide.as_deref().unwrap_or_default();
        let resources = self.resources.values().join("\n");
        format!("{}\n{guide}\n{resources}", self.sections.join("\n"))
    }

    pub fn guide_texts(&self) -> GuideTexts<'_> {
        GuideTexts {
            guide: self.guide.as_deref(),
            resources: &self.resources,
        }
    }

    pub fn has_same_guide_as(&self, other: &Self) -> bool {
        self.guide == other.guide && self.resources == other.resources
    }

    pub fn is_strategy_too_long(&self) -> bool {
        self.strategy()
            .is_some_and(|text| text.chars().count() > MAX_STRATEGY_CHARS)
    }

    /// Returns the `earlier` notes, plus what has since been found not to work.
    ///
    /// If that is too long, the oldest warnings make room.
    pub fn reverted_to(&self, earlier: &Self, hypothesis: &str, today: NaiveDate) -> Self {
        let new_warning = format!(
            "- {today}: this did worse, and was taken back: {}",
            one_line(hypothesis)
        );
        let warnings: Vec<&str> = earlier[Section::DoNot]
            .lines()
            .chain(self[Section::DoNot].lines())
            .chain([new_warning.as_str()])
            .unique()
            .collect();

        let mut reverted = earlier.clone();
        for oldest_kept in 0..warnings.len() {
            reverted[Section::DoNot] = warnings[oldest_kept..].join("\n");
            if !reverted.is_strategy_too_long() {
                return reverted;
            }
        }
        earlier.clone()
    }

    /// Returns the changes that give a skill this guide and these resources.
    pub fn guide_changes(&self, files: &SkillSources) -> Vec<FileChange> {
        let mut changes = Vec::new();
        if let Some(guide) = &self.guide {
            changes.push(file_change(
                files.path_of("SKILL.md"),
                files.guide_texts().guide,
                guide,
            ));
        }
        for (name, text) in &self.resources {
            let old_text = files.resources.get(name).map(String::as_str);
            if old_text != Some(text) {
                changes.push(file_change(files.path_of(name), old_text, text));
            }
        }
        changes.retain(|change| change.before.as_ref() != Some(&change.after));
        changes
    }

    /// Returns the change that gives a skill this strategy.
    pub fn strategy_change(&self, files: &SkillSources) -> Option<FileChange> {
        if self.sections == Self::read(files).sections {
            return None;
        }
        let old_text = files.strategy.as_ref().map(|old| old.text.as_str());
        Some(file_change(
            files.path_of("strategy.md"),
            old_text,
            &self.strategy()?,
        ))
    }

    /// Returns the paths of the scripts that differ from a skill's own.
    pub fn changed_scripts(&self, files: &SkillSources) -> Vec<String> {
        self.resources
            .iter()
            .filter(|&(name, text)| is_script(name) && files.resources.get(name) != Some(text))
            .map(|(name, _)| files.path_of(name))
            .collect()
    }
}

impl Index<Section> for Notes {
    type Output = String;

    fn index(&self, section: Section) -> &String {
        &self.sections[section as usize]
    }
}

impl IndexMut<Section> for Notes {
    fn index_mut(&mut self, section: Section) -> &mut String {
        &mut self.sections[section as usize]
    }
}

/// Returns the change that gives a file a new text, in the line endings that it has.
fn file_change(path: String, old: Option<&str>, text: &str) -> FileChange {
    let after = if old.is_some_and(|old| old != text && old.contains("\r\n")) {
        text.replace("\r\n", "\n").replace('\n', "\r\n")
    } else {
        text.to_owned()
    };
    FileChange {
        path,
        before: old.map(str::to_owned),
        after,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::diagnostic::Source;

    fn files_with(strategy: &str) -> SkillSources {
        SkillSources {
            strategy: Some(Source::new("strategy.md", strategy)),
            ..SkillSources::parse("job", None, None).unwrap()
        }
    }

    #[test]
    fn a_persons_own_file_loses_nothing_and_is_left_alone_until_it_changes() {
        let files = files_with(
            "\u{feff}The menu is slow.\r\n### do not:\r\n- Use the calendar.\r\n\
             # Steps\r\n1. Search.\r\n",
        );
        let mut notes = Notes::read(&files);
        assert_eq!(
            notes.sections,
            ["", "1. Search.", "The menu is slow.", "- Use the calendar."]
        );
        assert_eq!(notes.strategy_change(&files), None);

        notes[Section::FastPath] = "Open /find.".into();
        let after = &notes.strategy_change(&files).unwrap().after;
        assert!(after.starts_with("# Strategy\r\n\r\n## Fast path\r\nOpen /find.\r\n"));
        assert_eq!(Notes::read(&files_with(after)), notes);
    }

    #[test]
    fn what_did_not_work_survives_a_revert_within_the_limit() {
        let nearly_full = format!("## Steps\n{}\n## Do not\n- old", "s".repeat(3850));
        let earlier = Notes::read(&files_with(&nearly_full));
        let worse = Notes::read(&files_with("## Steps\nGuess.\n## Do not\n- new"));
        let today = NaiveDate::from_ymd_opt(2031, 3, 9).unwrap();

        let reverted = worse.reverted_to(&earlier, "Guessing is faster", today);
        assert_eq!(reverted[Section::Steps], earlier[Section::Steps]);
        assert_eq!(
            reverted[Section::DoNot],
            "- old\n- new\n- 2031-03-09: this did worse, and was taken back: Guessing is faster"
        );

        let reverted_again = worse.reverted_to(&reverted, "Another guess", today);
        assert!(reverted_again[Section::DoNot].ends_with("Another guess"));
        assert!(!reverted_again.is_strategy_too_long());
    }
}
