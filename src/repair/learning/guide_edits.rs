//! Makes the teacher's edits to `SKILL.md` and the files beside it.

use serde::Deserialize;

use super::new_guide;
use super::notes::Notes;
use crate::model::ToolCall;
use crate::skills::{Skill, guide_body};

const GUIDE_NAME: &str = "SKILL.md";

/// The replacement of one passage in one file.
#[derive(Deserialize)]
struct Edit {
    file: String,
    old: String,
    new: String,
}

/// Why an edit cannot be made. Each message is sent to the teacher.
#[derive(Debug, thiserror::Error)]
pub enum InvalidEdit {
    #[error("`{0}` is not one of the files that the brief shows.")]
    UnknownFile(String),

    #[error("`old` must occur exactly once in {file}, and occurs {count} times.")]
    NotUnique { file: String, count: usize },
}

/// Applies the `skill_md` and the `edits` of a call. The front matter of the guide never changes.
pub fn edit_guide(skill: &Skill, notes: &mut Notes, call: &ToolCall) -> Result<(), InvalidEdit> {
    let old_guide = notes.guide.clone();
    let old_body = guide_body(old_guide.as_deref().unwrap_or_default());
    let mut body = match call.text("skill_md") {
        Some(text) => format!("{}\n", guide_body(text).trim_end()),
        None => old_body.to_owned(),
    };

    let edits = call.argument("edits").map(Vec::<Edit>::deserialize);
    for edit in edits.and_then(Result::ok).unwrap_or_default() {
        let text = match edit.file.trim_start_matches("./") {
            GUIDE_NAME => &mut body,
            name => notes
                .resources
                .get_mut(name)
                .ok_or_else(|| InvalidEdit::UnknownFile(edit.file.clone()))?,
        };
        *text = with_edit(text, &edit)?;
    }

    if body != old_body {
        let front_matter = match &old_guide {
            Some(guide) => guide[..guide.len() - old_body.len()].to_owned(),
            None => new_guide::front_matter(skill),
        };
        notes.guide = Some(front_matter + &body);
    }
    Ok(())
}

/// A model writes LF, whichever line ending the file has.
fn with_edit(text: &str, edit: &Edit) -> Result<String, InvalidEdit> {
    let line_ending = if text.contains("\r\n") { "\r\n" } else { "\n" };
    let in_file_style = |passage: &str| passage.replace("\r\n", "\n").replace('\n', line_ending);

    let old = in_file_style(&edit.old);
    let count = text.matches(&old).count();
    if count != 1 {
        return Err(InvalidEdit::NotUnique {
            file: edit.file.clone(),
            count,
        });
    }
    Ok(text.replace(&old, &in_file_style(&edit.new)))
}
