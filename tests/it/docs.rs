//! Runs or validates every example in the docs.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use regex::Regex;
use serde_json::Value;
use walkdir::WalkDir;

use crate::support::{Workspace, assert_contains};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// A Markdown file.
struct DocPage {
    path: PathBuf,
    text: String,
}

/// A fenced code block.
struct Example<'a> {
    language: &'a str,
    text: &'a str,
}

impl DocPage {
    fn read(path: PathBuf) -> Self {
        let text = fs::read_to_string(&path).unwrap();
        Self { path, text }
    }

    fn examples(&self) -> Vec<Example<'_>> {
        let fenced = Regex::new(r"(?ms)^```(\w+)\n(.*?)^```").unwrap();
        let mut examples = Vec::new();
        for found in fenced.captures_iter(&self.text) {
            let (_, [language, text]) = found.extract();
            examples.push(Example { language, text });
        }
        examples
    }

    /// Returns the lines of its `sh` blocks, and then the commands in its running text.
    fn commands(&self) -> Vec<&str> {
        let mut commands = Vec::new();
        for example in self.examples() {
            if example.language == "sh" {
                commands.extend(example.text.lines());
            }
        }

        let inline = Regex::new(r"`(skillkeeper [^`\[\]]+)`").unwrap();
        for found in inline.captures_iter(&self.text) {
            let (_, [command]) = found.extract();
            commands.push(command);
        }
        commands
    }
}

impl<'a> Example<'a> {
    /// Returns the file name in the example's first comment, and the content below that.
    fn file(&self, comment_start: &str) -> (&'a str, &'a str) {
        let text = self.text;
        text.strip_prefix(comment_start)
            .and_then(|rest| rest.split_once('\n'))
            .unwrap_or_else(|| panic!("this example does not name its file:\n{text}"))
    }

    /// Returns the rest of the first line that starts with `sign`.
    fn diff_line(&self, sign: char) -> &'a str {
        self.text
            .lines()
            .find_map(|line| line.strip_prefix(sign))
            .unwrap()
    }
}

fn all_pages() -> Vec<DocPage> {
    let root = Path::new(ROOT);
    let mut paths = vec![root.join("README.md"), root.join("CONTRIBUTING.md")];
    for entry in WalkDir::new(root.join("docs")).into_iter().flatten() {
        if entry
            .path()
            .extension()
            .is_some_and(|extension| extension == "md")
        {
            paths.push(entry.into_path());
        }
    }
    paths.into_iter().map(DocPage::read).collect()
}

