//! The latest snapshot of the page, and the refs by which the doer points at its elements.

use std::collections::HashSet;
use std::hash::{DefaultHasher, Hash, Hasher};

use serde_json::Value;

use super::outline::{Entry, MAX_SNAPSHOT_CHARS, Outline};
use crate::browser::{ElementHandle, OutlineLine};
use crate::diagnostic::quoted;
use crate::locator::similarity::mentions;
use crate::model::ToolCall;

/// The roles of elements whose text is usually the same in every run.
const STABLE_ROLES: [&str; 5] = ["heading", "columnheader", "button", "textbox", "tab"];

/// What the doer has been shown of the current page.
#[derive(Default)]
pub struct PageView {
    url: String,
    title: String,

    /// The page's HTTP status, if that is an error.
    pub error_status: Option<u16>,

    lines: Vec<(OutlineLine, ElementHandle)>,

    /// The elements of the last region that was shown. The whole page may have omitted them.
    region_elements: Vec<ElementHandle>,

    /// The element of each ref, starting with `e1`. A number is never reused, so a stale ref cannot
    /// mean another element.
    refs: Vec<ElementHandle>,

    /// The names of the controls and headings of every page so far.
    shown_names: HashSet<String>,

    /// A hash of the page's URL and content.
    pub page_hash: u64,
}

/// A ref whose element is not on the page. The text is sent to the model.
#[derive(Debug, thiserror::Error)]
#[error("e{0} is not on the page now. Use a ref from the latest snapshot.")]
pub struct StaleRef(usize);

impl PageView {
    /// Replaces the page. The refs that have been handed out keep their numbers.
    pub fn update(&mut self, url: String, title: String, lines: Vec<(OutlineLine, ElementHandle)>) {
        let mut hasher = DefaultHasher::new();
        url.hash(&mut hasher);
        for (line, _) in &lines {
            line.render(None).hash(&mut hasher);
            if line.role != "text" {
                self.shown_names.insert(line.name.clone());
            }
        }

        self.page_hash = hasher.finish();
        self.url = url;
        self.title = title;
        self.lines = lines;
        self.region_elements.clear();
    }

    /// Renders the whole page, or returns an empty string if no page is open.
    ///
    /// Where rows must be left out, those that show one of `hints` stay.
    pub fn render_page(&mut self, hints: &[String]) -> String {
        if self.url.is_empty() {
            return String::new();
        }
        self.render(&self.lines.clone(), hints, None)
    }

    /// Renders a region's lines, or else the page's. `containing` keeps only the rows with a text.
    pub fn render_region(
        &mut self,
        lines: Option<Vec<(OutlineLine, ElementHandle)>>,
        containing: Option<&str>,
    ) -> String {
        let lines = lines.unwrap_or_else(|| self.lines.clone());
        self.region_elements = lines.iter().map(|(_, handle)| handle.clone()).collect();
        self.render(&lines, &[], containing)
    }

    /// Returns the element of a ref such as `e7` or `[ref=e7]`, or `None` if the text is not a ref.
    pub fn resolve_ref(&self, text: &str) -> Result<Option<ElementHandle>, StaleRef> {
        let Some(number) = parse_ref(text) else {
            return Ok(None);
        };
        match number.checked_sub(1).and_then(|index| self.refs.get(index)) {
            Some(handle) if self.contains(handle) => Ok(Some(handle.clone())),
            _ => Err(StaleRef(number)),
        }
    }

    /// Returns whether an element was on the page when it was last looked at.
    pub fn contains(&self, element: &ElementHandle) -> bool {
        self.region_elements.contains(element)
            || self.lines.iter().any(|(_, handle)| handle == element)
    }

    /// Returns whether any page so far has had a control with this in its name.
    pub fn has_shown(&self, name: &str) -> bool {
        self.shown_names.iter().any(|shown| mentions(shown, name))
    }

