//! A page that is open at an on-call service.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::common_cause::CommonCause;
use crate::store::Record;

/// One page for all the incidents of one cause. It is resolved when the last of them has closed.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Page {
    pub channel: String,

    /// What the service knows the page by.
    pub key: String,

    pub cause: Option<CommonCause>,

    /// The skill of each of its incidents, by the incident's id.
    pub incidents: IndexMap<String, String>,
}

impl Record for Page {
    const KIND: &'static str = "page";
}

impl Page {
    /// Returns the id under which the page is stored.
    pub fn id(&self) -> String {
        format!("{}/{}", self.channel, self.key)
    }
}
