//! Edits a route's text in place, so that comments, order, quoting and line endings stay as they are.

use std::ops::Range;

use serde_json::Value;

use super::route::Written;
use super::{Action, Route, Step};
use crate::diagnostic::Source;

/// A step of the new route, and the position of the old step whose text it takes over.
#[derive(Clone, Debug)]
pub struct Respliced {
    pub step: Step,
    pub old: Option<usize>,
}

/// The lines of one item of a block list.
struct Block {
    /// The comments and blank lines above it.
    lead: Range<usize>,
    body: Range<usize>,
}

type Edit = (Range<usize>, String);

impl Route {
    /// The file's text with these steps. It gives nothing unless that text parses back to exactly them.
    pub fn resplice(&self, steps: &[Respliced]) -> Option<String> {
        let in_place = steps.len() == self.steps.len()
            && steps
                .iter()
                .enumerate()
                .all(|(at, new)| new.old == Some(at));
        let text = if in_place {
            let edits = self
                .steps
                .iter()
                .zip(steps)
                .map(|(old, new)| self.edits(old, &new.step));
            apply(
                &self.source.text,
                0..self.source.text.len(),
                edits.collect::<Option<Vec<_>>>()?.concat(),
            )?
        } else {
            self.rearranged(steps)?
        };
        let parsed = Self::parse(Source::new(&*self.source.path, &*text)).ok()?;
        let cleanup = |route: &Self| {
            route
                .cleanup
                .iter()
                .map(|written| written.step.clone())
                .collect::<Vec<_>>()
        };
        let same = parsed
            .steps
            .iter()
            .map(|written| &written.step)
            .eq(steps.iter().map(|new| &new.step));
        (same && cleanup(&parsed) == cleanup(self)).then_some(text)
    }

