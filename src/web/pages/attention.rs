//! Groups the skills that need a person by their cause, for the overview.

use serde::Serialize;

use crate::health::{CommonCause, HealthState};
use crate::services::queries::Status;

/// The skills that fail for one cause, or one skill that needs attention for a reason of its own.
#[derive(Serialize)]
pub struct AttentionGroup<'a> {
    skills: Vec<&'a Status>,
    host: Option<&'a str>,
    description: Option<String>,
}

/// Groups the skills that need attention or are paused while down, the most urgent group first.
///
/// Those that are down come first, then the larger groups, then those with a proposal, then the oldest.
pub fn group_by_cause<'a>(statuses: impl Iterator<Item = &'a Status>) -> Vec<AttentionGroup<'a>> {
    let mut groups: Vec<AttentionGroup> = Vec::new();
    for status in
        statuses.filter(|status| status.needs_attention() || status.is_paused_while_down())
    {
        let cause = status.common_cause.as_ref();
        match groups
            .iter_mut()
            .find(|group| cause.is_some() && group.skills[0].common_cause.as_ref() == cause)
        {
            Some(group) => group.skills.push(status),
            None => groups.push(AttentionGroup {
                skills: vec![status],
                host: cause.map(|cause| cause.host.as_str()),
                description: cause.map(CommonCause::describe),
            }),
        }
    }

    groups.sort_by_key(|group| {
        let is_down = group
            .skills
            .iter()
            .any(|status| status.state == HealthState::Down);
        let first = group.skills[0];
        (
            !is_down,
            std::cmp::Reverse(group.skills.len()),
            first.proposal.is_none(),
            first.since,
        )
    });
    groups
}
