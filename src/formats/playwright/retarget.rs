//! Changes where a call finds its element, or what it does there.
//!
//! A locator is edited where it is built, which in a page object is not where it is used.

use std::ops::Range;
use std::sync::Arc;

use super::code::CodeWriter;
use super::text_edit::{TextEdit, file_with, not_editable};
use crate::locator::syntax::{Target, TargetPart};
use crate::playwright::{
    CodeSite, MethodCall, RecordedCall, SourceFile, SourceFiles, action_invocation,
    followed_constant,
};
use crate::repair::FormatError;
use crate::skills::Action;

/// The edit that gives a call another target.
pub struct Retargeting {
    pub edit: TextEdit,

    /// The calls whose text it changes. Other steps may share them.
    pub sites: Vec<CodeSite>,

    /// The parts of the target that it takes out.
    pub old_parts: Vec<TargetPart>,
}

pub fn retarget(
    call: &RecordedCall,
    new: &Target,
    files: &mut SourceFiles,
) -> Result<Retargeting, FormatError> {
    let old = &call
        .target
        .as_ref()
        .ok_or(FormatError::CallNotUnderstood)?
        .parts;
    let (old_range, new_range) = differing_ranges(old, &new.parts);

    let mut sites = Vec::new();
    for link in call
        .links
        .iter()
        .filter(|link| old_range.contains(&link.part))
    {
        sites.push(file_with(files, link.site.as_ref())?);
    }
    let old_parts = old[old_range].to_vec();
    let new_parts = &new.parts[new_range];

    let Some(start) = start_of_last_expression(&sites) else {
        return Err(FormatError::CallNotUnderstood);
    };
    if start > 0 {
        return rebuild_from_page(call, new, files);
    }

    let file = &sites[0].0;
    let links = calls_at(file, &sites)?;
    let writer = CodeWriter::at(&links[0], &call.variables);

    let edit = if let Some(edit) = replace_text_alone(file, &links, &old_parts, new_parts, &writer)?
    {
        edit
    } else if call.takes_selector {
        TextEdit::new(
            file,
            links[0].own_range(),
            with_locator(&links[0], &writer.links(new_parts)?),
        )
    } else {
        TextEdit::new(file, range_of(&links), writer.links(new_parts)?)
    };
    Ok(Retargeting {
        edit,
        sites: sites.iter().map(|(_, site)| site.clone()).collect(),
        old_parts,
    })
}

/// Returns the parts of each target between those that both begin and end with. Neither is empty.
fn differing_ranges(old: &[TargetPart], new: &[TargetPart]) -> (Range<usize>, Range<usize>) {
    let most_kept = old.len().min(new.len()) - 1;
    let same_start = old
        .iter()
        .zip(new)
        .take_while(|(old, new)| old == new)
        .count()
        .min(most_kept);

    let from_end = old.iter().rev().zip(new.iter().rev());
    let same_end = from_end
        .take_while(|(old, new)| old == new)
        .count()
        .min(most_kept - same_start);
    (
        same_start..old.len() - same_end,
        same_start..new.len() - same_end,
    )
}

/// Returns the index of the link from which the others are chained in one expression.
fn start_of_last_expression(sites: &[(Arc<SourceFile>, CodeSite)]) -> Option<usize> {
    let mut start = sites.len().checked_sub(1)?;
    while start > 0 {
        let ((earlier_file, earlier), (file, later)) = (&sites[start - 1], &sites[start]);
        if !Arc::ptr_eq(earlier_file, file)
            || file.call_of(later)?.receiver != file.call_of(earlier)?.node
        {
            break;
        }
        start -= 1;
    }
    Some(start)
}

fn calls_at<'a>(
    file: &'a SourceFile,
    sites: &[(Arc<SourceFile>, CodeSite)],
) -> Result<Vec<MethodCall<'a>>, FormatError> {
    let calls: Option<Vec<_>> = sites.iter().map(|(_, site)| file.call_of(site)).collect();
    calls.ok_or(FormatError::CallNotUnderstood)
}

fn range_of(links: &[MethodCall]) -> Range<usize> {
    links[0].own_range().start..links[links.len() - 1].own_range().end
}