    /// The text of a new file.
    pub fn text_of<'a>(steps: impl IntoIterator<Item = &'a Step>) -> String {
        steps.into_iter().fold("steps:\n".to_owned(), |text, step| {
            text + &item(step, "  - ", "\n")
        })
    }

    fn rearranged(&self, steps: &[Respliced]) -> Option<String> {
        let (text, newline, blocks) = (&self.source.text, self.newline(), self.blocks()?);
        let (first, last) = (blocks.first()?, blocks.last()?);
        let dash =
            &text[first.body.start..first.body.start + key_column(&text[first.body.clone()])];
        let ended = |lines: String| {
            if lines.is_empty() || lines.ends_with('\n') {
                lines
            } else {
                lines + newline
            }
        };
        let is_dropped = |at: &usize| steps.iter().all(|new| new.old != Some(*at));
        // A dropped step leaves its comments behind, where it stood.
        let remains = |from: usize| -> String {
            (from..blocks.len())
                .take_while(is_dropped)
                .map(|at| self.comments(&blocks[at], &self.steps[at], dash))
                .collect()
        };
        let mut list = remains(0);
        for new in steps {
            match new.old {
                Some(at) => {
                    let edits = self.edits(&self.steps[at], &new.step)?;
                    list += &ended(apply(
                        text,
                        blocks[at].lead.start..blocks[at].body.end,
                        edits,
                    )?);
                    list += &remains(at + 1);
                }
                None => {
                    list += &item(&new.step, dash, newline);
                }
            }
        }
        let list = if text[..last.body.end].ends_with('\n') {
            &list
        } else {
            list.trim_end_matches(['\r', '\n'])
        };
        Some([&text[..first.lead.start], list, &text[last.body.end..]].concat())
    }

    /// Gives nothing for a list that is written in brackets.
    fn blocks(&self) -> Option<Vec<Block>> {
        let text = &self.source.text;
        let mut blocks: Vec<Block> = Vec::new();
        for written in &self.steps {
            let start = self
                .source
                .line_around(written.spans.values().map(|span| span.start).min()?)
                .start;
            let indent = text[start..]
                .find(|c| c != ' ')
                .filter(|&indent| text[start + indent..].starts_with("- "))?;
            let end = start + item_length(&text[start..], indent);
            blocks.push(Block {
                lead: blocks.last().map_or(start, |before| before.body.end)..start,
                body: start..end,
            });
        }
        blocks
            .iter()
            .all(|block| block.lead.start <= block.lead.end)
            .then_some(blocks)
    }

    fn comments(&self, block: &Block, written: &Written, dash: &str) -> String {
        let text = &self.source.text;
        let in_a_value = |at: usize| written.spans.values().any(|span| span.contains(&at));
        let mut comments = text[block.lead.clone()].to_owned();
        let mut at = block.body.start;
        for line in text[block.body.clone()].split_inclusive('\n') {
            if let Some((mark, _)) = line
                .match_indices(" #")
                .find(|(mark, _)| !in_a_value(at + mark + 1))
            {
                comments += &format!(
                    "{}{}{}",
                    dash.split('-').next().unwrap_or(""),
                    line[mark..].trim(),
                    self.newline()
                );
            }
            at += line.len();
        }
        comments
    }

    fn edits(&self, old: &Written, new: &Step) -> Option<Vec<Edit>> {
        let text = &self.source.text;
        let (before, after) = (with_pointers(&old.step), with_pointers(new));
        if before == after {
            return Some(Vec::new());
        }
        let verb = &old.spans[before[0].0.as_str()];
        let verb_key = text[..verb.start].rfind(before[0].0.as_str())?;
        let line = self.source.line_around(verb_key);
        let in_braces = text[line.start..verb_key].contains('{')
            || !text[line.start..].trim_start().starts_with(['-', '#'])
                && text[..verb_key].ends_with('"');
        let (mut edits, mut added) = (Vec::new(), String::new());
        if before[0].0 != after[0].0 {
            edits.push((verb_key..verb_key + before[0].0.len(), after[0].0.clone()));
        }
        for (at, (key, value)) in after.iter().enumerate() {
            let old_key = if at == 0 { &before[0].0 } else { key };
            match old.spans.get(old_key) {
                _ if before.contains(&(old_key.clone(), value.clone())) => {}
                Some(span) => edits.push((
                    span.clone(),
                    scalar(
                        value,
                        text[span.clone()].chars().next(),
                        in_braces || key.starts_with('/'),
                    ),
                )),
                None if in_braces => added += &format!(", {key}: {}", scalar(value, None, true)),
                None => {
                    added += &format!(
                        "{}{}{}",
                        self.newline(),
                        " ".repeat(verb_key - line.start),
                        pair(key, value)
                    )
                }
            }
        }
        let end = if in_braces {
            verb.end
        } else {
            self.source.line_around(verb.end).end
        };
        edits.push((end..end, added));
        for (key, _) in before[1..]
            .iter()
            .filter(|(key, _)| after.iter().all(|(kept, _)| kept != key))
        {
            let span = &old.spans[key];
            let key_at = text[..span.start].rfind(key.as_str())?;
            let from = if in_braces {
                text[..key_at].rfind(',')?
            } else {
                text[..key_at].trim_end().len()
            };
            let has_comment =
                !in_braces && text[span.end..self.source.line_around(span.end).end].contains('#');
            edits.push((
                if has_comment {
                    key_at..text.len() - text[span.end..].trim_start().len()
                } else {
                    from..span.end
                },
                String::new(),
            ));
        }
        Some(edits)
    }

    fn newline(&self) -> &'static str {
        if self.source.text.contains("\r\n") {
            "\r\n"
        } else {
            "\n"
        }
    }
}

/// A new step's lines. JSON is YAML too.
fn item(step: &Step, dash: &str, newline: &str) -> String {
    let plain = step
        .keys()
        .into_iter()
        .map(|(key, value)| pair(key, &value));
    let pairs: Vec<String> = plain
        .chain(
            step.data()
                .into_iter()
                .map(|(key, data)| format!("{key}: {}", flow(&data))),
        )
        .collect();
    format!(
        "{dash}{}{newline}",
        pairs.join(&format!("{newline}{}", " ".repeat(dash.len())))
    )
}

