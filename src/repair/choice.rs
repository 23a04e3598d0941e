//! Asks a model once to choose the element that a step has lost, before a whole agent is started.

use itertools::Itertools;
use serde_json::json;

use super::job::Job;
use super::search::Summary;
use crate::agent::AgentContext;
use crate::browser::Element;
use crate::model::ModelError;

/// Returns the element that the model chooses for the step at which search stopped.
///
/// No model is called if there is nothing to choose from, or no baseline to judge a choice by.
pub async fn choose_element(
    job: &Job<'_>,
    agent_context: &AgentContext,
    summary: &Summary,
) -> Result<Option<Element>, ModelError> {
    let elements: Vec<&Element> = summary
        .elements
        .iter()
        .filter(|element| !summary.has_ruled_out(element))
        .collect();
    let (Some(step), Some(old)) = (&summary.step, &summary.old_element) else {
        return Ok(None);
    };
    if step.changed || elements.is_empty() {
        return Ok(None);
    }

    job.report_progress("asking a model to choose among the candidates");
    let mut lines = (1..)
        .zip(&elements)
        .map(|(number, element)| format!("{number}. {}", element.with_place()));
    let brief = json!({
        "goal": job.skill().contract().goal,
        "step": step.step().describe(),
        "old": old.with_place(),
        "candidates": lines.join("\n"),
    });
    let Ok(mut chat) = agent_context
        .prompts
        .start_chat("chooser", &brief, &["choose"])
    else {
        return Ok(None);
    };
    let reply = agent_context
        .doer
        .reply(&mut chat, &agent_context.meter)
        .await?;

    let number = reply
        .calls
        .first()
        .and_then(|call| call.argument("number")?.as_u64());
    let chosen =
        number.and_then(|number| elements.get(usize::try_from(number).ok()?.checked_sub(1)?));
    Ok(chosen.map(|&element| element.clone()))
}
