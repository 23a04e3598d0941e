//! Works out the smallest edits to a route's text that turn one step into another.

use std::ops::Range;

use super::file::ParsedStep;
use super::step_file::{KeySpans, is_member_key, member_key};
use super::write::{key_line, newline_of};
use crate::diagnostic::Source;
use crate::skills::step::{Action, Step};
use crate::skills::yaml_text::{Quotes, Style, scalar};

/// A replacement of one range of a file's text.
pub(super) struct TextEdit {
    span: Range<usize>,
    replacement: String,
}

/// A key of a step that can be edited in place, and its value.
#[derive(PartialEq)]
struct Entry {
    key: String,
    value: String,
}

/// Returns the text of `within` after the edits. Returns `None` if they overlap or lie outside it.
pub(super) fn apply(text: &str, within: Range<usize>, mut edits: Vec<TextEdit>) -> Option<String> {
    edits.sort_by_key(|edit| (edit.span.start, edit.span.end));

    let mut edited = String::new();
    let mut copied_to = within.start;
    for edit in edits {
        edited += text.get(copied_to..edit.span.start)?;
        edited += &edit.replacement;
        copied_to = edit.span.end;
    }
    edited += text.get(copied_to..within.end)?;
    Some(edited)
}

/// Returns the edits that turn `old` into `new`, or `None` if the step's text is not understood.
pub(super) fn step_edits(source: &Source, old: &ParsedStep, new: &Step) -> Option<Vec<TextEdit>> {
    let old_entries = entries_of(&old.step);
    let new_entries = entries_of(new);
    if old_entries == new_entries {
        return Some(Vec::new());
    }

    let (old_verb, old_others) = old_entries.split_first()?;
    let (new_verb, new_others) = new_entries.split_first()?;
    let step_text = StepText::locate(source, &old.spans, &old_verb.key)?;

    let mut edits = Vec::new();
    if new_verb.key != old_verb.key {
        edits.push(step_text.replace_verb(&new_verb.key));
    }
    if new_verb.value != old_verb.value {
        edits.push(step_text.replace_value(&step_text.verb_value, new_verb));
    }

    let mut added = Vec::new();
    for entry in new_others {
        if old_entries.contains(entry) {
            continue;
        }
        match old.spans.get(&entry.key) {
            Some(span) => edits.push(step_text.replace_value(span, entry)),
            None => added.push(entry),
        }
    }
    edits.push(step_text.insert_after_verb(&added));

    for entry in old_others {
        let is_kept = new_entries.iter().any(|kept| kept.key == entry.key);
        if !is_kept {
            edits.push(step_text.remove(&entry.key, &old.spans[&entry.key])?);
        }
    }
    Some(edits)
}

/// Returns a step's text keys with the verb first, and then its JSON pointers or its fields.
fn entries_of(step: &Step) -> Vec<Entry> {
    let mut entries = Vec::new();
    for (key, value) in step.text_keys() {
        let key = key.to_owned();
        entries.push(Entry { key, value });
    }

    if let Action::Request(request) = &step.action {
        for (output, pointer) in &request.read {
            entries.push(Entry {
                key: member_key(output),
                value: pointer.to_string(),
            });
        }
    }
    if let Action::Read(read) = &step.action {
        for (name, field) in &read.list.fields {
            entries.push(Entry {
                key: member_key(name),
                value: field.to_string(),
            });
        }
    }
    entries
}

/// Where and how one step is written in its file.
struct StepText<'a> {
    source: &'a Source,
    verb_key: Range<usize>,
    verb_value: Range<usize>,

    /// The column at which the step's keys start.
    indent: usize,

    /// This is [`Style::Flow`] for a step that is written in braces.
    style: Style,
}

impl<'a> StepText<'a> {
    fn locate(source: &'a Source, spans: &KeySpans, verb: &str) -> Option<Self> {
        let text = &source.text;
        let verb_value = spans[verb].clone();
        let key_start = text[..verb_value.start].rfind(verb)?;
        let line_start = source.line_around(key_start).start;

        let follows_brace = text[line_start..key_start].contains('{');
        // In JSON over several lines, the brace is on an earlier line and the key is in quotes.
        let is_json_key = text[..key_start].ends_with('"')
            && !text[line_start..].trim_start().starts_with(['-', '#']);
        let style = if follows_brace || is_json_key {
            Style::Flow
        } else {
            Style::Block
        };

        Some(Self {
            source,
            verb_key: key_start..key_start + verb.len(),
            verb_value,
            indent: key_start - line_start,
            style,
        })
    }

    fn replace_verb(&self, verb: &str) -> TextEdit {
        TextEdit {
            span: self.verb_key.clone(),
            replacement: verb.to_owned(),
        }
    }

    /// Replaces the value at `span`, and keeps the kind of quotes that it had.
    fn replace_value(&self, span: &Range<usize>, entry: &Entry) -> TextEdit {
        let quotes = Quotes::of(&self.source.text[span.clone()]);

        // Pointers and fields are often in braces of their own, even in a step that is not.
        let style = if is_member_key(&entry.key) {
            Style::Flow
        } else {
            self.style
        };
        TextEdit {
            span: span.clone(),
            replacement: scalar(&entry.value, quotes, style),
        }
    }

    /// Adds keys just after the verb's value, or in a block, on new lines under the verb.
    fn insert_after_verb(&self, entries: &[&Entry]) -> TextEdit {
        let mut replacement = String::new();
        for Entry { key, value } in entries {
            match self.style {
                Style::Flow => {
                    let value = scalar(value, Quotes::IfNeeded, Style::Flow);
                    replacement += &format!(", {key}: {value}");
                }
                Style::Block => {
                    replacement += newline_of(self.source);
                    replacement += &" ".repeat(self.indent);
                    replacement += &key_line(key, value);
                }
            }
        }

        let position = match self.style {
            Style::Flow => self.verb_value.end,
            Style::Block => self.source.line_around(self.verb_value.end).end,
        };
        TextEdit {
            span: position..position,
            replacement,
        }
    }

    /// Removes a key and its value. A comment after the value stays, and takes the key's place.
    fn remove(&self, key: &str, value: &Range<usize>) -> Option<TextEdit> {
        let text = &self.source.text;
        let key_start = text[..value.start].rfind(key)?;

        let span = if self.style == Style::Flow {
            let comma = text[..key_start].rfind(',')?;
            comma..value.end
        } else if self.rest_of_line(value.end).contains('#') {
            let comment_start = text.len() - text[value.end..].trim_start().len();
            key_start..comment_start
        } else {
            let previous_line_end = text[..key_start].trim_end().len();
            previous_line_end..value.end
        };

        Some(TextEdit {
            span,
            replacement: String::new(),
        })
    }

    fn rest_of_line(&self, offset: usize) -> &str {
        &self.source.text[offset..self.source.line_around(offset).end]
    }
}
