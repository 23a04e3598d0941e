//! Chooses which lines of a page fit into a snapshot.

use crate::browser::OutlineLine;
use crate::locator::similarity::mentions;

/// The size limit of a snapshot.
pub const MAX_SNAPSHOT_CHARS: usize = 8000;

/// How many items of a list are shown whatever they say, when a page is too long.
const LEADING_ITEMS: usize = 5;

/// The roles of the items of a list, a table or a feed.
const ITEM_ROLES: [&str; 5] = ["row", "listitem", "article", "option", "treeitem"];

/// More links in a row than this count as a list.
const LINK_LIST_THRESHOLD: usize = 20;

/// The roles of groups that matter even if they have no name and at most one child.
const SIGNIFICANT_ROLES: [&str; 7] = [
    "dialog",
    "alert",
    "status",
    "link",
    "button",
    "clickable",
    "columnheader",
];

// Sizes are estimated before refs are assigned and gaps are written.
const TYPICAL_REF_NUMBER: usize = 999;
const GAP_CHARS: usize = 14;
const INDENT_CHARS: usize = 2;

/// The lines that a snapshot shows.
pub(super) struct Outline {
    pub entries: Vec<Entry>,

    /// Whether anything was left out for lack of room.
    pub is_cut: bool,
}

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Entry {
    /// The page's line at this index.
    Line { index: usize, depth: usize },

    /// A note in place of this many list items.
    Gap { count: usize, depth: usize },
}

/// A line, by its index, with the lines nested in it.
struct Node {
    index: usize,
    children: Vec<Node>,
}

/// Which items of a list are shown. The texts are in lower case.
enum ItemFilter {
    All,

    /// The first few items, and those that mention one of these texts as whole words.
    Mentioning(Vec<String>),

    /// The first item, and those that contain this text.
    Containing(String),
}

impl Outline {
    /// Chooses the lines to show.
    ///
    /// With `containing`, lists keep only the items with that text. Otherwise lists are thinned out
    /// only if the page is too long, and keep the items that mention one of `hints`. What is still
    /// too long is cut off at the end.
    pub fn new(lines: &[&OutlineLine], hints: &[String], containing: Option<&str>) -> Self {
        let tree = build_tree(lines, &mut 0, 0);
        let flatten = |filter| Flattener { lines, filter }.flatten(&tree);

        let mut entries = match containing {
            Some(text) => flatten(ItemFilter::Containing(text.to_lowercase())),
            None => flatten(ItemFilter::All),
        };
        if fits(&entries, lines) {
            return Self {
                entries,
                is_cut: false,
            };
        }

        if containing.is_none() {
            let hints = hints.iter().map(|hint| hint.to_lowercase()).collect();
            entries = flatten(ItemFilter::Mentioning(hints));
        }

        // What floats over the page, such as a dialog, moves to the front to survive the cut.
        if !fits(&entries, lines) {
            entries.sort_by_key(|entry| !entry.is_floating(lines));
        }

        let mut used_chars = 0;
        entries.retain(|entry| {
            used_chars += entry.size(lines);
            used_chars <= MAX_SNAPSHOT_CHARS
        });
        Self {
            entries,
            is_cut: true,
        }
    }
}

impl Entry {
    /// Estimates how many characters the entry takes, with its line break.
    fn size(&self, lines: &[&OutlineLine]) -> usize {
        match *self {
            Self::Line { index, depth } => {
                let indented = OutlineLine {
                    depth,
                    ..lines[index].clone()
                };
                indented.render(Some(TYPICAL_REF_NUMBER)).chars().count() + 1
            }
            Self::Gap { depth, .. } => INDENT_CHARS * depth + GAP_CHARS,
        }
    }

    fn is_floating(&self, lines: &[&OutlineLine]) -> bool {
        matches!(self, Self::Line { index, .. } if lines[*index].is_floating)
    }
}

fn fits(entries: &[Entry], lines: &[&OutlineLine]) -> bool {
    let size: usize = entries.iter().map(|entry| entry.size(lines)).sum();
    size <= MAX_SNAPSHOT_CHARS
}

/// Nests the lines from `next` on, for as long as they are at least `depth` deep.
fn build_tree(lines: &[&OutlineLine], next: &mut usize, depth: usize) -> Vec<Node> {
    let mut nodes = Vec::new();
    while let Some(line) = lines.get(*next)
        && line.depth >= depth
    {
        let index = *next;
        *next += 1;
        let children = build_tree(lines, next, line.depth + 1);

        // A plain group with at most one child adds nothing, so the child takes its place.
        if is_plain_group(line) && children.len() <= 1 {
            nodes.extend(children);
        } else {
            nodes.push(Node { index, children });
        }
    }
    nodes
}

fn is_plain_group(line: &OutlineLine) -> bool {
    line.is_group
        && line.name.is_empty()
        && line.states.is_empty()
        && !SIGNIFICANT_ROLES.contains(&line.role.as_str())
}