fn flow(data: &Value) -> String {
    match data {
        Value::Object(fields) => {
            let pairs: Vec<String> = fields
                .iter()
                .map(|(key, value)| format!("{}: {}", flow(&key.as_str().into()), flow(value)))
                .collect();
            format!("{{{}}}", pairs.join(", "))
        }
        Value::Array(items) => format!(
            "[{}]",
            items.iter().map(flow).collect::<Vec<_>>().join(", ")
        ),
        Value::String(text) => scalar_text(text),
        other => other.to_string(),
    }
}

/// Text as YAML that no reader takes for a number, a switch or nothing.
pub fn scalar_text(text: &str) -> String {
    let plain = scalar(text, None, true);
    match serde_saphyr::from_str::<Value>(&plain) {
        Ok(read) if read == text => plain,
        _ => double_quoted(text),
    }
}

/// JSON's quoting would leave in control characters that YAML refuses.
pub(super) fn double_quoted(text: &str) -> String {
    let document =
        serde_saphyr::to_string(&serde_saphyr::DoubleQuoted(text)).expect("any text is YAML");
    document.trim_end().to_owned()
}

fn with_pointers(step: &Step) -> Vec<(String, String)> {
    let mut keys: Vec<_> = step
        .keys()
        .into_iter()
        .map(|(key, value)| (key.to_owned(), value))
        .collect();
    if let Action::Request(request) = &step.action {
        keys.extend(
            request
                .read
                .iter()
                .map(|(name, pointer)| (format!("/{name}"), pointer.to_string())),
        );
    }
    keys
}

fn apply(text: &str, within: Range<usize>, mut edits: Vec<Edit>) -> Option<String> {
    edits.sort_by_key(|(span, _)| (span.start, span.end));
    let (mut edited, mut done) = (String::new(), within.start);
    for (span, replacement) in edits {
        edited += text.get(done..span.start)?;
        edited += &replacement;
        done = span.end;
    }
    Some(edited + text.get(done..within.end)?)
}

/// An item runs to its last line that is indented further than its dash.
fn item_length(text: &str, indent: usize) -> usize {
    let (mut length, mut read) = (0, 0);
    for line in text.split_inclusive('\n') {
        let is_inside = read == 0 || line.find(|c| c != ' ').is_some_and(|start| start > indent);
        read += line.len();
        match line.trim().chars().next() {
            Some(_) if is_inside => length = read,
            None | Some('#') => {}
            Some(_) => break,
        }
    }
    length
}

fn key_column(item: &str) -> usize {
    item.len() - item.trim_start_matches([' ', '-']).len()
}

fn pair(key: &str, value: &str) -> String {
    format!(
        "{key}: {}",
        scalar(value, (key == "pattern").then_some('\''), false)
    )
}

