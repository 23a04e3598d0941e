//! A workspace with a project of Playwright tests in `e2e/`, and the shop that they test.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use serde_json::Value;
use walkdir::WalkDir;

use crate::support::{Page, Site, Workspace, string};

pub const PASSWORD: &str = "correct-horse-battery";

/// The value of the cookie that the shop sets.
pub const SESSION: &str = "7f3a9c1e5b2d4f60a8c7e9d1";

const SHOP: &str = include_str!("../../playwright/shop.yaml");

const PLAIN_CONFIG: &str = "export default {
  expect: { timeout: 3000 },
  use: {
    baseURL: process.env.SITE,
    actionTimeout: 3000,
    launchOptions: { executablePath: process.env.CHROMIUM },
  },
};
";

#[derive(Clone, Copy)]
pub enum Version {
    Oldest,
    Newest,
}

pub struct Fixture {
    pub site: Site,
    pub workspace: Workspace,
}

impl Fixture {
    /// Creates a workspace with no project and no skill.
    pub fn empty() -> Self {
        let site = Site::new(parse_pages(SHOP));
        let mut workspace = Workspace::new();
        let browser = which::which("chromium-headless-shell").or(which::which("chromium-browser"));
        workspace.set_env("CHROMIUM", browser.unwrap().to_str().unwrap());
        workspace.set_env("SITE", &site.url);
        workspace.set_env("SHOP_PASSWORD", PASSWORD);
        workspace.configure("");
        workspace.write(".gitignore", "node_modules\n.venv\n.auth\n");
        Self { site, workspace }
    }

    /// A project with a setup project, a stored sign-in, a fixture and a page object.
    pub fn typescript(version: Version) -> Self {
        let fixture = Self::empty();
        fixture.copy_project("typescript", "e2e");
        fixture.install_node_packages(version);
        fixture.write_contract("secrets: [SHOP_PASSWORD]");
        fixture
    }

    pub fn pytest() -> Self {
        let fixture = Self::empty();
        fixture.copy_project("pytest", "e2e");
        fixture.install_python_packages();
        fixture.write_contract("");
        fixture
    }

    /// A project of ES modules whose one file, `e2e/shop.spec.js`, has these tests from line 2 on.
    pub fn with_tests(version: Version, tests: &str) -> Self {
        let fixture = Self::empty();
        let workspace = &fixture.workspace;
        workspace.write("e2e/package.json", r#"{"type": "module"}"#);
        workspace.write("e2e/playwright.config.js", PLAIN_CONFIG);
        workspace.write(
            "e2e/shop.spec.js",
            &format!("import {{ expect, test }} from '@playwright/test';\n{tests}\n"),
        );
        fixture.install_node_packages(version);
        fixture.write_contract("");
        fixture
    }

    /// Writes the contract of the suite `shop`, with these further keys.
    pub fn write_contract(&self, keys: &str) {
        let contract = format!("playwright: {{dir: ../../e2e}}\n{keys}");
        self.workspace.add_skill("shop", &contract, "");
    }

    /// Has a project from [`Self::with_tests`] start this program as its site.
    pub fn use_web_server(&self, program: &str, port: u16) {
        self.workspace.write("e2e/server.js", program);

        let url = format!("'http://127.0.0.1:{port}'");
        let config = "e2e/playwright.config.js";
        self.edit(config, "process.env.SITE", &url);
        self.edit(
            config,
            "use:",
            &format!("webServer: {{ command: 'node server.js', url: {url} }},\n  use:"),
        );
        self.workspace
            .write("skills/shop/check.yaml", "playwright: {dir: ../../e2e}");
    }

    pub fn copy_project(&self, name: &str, destination: &str) {
        let project = in_checkout("tests/playwright").join(name);
        for entry in WalkDir::new(&project).into_iter().flatten() {
            if entry.file_type().is_file() {
                let path = entry.path().strip_prefix(&project).unwrap().display();
                let text = fs::read_to_string(entry.path()).unwrap();
                self.workspace
                    .write(&format!("{destination}/{path}"), &text);
            }
        }
    }

    pub fn install_node_packages(&self, version: Version) {
        let packages = in_checkout(match version {
            Version::Oldest => "tests/playwright/oldest/node_modules",
            Version::Newest => "node_modules",
        });
        symlink(packages, self.workspace.root.join("node_modules")).unwrap();
    }

    pub fn install_python_packages(&self) {
        symlink(
            in_checkout(".tools/pytest"),
            self.workspace.root.join(".venv"),
        )
        .unwrap();
    }

    /// Replaces a text on every page of the shop as it first was.
    pub fn change_shop(&self, old: &str, new: &str) {
        assert!(SHOP.contains(old), "the shop has no {old}");
        self.site.set_pages(parse_pages(&SHOP.replace(old, new)));
    }

    /// Replaces a text in one of the workspace's files.
    pub fn edit(&self, path: &str, old: &str, new: &str) {
        let text = self.workspace.read(path);
        assert!(text.contains(old), "{path} has no {old}");
        self.workspace.write(path, &text.replace(old, new));
    }

    /// Checks every test, and returns each one's id with its cause, or with `pass`.
    pub fn verdicts(&self) -> Vec<String> {
        let describe = |run: &Value| {
            let outcome = run["cause"].as_str().unwrap_or("pass");
            format!("{} {outcome}", string(&run["skill"]))
        };
        let output = self.workspace.check();
        eprintln!("{output:?}");

        let mut verdicts: Vec<String> = output.json_lines().iter().map(describe).collect();
        verdicts.sort();
        verdicts
    }

    /// Checks every test, which must pass, and so records the baselines.
    #[track_caller]
    pub fn pass(&self) {
        let output = self.workspace.check();
        assert_eq!(output.code, 0, "{output:?}");
    }

    /// Runs `heal --apply`, and returns its result.
    pub fn heal(&self, skill: &str) -> Value {
        self.workspace.run_json(&["heal", skill, "--apply"]).json()
    }

    /// Repairs a skill, and returns the lines that the repair adds and removes.
    #[track_caller]
    pub fn changed_lines(&self, skill: &str) -> Vec<String> {
        let result = self.heal(skill);
        let diff = result["diff"].as_str();
        let lines = diff
            .unwrap_or_else(|| panic!("no repair: {result}"))
            .lines();
        lines
            .filter(|line| !line.starts_with("+++") && !line.starts_with("---"))
            .filter(|line| line.starts_with(['+', '-']))
            .map(|line| format!("{} {}", &line[..1], line[1..].trim()))
            .collect()
    }

    /// Returns why a skill is not repaired.
    #[track_caller]
    pub fn refusal(&self, skill: &str) -> String {
        let result = self.heal(skill);
        assert!(result["diff"].is_null(), "{result}");
        string(&result["reason"]).to_owned()
    }
}

fn in_checkout(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

fn parse_pages(yaml: &str) -> BTreeMap<String, Page> {
    serde_saphyr::from_str(yaml).unwrap()
}
