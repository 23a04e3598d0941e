//! Edits a route's text in place, so that its comments, quoting and line endings stay as they are.

use super::file::{ParsedStep, Route, StepList};
use super::list_items::{ListItem, list_items};
use super::step_edits::{apply, step_edits};
use super::write::{list_item, newline_of};
use crate::diagnostic::Source;
use crate::skills::step::Step;

/// A step of the edited route.
#[derive(Clone, Debug)]
pub struct SplicedStep {
    pub step: Step,

    /// The index of the old step whose text this one takes over. This is `None` for a new step.
    pub old_index: Option<usize>,
}

impl Route {
    /// Returns the file's text, edited to have these steps in one of its lists.
    ///
    /// Returns `None` unless that text parses back to exactly these steps, and the same other lists.
    pub fn splice(&self, list: StepList, steps: &[SplicedStep]) -> Option<String> {
        let text = if keeps_order(self.list(list), steps) {
            edit_values(self, list, steps)?
        } else {
            ListRewriter::new(self, list, steps)?.rewrite()?
        };

        let edited = Self::parse(Source::new(&self.source.path, &text)).ok()?;
        let is_as_wanted = |checked: StepList| {
            let found = steps_in(edited.list(checked));
            if checked == list {
                found.eq(steps.iter().map(|new| new.step.without_branches()))
            } else {
                found.eq(steps_in(self.list(checked)))
            }
        };
        (edited.lists().eq(self.lists()) && self.lists().all(is_as_wanted)).then_some(text)
    }
}

fn steps_in(list: &[ParsedStep]) -> impl Iterator<Item = Step> {
    list.iter().map(|parsed| parsed.step.without_branches())
}

/// Returns whether no step is added, dropped or moved.
fn keeps_order(old: &[ParsedStep], steps: &[SplicedStep]) -> bool {
    let old_indices = (0..old.len()).map(Some);
    steps.iter().map(|new| new.old_index).eq(old_indices)
}

/// Returns the position after the colon of a text's last line that is neither blank nor a comment.
fn end_of_last_key(text: &str) -> Option<usize> {
    let mut line_start = text.len();
    for line in text.split_inclusive('\n').rev() {
        line_start -= line.len();
        let content = line.split('#').next().unwrap_or_default();
        if let Some(colon) = content.find(':') {
            return Some(line_start + colon + 1);
        }
    }
    None
}

/// Edits each step where it is. Unlike a [`ListRewriter`], this also works for a list in brackets.
fn edit_values(route: &Route, list: StepList, steps: &[SplicedStep]) -> Option<String> {
    let mut edits = Vec::new();
    for (old, new) in route.list(list).iter().zip(steps) {
        edits.extend(step_edits(&route.source, old, &new.step)?);
    }

    let text = &route.source.text;
    apply(text, 0..text.len(), edits)
}

/// Rebuilds the list of steps from the lines of the old steps, to add, drop and move steps.
struct ListRewriter<'a> {
    route: &'a Route,
    old_steps: &'a [ParsedStep],
    new_steps: &'a [SplicedStep],

    /// The lines of each old step.
    items: Vec<ListItem>,

    /// What comes before a step's verb in this file, such as `  - `.
    dash: &'a str,

    newline: &'static str,
}

impl<'a> ListRewriter<'a> {
    fn new(route: &'a Route, list: StepList, new_steps: &'a [SplicedStep]) -> Option<Self> {
        let items = list_items(route, list)?;
        let first_item = &route.source.text[items.first()?.body.clone()];
        let dash_length = first_item.len() - first_item.trim_start_matches([' ', '-']).len();

        Some(Self {
            route,
            old_steps: route.list(list),
            new_steps,
            items,
            dash: &first_item[..dash_length],
            newline: newline_of(&route.source),
        })
    }