/// Splits a `skillkeeper` command into its arguments, up to any comment, redirection or pipe.
///
/// Returns `None` for the command of another program.
fn arguments_of(command: &str) -> Option<Vec<&str>> {
    let rest = command.strip_prefix("skillkeeper ")?;
    let rest = rest.split(['#', '>', '|', '<']).next()?;

    let quoted_or_bare = Regex::new(r#""([^"]*)"|'([^']*)'|(\S+)"#).unwrap();
    let mut arguments = Vec::new();
    for found in quoted_or_bare.captures_iter(rest) {
        let (_, [argument]) = found.extract();
        arguments.push(argument);
    }
    Some(arguments)
}

/// Adds the project that the examples of the key `playwright` name, and the variables that it needs.
fn add_playwright_project(workspace: &mut Workspace) {
    workspace.write("e2e/package.json", "{}");
    workspace.write(
        "e2e/a.spec.js",
        "require('@playwright/test').test('a', () => {});",
    );
    symlink(
        Path::new(ROOT).join("node_modules"),
        workspace.root.join("node_modules"),
    )
    .unwrap();
    workspace.set_env("SITE_URL", "https://shop.example.com");
    workspace.set_env("SHOP_PASSWORD", "a-long-password");
}

/// Adds the guide that the examples of the key `agent` are about.
fn add_guide(workspace: &mut Workspace) {
    workspace.write(
        "skills/find-price/SKILL.md",
        "---\nname: find-price\ndescription: Finds a price\n---\nSearch for the product.\n",
    );
    workspace.set_env("ANTHROPIC_API_KEY", "a-long-key-of-the-agent");
}

#[test]
fn the_files_of_each_page_are_valid_together() {
    for page in all_pages() {
        let mut workspace = Workspace::new();
        workspace.run_text(&["init"]);
        if page.text.contains("dir: ../../e2e") {
            add_playwright_project(&mut workspace);
        }

        if page.text.contains("agent: {preset:") {
            add_guide(&mut workspace);
        }

        for example in page.examples() {
            match example.language {
                "yaml" => {
                    let (name, content) = example.file("# ");
                    workspace.write(name, content);
                }
                "json" => {
                    serde_json::from_str::<Value>(example.text).unwrap();
                }
                _ => {}
            }
        }

        let output = workspace.run_text(&["validate"]);
        assert_eq!(output.code, 0, "{}: {}", page.path.display(), output.stderr);
    }
}

#[test]
fn each_command_that_is_shown_is_one_that_the_program_takes() {
    let workspace = Workspace::new();
    for page in all_pages() {
        for command in page.commands() {
            let Some(mut arguments) = arguments_of(command) else {
                continue;
            };

            // With `--help` at the end, the arguments are parsed but the command does not run.
            arguments.push("--help");
            let output = workspace.run_text(&arguments);
            let path = page.path.display();
            assert_eq!(output.code, 0, "{path}: {command}\n{}", output.stderr);
        }
    }
}

#[test]
fn code_is_quoted_from_the_source() {
    let without_spacing = |text: &str| text.replace([' ', '\n'], "");

    for page in all_pages() {
        for example in page.examples() {
            if example.language != "rust" {
                continue;
            }

            let (name, code) = example.file("// ");
            let source = fs::read_to_string(Path::new(ROOT).join(name)).unwrap();
            let is_quoted = without_spacing(&source).contains(&without_spacing(code));
            assert!(is_quoted, "{}: {}", page.path.display(), example.text);
        }
    }
}

#[test]
fn links_lead_somewhere() {
    let relative_link = Regex::new(r"\]\((?<file>[\w./-]*)(?:#(?<anchor>[\w-]+))?\)").unwrap();

    for page in all_pages() {
        for link in relative_link.captures_iter(&page.text) {
            let target = match &link["file"] {
                "" => page.path.clone(),
                file => page.path.with_file_name(file),
            };

            let location = format!("{}: {}", page.path.display(), &link[0]);
            assert!(target.exists(), "{location}");
            if let Some(anchor) = link.name("anchor") {
                assert!(has_heading(&target, anchor.as_str()), "{location}");
            }
        }
    }
}

fn has_heading(file: &Path, anchor: &str) -> bool {
    let text = fs::read_to_string(file).unwrap();
    let as_anchors = text
        .to_lowercase()
        .replace(['`', ','], "")
        .replace(' ', "-");
    as_anchors.contains(&format!("#-{anchor}\n"))
}

/// Writes the guide's files and runs its commands, in order.
///
/// A `diff` block edits the last file written. A `text` block is the expected output.
#[test]
fn the_first_guide_does_what_it_says() {
    let workspace = Workspace::new();
    let guide = DocPage::read(Path::new(ROOT).join("docs/guides/first-skill.md"));
    let duration = Regex::new(r"[\d.]+m?s\b").unwrap();

    let mut last_file = "";
    let mut last_output = String::new();
    for example in guide.examples() {
        match example.language {
            "yaml" => {
                let (name, content) = example.file("# ");
                workspace.write(name, content);
                last_file = name;
            }
            "diff" => {
                let old_text = workspace.read(last_file);
                let new_text = old_text.replace(example.diff_line('-'), example.diff_line('+'));
                workspace.write(last_file, &new_text);
            }
            "sh" => {
                last_output.clear();
                for arguments in example.text.lines().filter_map(arguments_of) {
                    let output = workspace.run_text(&arguments);
                    last_output += &output.stdout;
                    last_output += &output.stderr;
                }
            }
            _ => {
                let printed = duration.replace_all(&last_output, "");
                for line in duration.replace_all(example.text, "").lines() {
                    assert_contains(&printed, line);
                }
            }
        }
    }
}
