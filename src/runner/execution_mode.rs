//! The modes of an execution, and the kind of browser context that each needs.

use std::sync::Arc;

use super::site_client::SiteClient;
use crate::browser::ContextOptions;
use crate::skills::Skill;

/// Who chooses the steps of an execution.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ExecutionMode {
    /// The skill's route, as it is written.
    Route,

    /// The same, with a picture of each step and all that the console shows.
    TracedRoute,

    /// A repair's trial, whose supervisor may set gates.
    Trial,

    /// A model. Gates work as in a trial. There is always a page, whose JSON responses are kept.
    Model,

    /// A person, at a window of any size.
    Person,

    /// A person, who gives the steps one at a time. There is always a page.
    Inspection,

    /// A Playwright test or script in a check, which is only watched.
    Test,
}

impl ExecutionMode {
    /// Returns whether steps may be taken that the skill's route does not foresee.
    pub(super) fn is_open_ended(self) -> bool {
        matches!(self, Self::Model | Self::Inspection)
    }

    pub(super) fn browser_options(self, skill: &Skill, client: &SiteClient) -> ContextOptions {
        let contract = skill.contract();
        let viewport = match self {
            Self::Person => None,
            _ => Some((contract.viewport.0, contract.viewport.1)),
        };
        let site = client.site.clone();

        ContextOptions {
            viewport,
            locale: contract.locale.clone(),
            timezone: contract.timezone.map(|zone| zone.0.to_string()),
            proxy: client.http.proxy.clone(),
            headers: client.http.headers.clone(),
            is_guest: false,
            is_own_url: Some(Arc::new(move |url| site.allows(url))),
            gated: matches!(self, Self::Trial | Self::Model | Self::Test),
            certificate_client: client.http.certificate_client.clone(),
            is_traced: self == Self::TracedRoute,
            attended: self == Self::Person,
            keeps_large_responses: self == Self::Model,
        }
    }
}
