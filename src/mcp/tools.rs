//! The list of tools: four that look after skills, and one or two that run each skill.

use rmcp::model::{JsonObject, Tool, ToolAnnotations};
use schemars::JsonSchema;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::arguments::{CheckSkillArgs, ListSkillsArgs, ReadFailureArgs, SubmitRouteArgs};
use super::permissions::Permissions;
use crate::secret::scrub;
use crate::services::checks::JobMode;
use crate::skills::Skill;
use crate::workspace::Workspace;

/// The longest that a skill's part of a tool's name may be.
///
/// Providers take up to 64 characters, and clients put the server's name in front.
const MAX_NAME_LENGTH: usize = 40;

/// How many bytes of an id's hash go into a name that would otherwise be ambiguous.
const HASH_BYTES: usize = 3;

/// A tool as the agent sees it, and what a call to it does.
pub struct OfferedTool {
    pub definition: Tool,
    pub action: ToolAction,
}

/// What a call to a tool does.
pub enum ToolAction {
    ListSkills,
    CheckSkill,
    ReadFailure,
    SubmitRoute,
    RunSkill { id: String, mode: JobMode },
}

/// Returns every tool that an agent with these permissions may call.
pub fn offered_tools(workspace: &Workspace, permissions: &Permissions) -> Vec<OfferedTool> {
    let mut tools = maintenance_tools(permissions);

    for id in permissions.allowed_skills(workspace) {
        let Some(skill) = workspace.skill(&id) else {
            continue;
        };
        tools.push(skill_tool(skill, JobMode::Preview));
        if permissions.may_commit && skill.can_commit() {
            tools.push(skill_tool(skill, JobMode::Commit));
        }
    }
    tools
}

fn maintenance_tools(permissions: &Permissions) -> Vec<OfferedTool> {
    let only_reads = ToolAnnotations::new().read_only(true).open_world(false);
    let visits_site = ToolAnnotations::new().destructive(permissions.may_commit);

    vec![
        OfferedTool {
            definition: define::<ListSkillsArgs>("list_skills").annotate(only_reads.clone()),
            action: ToolAction::ListSkills,
        },
        OfferedTool {
            definition: define::<CheckSkillArgs>("check_skill").annotate(visits_site.clone()),
            action: ToolAction::CheckSkill,
        },
        OfferedTool {
            definition: define::<ReadFailureArgs>("read_failure").annotate(only_reads),
            action: ToolAction::ReadFailure,
        },
        OfferedTool {
            definition: define::<SubmitRouteArgs>("submit_route").annotate(visits_site),
            action: ToolAction::SubmitRoute,
        },
    ]
}

/// Defines a tool from the type of its arguments, whose doc comment becomes the description.
fn define<Args: JsonSchema>(name: &'static str) -> Tool {
    let schema = schemars::schema_for!(Args);
    let mut schema = schema.as_object().cloned().unwrap_or_default();

    let description = match schema.remove("description") {
        Some(Value::String(text)) => text.replace('\n', " "),
        _ => String::new(),
    };
    schema.remove("title");
    Tool::new(name, description, schema)
}

/// Returns the `commit_…` tool of a skill for [`JobMode::Commit`], and otherwise its `run_…` tool.
fn skill_tool(skill: &Skill, mode: JobMode) -> OfferedTool {
    let commits = mode == JobMode::Commit;
    let verb = if commits { "commit" } else { "run" };
    let name = format!("{verb}_{}", name_for_skill(skill.id()));

    let definition = Tool::new(name, describe_skill(skill, mode), input_schema(skill, mode))
        .with_title(skill.id())
        .annotate(ToolAnnotations::new().destructive(commits));
    let action = ToolAction::RunSkill {
        id: skill.id().to_owned(),
        mode,
    };
    OfferedTool { definition, action }
}

fn describe_skill(skill: &Skill, mode: JobMode) -> String {
    let goal = &skill.contract().goal;
    let subject = if goal.is_empty() {
        skill.id()
    } else {
        goal.trim_end_matches('.')
    };
    let mut sentences = vec![format!("{subject}.")];

    let outputs = Vec::from_iter(skill.outputs());
    if !outputs.is_empty() {
        sentences.push(format!("It gives {}.", outputs.join(", ")));
    }

    if skill.can_commit() {
        let warning = if mode == JobMode::Commit {
            "It takes steps that cannot be taken back."
        } else {
            "This is a preview: it stops before any step that cannot be taken back."
        };
        sentences.push(warning.to_owned());
    }

    scrub(sentences.join(" ")).into_inner()
}

/// Returns the JSON Schema of a skill's inputs.
fn input_schema(skill: &Skill, mode: JobMode) -> JsonObject {
    let contract = skill.contract();

    // An irreversible step must never be taken with the contract's example values.
    let required: Vec<&String> = if mode == JobMode::Commit {
        contract.example_inputs().collect()
    } else {
        Vec::new()
    };

    let mut properties = JsonObject::new();
    for (name, template) in &contract.inputs {
        let value = scrub(template.to_string()).into_inner();
        let description = if required.contains(&name) {
            format!("Such as: {value}")
        } else {
            format!("If it is left out: {value}")
        };
        let property = json!({"type": "string", "description": description});
        properties.insert(name.clone(), property);
    }

    let schema = json!({
        "type": "object",
        "properties": properties,
        "required": required,
        "additionalProperties": false,
    });
    schema.as_object().cloned().unwrap_or_default()
}

/// Turns a skill's id into a name that any client accepts, and that no other id gives.
///
/// A slash becomes `_`. If any other character is replaced, or the id is too long, the id can no
/// longer be told from the name, so a hash is added.
fn name_for_skill(id: &str) -> String {
    let is_kept = |character: char| character.is_ascii_alphanumeric() || character == '-';
    let name = id.replace(|character| !is_kept(character), "_");

    let replaces_only_slashes = id
        .chars()
        .all(|character| is_kept(character) || character == '/');
    if replaces_only_slashes && id.len() <= MAX_NAME_LENGTH {
        return name;
    }

    // The end of an id says more than its start, so the start is what is cut.
    let suffix = format!("__{}", hex::encode(&Sha256::digest(id)[..HASH_BYTES]));
    let start = name.len().saturating_sub(MAX_NAME_LENGTH - suffix.len());
    format!("{}{suffix}", &name[start..])
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;

    #[test]
    fn each_id_has_a_name_of_its_own_that_any_client_takes() {
        let long_id = "shop/".repeat(30);
        let ids = [
            "shop/find-price",
            "shop_find-price",
            "shop.find-price",
            "店/値段",
            "店/在庫",
            &long_id,
        ];

        let names = ids.map(name_for_skill);

        assert_eq!(names[0], "shop_find-price");
        assert!(names.iter().all_unique());
        for name in names {
            assert!(name.is_ascii() && name.len() <= MAX_NAME_LENGTH, "{name}");
        }
    }
}
