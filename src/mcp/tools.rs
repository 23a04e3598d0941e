//! The tools: four for looking after skills, and one or two for each skill.

use rmcp::model::{JsonObject, Tool, ToolAnnotations};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value, json};
use sha2::{Digest, Sha256};

use super::calls::Session;
use crate::diagnostic::Located;
use crate::secret::scrub;
use crate::skills::Skill;
use crate::template::Template;

/// Providers take up to 64 characters, and clients put the server's name in front.
const LONGEST_NAME: usize = 40;

pub enum Work {
    List,
    Check,
    ReadFailure,
    Submit,
    Run { skill: String, commit: bool },
}

/// Finds skills by goal, site and tag, best first, with their health.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Search {
    /// With none, every skill is listed.
    #[serde(default)]
    pub words: String,
}

/// Runs a skill's own cases now, and records whether it still works.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Check {
    /// Its id, as `list_skills` gives it.
    pub skill: String,
}

/// Gives the evidence of a run that failed: the step, an outline and a picture of the page, and the skill's contract and route.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Failure {
    pub skill: String,
    /// By default your latest run of it that failed, or its latest check.
    pub run: Option<String>,
}

/// Puts a mended route for a broken skill to the proof: it must pass every case three times, read the same things as before
/// and send nothing new, while the old route fails. It may add no `open`, `request` or `eval`, and must keep every template.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Submission {
    pub skill: String,
    /// The whole of route.yaml. A target is as in `button "Save"`, `label "Email"`, `row holds "{{ id }}" >> cell under "Total"`
    /// or `definition near "Price"`.
    pub route: String,
}

impl Session<'_> {
    pub fn offers(&self) -> Vec<(Tool, Work)> {
        let looks = ToolAnnotations::new().read_only(true).open_world(false);
        let visits = ToolAnnotations::new().destructive(self.grant.may_commit);
        let mut offers = vec![
            (
                fixed::<Search>("list_skills").annotate(looks.clone()),
                Work::List,
            ),
            (
                fixed::<Check>("check_skill").annotate(visits.clone()),
                Work::Check,
            ),
            (
                fixed::<Failure>("read_failure").annotate(looks),
                Work::ReadFailure,
            ),
            (
                fixed::<Submission>("submit_route").annotate(visits),
                Work::Submit,
            ),
        ];
        for skill in self
            .allowed
            .iter()
            .filter_map(|id| self.pipeline.workspace.skill(id))
        {
            let ways = [
                Some(false),
                (self.grant.may_commit && skill.can_commit()).then_some(true),
            ];
            let offer = |commit| {
                (
                    of_skill(skill, commit),
                    Work::Run {
                        skill: skill.id().to_owned(),
                        commit,
                    },
                )
            };
            offers.extend(ways.into_iter().flatten().map(offer));
        }
        offers
    }
}

/// The doc comment of its arguments describes it.
fn fixed<T: JsonSchema>(name: &'static str) -> Tool {
    let mut schema: JsonObject = schemars::schema_for!(T)
        .as_object()
        .cloned()
        .unwrap_or_default();
    let description = schema
        .remove("description")
        .and_then(|text| Some(text.as_str()?.replace('\n', " ")));
    schema.remove("title");
    Tool::new(name, description.unwrap_or_default(), schema)
}

fn of_skill(skill: &Skill, commit: bool) -> Tool {
    let contract = skill.contract();
    let required: Vec<&String> = if commit {
        contract.example_inputs().collect()
    } else {
        Vec::new()
    };
    let input = |(name, value): (&String, &Located<Template>)| {
        let lead = if required.contains(&name) {
            "Such as"
        } else {
            "If it is left out"
        };
        let description = format!("{lead}: {}", *scrub(value.to_string()));
        (
            name.clone(),
            json!({"type": "string", "description": description}),
        )
    };
    let properties: Map<String, Value> = contract.inputs.iter().map(input).collect();
    let schema = json!({"type": "object", "properties": properties, "required": required, "additionalProperties": false});
    let outputs = Vec::from_iter(skill.outputs());
    let sentences = [
        Some(format!(
            "{}.",
            if contract.goal.is_empty() {
                skill.id()
            } else {
                contract.goal.trim_end_matches('.')
            }
        )),
        (!outputs.is_empty()).then(|| format!("It gives {}.", outputs.join(", "))),
        skill.can_commit().then(|| match commit {
            true => "It takes steps that cannot be taken back.".into(),
            false => {
                "This is a preview: it stops before any step that cannot be taken back.".into()
            }
        }),
    ];
    let description = scrub(Vec::from_iter(sentences.into_iter().flatten()).join(" ")).into_inner();
    let name = format!(
        "{}_{}",
        if commit { "commit" } else { "run" },
        tool_name(skill.id())
    );
    Tool::new(
        name,
        description,
        schema.as_object().cloned().unwrap_or_default(),
    )
    .with_title(skill.id())
    .annotate(ToolAnnotations::new().destructive(commit))
}

/// No two ids give the same name: one that cannot be told from its name gets a hash.
fn tool_name(id: &str) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || c == '-';
    let name = id.replace(|c| !is_plain(c), "_");
    if id.len() <= LONGEST_NAME && id.chars().all(|c| is_plain(c) || c == '/') {
        return name;
    }
    format!(
        "{}__{}",
        &name[name.len().saturating_sub(LONGEST_NAME - 8)..],
        hex::encode(&Sha256::digest(id)[..3])
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_id_has_a_name_of_its_own_that_any_client_takes() {
        let long = "shop/".repeat(30);
        let names = [
            "shop/find-price",
            "shop_find-price",
            "shop.find-price",
            "店/値段",
            "店/在庫",
            &long,
        ]
        .map(tool_name);
        assert_eq!(names[0], "shop_find-price");
        assert_eq!(
            std::collections::HashSet::<_>::from_iter(&names).len(),
            names.len()
        );
        assert!(
            names
                .iter()
                .all(|name| name.is_ascii() && name.len() <= LONGEST_NAME)
        );
    }
}
