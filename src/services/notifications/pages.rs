//! Decides which pages to trigger and to resolve at on-call services.
//!
//! All the incidents of one cause share a page. It is triggered with their first alert, and resolved
//! when none of them is open.

use indexmap::IndexMap;

use crate::alerts::Channel;
use crate::health::{Event, Incident, Page};
use crate::outcome::Verdict;
use crate::store::Stored;
use crate::workspace::Workspace;

/// What must be done about one page.
pub(super) enum PageChange<'a> {
    Trigger(&'a Channel<'a>, Page),
    Resolve(&'a Channel<'a>, Page),

    /// More incidents have joined it, which wakes nobody.
    Extend(Page),

    /// Its channel is no longer in the settings.
    Forget(Page),
}

impl<'a> PageChange<'a> {
    pub fn all_due(
        workspace: &Workspace,
        channels: &'a [Channel<'a>],
        pages: Vec<Stored<Page>>,
        incidents: &[Stored<Incident>],
    ) -> Vec<Self> {
        let mut pages: Vec<Page> = pages.into_iter().map(|stored| stored.value).collect();
        let open: Vec<&Stored<Incident>> = incidents
            .iter()
            .filter(|stored| stored.value.is_open())
            .collect();

        let pagers: Vec<&Channel> = channels
            .iter()
            .filter(|channel| channel.is_pager())
            .collect();
        let has_pager = |page: &Page| pagers.iter().any(|pager| pager.name == page.channel);
        let orphans: Vec<Page> = pages.extract_if(.., |page| !has_pager(page)).collect();

        // A pager whose settings were edited has a new name, and any of them may be that one. A
        // service ignores the end of a page that it does not know.
        let mut changes = Vec::new();
        for orphan in orphans {
            if pages.iter().any(|page| page.key == orphan.key) {
                changes.push(Self::Forget(orphan));
            } else if is_over(&orphan, &open) {
                changes.extend(
                    pagers
                        .iter()
                        .map(|pager| Self::Resolve(pager, orphan.clone())),
                );
                changes.push(Self::Forget(orphan));
            }
        }

        for channel in pagers {
            let own_pages = pages
                .extract_if(.., |page| page.channel == channel.name)
                .collect();
            let mut subscribed = open.clone();
            subscribed.retain(|stored| is_subscribed(workspace, channel, &stored.value));
            changes.extend(Self::for_channel(channel, own_pages, &subscribed, &open));
        }
        changes
    }

    fn for_channel(
        channel: &'a Channel<'a>,
        mut pages: Vec<Page>,
        subscribed: &[&Stored<Incident>],
        open: &[&Stored<Incident>],
    ) -> Vec<Self> {
        let old_sizes: Vec<usize> = pages.iter().map(|page| page.incidents.len()).collect();

        // Those that have been reported come first, since only they open a page.
        let mut unpaged = subscribed.to_vec();
        unpaged.retain(|stored| {
            !pages
                .iter()
                .any(|page| page.incidents.contains_key(&stored.id))
        });
        unpaged.sort_by_key(|stored| root_of(stored, open).value.notified.is_none());

        for stored in unpaged {
            let root = root_of(stored, open);
            let cause = &root.value.common_cause;
            let is_its_page =
                |page: &Page| (cause.is_some() && page.cause == *cause) || page.key == key_of(root);
            if !pages.iter().any(is_its_page) && root.value.notified.is_some() {
                pages.push(Page {
                    channel: channel.name.clone(),
                    key: key_of(root),
                    cause: cause.clone(),
                    incidents: IndexMap::new(),
                });
            }
            if let Some(page) = pages.iter_mut().find(|page| is_its_page(page)) {
                page.incidents
                    .insert(stored.id.clone(), stored.value.run.skill.clone());
            }
        }

        let mut changes = Vec::new();
        for (index, page) in pages.into_iter().enumerate() {
            match old_sizes.get(index) {
                None => changes.push(Self::Trigger(channel, page)),
                Some(_) if is_over(&page, open) => changes.push(Self::Resolve(channel, page)),
                Some(&size) if size < page.incidents.len() => changes.push(Self::Extend(page)),
                Some(_) => {}
            }
        }
        changes
    }
}

fn is_over(page: &Page, open: &[&Stored<Incident>]) -> bool {
    !open
        .iter()
        .any(|stored| page.incidents.contains_key(&stored.id))
}

fn is_subscribed(workspace: &Workspace, channel: &Channel, incident: &Incident) -> bool {
    let event = if incident.run.verdict == Verdict::Error {
        Event::Error
    } else {
        Event::Failure
    };
    workspace.is_subscribed(channel, event, Some(&incident.run.skill))
}

/// Returns the incident of the skill whose failure explains this one, or else this one.
fn root_of<'i>(
    stored: &'i Stored<Incident>,
    open: &[&'i Stored<Incident>],
) -> &'i Stored<Incident> {
    let explains = |other: &&&Stored<Incident>| {
        stored.value.explained_by.as_ref() == Some(&other.value.run.skill)
    };
    open.iter().find(explains).unwrap_or(&stored)
}

fn key_of(incident: &Stored<Incident>) -> String {
    format!("skillkeeper-{}", incident.id)
}
