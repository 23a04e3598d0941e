//! From a path or a git URL to what it holds. A format is known by the content.

use std::fs;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde_json::Value;
use tempfile::TempDir;
use walkdir::WalkDir;

use super::{Import, agent_skill, autobrowse, devtools, prompt_task, selenium};
use crate::diagnostic::Diagnostic;
use crate::git;
use crate::skills::{Files, slug};

const LARGEST_FILE: u64 = 16 << 20;
const MOST_ENTRIES: usize = 100_000;
const FORMATS: &str = "import takes a Chrome DevTools Recorder file (JSON), a Selenium IDE project (.side), an Agent Skills \
    folder (SKILL.md), an AutoBrowse task (task.md), an optimize-agent-prompt task (task.json), a folder of those, or a git URL";

pub struct Origin {
    path: PathBuf,
    /// Holds the files of a repository for as long as they are needed.
    clone: Option<TempDir>,
}

/// One for each skill, in the source's order. A skill that cannot be read stops no other.
type Found = Vec<Result<Import, Diagnostic>>;

impl Origin {
    pub async fn open(place: &str) -> Result<Self, Diagnostic> {
        let is_git = ["https://", "http://", "ssh://", "git://", "file://", "git@"]
            .iter()
            .any(|start| place.starts_with(start));
        if !is_git {
            let missing =
                |error| Diagnostic::new(format!("cannot open {place}: {error}")).help(FORMATS);
            return Ok(Self {
                path: Path::new(place).canonicalize().map_err(missing)?,
                clone: None,
            });
        }
        let failed = |why: String| Diagnostic::new(format!("cannot clone {place}: {why}"));
        let clone = tempfile::tempdir().map_err(|error| failed(error.to_string()))?;
        let name = place
            .trim_end_matches('/')
            .trim_end_matches(".git")
            .rsplit(['/', ':'])
            .next()
            .map(slug);
        let path = clone.path().join(
            name.filter(|name| !name.is_empty())
                .unwrap_or("skill".into()),
        );
        fs::create_dir(&path).map_err(|error| failed(error.to_string()))?;
        let remedy = "give the address that `git clone` takes, and pick skills with --only";
        git::fetch_files(place, &path)
            .await
            .map_err(|why| failed(why).help(remedy))?;
        Ok(Self {
            path,
            clone: Some(clone),
        })
    }

    pub fn is_remote(&self) -> bool {
        self.clone.is_some()
    }
}

pub fn find(Origin { path, .. }: &Origin) -> Result<Found, Diagnostic> {
    let found = if path.is_dir() {
        in_folder(path)?
    } else {
        in_file(path)?
    };
    match found.is_empty() {
        true => Err(Diagnostic::new(format!(
            "{} holds nothing that can be imported",
            path.display()
        ))
        .help(FORMATS)),
        false => Ok(found),
    }
}

fn in_folder(top: &Path) -> Result<Found, Diagnostic> {
    let (mut found, mut entries) = (
        Vec::new(),
        WalkDir::new(top).sort_by_file_name().into_iter(),
    );
    for _ in 0..MOST_ENTRIES {
        let Some(entry) = entries.next() else {
            return Ok(found);
        };
        let Ok(entry) = entry else { continue };
        let (path, name) = (entry.path(), entry.file_name().to_string_lossy());
        let has = |name: &str| {
            path.join(name)
                .symlink_metadata()
                .is_ok_and(|file| file.is_file())
        };
        if !entry.file_type().is_dir() {
            let is_recording =
                entry.file_type().is_file() && (name.ends_with(".side") || name.ends_with(".json"));
            // Most JSON in a folder is no recording, and is passed over in silence.
            found.extend(
                is_recording
                    .then(|| in_file(path).ok())
                    .into_iter()
                    .flatten()
                    .flatten(),
            );
        } else if matches!(&*name, ".git" | "node_modules") {
            entries.skip_current_dir();
        } else if Files::MARKERS.into_iter().any(has) {
            found.push(agent_skill::of_folder(path));
            entries.skip_current_dir();
        } else if has("task.md")
            && let Ok(task) = in_file(&path.join("task.md"))
        {
            found.extend(task);
        }
    }
    Err(Diagnostic::new(format!(
        "{} has more than {MOST_ENTRIES} files",
        top.display()
    ))
    .help("name a folder within it"))
}

fn in_file(path: &Path) -> Result<Found, Diagnostic> {
    let (text, stem) = (
        read(path)?,
        path.file_stem().unwrap_or_default().to_string_lossy(),
    );
    let text = text.trim_start_matches('\u{feff}');
    let unknown = |why: &str| Diagnostic::new(format!("{}{why}", path.display())).help(FORMATS);
    if !text.trim_start().starts_with('{') {
        return match () {
            () if autobrowse::is_task(text) => Ok(vec![autobrowse::import(path, text)]),
            () if stem.eq_ignore_ascii_case("skill") || agent_skill::is_guide(text) => {
                Ok(vec![agent_skill::of_file(path, text)])
            }
            () => Err(unknown(" is of no known format")),
        };
    }
    let json: Value = serde_json::from_str(text)
        .map_err(|error| unknown(&format!(":{}: this is not JSON: {error}", error.line())))?;
    Ok(match () {
        () if json["steps"][0]["type"].is_string() => {
            vec![parse(path, text).and_then(|flow| devtools::import(&flow, &stem))]
        }
        () if json["tests"][0]["commands"].is_array() => parse(path, text).map_or_else(
            |error| vec![Err(error)],
            |project| selenium::import(&project, &stem),
        ),
        () if json["task"].is_string() && json["resultSchema"].is_object() => {
            vec![parse(path, text).and_then(|task| prompt_task::import(path, task))]
        }
        () if json["cookies"].is_array() => {
            let error = Diagnostic::new(format!(
                "{} is a saved session, and not a skill",
                path.display()
            ));
            return Err(error.help("`skillkeeper sessions import` takes it"));
        }
        () => return Err(unknown(" is of no known format")),
    })
}

/// A link is not followed, as it could lead to any file on this machine.
pub(super) fn read(path: &Path) -> Result<String, Diagnostic> {
    let failed = |why: &dyn std::fmt::Display| {
        Diagnostic::new(format!("cannot read {}: {why}", path.display())).help(FORMATS)
    };
    match path.symlink_metadata().map_err(|error| failed(&error))? {
        file if !file.is_file() => Err(failed(&"it is not a plain file")),
        file if file.len() > LARGEST_FILE => Err(failed(&"it is past the limit of 16 MiB")),
        _ => fs::read_to_string(path).map_err(|error| failed(&error)),
    }
}

/// The name of the folder that a file is in.
pub(super) fn folder_name(file: &Path) -> String {
    file.parent()
        .and_then(Path::file_name)
        .unwrap_or_default()
        .to_string_lossy()
        .into_owned()
}

fn parse<T: DeserializeOwned>(path: &Path, text: &str) -> Result<T, Diagnostic> {
    serde_json::from_str(text).map_err(|error| {
        Diagnostic::new(format!("{}:{}: {error}", path.display(), error.line()))
            .help("save it again from the tool that made it")
    })
}
