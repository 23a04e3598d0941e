//! What a failure has in common with others, so that they are one incident to a reader.

use serde::{Deserialize, Serialize};

use crate::outcome::Cause;
use crate::secret::Scrubbed;

/// Two failures have the same cause if these are equal.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct CommonCause {
    pub cause: Cause,

    /// The site's host and port. It is empty for an error on our side.
    pub host: String,

    pub detail: CauseDetail,
}

/// What tells a failure from others of the same kind on the same site.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CauseDetail {
    /// It concerns the whole site, as an outage does.
    None,

    /// The control or the field that a step has lost, as the route names it.
    Element(Scrubbed),

    Message(Scrubbed),
}

impl CommonCause {
    /// Describes the cause in a few words, such as `link "Stock" changed`.
    pub fn describe(&self) -> String {
        match &self.detail {
            CauseDetail::Element(element) => format!("{element} changed"),
            CauseDetail::None | CauseDetail::Message(_) => self.cause.headline().to_owned(),
        }
    }

    /// Returns whether both would be the same if they were on one host, as staging and production
    /// are not.
    pub fn is_same_but_for_host(&self, other: &Self) -> bool {
        self.cause == other.cause && self.detail == other.detail
    }
}