/// Replaces the last expression of a locator that is built in several, and starts again from its page.
fn rebuild_from_page(
    call: &RecordedCall,
    new: &Target,
    files: &mut SourceFiles,
) -> Result<Retargeting, FormatError> {
    let mut sites = Vec::new();
    for link in &call.links {
        sites.push(file_with(files, link.site.as_ref())?);
    }
    let sites = &sites[start_of_last_expression(&sites).ok_or(FormatError::CallNotUnderstood)?..];

    let file = &sites[0].0;
    let links = calls_at(file, sites)?;
    let writer = CodeWriter::at(&links[0], &call.variables);
    let text = format!("{}.{}", writer.bare_call("page"), writer.links(&new.parts)?);
    Ok(Retargeting {
        edit: TextEdit::new(file, range_of(&links), text),
        sites: sites.iter().map(|(_, site)| site.clone()).collect(),
        old_parts: call
            .target
            .iter()
            .flat_map(|target| target.parts.clone())
            .collect(),
    })
}

/// Returns the smallest edit, if only the name or the selector of one link differs. A constant that
/// holds it is changed in its place.
fn replace_text_alone(
    file: &Arc<SourceFile>,
    links: &[MethodCall],
    old_parts: &[TargetPart],
    new_parts: &[TargetPart],
    writer: &CodeWriter,
) -> Result<Option<TextEdit>, FormatError> {
    let ([old], [new]) = (old_parts, new_parts) else {
        return Ok(None);
    };
    let with_new_name = TargetPart {
        name: new.name.clone(),
        ..old.clone()
    };
    let is_whole_link =
        links.len() == 1 && links[0].method() != file.spell("frameLocator") || !old.is_selector();
    let argument = if old.is_role() {
        links[0].option("name")
    } else {
        links[0].argument(0)
    };
    let (Some(argument), Some(name), true) =
        (argument, &new.name, with_new_name == *new && is_whole_link)
    else {
        return Ok(None);
    };

    let node = match followed_constant(file, argument) {
        Some(constant) if name.template().is_literal() => constant,
        _ if argument.kind() == "shorthand_property_identifier" => return Ok(None),
        _ => argument,
    };
    Ok(Some(TextEdit::new(
        file,
        node.byte_range(),
        writer.matcher(name)?,
    )))
}

/// Turns `click(selector, options)` of a page into `locator.click(options)`.
fn with_locator(call: &MethodCall, locator: &str) -> String {
    let file = call.file;
    let method = match call.method() {
        method if method == file.spell("waitForSelector") => file.spell("waitFor"),
        method => method.to_owned(),
    };
    let rest = match call.all_arguments().get(1) {
        Some(second) => &file.source.text[second.start_byte()..call.node.end_byte()],
        None => ")",
    };
    format!("{locator}.{method}({rest}")
}

/// Returns the edit that has a call take another action, or enter another value.
///
/// For a call that takes a selector, that includes the action's target.
pub fn replace_action(
    call: &RecordedCall,
    action: &Action,
    files: &mut SourceFiles,
) -> Result<TextEdit, FormatError> {
    let (file, site) = file_with(files, call.site.as_ref())?;
    let written = file.call_of(&site).ok_or(FormatError::CallNotUnderstood)?;
    let (_, invocation) = action_invocation(action).ok_or(FormatError::NoSuchCall)?;
    let writer = CodeWriter::at(&written, &call.variables);

    // A new address keeps the call's options.
    if let (Action::Open(url), "goto", Some(argument)) =
        (action, call.method.as_str(), written.argument(0))
    {
        return Ok(TextEdit::new(
            &file,
            argument.byte_range(),
            writer.text(url)?,
        ));
    }

    let plain_argument_count = usize::from(call.takes_selector) + usize::from(call.value.is_some());
    let has_other_receiver = call.target.is_some() != action.target().is_some();
    let is_key_on_element = call.method == "press" && call.target.is_some();
    if written.all_arguments().len() > plain_argument_count
        || has_other_receiver
        || is_key_on_element
        || !call.acts()
    {
        return Err(not_editable(
            &file,
            "the call cannot become another without losing its options or its purpose",
        ));
    }

    let mut text = writer.call(&invocation)?;
    if call.takes_selector
        && let Some(target) = action.target()
    {
        text = format!("{}.{text}", writer.links(&target.parts)?);
    }
    Ok(TextEdit::new(&file, written.own_range(), text))
}
