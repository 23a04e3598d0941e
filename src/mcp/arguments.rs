//! The arguments of the tools that every workspace has.
//!
//! The doc comments on these types are sent to the agent's model. A type's comment is the
//! description of its tool.

use rmcp::model::JsonObject;
use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::diagnostic::Diagnostic;

/// Finds skills by goal, site and tag, best first, with their health.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ListSkillsArgs {
    /// With none, every skill is listed.
    #[serde(default)]
    pub words: String,
}

/// Runs a skill's own cases now, and records whether it still works.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CheckSkillArgs {
    /// Its id, as `list_skills` gives it.
    pub skill: String,
}

/// Gives the evidence of a run that failed: the step, an outline and a picture of the page, and the
/// skill's contract and route.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ReadFailureArgs {
    pub skill: String,

    /// By default your latest run of it that failed, or its latest check.
    pub run: Option<String>,
}

/// Submits a repaired route for a broken skill. It must pass every case three times, read
/// the same things as before and send nothing new, while the old route fails. It may add no `open`,
/// `request` or `eval`, and must keep every template.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SubmitRouteArgs {
    pub skill: String,

    /// The whole of route.yaml. A target is as in `button "Save"`, `label "Email"`, `row holds "{{ id }}" >> cell under "Total"`
    /// or `definition near "Price"`.
    pub route: String,
}

/// Reads the arguments of a call as one of this file's types.
pub fn parse<T: DeserializeOwned>(arguments: JsonObject) -> Result<T, Diagnostic> {
    serde_json::from_value(arguments.into())
        .map_err(|error| Diagnostic::new(format!("the arguments do not fit: {error}")))
}
