//! What is valid, and does not do what its author will have meant.

use std::path::Path;

use walkdir::WalkDir;

use super::Workspace;
use crate::clock::{self, EXAMPLE_ZONE};
use crate::diagnostic::Diagnostic;

const SETTINGS: [&str; 3] = ["skillkeeper", "healing/policy", "alerts/channels"];

impl Workspace {
    pub fn surprises(&self) -> Vec<Diagnostic> {
        let zones = self
            .schedules
            .iter()
            .flatten()
            .filter_map(|schedule| schedule.surprise.clone());
        let machine = clock::unknown_local_zone().map(|name| {
            Diagnostic::new(format!(
                "TZ is `{name}`, which is not a time zone, so {} is used",
                clock::local_zone()
            ))
            .help(format!("name a city, as in {EXAMPLE_ZONE}"))
        });
        zones.chain(machine).chain(self.misnamed_files()).collect()
    }

    fn misnamed_files(&self) -> impl Iterator<Item = Diagnostic> {
        let exists = |stem: &str| {
            ["yaml", "yml"]
                .iter()
                .any(|end| self.root.join(format!("{stem}.{end}")).exists())
        };
        let files = WalkDir::new(&self.root)
            .max_depth(2)
            .sort_by_file_name()
            .into_iter()
            .flatten();
        files
            .filter(|entry| entry.file_type().is_file())
            .filter_map(move |entry| {
                let path = entry.path().strip_prefix(&self.root).ok()?;
                let meant = meant_by(path).filter(|meant| !exists(meant))?;
                Some(
                    Diagnostic::new(format!("{} is not read", path.display()))
                        .help(format!("name it {meant}.yaml")),
                )
            })
    }
}

/// The file that a path looks like, without its ending.
fn meant_by(path: &Path) -> Option<String> {
    let is_near = |a: &str, b: &str| strsim::damerau_levenshtein(&a.to_lowercase(), b) <= 2;
    let (folder, stem) = (path.parent()?.to_str()?, path.file_stem()?.to_str()?);
    ["yaml", "yml", "toml", "json"]
        .contains(&path.extension()?.to_str()?)
        .then_some(())?;
    if is_near(folder, "schedules") || (folder.is_empty() && is_near(stem, "schedules")) {
        return Some(format!("schedules/{stem}"));
    }
    let fits = |known: &&str| {
        let (home, name) = known.split_once('/').unwrap_or(("", known));
        match folder {
            "" => is_near(stem, name) || (!home.is_empty() && is_near(stem, home)),
            _ => !home.is_empty() && is_near(folder, home),
        }
    };
    SETTINGS.into_iter().find(fits).map(String::from)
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
            assert_eq!(meant_by(Path::new(path)).as_deref(), meant, "{path}");
        }
    }
}
