//! Warns of things that are valid, and do not do what their author will have meant.

use std::path::Path;

use walkdir::WalkDir;

use super::load::Workspace;
use crate::clock::{self, EXAMPLE_ZONE};
use crate::diagnostic::Diagnostic;

/// The paths of the settings files, without their extension.
const SETTINGS_FILES: [&str; 3] = ["skillkeeper", "healing/policy", "alerts/channels"];

/// A file with another extension is not taken for a misnamed settings file.
const SETTINGS_EXTENSIONS: [&str; 4] = ["yaml", "yml", "toml", "json"];

/// A name counts as a misspelling of another with at most this many letters changed.
const MAX_TYPOS: usize = 2;

impl Workspace {
    /// Returns warnings about time zones and about files that are not read.
    pub fn lints(&self) -> Vec<Diagnostic> {
        let mut warnings = Vec::new();
        for schedule in self.schedules.iter().flatten() {
            warnings.extend(schedule.warning.clone());
        }

        if let Some(name) = clock::unknown_local_zone() {
            let zone = clock::local_zone();
            let warning = Diagnostic::new(format!(
                "TZ is `{name}`, which is not a time zone, so {zone} is used"
            ));
            warnings.push(warning.help(format!("name a city, as in {EXAMPLE_ZONE}")));
        }

        warnings.extend(misnamed_files(&self.root));
        warnings
    }
}

/// Returns a warning for each file whose name is close to that of a settings file that is missing.
fn misnamed_files(root: &Path) -> Vec<Diagnostic> {
    let mut warnings = Vec::new();
    for entry in WalkDir::new(root)
        .max_depth(2)
        .sort_by_file_name()
        .into_iter()
        .flatten()
    {
        if entry.file_type().is_file()
            && let Ok(path) = entry.path().strip_prefix(root)
            && let Some(intended) = intended_file(path)
            && !root.join(format!("{intended}.yaml")).exists()
            && !root.join(format!("{intended}.yml")).exists()
        {
            let warning = Diagnostic::new(format!("{} is not read", path.display()));
            warnings.push(warning.help(format!("name it {intended}.yaml")));
        }
    }
    warnings
}

/// Returns the settings file that a path resembles, without its extension.
fn intended_file(path: &Path) -> Option<String> {
    if !SETTINGS_EXTENSIONS.contains(&path.extension()?.to_str()?) {
        return None;
    }
    let folder = path.parent()?.to_str()?;
    let stem = path.file_stem()?.to_str()?;

    if resembles(folder, "schedules") || (folder.is_empty() && resembles(stem, "schedules")) {
        return Some(format!("schedules/{stem}"));
    }

    let is_intended = |known: &&str| match known.split_once('/') {
        None => folder.is_empty() && resembles(stem, known),
        Some((known_folder, known_stem)) if folder.is_empty() => {
            resembles(stem, known_stem) || resembles(stem, known_folder)
        }
        Some((known_folder, _)) => resembles(folder, known_folder),
    };
    SETTINGS_FILES
        .into_iter()
        .find(is_intended)
        .map(String::from)
}

fn resembles(name: &str, known: &str) -> bool {
    strsim::damerau_levenshtein(&name.to_lowercase(), known) <= MAX_TYPOS
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_near_miss_is_known_and_another_tools_file_is_not() {
        for (path, meant) in [
            ("alerts/channel.yaml", Some("alerts/channels")),
            ("alert/channels.yml", Some("alerts/channels")),
            ("policy.yaml", Some("healing/policy")),
            ("skillkeeper.toml", Some("skillkeeper")),
            ("schedule/daily.yaml", Some("schedules/daily")),
            ("deploy/skillkeeper.yaml", None),
            ("compose.yaml", None),
            ("alerts/README.md", None),
        ] {
            assert_eq!(intended_file(Path::new(path)).as_deref(), meant, "{path}");
        }
    }
}
