//! Tells from the source which parts of an argument are fixed, and which are variables.

use std::sync::LazyLock;

use regex::Regex;
use tree_sitter::Node;

use super::calls::{CodeSite, Variable};
use super::syntax::{SourceFile, children_of};
use crate::template::{Expr, Template, TemplatePart, is_built_in, is_unreserved_name};

/// The methods whose texts find an element, in either language.
static LOCATOR_METHOD: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new("^(getBy|get_by_|locator$|filter$|frame_?[lL]ocator$|wait_?[fF]or_?[sS]elector$)")
        .expect("a fixed pattern")
});

/// The methods of a page that take a selector first, and whose locator's twin takes no text.
static SELECTOR_METHOD: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new("^(click|dblclick|hover|tap|check|uncheck|inner_?[tT]ext|text_?[cC]ontent|input_?[vV]alue)$").expect("a fixed pattern")
});

static WORD: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"[A-Za-z]\w*").expect("a fixed pattern"));

/// The first word in quotes, such as the name of the variable in `os.getenv("ZONE", "Europe")`.
static QUOTED_WORD: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?:env|environ|environ\.get)[(\[]["']([A-Za-z]\w*)"#).expect("a fixed pattern")
});

/// A stretch of a text in the source.
enum Piece<'a> {
    /// Fixed text, with its escapes as they are written.
    Fixed(&'a str),

    Expression(&'a str),
}

/// Turns the arguments of one call and its links into templates, and collects their variables.
#[derive(Default)]
pub(super) struct Templates {
    pub variables: Vec<Variable>,

    /// The source of the constants that were followed.
    pub constants: String,
}

impl Templates {
    /// Returns the template for the argument `node` of the call at `site`, which had this value.
    pub fn of(&mut self, file: &SourceFile, node: Node, site: &CodeSite, value: &str) -> Template {
        let constant = followed_constant(file, node);
        self.constants
            .extend(constant.map(|constant| file.text(constant)));

        let pieces = pieces_of(file, constant.unwrap_or(node));
        let Some(values) = values_of_expressions(&pieces, value) else {
            return self.variable(file.text(node), site, value).into();
        };

        let mut parts = Vec::new();
        let mut end = 0;
        for (expression, range) in values {
            parts.push(TemplatePart::Text(value[end..range.start].to_owned()));
            end = range.end;
            parts.push(TemplatePart::Value(self.variable(
                expression,
                site,
                &value[range],
            )));
        }
        parts.push(TemplatePart::Text(value[end..].to_owned()));
        Template::from_iter(parts)
    }

    fn variable(&mut self, expression: &str, site: &CodeSite, value: &str) -> Expr {
        let mut known = self.variables.iter();
        if let Some(same) =
            known.find(|known| known.expression == expression && known.value == value)
        {
            return Expr::Name(same.name.clone());
        }

        let mut name = name_for(expression);
        while self.variables.iter().any(|known| known.name == name) {
            name.push('_');
        }
        self.variables.push(Variable {
            name: name.clone(),
            expression: expression.to_owned(),
            value: value.to_owned(),
            site: site.clone(),
        });
        Expr::Name(name)
    }
}

/// Returns a name for an expression that a reader of the repair will recognise.
fn name_for(expression: &str) -> String {
    let before_arguments = expression.split(['(', '|', '?']).next().unwrap_or_default();
    let word = match QUOTED_WORD.captures(expression) {
        Some(groups) => groups.get(1),
        None => WORD.find_iter(before_arguments).last(),
    };
    let name = word.map_or("", |word| word.as_str()).to_lowercase();
    if is_unreserved_name(&name) && !is_built_in(&name) {
        name
    } else {
        "value".to_owned()
    }
}

fn pieces_of<'a>(file: &'a SourceFile, node: Node) -> Vec<Piece<'a>> {
    let children = children_of(node);
    let is_sum = node
        .child_by_field_name("operator")
        .is_some_and(|operator| operator.kind() == "+");

    match node.kind() {
        "regex" | "number" | "integer" => vec![Piece::Fixed(file.text(node))],
        "string_fragment" | "string_content" | "escape_sequence" => {
            vec![Piece::Fixed(file.text(node))]
        }
        "string_start" | "string_end" => Vec::new(),
        "template_substitution" | "interpolation" if children.len() == 1 => {
            vec![Piece::Expression(file.text(children[0]))]
        }
        "string" | "template_string" | "concatenated_string" | "parenthesized_expression" => {
            children
                .into_iter()
                .flat_map(|child| pieces_of(file, child))
                .collect()
        }
        _ if is_sum => children
            .into_iter()
            .flat_map(|child| pieces_of(file, child))
            .collect(),
        _ => match source_of_pattern(file, node) {
            Some(source) => pieces_of(file, source),
            None => vec![Piece::Expression(file.text(node))],
        },
    }
}

/// Returns the first argument of `new RegExp(…)` or `re.compile(…)`.
fn source_of_pattern<'a>(file: &SourceFile, node: Node<'a>) -> Option<Node<'a>> {
    let function = node
        .child_by_field_name("constructor")
        .or_else(|| node.child_by_field_name("function"))?;
    let arguments = children_of(node.child_by_field_name("arguments")?);
    match file.text(function) {
        "RegExp" | "re.compile" => arguments.first().copied(),
        _ => None,
    }
}

