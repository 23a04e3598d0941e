//! Puts together the one proposal of the incidents that share a fix.

use itertools::Itertools;

use super::service::Proposals;
use crate::github::{ChangeSet, DeclineReason, Part};
use crate::outcome::{Picture, Repair};
use crate::services::environments::LocatedIncident;

/// Each picture costs a call to GitHub, which takes one a second.
const MAX_PICTURED_STEPS: usize = 3;

/// An incident with its repair.
#[derive(Clone, Copy)]
pub(super) struct Member<'a> {
    pub located: &'a LocatedIncident<'a>,
    pub repair: &'a Repair,
}

/// What goes into a proposal, and what does not.
pub(super) struct Contents<'a> {
    pub set: Option<ChangeSet<'a>>,
    pub included: Vec<Member<'a>>,
    pub excluded: Vec<(Member<'a>, DeclineReason)>,
}

impl Member<'_> {
    pub fn skill(&self) -> &str {
        &self.located.incident.run.skill
    }
}

/// Returns the incidents whose repairs belong in the proposal that is named after `skill`.
///
/// An earlier environment's come first, and in each the repair that was searched for.
pub(super) fn members_of<'a>(skill: &str, all: &'a [LocatedIncident<'a>]) -> Vec<Member<'a>> {
    let mut members = Vec::new();
    for located in all {
        if let Some(repair) = located.incident.repair()
            && located.incident.skill_to_propose().as_deref() == Some(skill)
        {
            members.push(Member { located, repair });
        }
    }
    members.sort_by_key(|member| {
        (
            member.located.environment.place,
            member.repair.proof.shared_with.is_some(),
            &member.located.incident.run.skill,
        )
    });
    members
}

impl Proposals<'_> {
    pub(super) async fn contents_of<'i>(
        &self,
        skill: &str,
        all: &'i [LocatedIncident<'i>],
    ) -> Contents<'i> {
        let mut contents = Contents {
            set: None,
            included: Vec::new(),
            excluded: Vec::new(),
        };
        for member in members_of(skill, all) {
            if !member.repair.still_applies(&self.workspace.root) {
                contents
                    .excluded
                    .push((member, DeclineReason::FilesChanged));
            } else if !contents.try_add(skill, member) {
                contents.excluded.push((
                    member,
                    DeclineReason::Conflict {
                        skill: skill.to_owned(),
                    },
                ));
            }
        }

        if let (Some(set), Some(first)) = (&mut contents.set, contents.included.first()) {
            set.left_out = left_out_of(&contents.included, all);
            set.breaks = environments_broken_by(&contents.included);
            set.pictures = self.pictures_of(first.repair).await;
            set.link = first
                .located
                .environment
                .workspace
                .link_to_skill(first.skill());
        }
        contents
    }

    /// Returns the pictures of a change's elements that are still kept.
    pub(super) async fn pictures_of(&self, change: &Repair) -> Vec<Picture> {
        let Some(folder) = &change.proof.evidence else {
            return Vec::new();
        };

        let mut pictures = Vec::new();
        let pictured_steps = change
            .steps
            .iter()
            .filter(|step| step.new_picture.is_some())
            .take(MAX_PICTURED_STEPS);
        let names: Vec<&String> = pictured_steps
            .flat_map(|step| step.old_picture.iter().chain(&step.new_picture))
            .collect();
        for name in names {
            if let Some(png) = self.evidence.read(folder, name).await {
                pictures.push(Picture {
                    name: name.clone(),
                    png,
                });
            }
        }
        pictures
    }
}

impl<'a> Contents<'a> {
    fn try_add(&mut self, skill: &str, member: Member<'a>) -> bool {
        // One route serves all environments, so two repairs of it cannot both be made.
        let differs = |other: &Member| {
            other.skill() == member.skill() && other.repair.changes != member.repair.changes
        };
        if self.included.iter().any(differs) {
            return false;
        }

        let part = Part {
            change: member.repair,
            failure: Some(&member.located.incident.run),
        };
        let is_added = self
            .set
            .get_or_insert_with(|| ChangeSet::new(skill, part))
            .try_add(part);
        if is_added {
            self.included.push(member);
        }
        is_added
    }
}

/// Returns the skills that fail for the same cause as the members, and are not among them.
fn left_out_of<'a>(members: &[Member], all: &'a [LocatedIncident]) -> Vec<&'a str> {
    let is_left_out = |other: &&LocatedIncident| {
        let incident = &other.incident;
        let is_repaired = |member: &Member| {
            member.skill() == incident.run.skill
                || member
                    .repair
                    .proof
                    .also_proven
                    .contains(&incident.run.skill)
        };
        let has_same_cause = |member: &Member| member.located.incident.has_same_cause(incident);
        incident.is_open() && members.iter().any(has_same_cause) && !members.iter().any(is_repaired)
    };
    all.iter()
        .filter(is_left_out)
        .map(|other| other.incident.run.skill.as_str())
        .sorted()
        .dedup()
        .collect()
}

/// Returns the environments that a member's change must not break, and in which it does not pass.
fn environments_broken_by<'a>(members: &[Member<'a>]) -> Vec<&'a str> {
    let mut broken = Vec::new();
    for member in members {
        let workspace = member.located.environment.workspace;
        for name in &member.repair.proof.fails_on {
            let has_been_proven_there = |other: &Member| {
                let is_same_change = other.skill() == member.skill()
                    || other.repair.changes == member.repair.changes;
                is_same_change && other.located.environment.workspace.environment() == Some(name)
            };
            if workspace.must_not_break(name) && !members.iter().any(has_been_proven_there) {
                broken.push(name.as_str());
            }
        }
    }
    broken.into_iter().unique().collect()
}
