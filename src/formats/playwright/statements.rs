//! Adds, removes and moves whole statements.

use std::ops::Range;
use std::sync::Arc;

use tree_sitter::Node;

use super::code::CodeWriter;
use super::text_edit::{TextEdit, file_with, not_editable};
use crate::playwright::{
    Language, MethodCall, Receiver, RecordedCall, SourceFile, SourceFiles, action_invocation,
    enclosing_function,
};
use crate::repair::{FormatError, Side};
use crate::skills::{Action, Gesture, Step};

/// The nodes whose children are statements.
const BLOCK_KINDS: [&str; 5] = [
    "block",
    "module",
    "program",
    "statement_block",
    "switch_case",
];

/// The statements that hold one call, and no block.
const SIMPLE_STATEMENTS: [&str; 5] = [
    "assert_statement",
    "expression_statement",
    "lexical_declaration",
    "return_statement",
    "variable_declaration",
];

/// Returns the edit that adds a step beside the statement of `neighbour`.
pub fn insert(
    step: &Step,
    side: Side,
    neighbour: &RecordedCall,
    files: &mut SourceFiles,
) -> Result<TextEdit, FormatError> {
    let (file, site) = file_with(files, neighbour.site.as_ref())?;
    let call = file.call_of(&site).ok_or(FormatError::CallNotUnderstood)?;
    let statement = statement_of(&call)?;
    if side == Side::After && statement.kind() == "return_statement" {
        return Err(not_editable(&file, "nothing can follow its `return`"));
    }

    let writer = CodeWriter::at(&call, &neighbour.variables);
    let page = page_expression(&call, neighbour, &writer)
        .ok_or_else(|| not_editable(&file, "no page is at hand there"))?;
    let expression = expression_for(step, &page, &writer)?;

    let old_text = file.text(statement);
    let is_awaited = file.language == Language::JavaScript || old_text.contains("await ");
    let keyword = if is_awaited { "await " } else { "" };
    let semicolon = if old_text.ends_with(';') { ";" } else { "" };

    let lines = lines_of(&file, statement)?;
    let text = &file.source.text;
    let indentation = &text[lines.start..statement.start_byte()];
    let line_ending = if text.contains("\r\n") { "\r\n" } else { "\n" };
    let line = format!("{indentation}{keyword}{expression}{semicolon}");

    Ok(match side {
        Side::Before => TextEdit::new(&file, lines.start..lines.start, line + line_ending),
        Side::After if text[lines.clone()].ends_with('\n') => {
            TextEdit::new(&file, lines.end..lines.end, line + line_ending)
        }
        Side::After => TextEdit::new(&file, lines.end..lines.end, format!("{line_ending}{line}")),
    })
}

fn expression_for(step: &Step, page: &str, writer: &CodeWriter) -> Result<String, FormatError> {
    let (receiver, invocation) = action_invocation(&step.action).ok_or(FormatError::NoSuchCall)?;
    let receiver = match (receiver, step.action.target()) {
        (Receiver::Locator, Some(target)) => format!("{page}.{}", writer.links(&target.parts)?),
        (Receiver::Keyboard, _) => format!("{page}.keyboard"),
        _ => page.to_owned(),
    };

    match step.action {
        Action::Point(Gesture::Click, _) if step.optional => {
            Ok(format!("{page}.{}", writer.overlay_handler(&receiver)))
        }
        _ if step.optional => Err(FormatError::NoSuchCall),
        _ => Ok(format!("{receiver}.{}", writer.call(&invocation)?)),
    }
}

/// Returns the edit that takes out the statement of a call.
pub fn remove(call: &RecordedCall, files: &mut SourceFiles) -> Result<TextEdit, FormatError> {
    let (file, lines) = own_lines(call, files)?;
    Ok(TextEdit::new(&file, lines, ""))
}

