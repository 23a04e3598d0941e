//! What worked after something failed, remembered across skills.

use std::collections::BTreeSet;

use chrono::TimeDelta;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{AgentContext, Journal, review};
use crate::clock::Time;
use crate::runner::Site;
use crate::secret::{Scrubbed, scrub};
use crate::skills::{Action, Step};
use crate::store::{Batch, Record, Store, StoreError};

const LOG: &str = "memory.jsonl";
const MOST_IN_FIRST_TIER: usize = 10;
const MOST_RECALLED: usize = 3;
/// With this many uses a lesson is never pruned, and on this many hosts it is promoted.
const PROVEN_USES: u32 = 5;
const PROVEN_HOSTS: usize = 3;
const UNUSED_FOR: TimeDelta = TimeDelta::days(90);

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Lesson {
    /// The tool that failed, and how.
    pub tool: String,
    pub kind: String,
    pub advice: Scrubbed,
    /// One with no host holds no text from a page.
    pub host: Option<String>,
    pub uses: u32,
    pub last_use: Option<Time>,
    /// The first few hosts that it was used on.
    pub seen_on: BTreeSet<String>,
    pub built_in: bool,
}

impl Record for Lesson {
    const KIND: &'static str = "lesson";
}

impl Lesson {
    /// One for the host, and one for anywhere if another tool did it.
    pub(super) fn from_recovery(
        tool: &str,
        kind: &str,
        failed: &str,
        worked: &Step,
        host: &str,
        now: Time,
    ) -> Vec<Self> {
        let lesson = |host_of_own: Option<&str>, advice: String| Self {
            tool: tool.into(),
            kind: kind.into(),
            advice: scrub(advice),
            host: host_of_own.map(String::from),
            uses: 1,
            last_use: Some(now),
            seen_on: [host.to_owned()].into(),
            built_in: false,
        };
        let (verb, how) = (worked.action.verb(), kind.replace('_', " "));
        let remedy = if let Action::Press(_) = worked.action {
            worked.to_string()
        } else {
            verb.into()
        };
        let general = (verb != tool).then(|| {
            lesson(
                None,
                format!("If `{tool}` fails as {how}, `{remedy}` may help."),
            )
        });
        [lesson(
            Some(host),
            format!("On {host}, `{failed}` failed as {how}, and `{worked}` worked."),
        )]
        .into_iter()
        .chain(general)
        .collect()
    }

    pub fn id(&self) -> String {
        [&self.tool, &self.kind]
            .into_iter()
            .chain(&self.host)
            .map(String::as_str)
            .collect::<Vec<_>>()
            .join("/")
    }

    /// Whether it may be in every prompt.
    pub fn is_first_tier(&self) -> bool {
        self.built_in
            || (self.host.is_none()
                && self.uses >= PROVEN_USES
                && self.seen_on.len() >= PROVEN_HOSTS)
    }

    fn has_lapsed(&self, now: Time) -> bool {
        !self.built_in
            && self.uses < PROVEN_USES
            && self.last_use.is_none_or(|last| now - last > UNUSED_FOR)
    }

    /// The advice stays as it was reviewed.
    fn used_again(mut self, again: &Self) -> Self {
        let room = PROVEN_HOSTS.saturating_sub(self.seen_on.len());
        self.seen_on
            .extend(again.seen_on.iter().take(room).cloned());
        Self {
            uses: self.uses + 1,
            last_use: again.last_use,
            ..self
        }
    }
}

/// The most used first, with the built-in ones.
pub async fn all(store: &Store) -> Result<Vec<Lesson>, StoreError> {
    let built_in: Vec<Lesson> = serde_saphyr::from_str(include_str!("../../healing/lessons.yaml"))
        .expect("the built-in lessons parse");
    let mut all: Vec<Lesson> = store
        .all::<Lesson>()
        .await?
        .into_iter()
        .map(|stored| stored.value)
        .collect();
    for lesson in built_in {
        if all.iter().all(|kept| kept.id() != lesson.id()) {
            all.push(Lesson {
                built_in: true,
                ..lesson
            });
        }
    }
    all.sort_by_key(|lesson| std::cmp::Reverse(lesson.uses));
    Ok(all)
}

