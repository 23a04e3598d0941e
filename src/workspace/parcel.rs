//! One skill as a job carries it to another machine: its files and schedules, and the names of secrets.

use std::collections::BTreeMap;
use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Component, Path};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Serialize};
use tempfile::TempDir;

use super::Workspace;
use super::load::Loaded;
use crate::diagnostic::{Diagnostic, Source};
use crate::skills::{Action, Bundle, Files, Mode, Skill};

#[derive(Clone, Serialize, Deserialize)]
pub struct SkillBundle {
    /// By their paths from the workspace's root.
    files: BTreeMap<String, Packed>,
    /// All of the workspace's, so that a worker keeps each from the browser and from `env`.
    secrets: Vec<String>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Packed {
    base64: String,
    executable: bool,
}

impl Workspace {
    /// The texts are those that were loaded, whatever is on disk by now.
    pub fn pack(&self, skill: &Skill) -> Loaded<SkillBundle> {
        let mut parcel = SkillBundle {
            files: BTreeMap::new(),
            secrets: self.vault.secret_names().map(String::from).collect(),
        };
        let mut steps = skill.steps.iter().chain(&skill.cleanup);
        let opens_files = skill.mode() != Mode::Route
            || steps.any(|it| matches!(it.step.action, Action::Upload(..)));
        for files in [&skill.files].into_iter().chain(skill.used.values()) {
            if opens_files {
                parcel.add_folder(files)?;
            }
            let route = files.route.as_ref().map(|route| &route.source);
            let sources = files
                .contract_source
                .iter()
                .chain(route)
                .chain(&files.guide)
                .chain(&files.strategy);
            sources.for_each(|source| parcel.add_source(source));
        }
        self.timetable(skill.id())
            .sources()
            .for_each(|source| parcel.add_source(source));
        Ok(parcel)
    }

    /// Our own settings and secrets, over the parcel's skills. Their files last as long as the folder is kept.
    pub fn unpack(&self, parcel: &SkillBundle) -> io::Result<(Self, TempDir)> {
        let folder = tempfile::Builder::new()
            .prefix("skillkeeper-job-")
            .permissions(Permissions::from_mode(0o700))
            .tempdir()?;
        for (name, Packed { base64, executable }) in &parcel.files {
            if !Path::new(name)
                .components()
                .all(|part| matches!(part, Component::Normal(_)))
            {
                return Err(io::Error::other(format!(
                    "{name} leads out of the job's folder"
                )));
            }
            let path = folder.path().join(name);
            fs::create_dir_all(path.parent().unwrap_or(folder.path()))?;
            fs::write(
                &path,
                BASE64_STANDARD.decode(base64).map_err(io::Error::other)?,
            )?;
            fs::set_permissions(
                path,
                Permissions::from_mode(if *executable { 0o700 } else { 0o600 }),
            )?;
        }
        Ok((self.over(folder.path(), &parcel.secrets), folder))
    }
}

impl SkillBundle {
    fn add_source(&mut self, source: &Source) {
        self.files.insert(
            source.path.clone(),
            Packed {
                base64: BASE64_STANDARD.encode(&source.text),
                executable: false,
            },
        );
    }

    /// Hidden files stay behind, as that is where people keep secrets.
    fn add_folder(&mut self, files: &Files) -> Result<(), Diagnostic> {
        for (name, content) in Bundle::read(&files.folder)?.0.0 {
            if name.split('/').any(|part| part.starts_with('.'))
                || Files::MARKERS.contains(&name.as_str())
            {
                continue;
            }
            let executable = files
                .folder
                .join(&name)
                .metadata()
                .is_ok_and(|it| it.permissions().mode() & 0o100 != 0);
            self.files.insert(
                files.path_of(&name),
                Packed {
                    base64: BASE64_STANDARD.encode(content),
                    executable,
                },
            );
        }
        Ok(())
    }
}