/// Returns the edits that put the statement of `moved` before that of `later`.
pub fn move_before(
    moved: &RecordedCall,
    later: &RecordedCall,
    files: &mut SourceFiles,
) -> Result<[TextEdit; 2], FormatError> {
    let (file, lines) = own_lines(moved, files)?;
    let block_of = |call: &RecordedCall| {
        let site = call.site.as_ref().filter(|site| site.file == file.path)?;
        let statement = statement_of(&file.call_of(site)?).ok()?;
        Some((statement.parent()?, statement))
    };

    let (Some((block, _)), Some((other_block, statement))) = (block_of(moved), block_of(later))
    else {
        return Err(FormatError::CallNotUnderstood);
    };
    if block != other_block {
        return Err(not_editable(
            &file,
            "a step cannot move to another function or block",
        ));
    }
    let start = lines_of(&file, statement)?.start;
    Ok([
        TextEdit::new(&file, start..start, &file.source.text[lines.clone()]),
        TextEdit::new(&file, lines, ""),
    ])
}

/// Returns the lines of a statement that is nothing but one call.
fn own_lines(
    call: &RecordedCall,
    files: &mut SourceFiles,
) -> Result<(Arc<SourceFile>, Range<usize>), FormatError> {
    let (file, site) = file_with(files, call.site.as_ref())?;
    let written = file.call_of(&site).ok_or(FormatError::CallNotUnderstood)?;
    let statement = statement_of(&written)?;

    let content = file
        .text(statement)
        .trim_end_matches(';')
        .trim_start_matches("await ");
    if content != file.text(written.node) {
        return Err(not_editable(
            &file,
            "the step's statement does more than the step",
        ));
    }
    let lines = lines_of(&file, statement)?;
    Ok((file, lines))
}

fn statement_of<'a>(call: &MethodCall<'a>) -> Result<Node<'a>, FormatError> {
    let is_in_block = |node: &Node| {
        node.parent()
            .is_some_and(|parent| BLOCK_KINDS.contains(&parent.kind()))
    };
    let statement = std::iter::successors(Some(call.node), Node::parent).find(is_in_block);
    statement
        .filter(|statement| SIMPLE_STATEMENTS.contains(&statement.kind()))
        .filter(|statement| enclosing_function(*statement) == enclosing_function(call.node))
        .ok_or_else(|| not_editable(call.file, "the step is not a statement of its own"))
}

/// Returns the whole lines of a statement, if it shares them with nothing but a comment.
fn lines_of(file: &SourceFile, statement: Node) -> Result<Range<usize>, FormatError> {
    let text = &file.source.text;
    let start = statement.start_byte() - statement.start_position().column;
    let rest = &text[statement.end_byte()..];
    let end = statement.end_byte() + rest.find('\n').map_or(rest.len(), |index| index + 1);

    let after = text[statement.end_byte()..end].trim();
    let is_alone = text[start..statement.start_byte()].trim().is_empty()
        && (after.is_empty() || after.starts_with("//") || after.starts_with('#'));
    if !is_alone {
        return Err(not_editable(
            file,
            "the step shares its line with other code",
        ));
    }
    Ok(start..end)
}

/// Returns an expression for the page of a call, which is valid in the call's own statement.
fn page_expression(
    call: &MethodCall,
    recorded: &RecordedCall,
    writer: &CodeWriter,
) -> Option<String> {
    let file = call.file;
    if recorded.links.is_empty() || recorded.takes_selector {
        let receiver = file.text(call.receiver);
        return Some(
            receiver
                .trim_end_matches(".keyboard")
                .trim_end_matches(".request")
                .to_owned(),
        );
    }

    let first_site = recorded.links[0]
        .site
        .as_ref()
        .filter(|site| site.file == file.path);
    if let Some(first) = first_site.and_then(|site| file.call_of(site)) {
        let root = file.text(first.receiver);
        let is_field = root.starts_with("this.") || root.starts_with("self.");
        if is_field || enclosing_function(first.node) == enclosing_function(call.node) {
            return Some(root.to_owned());
        }
    }

    // The locator of an assertion is the argument of `expect`.
    let mut locator = call.receiver;
    if recorded.is_assertion() {
        locator = locator.child_by_field_name("arguments")?.named_child(0)?;
    }
    Some(format!(
        "{}.{}",
        file.text(locator),
        writer.bare_call("page")
    ))
}
