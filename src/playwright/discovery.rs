//! Finds the Playwright projects in a repository, for `init`.

use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::project::{is_playwright_config, is_pytest_file};
use super::sources::source_files;

/// What marks the folder in which people run pytest.
const PYTHON_PROJECT_FILES: [&str; 7] = [
    ".venv",
    "Pipfile",
    "pyproject.toml",
    "pytest.ini",
    "requirements.txt",
    "setup.cfg",
    "tox.ini",
];

/// Returns the folders under `root` in which Playwright tests are run, as paths from `root`.
pub fn find_projects(root: &Path) -> Vec<PathBuf> {
    let files = source_files(root);
    let uses_playwright = |file: &Path| {
        let text = std::fs::read_to_string(root.join(file)).unwrap_or_default();
        text.contains("playwright") || text.contains("page.goto(")
    };

    let mut projects: Vec<&Path> = files
        .iter()
        .filter(|file| is_pytest_file(file) && uses_playwright(file))
        .filter_map(|file| pytest_folder(root, file))
        .sorted()
        .collect();

    // pytest finds the tests in a project's subfolders by itself.
    projects.dedup_by(|inner, outer| inner.starts_with(*outer));

    let configs = files.iter().filter(|file| is_playwright_config(file));
    projects.extend(configs.filter_map(|config| config.parent()));
    projects
        .into_iter()
        .sorted()
        .dedup()
        .map(Path::to_owned)
        .collect()
}

/// Returns the nearest Python project around a test's file, or else the file's own folder.
fn pytest_folder<'a>(root: &Path, file: &'a Path) -> Option<&'a Path> {
    let is_project = |folder: &&Path| {
        let mut names = PYTHON_PROJECT_FILES.iter();
        names.any(|name| root.join(folder).join(name).exists())
    };
    file.ancestors().skip(1).find(is_project).or(file.parent())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_project_is_where_its_runner_is_started() {
        for (files, expected) in [
            ("requirements.txt tests/ui/test_a.py", vec![""]),
            (
                "requirements.txt e2e/pytest.ini e2e/ui/test_a.py",
                vec!["e2e"],
            ),
            ("e2e/test_a.py e2e/cart/test_b.py", vec!["e2e"]),
            (
                "playwright.config.ts admin/playwright.config.js",
                vec!["", "admin"],
            ),
            ("node_modules/x/playwright.config.js helper.py", vec![]),
        ] {
            let root = tempfile::tempdir().unwrap();
            for file in files.split(' ').map(|file| root.path().join(file)) {
                std::fs::create_dir_all(file.parent().unwrap()).unwrap();
                std::fs::write(file, "import playwright").unwrap();
            }
            let expected = expected.into_iter().map(PathBuf::from).collect_vec();
            assert_eq!(find_projects(root.path()), expected, "{files}");
        }
    }
}
