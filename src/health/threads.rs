//! Decides which news about incidents shares a message, and when that message leaves.
//!
//! Skills that fail for one cause have one thread. Failures that share their cause with no other
//! are reported together, as they come.

use std::time::Duration;

use indexmap::IndexMap;

use super::incident::{Incident, UpdateKind};
use crate::clock::{self, Time};

/// The longest that an alert waits for repairs, and for the other checks of its round. It leaves
/// time to send the alert within two minutes.
pub const MAX_ALERT_DELAY: Duration = Duration::from_secs(110);

/// The longest that the news of a repair or a recovery waits for the rest of its thread.
const MAX_FOLLOW_UP_DELAY: Duration = Duration::from_mins(15);

/// An incident, with what the schedule says about it.
pub struct Member<'a> {
    pub incident: &'a Incident,

    /// Only its recovery is news. Its skill is paused or in a quiet window, or has failed before
    /// the daemon started and is about to be checked again.
    pub is_silenced: bool,

    /// Another check that is due may soon have the same news: a failure on the same site, or the
    /// recovery of a skill in the same thread.
    pub awaits_other_checks: bool,
}

/// How long news waits.
#[derive(Clone, Copy)]
pub struct Timing {
    pub now: Time,
    pub remind_every: Duration,

    /// How long news waits for more to join it. With none, all of it leaves now.
    pub group_wait: Option<Duration>,
}

/// Something new to say about one incident.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct News {
    /// The incident's place among the members.
    pub index: usize,
    pub kind: UpdateKind,
    since: Time,
}

/// A message that is due.
#[derive(Debug)]
pub struct DueMessage {
    pub news: Vec<News>,

    /// The place of a member whose thread the message continues.
    pub continues: Option<usize>,
}

/// What the news of one message has in common.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Group {
    /// The thread of the member at this place.
    Thread(usize),
    RecoveriesInThread(usize),

    /// A new cause, which the member at this place was the first to have.
    NewCause(usize),

    Unrelated,
}

/// Returns the messages that are due.
///
/// Recoveries go first, because one may end an earlier incident of a skill that has failed again.
pub fn due_messages(members: &[Member], timing: Timing) -> Vec<DueMessage> {
    let mut groups: IndexMap<Group, Vec<News>> = IndexMap::new();
    for (index, member) in members.iter().enumerate() {
        let Some((kind, since)) = member
            .incident
            .pending_update(timing.now, timing.remind_every)
        else {
            continue;
        };
        if kind == UpdateKind::Recovery || !member.is_silenced {
            groups
                .entry(group_of(members, index))
                .or_default()
                .push(News { index, kind, since });
        }
    }
    groups.sort_by_key(|group, _| !matches!(group, Group::RecoveriesInThread(_)));

    let mut messages = Vec::new();
    for (group, mut news) in groups {
        let continues = match group {
            Group::Thread(index) | Group::RecoveriesInThread(index) => Some(index),
            Group::NewCause(_) | Group::Unrelated => None,
        };
        if let Some(group_wait) = timing.group_wait {
            hold_back(members, group, &mut news, timing.now);
            let last_message = continues.and_then(|index| last_message_in_thread(members, index));
            let has_waited =
                |since: Time| clock::is_due(since + group_wait, timing.now, group_wait);
            if !news.iter().any(|news| has_waited(news.since))
                || !last_message.is_none_or(has_waited)
            {
                continue;
            }
        }
        add_reminders(members, &mut news);
        messages.push(DueMessage { news, continues });
    }
    messages
}

fn group_of(members: &[Member], index: usize) -> Group {
    let incident = members[index].incident;
    let first_in_thread_of = |incident: &Incident| {
        members
            .iter()
            .position(|other| other.incident.is_in_thread_of(incident))
    };
    if let Some(first) = first_in_thread_of(incident) {
        return if incident.is_open() {
            Group::Thread(first)
        } else {
            Group::RecoveriesInThread(first)
        };
    }

    let is_alike =
        |other: &&Member| other.incident.is_open() && other.incident.has_same_cause(incident);
    if let Some(first) = members
        .iter()
        .filter(is_alike)
        .find_map(|other| first_in_thread_of(other.incident))
    {
        return Group::Thread(first);
    }

    let mut alike = members
        .iter()
        .enumerate()
        .filter(|(_, other)| is_alike(other) && other.incident.explained_by.is_none());
    match (alike.next(), alike.next()) {
        (Some((first, _)), Some(_)) => Group::NewCause(first),
        _ => Group::Unrelated,
    }
}

/// Takes out of a group the news that should wait, because there will soon be more to say.
fn hold_back(members: &[Member], group: Group, news: &mut Vec<News>, now: Time) {
    let may_leave = |news: &News| {
        let (since, limit) = deadline_of(members[news.index].incident, news.kind);
        clock::is_due(since + limit, now, limit)
    };

    // Unrelated failures do not wait for each other.
    if group == Group::Unrelated {
        news.retain(|news| may_leave(news) || !expects_more(members, news));
    } else if !news.iter().any(may_leave) && news.iter().any(|news| expects_more(members, news)) {
        news.clear();
    }
}

/// Returns since when some news has been waiting, and how long it may.
fn deadline_of(incident: &Incident, kind: UpdateKind) -> (Time, Duration) {
    match kind {
        UpdateKind::Failure if incident.notified.is_none() => (incident.opened_at, MAX_ALERT_DELAY),
        UpdateKind::Failure | UpdateKind::Reminder => (incident.run.started_at, MAX_ALERT_DELAY),
        UpdateKind::Repair => {
            let attempted_at = incident.last_attempt.as_ref().map(|attempt| attempt.at);
            (
                attempted_at.unwrap_or(incident.opened_at),
                MAX_FOLLOW_UP_DELAY,
            )
        }
        UpdateKind::Recovery => (
            incident.closed_at.unwrap_or(incident.opened_at),
            MAX_FOLLOW_UP_DELAY,
        ),
    }
}

fn expects_more(members: &[Member], news: &News) -> bool {
    let member = &members[news.index];
    let incident = member.incident;
    match news.kind {
        UpdateKind::Failure => incident.is_repairing() || member.awaits_other_checks,
        UpdateKind::Reminder => incident.is_repairing(),
        UpdateKind::Recovery => member.awaits_other_checks,
        UpdateKind::Repair => {
            let is_next_in_line = |other: &Member| {
                !other.is_silenced
                    && other.incident.has_same_cause(incident)
                    && other.incident.may_join_a_repair()
            };
            incident.is_repairing() || members.iter().any(is_next_in_line)
        }
    }
}

fn last_message_in_thread(members: &[Member], index: usize) -> Option<Time> {
    let in_thread = members
        .iter()
        .filter(|other| other.incident.is_in_thread_of(members[index].incident));
    in_thread
        .filter_map(|other| Some(other.incident.notified.as_ref()?.at))
        .max()
}

/// Has a reminder cover all that is down for its cause, so that no second one follows it.
fn add_reminders(members: &[Member], news: &mut Vec<News>) {
    let Some(&reminder) = news.iter().find(|news| news.kind == UpdateKind::Reminder) else {
        return;
    };
    let reminded = members[reminder.index].incident;

    for (
        index,
        Member {
            incident,
            is_silenced,
            ..
        },
    ) in members.iter().enumerate()
    {
        let is_alike = incident.is_open()
            && incident.is_in_thread_of(reminded)
            && incident.has_same_cause(reminded);
        if is_alike && !is_silenced && news.iter().all(|news| news.index != index) {
            news.push(News { index, ..reminder });
        }
    }
}
