//! The syntax tree of a user's source file, and the calls in it.

use std::collections::HashMap;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use itertools::Itertools;
use sha2::{Digest, Sha256};
use tree_sitter::{Node, Parser, Tree};

use super::calls::CodeSite;
use super::language::Language;
use super::protocol::Position;
use crate::diagnostic::{Source, SourceSpan};

const DIGEST_BYTES: usize = 8;

/// The builders of a locator that are attributes in Python, and have no parentheses.
const PYTHON_PROPERTIES: [&str; 4] = ["content_frame", "first", "last", "owner"];

const FUNCTION_KINDS: [&str; 7] = [
    "arrow_function",
    "function_declaration",
    "function_definition",
    "function_expression",
    "generator_function_declaration",
    "lambda",
    "method_definition",
];

/// The source files of a project, each parsed when it is first asked for.
pub struct SourceFiles {
    dir: PathBuf,
    relative_dir: PathBuf,
    parsed: HashMap<PathBuf, Option<Arc<SourceFile>>>,
}

impl SourceFiles {
    /// `relative_dir` is the path of `dir` from the workspace's root.
    pub fn new(dir: &Path, relative_dir: &Path) -> Self {
        Self {
            dir: dir.to_owned(),
            relative_dir: relative_dir.to_owned(),
            parsed: HashMap::new(),
        }
    }

    pub fn dir(&self) -> &Path {
        &self.dir
    }

    /// Returns a file of the project, by its absolute path or its path from the project's folder.
    pub fn get(&mut self, path: &Path) -> Option<Arc<SourceFile>> {
        let path = self.dir.join(path).strip_prefix(&self.dir).ok()?.to_owned();
        let read = || {
            let text = Source::read(&self.dir, path.to_str()?).ok()??.text.clone();
            let source = Source::new(self.relative_dir.join(&path).to_str()?, text);
            SourceFile::parse(&path, source).map(Arc::new)
        };
        self.parsed.entry(path.clone()).or_insert_with(read).clone()
    }

    /// Returns a line of a file, without its indentation, for an error to point at.
    pub fn line(&mut self, path: &Path, line: usize) -> Option<SourceSpan> {
        let file = self.get(path)?;
        let text = &file.source.text;

        let lines = text.split_inclusive('\n');
        let start: usize = lines.clone().take(line.checked_sub(1)?).map(str::len).sum();
        let content = text[start..].lines().next()?;
        let indentation = content.len() - content.trim_start().len();
        Some(
            file.source
                .at(&(start + indentation..start + content.len())),
        )
    }
}

pub struct SourceFile {
    /// The path from the project's folder.
    pub path: PathBuf,

    pub source: Arc<Source>,
    pub language: Language,
    tree: Tree,
}

impl SourceFile {
    pub fn parse(path: &Path, source: Arc<Source>) -> Option<Self> {
        let language = Language::of_file(path)?;
        let is_typescript = matches!(path.extension()?.to_str()?, "ts" | "cts" | "mts");
        let grammar = match language {
            Language::Python => tree_sitter_python::LANGUAGE,
            Language::JavaScript if is_typescript => tree_sitter_typescript::LANGUAGE_TYPESCRIPT,
            // This grammar covers plain JavaScript too.
            Language::JavaScript => tree_sitter_typescript::LANGUAGE_TSX,
        };

        let mut parser = Parser::new();
        parser.set_language(&grammar.into()).ok()?;
        Some(Self {
            path: path.to_owned(),
            tree: parser.parse(&source.text, None)?,
            source,
            language,
        })
    }

    pub fn text(&self, node: Node) -> &str {
        &self.source.text[node.byte_range()]
    }

    /// Returns every node, each before those inside it.
    pub fn nodes(&self) -> Vec<Node<'_>> {
        let mut nodes = Vec::new();
        let mut pending = vec![self.tree.root_node()];
        while let Some(node) = pending.pop() {
            nodes.push(node);
            pending.extend(children_of(node).into_iter().rev());
        }
        nodes
    }

    pub fn calls(&self) -> impl Iterator<Item = MethodCall<'_>> {
        let nodes = self.nodes().into_iter();
        nodes.filter_map(|node| MethodCall::of(self, node))
    }

    /// Returns the call at a position that a runner has reported. `method` has its JavaScript name.
    pub(super) fn call_at(
        &self,
        position: &Position,
        method: Option<&str>,
    ) -> Option<MethodCall<'_>> {
        let row = position.line.checked_sub(1)?;
        let name = method.map(|method| self.spell(method));

        self.calls()
            .filter(|call| name.as_ref().is_none_or(|name| call.method() == name))
            .filter(|call| {
                (call.node.start_position().row..=call.node.end_position().row).contains(&row)
            })
            .min_by_key(|call| {
                let is_on_other_line = call.name.start_position().row != row;
                (
                    is_on_other_line,
                    call.reported_column().abs_diff(position.column),
                )
            })
    }

    /// Returns the call that a baseline has recorded, although lines may have moved since.
    pub fn call_of(&self, site: &CodeSite) -> Option<MethodCall<'_>> {
        self.calls()
            .filter(|call| call.digest() == site.digest)
            .nth(site.occurrence)
    }

    /// Returns a JavaScript name of Playwright's as this file's language spells it.
    pub fn spell(&self, name: &str) -> String {
        match self.language {
            Language::JavaScript => name.to_owned(),
            Language::Python => snake_case(name),
        }
    }

    /// Returns whether the file has something that its grammar does not allow.
    pub fn has_error(&self) -> bool {
        self.tree.root_node().has_error()
    }
}