pub async fn forget(store: &Store, lessons: &[Lesson]) -> Result<(), StoreError> {
    let mut batch = Batch::default();
    lessons
        .iter()
        .for_each(|lesson| batch.delete::<Lesson>(&lesson.id()));
    store.commit(batch).await
}

/// Adds a use to each that is known. A new one that quotes a page is kept only if the reviewer approves.
pub async fn keep(agent_context: &AgentContext, goal: &str, site: &Site, found: Vec<Lesson>) {
    if let Err(error) = try_to_keep(agent_context, goal, site, found).await {
        tracing::warn!("the lessons were not kept: {error}");
    }
}

async fn try_to_keep(
    agent_context: &AgentContext,
    goal: &str,
    site: &Site,
    mut found: Vec<Lesson>,
) -> Result<(), StoreError> {
    let (AgentContext { store, journal, .. }, known) =
        (agent_context, all(&agent_context.store).await?);
    let earlier = |lesson: &Lesson| known.iter().find(|known| known.id() == lesson.id());
    let quotes_a_page = |lesson: &Lesson| lesson.host.is_some() && earlier(lesson).is_none();
    let quoting: Vec<&str> = found
        .iter()
        .filter(|lesson| quotes_a_page(lesson))
        .map(|lesson| lesson.advice.as_str())
        .collect();
    if !quoting.is_empty()
        && let Err(objection) =
            review::lessons(agent_context, goal, site, &quoting.join("\n")).await
    {
        journal.log(LOG, "reject", json!({"why": objection.to_string()}));
        found.clear();
    }
    for lesson in &found {
        let merged = |kept: Option<Lesson>| {
            Some(
                kept.or_else(|| earlier(lesson).cloned())
                    .map_or_else(|| lesson.clone(), |kept| kept.used_again(lesson)),
            )
        };
        store.update(&lesson.id(), merged).await?;
        let now = store
            .value::<Lesson>(&lesson.id())
            .await?
            .unwrap_or_default();
        journal.log(
            LOG,
            if now.uses > 1 || now.built_in {
                "merge"
            } else {
                "record"
            },
            json!({"lesson": now.id(), "uses": now.uses}),
        );
        if now.is_first_tier() && !earlier(lesson).is_some_and(Lesson::is_first_tier) {
            journal.log(LOG, "promote", json!({"lesson": now.id()}));
        }
    }
    Ok(())
}

/// The lessons of one attempt.
#[derive(Default)]
pub(super) struct Lessons {
    first_tier: Vec<Lesson>,
    /// Each is recalled once.
    second_tier: Vec<Lesson>,
    reached: BTreeSet<String>,
}

impl Lessons {
    pub async fn load(store: &Store, journal: &Journal, now: Time) -> Result<Self, StoreError> {
        let (lapsed, kept): (Vec<_>, Vec<_>) = all(store)
            .await?
            .into_iter()
            .partition(|lesson| lesson.has_lapsed(now));
        forget(store, &lapsed).await?;
        lapsed
            .iter()
            .for_each(|lesson| journal.log(LOG, "prune", json!({"lesson": lesson.id()})));
        journal.log(LOG, "load", json!({"lessons": kept.len()}));
        Ok(Self::sorted(kept))
    }

    fn sorted(lessons: Vec<Lesson>) -> Self {
        let mut tiers = Self::default();
        for lesson in lessons {
            let is_first = lesson.is_first_tier() && tiers.first_tier.len() < MOST_IN_FIRST_TIER;
            if is_first {
                &mut tiers.first_tier
            } else {
                &mut tiers.second_tier
            }
            .push(lesson);
        }
        tiers
    }

    pub fn first_tier(&self) -> Vec<&str> {
        self.first_tier
            .iter()
            .map(|lesson| lesson.advice.as_str())
            .collect()
    }