    /// Returns the whole file with the new list in it.
    fn rewrite(&self) -> Option<String> {
        let mut list = self.comments_of_dropped_steps(0);
        for new in self.new_steps {
            match new.old_index {
                Some(index) => {
                    list += &self.edited_item(index, &new.step)?;
                    list += &self.comments_of_dropped_steps(index + 1);
                }
                None => list += &list_item(&new.step, self.dash, self.newline),
            }
        }

        let text = &self.route.source.text;
        let list_start = self.items.first()?.leading.start;
        let list_end = self.items.last()?.body.end;

        // A file that had no final line break does not get one.
        let list = if text[..list_end].ends_with('\n') {
            list.as_str()
        } else {
            list.trim_end_matches(['\r', '\n'])
        };
        let mut before = text[..list_start].to_owned();
        if self.new_steps.is_empty() {
            // A key with no value is an error.
            before.insert_str(end_of_last_key(&before)?, " []");
        }
        Some([before.as_str(), list, &text[list_end..]].concat())
    }

    /// Returns the lines of an old step and the comments above it, edited to be `new_step`.
    fn edited_item(&self, index: usize, new_step: &Step) -> Option<String> {
        let source = &self.route.source;
        let item = &self.items[index];

        let edits = step_edits(source, &self.old_steps[index], new_step)?;
        let mut lines = apply(&source.text, item.leading.start..item.body.end, edits)?;
        if !lines.is_empty() && !lines.ends_with('\n') {
            lines += self.newline;
        }
        Some(lines)
    }

    /// Returns the comments of the old steps from `first_index` up to the next one that is kept. A
    /// dropped step leaves its comments behind, where it stood.
    fn comments_of_dropped_steps(&self, first_index: usize) -> String {
        let mut comments = String::new();
        for index in first_index..self.items.len() {
            let is_kept = self
                .new_steps
                .iter()
                .any(|new| new.old_index == Some(index));
            if is_kept {
                break;
            }
            comments += &self.comments_of(index);
        }
        comments
    }

    /// Returns the lines above an old step, and then each comment inside it on a line of its own.
    fn comments_of(&self, index: usize) -> String {
        let text = &self.route.source.text;
        let item = &self.items[index];
        let indent = self.dash.split('-').next().unwrap_or_default();

        let mut comments = text[item.leading.clone()].to_owned();
        let mut line_start = item.body.start;
        for line in text[item.body.clone()].split_inclusive('\n') {
            if let Some(comment) = comment_in(line, line_start, &self.old_steps[index]) {
                comments += &format!("{indent}{comment}{}", self.newline);
            }
            line_start += line.len();
        }
        comments
    }
}

