//! Imports an Agent Skills folder, such as one from browse.sh.
//!
//! A folder that has a contract or a route is one of skillkeeper's own skills, and keeps them.

use std::path::Path;

use regex::Regex;

use super::files::{base_name, folder_name};
use super::imported::Import;
use crate::diagnostic::Diagnostic;
use crate::skills::{
    ContractDraft, FolderContents, FrontMatter, SkillSources, guide_body, guide_name,
};
use crate::template::Template;

/// Returns whether `text` has the front matter of a `SKILL.md`.
pub fn is_guide(text: &str) -> bool {
    FrontMatter::parse(text).text("description").is_some()
}

/// Imports a skill's folder, except for links and the skills nested in it.
pub fn import_folder(folder: &Path) -> Result<Import, Diagnostic> {
    let (mut files, links) = FolderContents::read(folder)?;
    let nested: Vec<String> = files
        .0
        .extract_if(.., |name, _| marks_nested_skill(name))
        .map(|(name, _)| name)
        .collect();

    let name = folder.file_name().unwrap_or_default().to_string_lossy();
    let mut import = import_files(&name, files)?;

    for link in links {
        import
            .notes
            .push(format!("{link} is a link, and was not copied"));
    }
    for file in nested {
        import
            .notes
            .push(format!("{file} was not copied, as skills do not nest"));
    }
    Ok(import)
}

/// Imports one `SKILL.md` alone. What lies beside it, as in a folder of downloads, is left.
pub fn import_file(path: &Path, text: &str) -> Result<Import, Diagnostic> {
    let name = FrontMatter::parse(text)
        .text("name")
        .unwrap_or_else(|| folder_name(path));
    let mut files = FolderContents::default();
    files.add("SKILL.md", text);

    let mut import = import_files(&name, files)?;
    let note = "only this file was taken; import its folder to copy the files beside it";
    import.notes.push(note.into());
    Ok(import)
}

/// Returns whether `path` is a contract or a route in a subfolder.
fn marks_nested_skill(path: &str) -> bool {
    let Some((_, name)) = path.rsplit_once('/') else {
        return false;
    };
    name != "SKILL.md" && SkillSources::MARKER_FILES.contains(&name)
}

/// Gives the files a guide with valid front matter, if they have a guide, and a draft contract.
fn import_files(name: &str, mut files: FolderContents) -> Result<Import, Diagnostic> {
    let id = guide_name(name);
    let original = files.parse_as_skill(&id)?;

    let guide = original.guide.as_ref().map_or("", |guide| &guide.text);
    let front_matter = FrontMatter::parse(guide);
    let body = guide_body(guide);
    let goal = front_matter
        .text("description")
        .or_else(|| front_matter.text("title"))
        .or_else(|| first_heading(body))
        .unwrap_or_else(|| name.to_owned());

    if original.guide.is_some() {
        files.add("SKILL.md", front_matter.render(&id, &goal) + body);
    }
    match &original.contract_source {
        Some(contract) => files.add(base_name(&contract.path), as_draft(&contract.text)),
        None => files.add("check.yaml", new_contract(&front_matter, goal)),
    }
    Ok(Import::new(id, files))
}

fn first_heading(markdown: &str) -> Option<String> {
    let heading = markdown.lines().find_map(|line| line.strip_prefix("# "))?;
    Some(heading.trim().to_owned())
}

/// Returns the text of a draft contract with the site and the tags that the front matter gives.
fn new_contract(front_matter: &FrontMatter, goal: String) -> String {
    let site = front_matter.text("website").map(|website| {
        let url = if website.contains("://") {
            website
        } else {
            format!("https://{website}")
        };
        Template::literal(&url).to_string()
    });

    let tags = front_matter.text("tags").unwrap_or_default();
    let tags = tags
        .split(',')
        .map(str::trim)
        .filter(|tag| !tag.is_empty())
        .map(String::from)
        .collect();

    let contract_draft = ContractDraft {
        goal,
        site,
        tags,
        ..ContractDraft::default()
    };
    contract_draft.to_yaml()
}

/// Sets `draft: true` in a contract, so that it is scheduled only once its new owner has read it.
fn as_draft(contract: &str) -> String {
    let draft_line = Regex::new(r"(?m)^draft *:.*\n?").expect("a fixed pattern");
    let other_lines = draft_line.replace(contract, "");

    let newline = if contract.contains("\r\n") {
        "\r\n"
    } else {
        "\n"
    };
    format!("{}{newline}draft: true{newline}", other_lines.trim_end())
}
