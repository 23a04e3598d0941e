//! An Agent Skills folder, from browse.sh too. One with a contract or a route is a skill of ours.

use std::path::Path;

use regex::Regex;

use super::Import;
use super::sources::folder_name;
use crate::diagnostic::Diagnostic;
use crate::skills::{Bundle, Files, FrontMatter, Sketch, guide_body, guide_name};
use crate::template::Template;

pub fn is_guide(text: &str) -> bool {
    FrontMatter::of(text).text("description").is_some()
}

pub fn of_folder(folder: &Path) -> Result<Import, Diagnostic> {
    let (mut files, left_out) = Bundle::read(folder)?;
    let is_nested = |name: &String, _: &mut Vec<u8>| {
        Files::MARKERS[..4]
            .iter()
            .any(|marker| name.ends_with(&format!("/{marker}")))
    };
    let nested: Vec<String> = files
        .0
        .extract_if(.., is_nested)
        .map(|(name, _)| format!("{name} was not copied, as skills do not nest"))
        .collect();
    let mut import = of_files(
        &folder.file_name().unwrap_or_default().to_string_lossy(),
        files,
    )?;
    import.notes.extend(
        left_out
            .into_iter()
            .map(|name| format!("{name} is a link, and was not copied"))
            .chain(nested),
    );
    Ok(import)
}

/// What lies beside one file, as in a folder of downloads, is no part of it.
pub fn of_file(path: &Path, text: &str) -> Result<Import, Diagnostic> {
    let mut files = Bundle::default();
    files.add("SKILL.md", text);
    let mut import = of_files(
        &FrontMatter::of(text)
            .text("name")
            .unwrap_or_else(|| folder_name(path)),
        files,
    )?;
    import
        .notes
        .push("only this file was taken; import its folder to copy the files beside it".into());
    Ok(import)
}

fn of_files(name: &str, mut files: Bundle) -> Result<Import, Diagnostic> {
    let id = guide_name(name);
    let own = files.as_skill(&id)?;
    let guide = own.guide.as_ref().map_or("", |guide| &guide.text);
    let (head, body) = (FrontMatter::of(guide), guide_body(guide));
    let title = body
        .lines()
        .find_map(|line| Some(line.strip_prefix("# ")?.trim().to_owned()));
    let goal = head
        .text("description")
        .or_else(|| head.text("title"))
        .or(title)
        .unwrap_or_else(|| name.to_owned());
    if own.guide.is_some() {
        files.add("SKILL.md", head.written(&id, &goal) + body);
    }
    match &own.contract_source {
        Some(contract) => files.add(
            contract.path.rsplit('/').next().unwrap_or_default(),
            as_draft(&contract.text),
        ),
        None => {
            let site = head.text("website").map(|host| {
                if host.contains("://") {
                    host
                } else {
                    format!("https://{host}")
                }
            });
            let tags = head.text("tags").unwrap_or_default();
            let sketch = Sketch {
                goal,
                site: site.map(|site| Template::literal(&site).to_string()),
                tags: tags
                    .split(',')
                    .map(str::trim)
                    .filter(|tag| !tag.is_empty())
                    .map(String::from)
                    .collect(),
                ..Sketch::default()
            };
            files.add("check.yaml", sketch.text());
        }
    }
    Ok(Import {
        id,
        files,
        ..Import::default()
    })
}

/// Somebody else's contract runs only once its new owner has read it.
fn as_draft(contract: &str) -> String {
    let rest = Regex::new(r"(?m)^draft *:.*\n?")
        .expect("a fixed pattern")
        .replace(contract, "");
    let newline = if contract.contains("\r\n") {
        "\r\n"
    } else {
        "\n"
    };
    format!("{}{newline}draft: true{newline}", rest.trim_end())
}