/// Returns the comment on a line of `step`. A ` #` inside a quoted value starts no comment.
fn comment_in<'a>(line: &'a str, line_start: usize, step: &ParsedStep) -> Option<&'a str> {
    for (column, _) in line.match_indices('#') {
        let starts_a_word = column == 0 || line[..column].ends_with([' ', '\t']);
        let hash = line_start + column;
        let is_in_value = step.spans.values().any(|span| span.contains(&hash));
        if starts_a_word && !is_in_value {
            return Some(line[column..].trim());
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::locator::syntax::{Target, TargetPart};
    use crate::skills::{Action, Gesture};
    use crate::template::Template;

    const ROUTE: &str = r##"# Top.
steps:
  - open: /
  # Before.
  - click: 'link "A"'  # Beside.

  - select: css "#b"
    with: "{{ b }}"
    timeout: 90s
  - {request: /c, read: {c: /d}}
# After.
cleanup:
  - go: back
"##;

    /// What a test wants at one position of the edited route.
    enum Wanted {
        Keep(usize),
        Change(usize, &'static str),
        Add(&'static str),
    }
    use Wanted::{Add, Change, Keep};

    fn route(text: &str) -> Route {
        Route::parse(Source::new("route.yaml", text)).unwrap()
    }

    fn step(text: &str) -> Step {
        route(&format!("steps: [{{{text}}}]")).steps.remove(0).step
    }

    fn spliced(text: &str, wanted: &[Wanted]) -> Option<String> {
        let route = route(text);
        let mut steps = Vec::new();
        for position in wanted {
            let (step, old) = match *position {
                Keep(index) => (route.steps[index].step.clone(), Some(index)),
                Change(index, new) => (step(new), Some(index)),
                Add(new) => (step(new), None),
            };
            steps.push(SplicedStep {
                step,
                old_index: old,
            });
        }
        route.splice(StepList::Steps, &steps)
    }

    #[test]
    fn changed_values_keep_their_quotes_and_comments() {
        let steps = [
            Keep(0),
            Change(1, r#"double_click: link "B", dialog: accept"#),
            Change(2, r#"check: 'radio "{{ b }}"', timeout: 90s"#),
            Change(3, "request: /c, read: {c: /e/0}"),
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
        assert_eq!(spliced(ROUTE, &steps).unwrap(), wanted);
    }

    #[test]
    fn a_dropped_step_leaves_a_comment_that_is_not_indented() {
        let text = "steps:\n- open: /\n- select: css \"b\"\n# Within.\n  with: c\n";
        let edited = spliced(text, &[Keep(0)]).unwrap();
        assert_eq!(edited, "steps:\n- open: /\n# Within.\n");
    }

    #[test]
    fn an_empty_block_of_text_keeps_its_comment() {
        let edited = spliced("steps:\n- open: >-  # Home", &[Change(0, "open: /a")]);
        assert_eq!(edited.unwrap(), "steps:\n- open: /a  # Home");
    }

    #[test]
    fn steps_are_added_moved_and_dropped_in_a_file_from_windows() {
        let windows = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
        let steps = [
            Keep(0),
            Keep(3),
            Add(r#"click: button "OK", optional: true"#),
            Keep(2),
        ];
        let wanted = r##"# Top.
steps:
  - open: /
  # Before.
  # Beside.
  - {request: /c, read: {c: /d}}
  - click: button "OK"
    optional: true

  - select: css "#b"
    with: "{{ b }}"
    timeout: 90s
# After.
cleanup:
  - go: back
"##;
        assert_eq!(spliced(&windows(ROUTE), &steps).unwrap(), windows(wanted));
    }

    #[test]
    fn a_step_written_with_a_merge_key_does_not_stop_an_edit_of_another() {
        let text = "steps:\n  - open: /a\n  - <<: {request: /c}\n";
        let edited = spliced(text, &[Change(0, "open: /b"), Keep(1)]);
        assert_eq!(edited, Some(text.replace("/a", "/b")));
    }

    #[test]
    fn a_file_with_no_final_line_break_gets_none() {
        let text = spliced("steps:\n- open: /", &[Keep(0), Add("go: back")]);
        assert_eq!(text.unwrap(), "steps:\n- open: /\n- go: back");
    }

    /// Puts the steps of [`ROUTE`] in this order, aims each at the link `name`, and adds a click.
    fn retargeted_and_reordered(name: &str, order: &[usize]) -> Option<String> {
        let route = route(ROUTE);
        let target = Target::from(TargetPart::named("link", Template::literal(name)));

        let mut steps = Vec::new();
        for &index in order {
            steps.push(SplicedStep {
                step: route.steps[index].step.with_target(target.clone()),
                old_index: Some(index),
            });
        }
        steps.push(SplicedStep {
            step: Action::Point(Gesture::Click, target).into(),
            old_index: None,
        });
        route.splice(StepList::Steps, &steps)
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(1),
            ..ProptestConfig::default()
        })]

        #[test]
        fn any_name_in_any_order_parses_back_and_loses_no_comment(
            name in r#"[a-cé :#,"'\\{}\[]{1,10}"#,
            order in proptest::sample::subsequence(vec![0, 1, 2, 3], 1..=4).prop_shuffle(),
        ) {
            let text = retargeted_and_reordered(&name, &order).unwrap();
            for comment in ["# Top.", "# Before.", "# Beside.", "# After."] {
                prop_assert!(text.contains(comment));
            }
        }
    }
}
