//! Runs or validates every example in the docs.

use std::fs;
use std::path::{Path, PathBuf};

use regex::Regex;

use crate::support::Workspace;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

fn pages() -> Vec<(PathBuf, String)> {
    let docs = walkdir::WalkDir::new(Path::new(ROOT).join("docs"))
        .into_iter()
        .flatten()
        .map(walkdir::DirEntry::into_path);
    let all = ["README.md", "CONTRIBUTING.md"]
        .map(|name| Path::new(ROOT).join(name))
        .into_iter()
        .chain(docs);
    all.filter(|path| path.extension().is_some_and(|end| end == "md"))
        .map(|path| (path.clone(), fs::read_to_string(path).unwrap()))
        .collect()
}

/// Returns the language and the text of each fenced code block.
fn examples(page: &str) -> Vec<(&str, &str)> {
    let fenced = Regex::new(r"(?ms)^```(\w+)\n(.*?)^```").unwrap();
    fenced
        .captures_iter(page)
        .map(|found| found.extract())
        .map(|(_, [language, text])| (language, text))
        .collect()
}

/// Splits an example into the file name in its first comment and the file's content.
fn named<'a>(text: &'a str, comment: &str) -> (&'a str, &'a str) {
    let named = text
        .strip_prefix(comment)
        .and_then(|rest| rest.split_once('\n'));
    named.unwrap_or_else(|| panic!("this example does not name its file:\n{text}"))
}

fn words_of(command: &str) -> Option<Vec<&str>> {
    let rest = command
        .strip_prefix("skillkeeper ")?
        .split(['#', '>', '|', '<'])
        .next()?;
    let word = Regex::new(r#""([^"]*)"|'([^']*)'|(\S+)"#).unwrap();
    Some(
        word.captures_iter(rest)
            .map(|found| found.extract::<1>().1[0])
            .collect(),
    )
}

#[test]
fn the_files_of_each_page_are_valid_together() {
    for (path, page) in pages() {
        let workspace = Workspace::new();
        workspace.run_text(&["init"]);
        for (language, text) in examples(&page) {
            match language {
                "yaml" => {
                    let (name, content) = named(text, "# ");
                    workspace.write(name, content);
                }
                "json" => drop(serde_json::from_str::<serde_json::Value>(text).unwrap()),
                _ => {}
            }
        }
        let reply = workspace.run_text(&["validate"]);
        assert_eq!(reply.code, 0, "{}: {}", path.display(), reply.stderr);
    }
}

#[test]
fn each_command_that_is_shown_is_one_that_the_program_takes() {
    let (workspace, inline) = (
        Workspace::new(),
        Regex::new(r"`(skillkeeper [^`\[\]]+)`").unwrap(),
    );
    for (path, page) in pages() {
        let blocks = examples(&page)
            .into_iter()
            .filter(|(language, _)| *language == "sh")
            .flat_map(|(_, text)| text.lines());
        for command in blocks.chain(
            inline
                .captures_iter(&page)
                .map(|found| found.extract::<1>().1[0]),
        ) {
            // With `--help` at the end, the arguments are parsed but the command does not run.
            let Some(words) = words_of(command).map(|words| [words, vec!["--help"]].concat())
            else {
                continue;
            };
            let reply = workspace.run_text(&words);
            assert_eq!(
                reply.code,
                0,
                "{}: {command}\n{}",
                path.display(),
                reply.stderr
            );
        }
    }
}

#[test]
fn code_is_quoted_from_the_source_and_links_lead_somewhere() {
    let (link, bare) = (
        Regex::new(r"\]\(([\w./-]*)(?:#([\w-]+))?\)").unwrap(),
        |text: &str| text.replace([' ', '\n'], ""),
    );
    for (path, page) in pages() {
        for (_, text) in examples(&page)
            .into_iter()
            .filter(|(language, _)| *language == "rust")
        {
            let (name, code) = named(text, "// ");
            assert!(
                bare(&fs::read_to_string(Path::new(ROOT).join(name)).unwrap())
                    .contains(&bare(code)),
                "{text}"
            );
        }
        for found in link.captures_iter(&page) {
            let file = if found[1].is_empty() {
                path.clone()
            } else {
                path.with_file_name(&found[1])
            };
            let has_heading = |anchor: regex::Match| {
                let text = fs::read_to_string(&file)
                    .unwrap()
                    .to_lowercase()
                    .replace(['`', ','], "")
                    .replace(' ', "-");
                text.contains(&format!("#-{}\n", anchor.as_str()))
            };
            assert!(
                file.exists() && found.get(2).is_none_or(has_heading),
                "{}: {}",
                path.display(),
                &found[0]
            );
        }
    }
}

/// Writes the guide's files and runs its commands, in order.
/// A `diff` block edits the last file written. A `text` block is the expected output.
#[test]
fn the_first_guide_does_what_it_says() {
    let (workspace, page) = (
        Workspace::new(),
        fs::read_to_string(Path::new(ROOT).join("docs/guides/first-skill.md")).unwrap(),
    );
    let (mut file, mut printed, time) = ("", String::new(), Regex::new(r"[\d.]+m?s\b").unwrap());
    for (language, text) in examples(&page) {
        match language {
            "yaml" => {
                let (name, content) = named(text, "# ");
                workspace.write(name, content);
                file = name;
            }
            "diff" => {
                let side = |sign| {
                    text.lines()
                        .find_map(|line| line.strip_prefix(sign))
                        .unwrap()
                };
                workspace.write(file, &workspace.read(file).replace(side('-'), side('+')));
            }
            "sh" => {
                let replies = text
                    .lines()
                    .filter_map(words_of)
                    .map(|words| workspace.run_text(&words));
                printed = replies.map(|reply| reply.stdout + &reply.stderr).collect();
            }
            _ => {
                for line in time.replace_all(text, "").lines() {
                    assert!(
                        time.replace_all(&printed, "").contains(line),
                        "`{line}` is not in:\n{printed}"
                    );
                }
            }
        }
    }
}
