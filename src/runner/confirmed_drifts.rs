//! Remembers which elements checks have just found to be gone.
//!
//! One renamed link may break sixty skills. The first check waits out its timeouts twice. For the
//! others, it is enough that the same element is missing from the same page once that has settled.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::time::Instant;

use super::site::Site;
use crate::skills::{Action, Step};

/// After this long, a check makes sure again.
const LIFETIME: Duration = Duration::from_mins(5);

/// An element on a site, by the target that names it.
#[derive(PartialEq, Eq, Hash)]
struct SiteElement {
    authority: String,
    target: String,
}

impl SiteElement {
    /// Returns the element that a step must have, unless its target depends on the run.
    fn of(site: &Site, step: &Step) -> Option<Self> {
        let target = step.action.target()?;
        let is_required =
            !step.optional && (step.action.interacts() || matches!(step.action, Action::Read(_)));
        if !is_required || !target.templates().all(|template| template.is_literal()) {
            return None;
        }
        Some(Self {
            authority: site.authority().to_owned(),
            target: target.to_string(),
        })
    }
}

/// When an element was confirmed to be missing, by the page.
type MissingSince = HashMap<String, Instant>;

/// The elements that were missing in both attempts of a recent check in this process.
#[derive(Clone, Default)]
pub struct ConfirmedDrifts(Arc<Mutex<HashMap<SiteElement, MissingSince>>>);

impl ConfirmedDrifts {
    pub fn add(&self, site: &Site, step: &Step, page: String) {
        let mut drifts = self.0.lock();
        drifts.retain(|_, pages| pages.values().any(|time| time.elapsed() < LIFETIME));
        if let Some(element) = SiteElement::of(site, step) {
            drifts
                .entry(element)
                .or_default()
                .insert(page, Instant::now());
        }
    }

    /// Returns the pages from which a step's element is known to be missing.
    pub fn pages_without(&self, site: &Site, step: &Step) -> Vec<String> {
        let drifts = self.0.lock();
        if drifts.is_empty() {
            return Vec::new();
        }

        let pages = SiteElement::of(site, step).and_then(|element| drifts.get(&element));
        let recent = pages
            .into_iter()
            .flatten()
            .filter(|(_, time)| time.elapsed() < LIFETIME);
        recent.map(|(page, _)| page.clone()).collect()
    }
}
