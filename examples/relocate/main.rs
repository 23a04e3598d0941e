//! Runs the matcher that repairs use on elements from real redesigns, or fits its weights to them.
//!
//! With no argument, the program reads a line for each site,
//! `{"candidates": […], "queries": [{"target", "without"}…]}`, and answers each query with
//! `{"ranked": […], "sure": bool}`. For the argument `fit`, see `fit.rs`.

mod fit;
mod similo;

use std::error::Error;
use std::io::stdin;

use serde::Deserialize;
use serde_json::{Value, json};
use skillkeeper::internals::{Element, matcher};

use crate::similo::SimiloElement;

#[derive(Deserialize)]
struct Site {
    /// The elements of the page after its redesign.
    candidates: Vec<SimiloElement>,

    queries: Vec<Query>,
}

#[derive(Deserialize)]
struct Query {
    /// The element to find, as it was before the redesign.
    target: SimiloElement,

    /// The indexes of the candidates to leave out.
    without: Vec<usize>,
}

fn main() -> Result<(), Box<dyn Error>> {
    if std::env::args().nth(1).as_deref() == Some("fit") {
        return fit::run();
    }

    for line in stdin().lines() {
        let site: Site = serde_json::from_str(&line?)?;
        let candidates: Vec<Element> = site.candidates.iter().map(Element::from).collect();
        for query in &site.queries {
            println!("{}", answer(query, &candidates));
        }
    }
    Ok(())
}

fn answer(query: &Query, candidates: &[Element]) -> Value {
    let mut remaining = Vec::new();
    let mut original_indexes = Vec::new();
    for (index, candidate) in candidates.iter().enumerate() {
        if !query.without.contains(&index) {
            remaining.push(candidate);
            original_indexes.push(index);
        }
    }

    let ranking = matcher::rank(&Element::from(&query.target), &remaining);
    let order: Vec<usize> = ranking
        .iter()
        .map(|ranked| original_indexes[ranked.index])
        .collect();
    let is_sure = ranking.first().is_some_and(|best| best.is_sure());
    json!({"ranked": order, "sure": is_sure})
}
