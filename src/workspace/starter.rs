//! Writes new workspaces, from the project's own example files.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use include_dir::{Dir, include_dir};

use crate::skills::slug;

/// The demo's skills take their site from this variable. While it is unset, they use the bundled
/// shop.
pub const DEMO_SITE_VARIABLE: &str = "DEMO_SHOP_URL";

static EXAMPLE_SKILLS: Dir = include_dir!("$CARGO_MANIFEST_DIR/skills");

/// The one example skill that `init` writes.
const STARTER_SKILL: &str = "demo/find-price";

const STARTER_SETTINGS: [(&str, &str); 3] = [
    (
        "schedules/daily.yaml",
        include_str!("../../schedules/daily.yaml"),
    ),
    (
        "healing/policy.yaml",
        include_str!("../../healing/policy.yaml"),
    ),
    (
        "alerts/channels.yaml",
        include_str!("../../alerts/channels.yaml"),
    ),
];

/// Settings that make the demo quick enough to watch.
const DEMO_SETTINGS: [(&str, &str); 2] = [
    ("schedules/often.yaml", "every: 10s\n"),
    ("skillkeeper.yaml", "confirm_after: 0s\n"),
];

/// A file to write, with its path from the workspace's root.
struct NewFile {
    path: String,
    content: Vec<u8>,
}

impl NewFile {
    fn from_text((path, text): (&str, &'static str)) -> Self {
        Self {
            path: path.to_owned(),
            content: text.into(),
        }
    }
}

/// Writes a first skill and the settings, and returns the paths written. It replaces nothing.
///
/// Each of `projects`, a folder of Playwright tests, gets a draft. With none, there is an example.
pub fn write_starter(root: &Path, projects: &[PathBuf]) -> io::Result<Vec<String>> {
    let mut files: Vec<NewFile> = projects.iter().map(|dir| suite_draft(dir)).collect();
    if files.is_empty() {
        files.extend(
            EXAMPLE_SKILLS
                .get_dir(STARTER_SKILL)
                .into_iter()
                .flat_map(skill_files),
        );
    }

    for (path, text) in STARTER_SETTINGS {
        // A folder that exists is left alone. A second schedule would run every skill once more.
        if root
            .join(path)
            .parent()
            .is_some_and(|folder| !folder.exists())
        {
            files.push(NewFile::from_text((path, text)));
        }
    }
    files.push(NewFile::from_text((".gitignore", ".env\n")));

    write_missing(root, files)
}

/// Writes the demo's workspace, with every example skill.
pub fn write_demo(root: &Path) -> io::Result<()> {
    write_missing(root, DEMO_SETTINGS.map(NewFile::from_text).into())?;
    write_starter(root, &[])?;
    write_missing(root, skill_files(&EXAMPLE_SKILLS))?;
    Ok(())
}

/// Returns the contract for the tests in `dir`, which is a path from the workspace's root.
fn suite_draft(dir: &Path) -> NewFile {
    let name = Some(slug(&dir.to_string_lossy())).filter(|name| !name.is_empty());
    let from_skill = serde_json::json!(Path::new("../..").join(dir).components().as_path());
    NewFile {
        path: format!("skills/{}/check.yaml", name.as_deref().unwrap_or("tests")),
        content: include_str!("suite_contract.yaml")
            .replace("DIR", &from_skill.to_string())
            .into(),
    }
}

fn skill_files(folder: &'static Dir) -> Vec<NewFile> {
    let mut files = Vec::new();
    for file in folder.files() {
        files.push(NewFile {
            path: format!("skills/{}", file.path().display()),
            content: file.contents().into(),
        });
    }
    for subfolder in folder.dirs() {
        files.extend(skill_files(subfolder));
    }
    files
}

/// Writes the files that do not exist yet, and returns their paths.
fn write_missing(root: &Path, files: Vec<NewFile>) -> io::Result<Vec<String>> {
    let mut written = Vec::new();
    for file in files {
        let path = root.join(&file.path);
        fs::create_dir_all(path.parent().unwrap_or(root))?;

        if !path.exists() && !path.with_extension("yml").exists() {
            File::create_new(path)?.write_all(&file.content)?;
            written.push(file.path);
        }
    }
    Ok(written)
}