/// A value in the quotes that the old one started with, and otherwise in none where that is safe.
fn scalar(value: &str, old_start: Option<char>, in_braces: bool) -> String {
    let needs_quotes = value.trim() != value
        || !value.starts_with(|c: char| c.is_alphanumeric() || c == '/')
        || value.contains(": ")
        || value.contains(" #")
        || value.ends_with(':')
        || (in_braces && value.contains([',', '[', ']', '{', '}']));
    let double = || double_quoted(value);
    match old_start {
        _ if value.contains(char::is_control) => double(),
        Some('"') => double(),
        _ if old_start == Some('\'') || (needs_quotes && value.contains(['"', '\\'])) => {
            format!("'{}'", value.replace('\'', "''"))
        }
        _ if needs_quotes => double(),
        _ => value.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::locator::syntax::Part;
    use crate::locator::syntax::Target;
    use crate::skills::Gesture;
    use crate::template::Template;

    const ROUTE: &str = "# Top.\nsteps:\n  - open: /\n  # Before.\n  - click: 'link \"A\"'  # Beside.\n\n  - select: css \"#b\"\n    with: \"{{ b }}\"\n    timeout: 90s\n  - {request: /c, read: {c: /d}}\n# After.\ncleanup:\n  - go: back\n";

    fn route(text: &str) -> Route {
        Route::parse(Source::new("route.yaml", text)).unwrap()
    }

    fn step(text: &str) -> Step {
        route(&format!("steps: [{{{text}}}]")).steps.remove(0).step
    }

    /// Each item is the position of an old step, a new step, or both.
    fn respliced(text: &str, items: &[(Option<usize>, Option<&str>)]) -> Option<String> {
        let route = route(text);
        let item = |&(old, new): &(Option<usize>, Option<&str>)| Respliced {
            step: new.map_or_else(|| route.steps[old.unwrap()].step.clone(), step),
            old,
        };
        route.resplice(&items.iter().map(item).collect::<Vec<_>>())
    }

    #[test]
    fn changed_values_keep_their_quotes_and_comments() {
        let items = [
            (Some(0), None),
            (Some(1), Some(r#"double_click: link "B", dialog: accept"#)),
            (Some(2), Some(r#"check: 'radio "{{ b }}"', timeout: 90s"#)),
            (Some(3), Some("request: /c, read: {c: /e/0}")),
        ];
        let wanted = ROUTE
            .replace(
                "click: 'link \"A\"'  # Beside.",
                "double_click: 'link \"B\"'  # Beside.\n    dialog: accept",
            )
            .replace(
                "select: css \"#b\"\n    with: \"{{ b }}\"",
                "check: radio \"{{ b }}\"",
            )
            .replace("/d}", "/e/0}");
        assert_eq!(respliced(ROUTE, &items).unwrap(), wanted);
    }

    #[test]
    fn steps_are_added_moved_and_dropped_in_a_file_from_windows() {
        let windows = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
        let items = [
            (Some(0), None),
            (Some(3), None),
            (None, Some(r#"click: button "OK", optional: true"#)),
            (Some(2), None),
        ];
        let wanted = "# Top.\nsteps:\n  - open: /\n  # Before.\n  # Beside.\n  - {request: /c, read: {c: /d}}\n  - click: button \"OK\"\n    optional: true\n\n  - select: css \"#b\"\n    with: \"{{ b }}\"\n    timeout: 90s\n# After.\ncleanup:\n  - go: back\n";
        assert_eq!(respliced(&windows(ROUTE), &items).unwrap(), windows(wanted));
    }

    #[test]
    fn a_step_written_with_a_merge_key_does_not_stop_an_edit_of_another() {
        let text = "steps:\n  - open: /a\n  - <<: {request: /c}\n";
        let edited = respliced(text, &[(Some(0), Some("open: /b")), (Some(1), None)]);
        assert_eq!(edited, Some(text.replace("/a", "/b")));
    }

    #[test]
    fn a_file_with_no_final_line_break_gets_none() {
        let text = respliced(
            "steps:\n- open: /",
            &[(Some(0), None), (None, Some("go: back"))],
        );
        assert_eq!(text.unwrap(), "steps:\n- open: /\n- go: back");
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn any_name_in_any_order_parses_back_and_loses_no_comment(
            name in r#"[a-cé :#,"'\\{}\[]{1,10}"#,
            order in proptest::sample::subsequence(vec![0, 1, 2, 3], 1..=4).prop_shuffle(),
        ) {
            let route = route(ROUTE);
            let target = Target::from(Part::named("link", Template::literal(&name)));
            let kept = order.iter().map(|&at| Respliced { step: route.steps[at].step.aimed_at(target.clone()), old: Some(at) });
            let added = Respliced { step: Action::Point(Gesture::Click, target.clone()).into(), old: None };
            let text = route.resplice(&kept.chain([added]).collect::<Vec<_>>()).unwrap();
            prop_assert!(["# Top.", "# Before.", "# Beside.", "# After."].iter().all(|comment| text.contains(comment)));
        }
    }
}
