//! The page as the doer sees it, and the refs by which it points.

use std::hash::{DefaultHasher, Hash, Hasher};

use crate::browser::{Handle, Line};

/// In characters.
pub(super) const LONGEST: usize = 8000;
/// Of a long run of rows or items, this many are shown whatever they say.
const FIRST_FEW: usize = 5;

#[derive(Default)]
pub(super) struct View {
    address: String,
    title: String,
    lines: Vec<(Line, Handle)>,
    /// Lines of a region, which the whole page may have had no room for.
    closer: Vec<Handle>,
    /// `e1` is the first. A number is never used again, so a stale ref cannot mean another element.
    refs: Vec<Handle>,
    /// The same for the same address and content.
    pub state: u64,
}

/// A line to show, by its position, or a note in place of several.
#[derive(Debug, PartialEq, Eq)]
enum Shown {
    Line { at: usize, depth: usize },
    Gap { count: usize, depth: usize },
}

struct Node {
    at: usize,
    children: Vec<Node>,
}

impl View {
    pub fn update(&mut self, address: String, title: String, lines: Vec<(Line, Handle)>) {
        let mut hasher = DefaultHasher::new();
        address.hash(&mut hasher);
        lines
            .iter()
            .for_each(|(line, _)| line.written(None).hash(&mut hasher));
        *self = Self {
            address,
            title,
            lines,
            closer: Vec::new(),
            refs: std::mem::take(&mut self.refs),
            state: hasher.finish(),
        };
    }

    /// Where rows must be left out, those that show one of `hints` stay.
    pub fn page(&mut self, hints: &[String]) -> String {
        if self.address.is_empty() {
            String::new()
        } else {
            self.write(&self.lines.clone(), hints, None)
        }
    }

    pub fn region(
        &mut self,
        lines: Option<Vec<(Line, Handle)>>,
        containing: Option<&str>,
    ) -> String {
        let lines = lines.unwrap_or_else(|| self.lines.clone());
        self.closer = lines.iter().map(|(_, handle)| handle.clone()).collect();
        self.write(&lines, &[], containing)
    }

    /// Gives nothing if the text is not a ref.
    pub fn referred(&self, text: &str) -> Option<Result<Handle, String>> {
        let number: usize = text
            .trim()
            .trim_matches(['[', ']'])
            .trim_start_matches("ref=")
            .strip_prefix('e')?
            .parse()
            .ok()?;
        let handle = number
            .checked_sub(1)
            .and_then(|at| self.refs.get(at))
            .filter(|handle| self.has(handle));
        Some(handle.cloned().ok_or_else(|| {
            format!("e{number} is not on the page now. Use a ref from the latest snapshot.")
        }))
    }

    pub fn has(&self, handle: &Handle) -> bool {
        self.closer.contains(handle) || self.lines.iter().any(|(_, own)| own == handle)
    }

    pub fn floats(&self, handle: &Handle) -> bool {
        self.lines
            .iter()
            .any(|(line, own)| line.floats && own == handle)
    }

    pub fn handles(&self) -> Vec<Handle> {
        self.lines
            .iter()
            .map(|(_, handle)| handle.clone())
            .collect()
    }

    /// Controls and headings whose words are likely to be the same next time.
    pub fn steady_lines(&self) -> impl Iterator<Item = Handle> {
        let is_steady = |line: &Line| {
            let is_fixture = matches!(
                line.role.as_str(),
                "heading" | "columnheader" | "button" | "textbox" | "tab"
            );
            is_fixture
                && !line.floats
                && !line.name.is_empty()
                && !line.name.contains(char::is_numeric)
        };
        self.lines
            .iter()
            .filter(move |(line, _)| is_steady(line))
            .map(|(_, handle)| handle.clone())
    }

    pub fn tags(&self) -> Vec<(Handle, String)> {
        let leaves = self.lines.iter().filter(|(line, _)| !line.is_group);
        leaves
            .filter_map(|(_, handle)| {
                Some((
                    handle.clone(),
                    format!("e{}", self.refs.iter().position(|it| it == handle)? + 1),
                ))
            })
            .collect()
    }

    fn write(
        &mut self,
        lines: &[(Line, Handle)],
        hints: &[String],
        containing: Option<&str>,
    ) -> String {
        let bare: Vec<&Line> = lines.iter().map(|(line, _)| line).collect();
        let (shown, is_cut) = choose(&bare, hints, containing);
        let mut text = format!("url: {}\ntitle: {}", self.address, self.title);
        for shown in shown {
            text += "\n";
            text += &match shown {
                Shown::Gap { count, depth } => format!("{}- … {count} more", "  ".repeat(depth)),
                Shown::Line { at, depth } => Line {
                    depth,
                    ..lines[at].0.clone()
                }
                .written(Some(self.number(&lines[at].1))),
            };
        }
        if is_cut {
            text += &format!(
                "\n(Cut to {LONGEST} characters. `snapshot` can show one region, or the rows `containing` a text.)"
            );
        }
        text
    }

    fn number(&mut self, handle: &Handle) -> usize {
        let known = self.refs.iter().rposition(|own| own == handle);
        self.refs.extend(known.is_none().then(|| handle.clone()));
        known.map_or(self.refs.len(), |at| at + 1)
    }
}

