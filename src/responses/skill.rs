//! One skill with the texts of its files.

use schemars::JsonSchema;
use serde::Serialize;

use crate::diagnostic::Source;
use crate::secret::{Scrubbed, scrub};
use crate::services::queries::Status;
use crate::skills::{Mode, SuiteTest, guide_body};
use crate::workspace::Workspace;

/// A skill's status and its files.
#[derive(Serialize, JsonSchema)]
pub struct SkillDetail {
    #[serde(flatten)]
    status: Status,
    #[serde(flatten)]
    files: SkillFiles,
}

impl SkillDetail {
    pub fn new(workspace: &Workspace, status: Status) -> Self {
        Self {
            files: SkillFiles::new(workspace, &status.skill),
            status,
        }
    }
}

/// What a skill's files say.
#[derive(Default, Serialize, JsonSchema)]
pub struct SkillFiles {
    mode: Option<Mode>,
    /// Whether a check of the skill takes an irreversible step.
    commits: bool,
    /// The names of the skill's inputs.
    inputs: Vec<String>,
    /// The text of `check.yaml`.
    contract: Option<Scrubbed>,
    /// The text of `route.yaml`.
    route: Option<Scrubbed>,
    /// The Playwright test that the skill runs.
    test: Option<TestPlace>,
    /// The body of `SKILL.md`.
    guide: Option<Scrubbed>,
    /// Why the files do not load, or why the skill is a draft.
    problem: Option<Scrubbed>,
}

/// Where a Playwright test is declared.
#[derive(Serialize, JsonSchema)]
struct TestPlace {
    title: Scrubbed,
    /// The file's path from the workspace's root.
    file: String,
    line: usize,
}

impl TestPlace {
    fn new(test: &SuiteTest) -> Self {
        let file = test.relative_dir.join(&test.listed.file);
        Self {
            title: scrub(&test.listed.title),
            file: file.display().to_string(),
            line: test.listed.line,
        }
    }
}

impl SkillFiles {
    pub fn new(workspace: &Workspace, id: &str) -> Self {
        let skill = match &workspace.skills[id] {
            Ok(skill) => skill,
            Err(error) => {
                return Self {
                    problem: Some(scrub(error.render_plain("error"))),
                    ..Self::default()
                };
            }
        };

        let files = &skill.files;
        let draft_reason = skill
            .draft_reason()
            .map(|reason| format!("It is a draft, and is never scheduled: {reason}."));
        Self {
            mode: Some(skill.mode()),
            commits: skill.check_commits(),
            inputs: skill.contract().inputs.keys().cloned().collect(),
            contract: files.contract_source.as_deref().map(body_of),
            route: files.route.as_ref().map(|route| body_of(&route.source)),
            test: skill.test().map(|test| TestPlace::new(test)),
            guide: files
                .guide
                .as_ref()
                .map(|guide| scrub(guide_body(&guide.text))),
            problem: draft_reason.map(scrub),
        }
    }
}

fn body_of(source: &Source) -> Scrubbed {
    scrub(&source.text[source.body_start()..])
}
