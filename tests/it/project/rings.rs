//! Finds rings of source files that import each other.
//!
//! A file imports another if a path in its code leads there, either directly or through the `use`
//! declarations of a `mod.rs`. Test code does not count. Glob re-exports are not followed, and a
//! path in an inline module is read as if it stood at the top of its file.

use std::collections::{BTreeMap, BTreeSet};

use super::paths::{RustPath, Usage, paths_in, production_tokens};

/// The text of each file, by its path from `src/`.
pub type Sources = BTreeMap<String, String>;

/// For each file, the files that it imports.
pub type ImportGraph<'a> = BTreeMap<&'a str, BTreeSet<&'a str>>;

/// A module's place in the crate, such as `["store", "sled"]`. The crate's root is empty.
type ModulePath<'a> = Vec<&'a str>;

type Modules<'a> = BTreeMap<ModulePath<'a>, Module<'a>>;

struct Module<'a> {
    file: &'a str,
    paths: Vec<RustPath<'a>>,
}

impl Module<'_> {
    /// Returns whether the file is one whose job is to declare modules and re-export their items.
    fn is_index(&self) -> bool {
        self.file == "lib.rs" || self.file.ends_with("/mod.rs")
    }
}

/// Returns each group of files that all reach each other, with the imports inside that group.
pub fn find_rings(sources: &Sources) -> BTreeSet<ImportGraph<'_>> {
    let graph = import_graph(&load_modules(sources));
    let reachable: ImportGraph = graph
        .keys()
        .map(|&file| (file, reachable_from(file, &graph)))
        .collect();

    let mut rings = BTreeSet::new();
    for (file, reached) in &reachable {
        let mut members = reached.clone();
        members.retain(|other| reachable[other].contains(file));

        let mut ring = ImportGraph::new();
        for &member in &members {
            ring.insert(member, &graph[member] & &members);
        }
        if !ring.is_empty() {
            rings.insert(ring);
        }
    }
    rings
}

/// Follows `mod` declarations from `lib.rs`, which leaves out the files that only tests declare.
fn load_modules(sources: &Sources) -> Modules<'_> {
    let mut modules = Modules::new();
    let mut pending = vec![ModulePath::new()];

    while let Some(module_path) = pending.pop() {
        let (file, text) = source_of(&module_path, sources);
        let tokens = production_tokens(text);
        for window in tokens.windows(3) {
            if let ["mod", child, ";"] = *window {
                pending.push([module_path.as_slice(), &[child]].concat());
            }
        }

        let paths = paths_in(&tokens);
        modules.insert(module_path, Module { file, paths });
    }
    modules
}

/// Returns the name and the text of a module's file.
fn source_of<'a>(module_path: &[&str], sources: &'a Sources) -> (&'a String, &'a String) {
    let stem = if module_path.is_empty() {
        "lib".to_owned()
    } else {
        module_path.join("/")
    };
    sources
        .get_key_value(&format!("{stem}.rs"))
        .or_else(|| sources.get_key_value(&format!("{stem}/mod.rs")))
        .unwrap_or_else(|| panic!("the module {stem} has no file"))
}

fn import_graph<'a>(modules: &Modules<'a>) -> ImportGraph<'a> {
    let mut graph = ImportGraph::new();
    for (module_path, module) in modules {
        let mut imported = BTreeSet::new();
        for path in &module.paths {
            // A re-export counts against the files that use it, and not against the index.
            if module.is_index() && path.usage == Usage::ReExport {
                continue;
            }
            if let Some(file) = resolve(&path.segments, module_path, modules)
                && file != module.file
            {
                imported.insert(file);
            }
        }
        graph.insert(module.file, imported);
    }
    graph
}

/// Returns the file that a path leads to from the module `start`, or `None` for another crate.
fn resolve<'a>(segments: &[&'a str], start: &[&'a str], modules: &Modules<'a>) -> Option<&'a str> {
    let mut current = start.to_vec();

    for (position, &segment) in segments.iter().enumerate() {
        let child = [current.as_slice(), &[segment]].concat();
        match segment {
            "crate" => current.clear(),
            "self" => {}
            "super" => {
                current.pop();
            }
            _ if modules.contains_key(&child) => current = child,
            _ if position == 0 => return None,
            _ => {
                // The segment is an item. An index may have taken it from another file.
                let module = &modules[&current];
                let mut paths = module.paths.iter();
                if module.is_index()
                    && let Some(import) =
                        paths.find(|path| path.usage != Usage::Inline && path.name == segment)
                {
                    let full_path = [&import.segments, &segments[position + 1..]].concat();
                    return resolve(&full_path, &current, modules);
                }
                break;
            }
        }
    }
    Some(modules[&current].file)
}

/// Returns the files that `start` imports, at any depth. It is among them only if it is in a ring.
fn reachable_from<'a>(start: &str, graph: &ImportGraph<'a>) -> BTreeSet<&'a str> {
    let mut reached = BTreeSet::new();
    let mut pending: Vec<&str> = graph[start].iter().copied().collect();
    while let Some(file) = pending.pop() {
        if reached.insert(file) {
            pending.extend(&graph[file]);
        }
    }
    reached
}

/// Returns a small crate in which `cart.rs` imports `item.rs` through a re-export.
fn shop_with_item_file(item: &str) -> Sources {
    let files = [
        ("lib.rs", "mod shop;"),
        (
            "shop/mod.rs",
            "mod cart; mod item; pub use cart::Cart; pub use item::Item as Product;",
        ),
        (
            "shop/cart.rs",
            "use crate::shop::{\n    Product,\n};\npub struct Cart(Product);",
        ),
        ("shop/item.rs", item),
    ];
    files
        .map(|(name, text)| (name.to_owned(), text.to_owned()))
        .into()
}

#[test]
fn a_ring_is_found_through_re_exports_and_inline_paths() {
    let ring = ImportGraph::from([
        ("shop/cart.rs", BTreeSet::from(["shop/item.rs"])),
        ("shop/item.rs", BTreeSet::from(["shop/cart.rs"])),
    ]);

    for item in [
        "use super::Cart;",
        "pub struct Item(Box<crate::shop::cart::Cart>);",
    ] {
        let sources = shop_with_item_file(item);
        assert_eq!(
            find_rings(&sources),
            BTreeSet::from([ring.clone()]),
            "{item}"
        );
    }
}

#[test]
fn comments_strings_and_tests_make_no_ring() {
    let sources = shop_with_item_file(
        r#"
        /// Goes into a [`super::Cart`].
        pub(super) struct Item;
        const HINT: &str = "see super::Cart";

        #[cfg(test)]
        mod tests {
            use crate::shop::Cart;
        }
        "#,
    );
    assert_eq!(find_rings(&sources), BTreeSet::new());
}