/// A call such as `receiver.name(arguments)`.
#[derive(Clone, Copy)]
pub struct MethodCall<'a> {
    pub file: &'a SourceFile,
    pub node: Node<'a>,
    pub receiver: Node<'a>,
    pub name: Node<'a>,

    /// The arguments with their parentheses. A property of Python has none.
    pub arguments: Option<Node<'a>>,
}

impl<'a> MethodCall<'a> {
    fn of(file: &'a SourceFile, node: Node<'a>) -> Option<Self> {
        let member = match node.kind() {
            "call" | "call_expression" => node.child_by_field_name("function")?,
            "attribute" => node,
            _ => return None,
        };
        let name = member
            .child_by_field_name("property")
            .or_else(|| member.child_by_field_name("attribute"))?;
        if member == node && !PYTHON_PROPERTIES.contains(&file.text(name)) {
            return None;
        }

        Some(Self {
            file,
            node,
            receiver: member.child_by_field_name("object")?,
            name,
            arguments: node.child_by_field_name("arguments"),
        })
    }

    pub fn method(&self) -> &'a str {
        self.file.text(self.name)
    }

    /// Returns the bytes of the name and the arguments, without the receiver.
    pub fn own_range(&self) -> Range<usize> {
        self.name.start_byte()..self.node.end_byte()
    }

    /// Returns every argument, Python's keyword arguments too.
    pub fn all_arguments(&self) -> Vec<Node<'a>> {
        self.arguments.map(children_of).unwrap_or_default()
    }

    /// Returns the positional argument with this index.
    pub fn argument(&self, index: usize) -> Option<Node<'a>> {
        let argument = self.all_arguments().get(index).copied();
        argument.filter(|argument| argument.kind() != "keyword_argument")
    }

    /// Returns the value of an option, by its JavaScript name.
    pub fn option(&self, name: &str) -> Option<Node<'a>> {
        let name = self.file.spell(name);
        let mut options = self.all_arguments();
        if let Some(object) = options.last().filter(|last| last.kind() == "object") {
            options = children_of(*object);
        }

        options.into_iter().find_map(|option| {
            let (key, value) = match option.kind() {
                "pair" => (
                    option.child_by_field_name("key")?,
                    option.child_by_field_name("value")?,
                ),
                "keyword_argument" => (
                    option.child_by_field_name("name")?,
                    option.child_by_field_name("value")?,
                ),
                "shorthand_property_identifier" => (option, option),
                _ => return None,
            };
            (self.file.text(key).trim_matches(['"', '\'']) == name).then_some(value)
        })
    }

    pub fn site(&self) -> CodeSite {
        let digest = self.digest();
        let same_calls = self.file.calls().filter(|call| call.digest() == digest);
        CodeSite {
            file: self.file.path.clone(),
            line: self.name.start_position().row + 1,
            occurrence: same_calls.take_while(|call| call.node != self.node).count(),
            digest,
        }
    }

    /// Returns a hash of the call's text, whatever its layout.
    fn digest(&self) -> String {
        let text = self.file.text(self.node).split_whitespace().join("");
        hex::encode(&Sha256::digest(text)[..DIGEST_BYTES])
    }

    /// Returns the column that a [`Position`] would have for this call.
    fn reported_column(&self) -> usize {
        if self.file.language == Language::Python {
            return self.node.end_position().column;
        }
        let start = self.name.start_byte();
        let line_start = start - self.name.start_position().column;
        self.file.source.text[line_start..start]
            .encode_utf16()
            .count()
            + 1
    }
}

/// Returns a node's named children, without comments.
pub(super) fn children_of(node: Node) -> Vec<Node> {
    let mut cursor = node.walk();
    let children = node.named_children(&mut cursor);
    children.filter(|child| child.kind() != "comment").collect()
}

/// Returns the nearest function around a node.
pub fn enclosing_function(node: Node) -> Option<Node> {
    let mut ancestors = std::iter::successors(node.parent(), Node::parent);
    ancestors.find(|ancestor| FUNCTION_KINDS.contains(&ancestor.kind()))
}

fn snake_case(name: &str) -> String {
    let mut spelled = String::new();
    for character in name.chars() {
        if character.is_ascii_uppercase() {
            spelled.push('_');
        }
        spelled.push(character.to_ascii_lowercase());
    }
    spelled
}
