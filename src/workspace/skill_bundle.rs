//! Packs a skill so that a job can carry it to a worker: its files, its schedules, and the names of
//! the secrets. The values of secrets never travel.

use std::collections::BTreeMap;
use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Component, Path};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Serialize};
use tempfile::TempDir;

use super::load::Workspace;
use super::settings_file::Loaded;
use super::suites::skill_for_test;
use crate::diagnostic::{Diagnostic, Source};
use crate::playwright::{link_packages, project_files};
use crate::skills::{Action, FolderContents, Mode, Skill, SkillSources, SuiteTest};

const PROJECT_FOLDER: &str = "project";
const MAX_PROJECT_BYTES: usize = 50 << 20;

const OWNER_MAY_EXECUTE: u32 = 0o100;
const PRIVATE_FILE: u32 = 0o600;
const PRIVATE_EXECUTABLE: u32 = 0o700;
const PRIVATE_FOLDER: u32 = 0o700;

/// One skill, with all that a worker needs in order to check it.
#[derive(Clone, Serialize, Deserialize)]
pub struct SkillBundle {
    /// The files, by their paths from the workspace's root.
    files: BTreeMap<String, PackedFile>,

    /// The names of all the workspace's secrets, which a worker keeps from the browser and `env`.
    secrets: Vec<String>,

    /// The skill's id and its test, if it is one. The project's files are under `project/`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    test: Option<(String, SuiteTest)>,
}

#[derive(Clone, Serialize, Deserialize)]
struct PackedFile {
    base64: String,
    executable: bool,
}

impl Workspace {
    /// Packs a skill. Its own files are packed as they were loaded, whatever is on disk by now.
    pub fn pack(&self, id: &str) -> Loaded<SkillBundle> {
        let skill = self.skills[id].as_ref().map_err(Clone::clone)?;
        let mut bundle = SkillBundle {
            files: BTreeMap::new(),
            secrets: self.vault.secret_names().map(String::from).collect(),
            test: None,
        };
        if let Some(test) = skill.test() {
            bundle.add_project(id, test)?;
        }

        let needs_other_files = may_open_other_files(skill);
        for files in [&skill.files].into_iter().chain(skill.used.values()) {
            if needs_other_files {
                bundle.add_other_files(files)?;
            }

            let route = files.route.as_ref().map(|route| &route.source);
            let sources = [
                files.contract_source.as_ref(),
                route,
                files.guide.as_ref(),
                files.strategy.as_ref(),
            ];
            for source in sources.into_iter().flatten() {
                bundle.add_source(source);
            }
        }

        for source in self.timetable(id).sources() {
            bundle.add_source(source);
        }
        Ok(bundle)
    }

    /// Returns this machine's settings and secrets with the bundle's skills.
    ///
    /// Their files last for as long as the returned folder is kept.
    pub fn unpack(&self, bundle: &SkillBundle) -> io::Result<(Self, TempDir)> {
        let folder = tempfile::Builder::new()
            .prefix("skillkeeper-job-")
            .permissions(Permissions::from_mode(PRIVATE_FOLDER))
            .tempdir()?;

        for (name, file) in &bundle.files {
            file.write(folder.path(), name)?;
        }
        let mut workspace = self.with_skills_from(folder.path(), &bundle.secrets);

        if let Some((id, test)) = &bundle.test
            && let Some(Ok(suite)) = workspace.skills.remove(&test.suite)
        {
            let dir = folder.path().canonicalize()?.join(PROJECT_FOLDER);
            link_packages(&self.root.join(&test.relative_dir), &dir)?;
            let test = SuiteTest {
                dir,
                ..test.clone()
            };
            workspace
                .skills
                .insert(id.clone(), skill_for_test(&suite, id, test));
        }
        Ok((workspace, folder))
    }
}

/// Returns whether a run may read files in the skill's folder other than its own four.
fn may_open_other_files(skill: &Skill) -> bool {
    let mut steps = skill.steps.iter().chain(&skill.cleanup);
    matches!(skill.mode(), Mode::Command | Mode::Agent)
        || steps.any(|planned| matches!(planned.step.action, Action::Upload(..)))
}

impl SkillBundle {
    fn add_source(&mut self, source: &Source) {
        let file = PackedFile {
            base64: BASE64_STANDARD.encode(&source.text),
            executable: false,
        };
        self.files.insert(source.path.clone(), file);
    }

    /// Adds the rest of a skill's folder. Hidden files stay behind, since people keep secrets there.
    fn add_other_files(&mut self, files: &SkillSources) -> Loaded<()> {
        let (folder, _) = FolderContents::read(&files.folder)?;

        for (name, content) in folder.0 {
            let is_hidden = name.split('/').any(|part| part.starts_with('.'));
            if is_hidden || SkillSources::MARKER_FILES.contains(&name.as_str()) {
                continue;
            }

            let file = PackedFile::new(&files.folder.join(&name), &content);
            self.files.insert(files.path_of(&name), file);
        }
        Ok(())
    }

    /// Adds a test with its project's own files. The worker has the packages.
    fn add_project(&mut self, id: &str, test: &SuiteTest) -> Loaded<()> {
        let mut total_bytes = 0;
        for name in project_files(&test.dir) {
            let path = test.dir.join(&name);
            let content = fs::read(&path).map_err(|error| {
                Diagnostic::new(format!("cannot read {}: {error}", path.display()))
            })?;

            total_bytes += content.len();
            if total_bytes > MAX_PROJECT_BYTES {
                let error = Diagnostic::new(format!(
                    "{} is past the limit of 50 MiB for a worker",
                    test.dir.display()
                ));
                return Err(error.help("keep the tests in a folder of their own"));
            }
            let name = format!("{PROJECT_FOLDER}/{}", name.display());
            self.files.insert(name, PackedFile::new(&path, &content));
        }
        self.test = Some((id.to_owned(), test.clone()));
        Ok(())
    }
}

impl PackedFile {
    fn new(path: &Path, content: &[u8]) -> Self {
        let metadata = path.metadata();
        Self {
            base64: BASE64_STANDARD.encode(content),
            executable: metadata
                .is_ok_and(|metadata| metadata.permissions().mode() & OWNER_MAY_EXECUTE != 0),
        }
    }

    fn write(&self, folder: &Path, name: &str) -> io::Result<()> {
        let stays_inside = Path::new(name)
            .components()
            .all(|part| matches!(part, Component::Normal(_)));
        if !stays_inside {
            return Err(io::Error::other(format!(
                "{name} leads out of the job's folder"
            )));
        }

        let path = folder.join(name);
        let content = BASE64_STANDARD
            .decode(&self.base64)
            .map_err(io::Error::other)?;
        let mode = if self.executable {
            PRIVATE_EXECUTABLE
        } else {
            PRIVATE_FILE
        };

        fs::create_dir_all(path.parent().unwrap_or(folder))?;
        fs::write(&path, content)?;
        fs::set_permissions(path, Permissions::from_mode(mode))
    }
}
