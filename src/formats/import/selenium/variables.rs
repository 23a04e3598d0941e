//! `${name}`: what each stands for at this point of a test.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::skills::Transcript;
use crate::template::{Expr, Part, Template};

static VARIABLE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\$\{([^{}]+)\}").expect("a fixed pattern"));

/// A test may store twice under one name. Each is then an input or an output of its own.
#[derive(Default)]
pub struct Variables {
    pub known: HashMap<String, Template>,
    /// Those that another test, or a command that was skipped, would have set.
    pub unset: Vec<String>,
}

pub fn names_in(text: &str) -> impl Iterator<Item = &str> {
    VARIABLE
        .captures_iter(text)
        .map(|found| found.extract::<1>().1[0])
}

impl Variables {
    pub fn template(&mut self, text: &str, transcript: &mut Transcript) -> Template {
        let (mut parts, mut done) = (Vec::new(), 0);
        for found in VARIABLE.find_iter(text) {
            parts.push(Part::Text(text[done..found.start()].to_owned()));
            parts.extend(
                self.value(&text[found.start() + 2..found.end() - 1], transcript)
                    .parts()
                    .to_vec(),
            );
            done = found.end();
        }
        parts
            .into_iter()
            .chain([Part::Text(text[done..].to_owned())])
            .collect()
    }

    /// With the present value of each input in its place.
    pub fn spelled_out(&self, text: &str, transcript: &Transcript) -> String {
        let value = |found: &Captures| {
            let input = self
                .known
                .get(&found[1])
                .and_then(name_of)
                .and_then(|name| transcript.sketch.inputs.get(name));
            input
                .filter(|value| !value.is_empty())
                .map_or_else(|| found[0].to_owned(), Clone::clone)
        };
        VARIABLE.replace_all(text, value).into_owned()
    }

    /// A value reaches a script in `inputs`, and is never spliced into its source.
    pub fn script(&mut self, source: &str, transcript: &mut Transcript) -> Result<String, String> {
        let mut refused = None;
        let source = VARIABLE.replace_all(source, |found: &Captures| {
            match name_of(&self.value(&found[1], transcript)) {
                Some(name) => format!("inputs.{name}"),
                None => refused
                    .insert(format!("a script cannot be given `{}`", &found[1]))
                    .clone(),
            }
        });
        refused.map_or(Ok(source.into_owned()), Err)
    }

    fn value(&mut self, name: &str, transcript: &mut Transcript) -> Template {
        let declare = || {
            let input = transcript.input(name, "");
            self.unset.push(input.to_string());
            input.into()
        };
        self.known
            .entry(name.to_owned())
            .or_insert_with(declare)
            .clone()
    }
}

/// Of the one input or output that a template is.
pub fn name_of(template: &Template) -> Option<&str> {
    match template.parts() {
        [Part::Value(Expr::Name(name))] => Some(name),
        _ => None,
    }
}