/// Finds each expression's share of `value`. Returns `None` if the fixed pieces are not in it.
fn values_of_expressions<'a>(
    pieces: &[Piece<'a>],
    value: &str,
) -> Option<Vec<(&'a str, std::ops::Range<usize>)>> {
    let mut expressions = Vec::new();
    let mut pattern = String::from("(?s)^");
    for piece in pieces {
        match piece {
            // A backslash may be an escape, or stand for itself.
            Piece::Fixed(text) => pattern += &regex::escape(text).replace(r"\\", r"\\?"),
            Piece::Expression(expression) => {
                pattern += "(.*?)";
                expressions.push(*expression);
            }
        }
    }
    if expressions.is_empty() {
        return Some(Vec::new());
    }

    let groups = Regex::new(&format!("{pattern}$")).ok()?.captures(value)?;
    let ranges = groups.iter().skip(1).flatten().map(|group| group.range());
    Some(expressions.into_iter().zip(ranges).collect())
}

/// Returns the text that a name stands for, if that is a constant of this file which only finds
/// elements. Any other name may also be typed or expected, and so is a variable.
pub fn followed_constant<'a>(file: &'a SourceFile, name: Node<'a>) -> Option<Node<'a>> {
    let is_name =
        |node: &Node| matches!(node.kind(), "identifier" | "shorthand_property_identifier");
    if !is_name(&name) {
        return None;
    }

    let mut definitions = Vec::new();
    for mention in file.nodes().into_iter().filter(is_name) {
        if file.text(mention) != file.text(name) {
            continue;
        }
        match defined_value(mention) {
            Some(value) => definitions.push(value),
            None if finds_element(file, mention) => {}
            None => return None,
        }
    }
    match definitions[..] {
        [value] if matches!(value.kind(), "string" | "template_string" | "regex") => Some(value),
        _ => None,
    }
}

/// Returns the value that a mention of a name is given, unless other files can import the name.
fn defined_value(mention: Node) -> Option<Node> {
    let parent = mention.parent()?;
    let (target, value) = match parent.kind() {
        "variable_declarator" => ("name", "value"),
        "assignment" => ("left", "right"),
        _ => return None,
    };
    let is_exported = parent.parent()?.parent()?.kind() == "export_statement";
    if is_exported || parent.child_by_field_name(target)? != mention {
        return None;
    }
    parent.child_by_field_name(value)
}

/// Returns whether a mention of a name is an argument, or an option, of a call that finds an element.
fn finds_element(file: &SourceFile, mention: Node) -> bool {
    file.calls().any(|call| {
        let is_first = call.argument(0) == Some(mention);
        if LOCATOR_METHOD.is_match(call.method()) {
            return is_first
                || ["name", "hasText"]
                    .iter()
                    .any(|name| call.option(name) == Some(mention));
        }
        let fills_by_selector = call.method() == "fill"
            && call
                .argument(1)
                .is_some_and(|value| value.kind() != "object");
        is_first && (SELECTOR_METHOD.is_match(call.method()) || fills_by_selector)
    })
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::*;
    use crate::diagnostic::Source;

    /// Returns the template of the first argument of the last call in a file.
    fn template_in(file: &str, source: &str, value: &str) -> String {
        let file = SourceFile::parse(Path::new(file), Source::new(file, source)).unwrap();
        let call = file
            .calls()
            .find(|call| call.method() == "locator")
            .unwrap();
        let template =
            Templates::default().of(&file, call.argument(0).unwrap(), &call.site(), value);
        template.to_string()
    }

    #[test]
    fn variables_stay_variables_and_a_constant_is_followed() {
        for (file, source, value, expected) in [
            ("a.ts", r"page.locator('it\'s')", "it's", "it's"),
            (
                "a.ts",
                "page.locator(`a[title=\"${row.name}\"]`)",
                "a[title=\"Ada\"]",
                "a[title=\"{{ name }}\"]",
            ),
            (
                "a.js",
                "page.locator('#row-' + id)",
                "#row-7",
                "#row-{{ id }}",
            ),
            (
                "a.js",
                r"page.locator(new RegExp(`^${label}\\b`))",
                r"^Zone\b",
                r"^{{ label }}\b",
            ),
            (
                "a.js",
                "page.locator(process.env.CITY || 'Hull')",
                "Hull",
                "{{ city }}",
            ),
            (
                "a.js",
                "const SAVE = '#save'; page.locator(SAVE)",
                "#save",
                "#save",
            ),
            (
                "a.js",
                "export const SAVE = '#save'; page.locator(SAVE)",
                "#save",
                "{{ save }}",
            ),
            (
                "a.js",
                "const ITEM = 'Tin'; page.locator(ITEM); box.fill(ITEM)",
                "Tin",
                "{{ item }}",
            ),
            (
                "a.py",
                "page.locator(f'#row-{number}')",
                "#row-7",
                "#row-{{ number }}",
            ),
            (
                "a.py",
                "page.locator(os.getenv('CITY', 'Hull'))",
                "Hull",
                "{{ city }}",
            ),
            (
                "a.py",
                "page.locator(re.compile(f'^{label}'))",
                "^Zone",
                "^{{ label }}",
            ),
            (
                "a.py",
                "SAVE = '#save'\npage.locator(SAVE)",
                "#save",
                "#save",
            ),
        ] {
            assert_eq!(template_in(file, source, value), expected, "{source}");
        }
    }
}
