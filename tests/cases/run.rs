//! Sets up an entry's site, workspace and model, and runs its command.

use libtest_mimic::Failed;
use serde_json::Value;

use crate::case::Case;
use crate::support::model::{Model, WireFormat};
use crate::support::{CommandOutput, Site, Workspace};

/// The value of the secret `WORD` in every entry.
pub const SECRET: &str = "heron4Quarry-91";

/// What an entry's command did.
pub struct Outcome {
    pub workspace: Workspace,
    pub output: CommandOutput,

    /// The skill's `check.yaml` just before the command.
    pub original_contract: String,

    /// The requests that the site got during the command, without those of the setup.
    pub site_requests: Vec<String>,

    /// All requests that the model got, including those of the setup.
    pub model_requests: Vec<String>,
}

pub fn run_case(case: &Case, format: WireFormat) -> Result<Outcome, Failed> {
    let site = Site::new(case.pages.clone());
    let mut workspace = Workspace::with_skill(&site, &case.check, &case.route);
    workspace.set_env("WORD", SECRET);
    workspace.set_stdin(&case.stdin);
    for (name, text) in &case.files {
        workspace.write(name, text);
    }

    let model = case
        .model
        .as_ref()
        .map(|script| start_model(script, format, &site));
    if let Some(model) = &model {
        workspace.write_policy(&(model.policy() + &case.policy));
    }

    if let Some(changed_pages) = &case.changed_pages {
        if !case.no_baseline {
            let first_check = workspace.check();
            if first_check.code != 0 {
                return Err(format!("the skill fails before the change: {first_check:?}").into());
            }
        }
        site.set_pages(changed_pages.clone());
    }
    for command in &case.setup_commands {
        workspace.run_json(&command.arguments());
    }

    let original_contract = workspace.read("skills/job/check.yaml");
    let setup_request_count = site.requests().len();
    let output = workspace.run_json(&case.arguments());

    Ok(Outcome {
        workspace,
        output,
        original_contract,
        site_requests: site.requests().split_off(setup_request_count),
        model_requests: model.map(|model| model.requests()).unwrap_or_default(),
    })
}

fn start_model(script: &Value, format: WireFormat, site: &Site) -> Model {
    let other_host = site.url.replace("127.0.0.1", "localhost");
    let script = script
        .to_string()
        .replace("SITE", &site.url)
        .replace("OTHER_HOST", &other_host);
    Model::new(format, serde_json::from_str(&script).unwrap())
}
