//! A field of a JSON reply has moved or has another name.

use serde_json::Value;

use super::{Amendment, Edit, Scene};
use crate::locator::generator::put_back;
use crate::repair::draft::Change;
use crate::repair::reading::{Sameness, compare_fields};
use crate::runner::Fault;
use crate::runner::pointer::{by_name, leaves, pointed};
use crate::skills::Action;
use crate::template::{Template, escape};

const MOST_TRIED: usize = 3;

pub struct MovedField;

#[async_trait::async_trait]
impl Edit for MovedField {
    async fn suggest(&self, scene: &Scene<'_>) -> Option<Vec<Amendment>> {
        let (origin, step) = scene
            .stuck()
            .filter(|_| matches!(scene.fault(), Some(Fault::Unreadable(_))))?;
        let (Action::Request(request), reply) = (&step.action, scene.trial.execution.last_reply()?)
        else {
            return None;
        };
        let missing = request.read.iter().filter(|(_, pointer)| {
            scene
                .text(pointer)
                .is_some_and(|pointer| pointed(reply, &pointer).is_none())
        });
        let homes: Vec<_> = missing
            .map(|(name, pointer)| (name, pointer, homes(scene, reply, pointer)))
            .collect();
        // Every missing field moves at once. Later tries vary the choice for those that have more than one home.
        let tries = homes
            .iter()
            .map(|(_, _, homes)| homes.len())
            .max()
            .filter(|_| homes.iter().all(|(_, _, homes)| !homes.is_empty()))?;
        let amendment = |attempt: usize| {
            let (mut new, mut told) = (request.clone(), Vec::new());
            for (name, old, homes) in &homes {
                new.read[*name] = homes[attempt.min(homes.len() - 1)].clone();
                told.push(format!("{old} is now {}", new.read[*name]));
            }
            Amendment::new(
                1.0 + 0.3 * attempt as f64,
                format!("In the reply, {}.", told.join(", and ")),
                [Change::Replace(origin, step.doing(Action::Request(new)))],
            )
        };
        Some((0..tries.min(MOST_TRIED)).map(amendment).collect())
    }
}

fn keys_in(pointer: &str) -> Vec<&str> {
    pointer
        .split('/')
        .filter_map(|segment| Some(segment.split_once('=')?.1))
        .collect()
}

/// Where the field may be now. Several homes are tried only when further cases can tell them apart.
fn homes(scene: &Scene, reply: &Value, pointer: &Template) -> Vec<Template> {
    let (old_reply, old_pointer) = (
        scene.old().and_then(|old| old.reply.as_ref()),
        scene.text(pointer).unwrap_or_default(),
    );
    let was = old_reply.and_then(|reply| pointed(reply, &old_pointer));
    let keys = keys_in(&old_pointer);
    let same_type = |value: &Value| {
        was.map_or(!value.is_object(), |was| {
            std::mem::discriminant(was) == std::mem::discriminant(value)
        })
    };
    let judged = leaves(reply)
        .into_iter()
        .filter(|(_, value)| same_type(value))
        .filter_map(|(new, value)| {
            // An item that was picked by its name must be so again, or a neighbour could take its place.
            let new = by_name(reply, &new, |value| {
                keys.contains(&escape::json_pointer("", value).as_str())
            });
            keys.iter()
                .all(|key| keys_in(&new).contains(key))
                .then_some(())?;
            let sameness = compare_fields(
                old_reply,
                scene.trial.memory.kinship,
                &old_pointer,
                &new,
                value,
            );
            Some((sameness.map_err(|why| scene.note(why)).ok()?, new))
        });
    let mut found: Vec<(Sameness, String)> = judged.collect();
    let best = found.iter().map(|(sameness, _)| *sameness).min();
    found.retain(|(sameness, _)| Some(*sameness) == best);
    let can_tell = was.is_some()
        && best != Some(Sameness::Unlabelled)
        && !scene.trial.patient.skill.contract().cases.is_empty();
    if found.len() > 1 && !can_tell {
        scene.note(format!(
            "{} fields of the reply could be {pointer}",
            found.len()
        ));
        return Vec::new();
    }
    let values = scene.values_in([pointer].into_iter());
    found
        .into_iter()
        .map(|(_, new)| put_back(&new, &values))
        .collect()
}
