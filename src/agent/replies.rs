//! JSON replies as the doer sees them, and as it reads from them.

use indexmap::IndexMap;
use serde_json::Value;

use super::doer::Doer;
use super::looks::cut;
use super::snapshot::LONGEST;
use crate::browser::JsonCall;
use crate::diagnostic::text_of;
use crate::locator::generator::put_back;
use crate::locator::similarity::mentions;
use crate::runner::pointer::{by_name, leaves};
use crate::runner::without_credentials;
use crate::skills::{Action, Step};
use crate::template::{Template, escape};

const LONGEST_REPLY: usize = 1200;
const MOST_PLACES: usize = 6;

impl Doer<'_, '_> {
    /// The site's own calls, the latest of each first.
    pub(super) async fn requests(&mut self) -> String {
        if let Some(page) = self.execution.page() {
            self.json_calls.extend(page.json_calls().await);
        }
        let (site, mut told) = (&self.execution.site, IndexMap::new());
        for JsonCall {
            method,
            url,
            body,
            reply,
        } in self
            .json_calls
            .iter()
            .rev()
            .filter(|call| site.owns(&call.url))
        {
            let body = body
                .as_ref()
                .map(|body| format!("\n  body: {}", cut(body, LONGEST_REPLY / 3)))
                .unwrap_or_default();
            told.entry(format!("{method} {}{body}", site.local(url)))
                .or_insert_with(|| {
                    let reply = without_credentials(reply);
                    format!(
                        "\n  reply: {}\n{}",
                        cut(&abridged(&reply).to_string(), LONGEST_REPLY),
                        self.places_of_outputs(&reply)
                    )
                });
        }
        let told: String = told
            .into_iter()
            .map(|(sent, reply)| sent + &reply)
            .collect();
        if told.is_empty() {
            "No page has made a JSON call.".into()
        } else {
            cut(&told, LONGEST)
        }
    }

    /// A long reply is cut, and perhaps before the part that matters.
    fn places_of_outputs(&self, reply: &Value) -> String {
        let leaves = leaves(reply);
        let places = self
            .execution
            .scope
            .outputs
            .iter()
            .flat_map(|(name, output)| {
                let equal = leaves
                    .iter()
                    .filter(move |(_, value)| text_of(value) == text_of(output))
                    .take(MOST_PLACES);
                equal.map(move |(pointer, _)| {
                    format!(
                        "  the value of `{name}` is at {}\n",
                        self.lasting(reply, pointer)
                    )
                })
            });
        places.collect()
    }

    /// The step that was just taken, reading items by their names where it read them by their places.
    pub(super) fn with_lasting_pointers(&self, mut step: Step) -> Step {
        if let (Action::Request(request), Some(reply)) =
            (&mut step.action, self.execution.last_reply())
        {
            let values = self
                .values()
                .into_iter()
                .map(|(value, expr)| (escape::json_pointer("", &value), expr))
                .collect();
            for pointer in request
                .read
                .values_mut()
                .filter(|pointer| pointer.is_literal())
            {
                *pointer = self
                    .lasting(reply, &pointer.outline(""))
                    .split_inclusive(['/', '='])
                    .flat_map(|piece| {
                        let word = piece.trim_end_matches('/');
                        let is_value =
                            IndexMap::contains_key(&values, word) && word.parse::<usize>().is_err();
                        if is_value {
                            put_back(piece, &values)
                        } else {
                            Template::literal(piece)
                        }
                        .parts()
                        .to_vec()
                    })
                    .collect();
            }
        }
        step
    }

    /// A name will do if it is one of this run's values, or if the owner wrote it.
    fn lasting(&self, reply: &Value, pointer: &str) -> String {
        let (skill, values) = (self.execution.skill, self.values());
        let written = skill
            .steps
            .iter()
            .fold(skill.contract().goal.clone(), |all, planned| {
                all + "\n" + &planned.step.describe()
            });
        by_name(reply, pointer, |name| {
            let words = name.trim_matches(|c: char| !c.is_alphanumeric());
            values.contains_key(name) || (words.len() > 2 && mentions(&written, words))
        })
    }
}

/// The start of a long list shows its shape.
fn abridged(value: &Value) -> Value {
    const SHOWN: usize = 3;
    match value {
        Value::Array(items) => {
            let more =
                (items.len() > SHOWN).then(|| format!("… {} more", items.len() - SHOWN).into());
            items.iter().take(SHOWN).map(abridged).chain(more).collect()
        }
        Value::Object(fields) => Value::Object(
            fields
                .iter()
                .map(|(key, value)| (key.clone(), abridged(value)))
                .collect(),
        ),
        other => other.clone(),
    }
}