    /// Describes a call with the role and name of an element in place of each ref, which expires.
    pub fn without_refs(&self, call: &ToolCall) -> String {
        let mut arguments = call.arguments().cloned().unwrap_or_default();
        for value in arguments.values_mut() {
            let Some(number) = value.as_str().and_then(parse_ref) else {
                continue;
            };
            let handle = number.checked_sub(1).and_then(|index| self.refs.get(index));
            let line = self.lines.iter().find(|(_, other)| Some(other) == handle);
            *value = match line {
                Some((line, _)) => format!("{} {}", line.role, quoted(&line.name)).into(),
                None => "an element".into(),
            };
        }
        format!("{} {}", call.tool, Value::Object(arguments))
    }

    /// Returns whether an element floats over the page, as a banner or a dialog does.
    pub fn is_floating(&self, element: &ElementHandle) -> bool {
        self.lines
            .iter()
            .any(|(line, handle)| line.is_floating && handle == element)
    }

    /// Returns every element of the page.
    pub fn handles(&self) -> Vec<ElementHandle> {
        self.lines
            .iter()
            .map(|(_, handle)| handle.clone())
            .collect()
    }

    /// Returns the controls and headings whose text is likely to be the same in the next run.
    pub fn stable_elements(&self) -> Vec<ElementHandle> {
        self.lines
            .iter()
            .filter(|(line, _)| is_stable(line))
            .map(|(_, handle)| handle.clone())
            .collect()
    }

    /// Returns the elements to label in a screenshot, each with its ref.
    pub fn ref_labels(&self) -> Vec<(ElementHandle, String)> {
        let mut labels = Vec::new();
        for (line, handle) in &self.lines {
            if !line.is_group
                && let Some(number) = self.ref_number(handle)
            {
                labels.push((handle.clone(), format!("e{number}")));
            }
        }
        labels
    }

    fn render(
        &mut self,
        lines: &[(OutlineLine, ElementHandle)],
        hints: &[String],
        containing: Option<&str>,
    ) -> String {
        let bare_lines: Vec<&OutlineLine> = lines.iter().map(|(line, _)| line).collect();
        let outline = Outline::new(&bare_lines, hints, containing);

        let mut rendered = vec![
            format!("url: {}", self.url),
            format!("title: {}", self.title),
        ];
        if let Some(status) = self.error_status {
            rendered.push(format!("status: {status}"));
        }
        for entry in outline.entries {
            match entry {
                Entry::Line { index, depth } => {
                    let (line, handle) = &lines[index];
                    let number = self.assign_ref(handle);
                    let indented = OutlineLine {
                        depth,
                        ..line.clone()
                    };
                    rendered.push(indented.render(Some(number)));
                }
                Entry::Gap { count, depth } => {
                    rendered.push(format!("{}- … {count} more", "  ".repeat(depth)));
                }
            }
        }

        if outline.is_cut {
            rendered.push(format!(
                "(Cut to {MAX_SNAPSHOT_CHARS} characters. \
                 `snapshot` can show one region, or the rows `containing` a text.)"
            ));
        }
        rendered.join("\n")
    }

    fn ref_number(&self, element: &ElementHandle) -> Option<usize> {
        let index = self.refs.iter().rposition(|handle| handle == element)?;
        Some(index + 1)
    }

    /// Returns the number of an element's ref, giving it a new one if it has none.
    fn assign_ref(&mut self, element: &ElementHandle) -> usize {
        if let Some(number) = self.ref_number(element) {
            return number;
        }
        self.refs.push(element.clone());
        self.refs.len()
    }
}

fn parse_ref(text: &str) -> Option<usize> {
    let bare = text
        .trim()
        .trim_matches(['[', ']'])
        .trim_start_matches("ref=");
    bare.strip_prefix('e')?.parse().ok()
}

fn is_stable(line: &OutlineLine) -> bool {
    STABLE_ROLES.contains(&line.role.as_str())
        && !line.is_floating
        && !line.name.is_empty()
        && !line.name.contains(char::is_numeric)
}
