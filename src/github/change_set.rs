//! What one proposal holds: the change to one skill, or the same fix made to several.

use crate::outcome::{FileChange, Picture, Repair, Run};

/// The contents of one pull request or patch.
pub struct ChangeSet<'a> {
    /// All the changes as one. Its skill names the branch, and its proof is that of the first part.
    pub combined: Repair,

    /// The changes that it is made of. The one that was searched for comes first.
    pub parts: Vec<Part<'a>>,

    /// The skills that fail for the same cause, and that it does not repair.
    pub left_out: Vec<&'a str>,

    /// The environments that it would break today. While there are any, it is a draft.
    pub breaks: Vec<&'a str>,

    /// The pictures that the steps of the first part name.
    pub pictures: Vec<Picture>,

    /// The first part's page on the dashboard.
    pub link: Option<String>,
}

/// One skill's share of a proposal.
#[derive(Clone, Copy)]
pub struct Part<'a> {
    pub change: &'a Repair,

    /// The failure that it repairs, if any.
    pub failure: Option<&'a Run>,
}

impl<'a> ChangeSet<'a> {
    /// Starts a set that is proposed under the name of `skill`.
    pub fn new(skill: &str, first: Part<'a>) -> Self {
        Self {
            combined: Repair {
                skill: skill.to_owned(),
                ..first.change.clone()
            },
            parts: vec![first],
            left_out: Vec::new(),
            breaks: Vec::new(),
            pictures: Vec::new(),
            link: None,
        }
    }

    /// Adds a part, unless it differs from the others about the same lines. Returns whether it did.
    pub fn try_add(&mut self, part: Part<'a>) -> bool {
        if self
            .parts
            .iter()
            .any(|other| other.change.changes == part.change.changes)
        {
            return true;
        }
        let Some(changes) = FileChange::merge_all(&self.combined.changes, &part.change.changes)
        else {
            return false;
        };
        self.combined.changes = changes;
        self.parts.push(part);
        true
    }

    pub fn first(&self) -> Part<'a> {
        self.parts[0]
    }

    /// Returns whether two parts change one file, so that no trial has run it as it is proposed.
    pub(super) fn has_merged_files(&self) -> bool {
        let is_from_one_part = |change: &FileChange| {
            self.parts
                .iter()
                .any(|part| part.change.changes.contains(change))
        };
        !self.combined.changes.iter().all(is_from_one_part)
    }

    /// Returns whether the change is not safe to merge as it is.
    pub fn must_be_draft(&self) -> bool {
        !self.breaks.is_empty() || self.parts.iter().any(|part| !part.change.is_proven())
    }
}
