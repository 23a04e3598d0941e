//! Runs the ranker that repairs use on elements from real redesigns, or fits its weights to them.
//!
//! With no argument it reads a line for each site, `{"candidates": […], "queries": [{"target", "without"}…]}`,
//! and answers each query with `{"ranked": […], "sure": bool}`. With `fit`, see `fit.rs`.

mod fit;

use std::error::Error;
use std::io::stdin;

use serde::Deserialize;
use skillkeeper::internals::{Element, ranker};

/// An element as the Similo data set records it.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Record {
    tag: String,
    id: String,
    name: String,
    class: String,
    href: String,
    alt: String,
    text: String,
    near: Vec<String>,
    is_button: bool,
    xpath: String,
    idxpath: String,
    x: i32,
    y: i32,
    width: i32,
    height: i32,
}

#[derive(Deserialize)]
struct Site {
    candidates: Vec<Record>,
    queries: Vec<Query>,
}

#[derive(Deserialize)]
struct Query {
    target: Record,
    without: Vec<usize>,
}

impl From<&Record> for Element {
    fn from(record: &Record) -> Self {
        let tag = record.tag.to_lowercase();
        let attributes = [
            ("id", &record.id),
            ("name", &record.name),
            ("href", &record.href),
            ("alt", &record.alt),
        ];
        let attributes = attributes
            .into_iter()
            .filter(|(_, value)| !value.is_empty());
        Self {
            role: if record.is_button {
                "button".into()
            } else {
                tag.clone()
            },
            tag,
            text: record.text.clone(),
            attributes: attributes
                .map(|(name, value)| (name.to_owned(), value.clone()))
                .collect(),
            classes: record.class.split_whitespace().map(String::from).collect(),
            near: record.near.clone(),
            path: record.xpath.clone(),
            anchored_path: record.idxpath.clone(),
            place: [record.x, record.y, record.width, record.height],
            visible: true,
            ..Self::default()
        }
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    if std::env::args().nth(1).as_deref() == Some("fit") {
        return fit::run();
    }
    for line in stdin().lines() {
        let site: Site = serde_json::from_str(&line?)?;
        let all: Vec<Element> = site.candidates.iter().map(Element::from).collect();
        for Query { target, without } in &site.queries {
            let (indexes, present): (Vec<usize>, Vec<&Element>) = all
                .iter()
                .enumerate()
                .filter(|(at, _)| !without.contains(at))
                .unzip();
            let ranked = ranker::rank(&target.into(), &present, |_| false);
            let order: Vec<usize> = ranked.iter().map(|ranked| indexes[ranked.index]).collect();
            println!(
                "{}",
                serde_json::json!({"ranked": order, "sure": ranked.first().is_some_and(|best| best.is_sure())})
            );
        }
    }
    Ok(())
}
