//! The parameters in the API's paths. They are structs so that OpenAPI knows their names.

use schemars::JsonSchema;
use serde::Deserialize;

/// Names a skill.
#[derive(Deserialize, JsonSchema)]
pub struct SkillPath {
    /// A skill's id. Its slashes may be written as they are, or as `%2F`.
    pub id: String,
}

/// Names a run.
#[derive(Deserialize, JsonSchema)]
pub struct RunPath {
    /// A run's id.
    pub run: String,
}

/// Names a repair of a skill.
#[derive(Deserialize, JsonSchema)]
pub struct RepairPath {
    /// A skill's id.
    pub id: String,

    /// The id of one of that skill's repairs.
    pub repair: String,
}

/// Names an evidence file or a download.
#[derive(Deserialize, JsonSchema)]
pub struct EvidencePath {
    /// The id of a run, or of a repair.
    pub folder: String,

    /// The file's name.
    pub name: String,
}