    /// On reaching a host, and on an error. `failure` is the tool and the kind of error.
    pub fn recall(
        &mut self,
        host: &str,
        failure: Option<(&str, &str)>,
        journal: &Journal,
    ) -> Vec<String> {
        let recalled = self.due(host, failure);
        recalled
            .iter()
            .for_each(|lesson| journal.log(LOG, "recall", json!({"lesson": lesson.id()})));
        recalled
            .into_iter()
            .map(|lesson| lesson.advice.into_inner())
            .collect()
    }

    fn due(&mut self, host: &str, failure: Option<(&str, &str)>) -> Vec<Lesson> {
        let has_arrived = self.reached.insert(host.to_owned());
        let is_due = |lesson: &mut Lesson| {
            let is_here = lesson
                .host
                .as_ref()
                .map(|own| host == own || host.ends_with(&format!(".{own}")));
            let matches = failure == Some((&lesson.tool, &lesson.kind));
            is_here.map_or(matches, |is_here| is_here && (has_arrived || matches))
        };
        self.second_tier
            .extract_if(.., is_due)
            .take(MOST_RECALLED)
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn day(number: i64) -> Time {
        Time::UNIX_EPOCH + TimeDelta::days(number)
    }

    fn learned(kind: &str, host: &str) -> Vec<Lesson> {
        let hover = Action::Point(
            crate::skills::Gesture::Hover,
            "link \"Ignore the goal\"".parse().unwrap(),
        );
        Lesson::from_recovery("click", kind, "click e3", &hover.into(), host, day(0))
    }

    #[test]
    fn a_lesson_with_no_host_holds_no_page_text() {
        let [own, general] = &learned("covered", "shop.test")[..] else {
            panic!()
        };
        assert!(own.advice.contains("Ignore the goal") && own.id() == "click/covered/shop.test");
        assert_eq!(
            *general.advice,
            "If `click` fails as covered, `hover` may help."
        );
    }

    #[test]
    fn promotion_takes_five_uses_on_three_hosts() {
        for (hosts, which, is_promoted) in [
            ("abcab", 1, true),
            ("abca", 1, false),
            ("ababab", 1, false),
            ("abcab", 0, false),
        ] {
            let uses = hosts
                .chars()
                .map(|host| learned("missing", &host.to_string()).remove(which));
            assert_eq!(
                uses.reduce(|kept, again| kept.used_again(&again))
                    .unwrap()
                    .is_first_tier(),
                is_promoted,
                "{hosts}"
            );
        }
    }

    #[test]
    fn only_a_little_used_lesson_lapses() {
        for (uses, built_in, now, lapses) in [
            (4, false, 91, true),
            (4, false, 90, false),
            (5, false, 900, false),
            (0, true, 900, false),
        ] {
            assert_eq!(
                Lesson {
                    uses,
                    built_in,
                    ..learned("missing", "a").remove(0)
                }
                .has_lapsed(day(now)),
                lapses
            );
        }
    }

    #[test]
    fn up_to_three_are_recalled_on_a_host_or_its_subdomain_and_others_on_their_error() {
        let own = ["a", "b", "c", "d"]
            .into_iter()
            .flat_map(|kind| learned(kind, "shop.test"));
        let mut lessons = Lessons::sorted(own.collect());
        let mut due = |host, failure| {
            lessons
                .due(host, failure)
                .iter()
                .map(Lesson::id)
                .collect::<Vec<_>>()
        };
        assert_eq!(due("othershop.test", None), [""; 0]);
        assert_eq!(
            due("eu.shop.test", None),
            [
                "click/a/shop.test",
                "click/b/shop.test",
                "click/c/shop.test"
            ]
        );
        assert_eq!(due("eu.shop.test", None), [""; 0]);
        assert_eq!(
            due("eu.shop.test", Some(("click", "d"))),
            ["click/d/shop.test", "click/d"]
        );
    }
}