/// Turns a tree back into entries, with gaps for the list items that its filter leaves out.
struct Flattener<'a> {
    lines: &'a [&'a OutlineLine],
    filter: ItemFilter,
}

impl Flattener<'_> {
    fn flatten(&self, tree: &[Node]) -> Vec<Entry> {
        let mut entries = Vec::new();
        self.add_nodes(tree, 0, &mut entries);
        entries
    }

    fn add_nodes(&self, nodes: &[Node], depth: usize, entries: &mut Vec<Entry>) {
        for siblings in nodes.chunk_by(|left, right| self.role(left) == self.role(right)) {
            let role = self.role(&siblings[0]);
            let is_list = ITEM_ROLES.contains(&role)
                || (role == "link" && siblings.len() > LINK_LIST_THRESHOLD);

            for (position, node) in siblings.iter().enumerate() {
                if !is_list || self.shows_item(node, position) {
                    entries.push(Entry::Line {
                        index: node.index,
                        depth,
                    });
                    self.add_nodes(&node.children, depth + 1, entries);
                } else {
                    add_to_gap(entries, depth);
                }
            }
        }
    }

    fn shows_item(&self, item: &Node, position: usize) -> bool {
        match &self.filter {
            ItemFilter::All => true,
            ItemFilter::Mentioning(hints) => {
                let has_hint = |name: &str| hints.iter().any(|hint| mentions(name, hint));
                position < LEADING_ITEMS || self.any_name(item, &has_hint)
            }
            ItemFilter::Containing(text) => {
                let has_text = |name: &str| mentions(name, text) || name.contains(text.as_str());
                position == 0 || self.any_name(item, &has_text)
            }
        }
    }

    /// Returns whether the lower-case name of a node, or of any node in it, passes a test.
    fn any_name(&self, node: &Node, test: &impl Fn(&str) -> bool) -> bool {
        test(&self.lines[node.index].name.to_lowercase())
            || node.children.iter().any(|child| self.any_name(child, test))
    }

    fn role(&self, node: &Node) -> &str {
        &self.lines[node.index].role
    }
}

/// Counts one more omitted item, in the last entry if that is a gap at the same depth.
fn add_to_gap(entries: &mut Vec<Entry>, depth: usize) {
    match entries.last_mut() {
        Some(Entry::Gap {
            count,
            depth: gap_depth,
        }) if *gap_depth == depth => *count += 1,
        _ => entries.push(Entry::Gap { count: 1, depth }),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn line(depth: usize, role: &str, name: &str) -> OutlineLine {
        OutlineLine {
            depth,
            role: role.into(),
            name: name.into(),
            is_group: name.is_empty(),
            ..OutlineLine::default()
        }
    }

    fn table(rows: usize) -> Vec<OutlineLine> {
        let mut lines = vec![line(0, "table", "")];
        for number in 0..rows {
            lines.push(line(1, "row", ""));
            lines.push(line(2, "cell", &format!("Order {number}")));
            lines.push(line(2, "cell", "Paid"));
        }
        lines
    }

    /// Returns the distinctive names that are shown, with `+N` for a gap, and whether it was cut.
    fn shown_names(
        lines: &[OutlineLine],
        hints: &[String],
        containing: Option<&str>,
    ) -> (Vec<String>, bool) {
        let outline = Outline::new(&Vec::from_iter(lines), hints, containing);

        let mut names = Vec::new();
        for entry in outline.entries {
            match entry {
                Entry::Line { index, .. } => names.push(lines[index].name.clone()),
                Entry::Gap { count, .. } => names.push(format!("+{count}")),
            }
        }
        names.retain(|name| !name.is_empty() && name != "Paid");
        (names, outline.is_cut)
    }

    #[test]
    fn a_long_table_keeps_its_first_rows_and_the_one_about_the_input() {
        let (names, _) = shown_names(&table(20), &[], None);
        assert_eq!(names.len(), 20);

        let (names, is_cut) = shown_names(&table(300), &["order 150".into()], None);
        assert_eq!(names[4..], ["Order 4", "+145", "Order 150", "+149"]);
        assert!(is_cut);

        let (names, is_cut) = shown_names(&table(300), &[], Some("er 299"));
        assert_eq!(names, ["Order 0", "+298", "Order 299"]);
        assert!(!is_cut);
    }

    #[test]
    fn a_dialog_at_the_end_of_a_long_page_is_not_cut_off() {
        let mut lines: Vec<OutlineLine> = (0..900)
            .map(|number| line(0, "text", &format!("Sentence {number}")))
            .collect();
        lines.push(OutlineLine {
            is_floating: true,
            ..line(0, "button", "Close")
        });

        let (names, is_cut) = shown_names(&lines, &[], None);
        assert!(is_cut);
        assert!(names.len() < 300, "{names:?}");
        assert_eq!(names[0], "Close");
    }
}
