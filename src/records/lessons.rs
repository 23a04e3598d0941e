//! The lessons that version 0.1.0 stored for a model.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::store::Record;

/// Nothing uses or writes a lesson. Those in a store are kept whole in its backups.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(transparent)]
pub(super) struct Lesson(Map<String, Value>);

impl Record for Lesson {
    const KIND: &'static str = "lesson";
    const IS_SHARED: bool = true;
}
