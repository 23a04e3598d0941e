//! New workspaces, from the project's own files.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use include_dir::{Dir, include_dir};

/// The demo's skills take their site from this variable. While it is unset, the bundled shop stands behind it.
pub const DEMO_SITE_VARIABLE: &str = "DEMO_SHOP_URL";

static SKILLS: Dir = include_dir!("$CARGO_MANIFEST_DIR/skills");
const EXAMPLE: &str = "demo/find-price";
const SETTINGS: [(&str, &str); 3] = [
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

/// Writes one example and the settings, and gives the files that it wrote. It replaces nothing.
pub fn write_starter(root: &Path) -> io::Result<Vec<String>> {
    let example = SKILLS.get_dir(EXAMPLE).map(files_in).unwrap_or_default();
    // Adding a schedule beside the user's own would run every skill once more.
    let settings = SETTINGS.iter().filter(|(path, _)| {
        Path::new(path)
            .parent()
            .is_some_and(|folder| !root.join(folder).exists())
    });
    let others = settings
        .copied()
        .chain([(".gitignore", ".env\n")])
        .map(|(path, text)| (path.to_owned(), text.as_bytes()));
    write_new(root, example.into_iter().chain(others).collect())
}

pub fn write_demo(root: &Path) -> io::Result<()> {
    // Quick enough to watch.
    let pace = [
        ("schedules/often.yaml", "every: 10s\n"),
        ("skillkeeper.yaml", "confirm_after: 0s\n"),
    ];
    write_new(
        root,
        pace.map(|(path, text)| (path.to_owned(), text.as_bytes()))
            .into(),
    )?;
    write_starter(root)
        .and_then(|_| write_new(root, files_in(&SKILLS)))
        .map(drop)
}

fn files_in(folder: &'static Dir) -> Vec<(String, &'static [u8])> {
    let own = folder
        .files()
        .map(|file| (format!("skills/{}", file.path().display()), file.contents()));
    own.chain(folder.dirs().flat_map(files_in)).collect()
}

fn write_new(root: &Path, files: Vec<(String, &[u8])>) -> io::Result<Vec<String>> {
    let mut written = Vec::new();
    for (name, content) in files {
        let path = root.join(&name);
        fs::create_dir_all(path.parent().unwrap_or(root))?;
        if !path.exists() && !path.with_extension("yml").exists() {
            File::create_new(path)?.write_all(content)?;
            written.push(name);
        }
    }
    Ok(written)
}