/// What fits, and whether anything was left out for room. Long runs are thinned first, and what floats is kept longest.
fn choose(lines: &[&Line], hints: &[String], containing: Option<&str>) -> (Vec<Shown>, bool) {
    let tree = grow(lines, &mut 0, 0);
    let flat = |few: usize, wanted: &[String]| {
        let mut shown = Vec::new();
        Thinning {
            lines,
            few,
            wanted: wanted.iter().map(|text| text.to_lowercase()).collect(),
        }
        .list(&tree, 0, &mut shown);
        shown
    };
    let size = |shown: &Shown| match *shown {
        Shown::Line { at, depth } => {
            Line {
                depth,
                ..lines[at].clone()
            }
            .written(Some(999))
            .chars()
            .count()
                + 1
        }
        Shown::Gap { depth, .. } => 2 * depth + 14,
    };
    let whole =
        containing.map_or_else(|| flat(usize::MAX, &[]), |text| flat(1, &[text.to_owned()]));
    if whole.iter().map(size).sum::<usize>() <= LONGEST {
        return (whole, false);
    }
    let mut shown = if containing.is_some() {
        whole
    } else {
        flat(FIRST_FEW, hints)
    };
    if shown.iter().map(size).sum::<usize>() > LONGEST {
        shown.sort_by_key(|shown| !matches!(shown, Shown::Line { at, .. } if lines[*at].floats));
    }
    let mut used = 0;
    shown.retain(|shown| {
        used += size(shown);
        used <= LONGEST
    });
    (shown, true)
}

/// A nameless group that holds nothing, or one thing, says nothing itself.
fn grow(lines: &[&Line], next: &mut usize, depth: usize) -> Vec<Node> {
    let mut nodes = Vec::new();
    while let Some(line) = lines.get(*next).filter(|line| line.depth >= depth) {
        let at = std::mem::replace(next, *next + 1);
        let children = grow(lines, next, line.depth + 1);
        let is_idle =
            line.is_group && line.name.is_empty() && line.states.is_empty() && children.len() <= 1;
        match is_idle
            && !matches!(
                line.role.as_str(),
                "dialog" | "alert" | "status" | "link" | "button" | "clickable" | "columnheader"
            ) {
            true => nodes.extend(children),
            false => nodes.push(Node { at, children }),
        }
    }
    nodes
}

struct Thinning<'a> {
    lines: &'a [&'a Line],
    few: usize,
    wanted: Vec<String>,
}

impl Thinning<'_> {
    fn list(&self, nodes: &[Node], depth: usize, shown: &mut Vec<Shown>) {
        for run in nodes.chunk_by(|a, b| self.lines[a.at].role == self.lines[b.at].role) {
            let role = self.lines[run[0].at].role.as_str();
            let repeats = matches!(role, "row" | "listitem" | "article" | "option" | "treeitem")
                || (role == "link" && run.len() > 20);
            for (place, node) in run.iter().enumerate() {
                match shown.last_mut() {
                    _ if !repeats || place < self.few || self.is_wanted(node) => {
                        shown.push(Shown::Line { at: node.at, depth });
                        self.list(&node.children, depth + 1, shown);
                    }
                    Some(Shown::Gap { count, depth: last }) if *last == depth => *count += 1,
                    _ => shown.push(Shown::Gap { count: 1, depth }),
                }
            }
        }
    }

    fn is_wanted(&self, node: &Node) -> bool {
        let name = self.lines[node.at].name.to_lowercase();
        self.wanted.iter().any(|text| {
            crate::locator::similarity::mentions(&name, text)
                || (self.few == 1 && name.contains(text))
        }) || node.children.iter().any(|child| self.is_wanted(child))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn line(depth: usize, role: &str, name: &str) -> Line {
        Line {
            depth,
            role: role.into(),
            name: name.into(),
            is_group: name.is_empty(),
            ..Line::default()
        }
    }

    fn table(rows: usize) -> Vec<Line> {
        let row = |number| {
            [
                line(1, "row", ""),
                line(2, "cell", &format!("Order {number}")),
                line(2, "cell", "Paid"),
            ]
        };
        [line(0, "table", "")]
            .into_iter()
            .chain((0..rows).flat_map(row))
            .collect()
    }

    fn names(lines: &[Line], hints: &[&str], containing: Option<&str>) -> (Vec<String>, bool) {
        let hints: Vec<String> = hints.iter().map(|hint| (*hint).to_owned()).collect();
        let (shown, is_cut) = choose(&Vec::from_iter(lines), &hints, containing);
        let name = |shown| match shown {
            Shown::Line { at, .. } => {
                Some(lines[at].name.clone()).filter(|name| !name.is_empty() && name != "Paid")
            }
            Shown::Gap { count, .. } => Some(format!("+{count}")),
        };
        (shown.into_iter().filter_map(name).collect(), is_cut)
    }

    #[test]
    fn a_long_table_keeps_its_first_rows_and_the_one_about_the_input() {
        assert_eq!(names(&table(20), &[], None).0.len(), 20);
        let (shown, is_cut) = names(&table(300), &["order 150"], None);
        assert_eq!(shown[4..], ["Order 4", "+145", "Order 150", "+149"]);
        assert!(is_cut);
        assert_eq!(
            names(&table(300), &[], Some("er 299")),
            (
                ["Order 0", "+298", "Order 299"].map(String::from).into(),
                false
            )
        );
    }

    #[test]
    fn a_dialog_at_the_end_of_a_long_page_is_not_cut_off() {
        let mut lines: Vec<Line> = (0..900)
            .map(|number| line(0, "text", &format!("Sentence {number}")))
            .collect();
        lines.push(Line {
            floats: true,
            ..line(0, "button", "Close")
        });
        let (shown, is_cut) = names(&lines, &[], None);
        assert!(
            is_cut && shown.len() < 300 && shown[0] == "Close",
            "{shown:?}"
        );
    }
}
