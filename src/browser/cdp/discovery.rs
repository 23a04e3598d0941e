//! Finds the browser to start: the configured one, the system's, or the one that Playwright installed.

use std::env;
use std::path::{Path, PathBuf};

use chromiumoxide::detection::{self, DetectionOptions};
use walkdir::WalkDir;

use crate::browser::settings::Settings;
use crate::diagnostic::Diagnostic;

pub const INSTALL_HELP: &str = "install Chromium (`npx playwright install chromium`, or \
    `apt-get install chromium-headless-shell`), or name one in SKILLKEEPER_BROWSER";
const INSTALL_HEADED_HELP: &str = "a window needs the full browser: \
    `npx playwright install chromium`, or `apt-get install chromium`";

const HEADLESS_SHELLS: [&str; 2] = ["chromium-headless-shell", "chrome-headless-shell"];

/// How Playwright names what it downloads for one build of Chromium.
struct PlaywrightBuild {
    /// The start of the folder's name, which ends in a revision number.
    folder_prefix: &'static str,

    /// The names that the program has had, on Linux and on macOS.
    program_names: &'static [&'static str],
}

const PLAYWRIGHT_HEADLESS_SHELL: PlaywrightBuild = PlaywrightBuild {
    folder_prefix: "chromium_headless_shell-",
    program_names: &["chrome-headless-shell", "headless_shell"],
};

const PLAYWRIGHT_FULL_BROWSER: PlaywrightBuild = PlaywrightBuild {
    folder_prefix: "chromium-",
    program_names: &["chrome", "Google Chrome for Testing", "Chromium"],
};

/// The program lies deepest on macOS, in `chrome-mac/Chromium.app/Contents/MacOS`.
const MAX_PROGRAM_DEPTH: usize = 5;

/// Returns the configured program, or else the system's browser, or else Playwright's.
pub fn find_program(settings: &Settings) -> Result<PathBuf, Diagnostic> {
    if let Some(program) = &settings.program {
        return which::which(program).map_err(|_| {
            Diagnostic::new(format!("there is no browser at {program}")).help(INSTALL_HELP)
        });
    }

    let help = if settings.headed {
        INSTALL_HEADED_HELP
    } else {
        INSTALL_HELP
    };
    find_on_system(settings.headed)
        .or_else(|| find_in_playwright_folder(&playwright_folder()?, settings.headed))
        .ok_or_else(|| Diagnostic::new("no browser was found").help(help))
}

fn find_on_system(headed: bool) -> Option<PathBuf> {
    if !headed {
        for name in HEADLESS_SHELLS {
            if let Ok(shell) = which::which(name) {
                return Some(shell);
            }
        }
    }
    detection::default_executable(DetectionOptions::default()).ok()
}

/// Returns the folder in which Playwright keeps its browsers, by Playwright's own rules.
fn playwright_folder() -> Option<PathBuf> {
    let variable = |name| env::var_os(name).filter(|value| !value.is_empty());

    match variable("PLAYWRIGHT_BROWSERS_PATH") {
        Some(path) if path == "0" => {
            return Some("node_modules/playwright-core/.local-browsers".into());
        }
        Some(path) => return Some(path.into()),
        None => {}
    }

    let cache_folder = if cfg!(target_os = "macos") {
        env::home_dir()?.join("Library/Caches")
    } else if let Some(path) = variable("XDG_CACHE_HOME") {
        path.into()
    } else {
        env::home_dir()?.join(".cache")
    };
    Some(cache_folder.join("ms-playwright"))
}

/// Returns the newest browser in the folder. Of one revision, it prefers the headless shell.
fn find_in_playwright_folder(folder: &Path, headed: bool) -> Option<PathBuf> {
    let mut installed = PLAYWRIGHT_FULL_BROWSER.installed_in(folder);
    if !headed {
        installed.extend(PLAYWRIGHT_HEADLESS_SHELL.installed_in(folder));
    }

    // Of equal revisions, this is the last.
    let (_, program) = installed
        .into_iter()
        .max_by_key(|(revision, _)| *revision)?;
    Some(program)
}

impl PlaywrightBuild {
    /// Returns the revision and the program of each download of this build that has finished.
    fn installed_in(&self, folder: &Path) -> Vec<(u32, PathBuf)> {
        let mut installed = Vec::new();
        for entry in folder.read_dir().into_iter().flatten().flatten() {
            let download = entry.path();
            if let Some(revision) = self.revision_of(&download)
                && download.join("INSTALLATION_COMPLETE").exists()
                && let Some(program) = self.program_in(&download)
            {
                installed.push((revision, program));
            }
        }
        installed
    }

    fn revision_of(&self, download: &Path) -> Option<u32> {
        let name = download.file_name()?.to_str()?;
        name.strip_prefix(self.folder_prefix)?.parse().ok()
    }

    fn program_in(&self, download: &Path) -> Option<PathBuf> {
        let is_program = |path: &PathBuf| {
            path.is_file() && self.program_names.iter().any(|name| path.ends_with(name))
        };
        WalkDir::new(download)
            .max_depth(MAX_PROGRAM_DEPTH)
            .into_iter()
            .flatten()
            .map(|entry| entry.into_path())
            .find(is_program)
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    const OLD_FULL: &str = "chromium-998/chrome-linux/chrome";
    const OLD_SHELL: &str = "chromium_headless_shell-1148/chrome-linux/headless_shell";
    const FULL: &str = "chromium-1200/chrome-linux64/chrome";
    const SHELL: &str =
        "chromium_headless_shell-1200/chrome-headless-shell-linux64/chrome-headless-shell";
    const MAC: &str = "chromium-1148/chrome-mac/Chromium.app/Contents/MacOS/Chromium";
    const FIREFOX: &str = "firefox-1500/firefox/chrome";

    fn install(folder: &Path, program: &str) {
        let path = folder.join(program);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, "").unwrap();

        let (download, _) = program.split_once('/').unwrap();
        fs::write(folder.join(download).join("INSTALLATION_COMPLETE"), "").unwrap();
    }

    #[test]
    fn the_newest_browser_that_can_do_the_job_is_chosen() {
        let cases: [(&[&str], bool, Option<&str>); 7] = [
            (&[FULL, SHELL, OLD_SHELL], false, Some(SHELL)),
            (&[FULL, SHELL, OLD_FULL], true, Some(FULL)),
            (&[FULL, OLD_SHELL], false, Some(FULL)),
            (&[OLD_FULL, OLD_SHELL], false, Some(OLD_SHELL)),
            (&[MAC], true, Some(MAC)),
            (&[SHELL], true, None),
            (&[FIREFOX], false, None),
        ];
        for (programs, headed, expected) in cases {
            let folder = tempfile::tempdir().unwrap();
            for program in programs {
                install(folder.path(), program);
            }

            let expected = expected.map(|program| folder.path().join(program));
            assert_eq!(find_in_playwright_folder(folder.path(), headed), expected);
        }
    }

    #[test]
    fn a_download_that_did_not_finish_is_passed_over() {
        let folder = tempfile::tempdir().unwrap();
        install(folder.path(), OLD_FULL);
        install(folder.path(), FULL);
        fs::remove_file(folder.path().join("chromium-1200/INSTALLATION_COMPLETE")).unwrap();

        let found = find_in_playwright_folder(folder.path(), false);
        assert_eq!(found, Some(folder.path().join(OLD_FULL)));
    }
}
