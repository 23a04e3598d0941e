//! Finds a step that has an input's value where it needs the input's template. Such a route passes
//! today, and does the wrong thing for other inputs.

use crate::locator::generator::is_short_value;
use crate::locator::similarity::mentions;
use crate::repair::baseline::MIN_DISTINCTIVE_LENGTH;
use crate::repair::candidate::{CandidateStep, old_steps};
use crate::repair::judge::enters_value;
use crate::repair::rejection::RuleViolation;
use crate::skills::{Skill, Step};

/// Checks that no step spells out an input's value, unless the old route did.
///
/// This leaves out short values, which [`check_no_short_input_in_target`] looks for more narrowly.
pub fn check_no_input_hard_coded(
    skill: &Skill,
    old: &[&Step],
    new: &[&Step],
) -> Result<(), RuleViolation> {
    for (input, template) in &skill.contract().inputs {
        if !template.is_literal() {
            continue;
        }
        let value = template.with_placeholder("");
        if value.len() < MIN_DISTINCTIVE_LENGTH || old.iter().any(|step| spells_out(step, &value)) {
            continue;
        }

        if let Some(step) = new.iter().find(|step| spells_out(step, &value)) {
            return Err(RuleViolation::HardCodesInput {
                step: step.to_string(),
                input: input.to_string(),
            });
        }
    }
    Ok(())
}

/// Checks that no target has a short input of any case as a word, as `link "Order 17"` does, unless
/// a target of the old route did.
///
/// The word may be there by chance. No trial can show that, because a step on another input's record
/// may pass too.
pub fn check_no_short_input_in_target(
    skill: &Skill,
    steps: &[CandidateStep],
) -> Result<(), RuleViolation> {
    for step in steps.iter().map(CandidateStep::step) {
        if let Some(input) = short_input_in_target(skill, step) {
            let step = step.to_string();
            return Err(RuleViolation::HardCodesInput { step, input });
        }
    }
    Ok(())
}

/// Returns the name of a short input whose value is a word of this step's target, and of no target
/// that the skill has. A field does not count, as its number is part of its label: "Address line 1".
pub fn short_input_in_target(skill: &Skill, step: &Step) -> Option<String> {
    if enters_value(&step.action) {
        return None;
    }
    let (input, _) = short_inputs(skill).into_iter().find(|(_, value)| {
        has_word_in_target(step, value)
            && !old_steps(skill).any(|old| has_word_in_target(&old.step, value))
    })?;
    Some(input)
}

/// Returns the name and the value of each short input, in every case but the holdouts.
fn short_inputs(skill: &Skill) -> Vec<(String, String)> {
    let mut inputs = Vec::new();
    for case in skill.contract().checked_cases() {
        for (name, template) in case.inputs {
            let value = template.with_placeholder("");
            if template.is_literal() && is_short_value(&value) {
                inputs.push((name, value));
            }
        }
    }
    inputs
}

fn spells_out(step: &Step, value: &str) -> bool {
    let templates = step.action.templates();
    templates
        .iter()
        .any(|template| mentions(&template.with_placeholder(" "), value))
}

fn has_word_in_target(step: &Step, word: &str) -> bool {
    let Some(target) = step.action.target() else {
        return false;
    };
    target.templates().any(|template| template.has_word(word))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::repair::alignment::candidate_between;
    use crate::repair::proof::rules::{check_improvement, check_repair};

    #[test]
    fn neither_a_repair_nor_a_better_route_may_have_a_short_input_in_a_target() {
        let contract = "inputs: {order: '17', country: US, count: '3'}\n\
                        cases: [{inputs: {order: '8'}}]\nexpect: [{see: Shipped}]";
        let with_step = |step: &str| {
            let route = format!(
                "steps:\n- open: /?q={{{{ order }}}}+{{{{ country }}}}+{{{{ count }}}}\n\
                 - click: tab \"Last 3 days\"\n{step}"
            );
            Skill::from_texts(&[("a", contract, &route)]).unwrap()
        };
        let old = with_step("");

        for (step, is_refused) in [
            ("- click: link \"Order 17\"", true),
            ("- click: link \"Order 8\"", true),
            ("- click: testid \"order-17\"", true),
            ("- click: row has \"US\" >> link", true),
            ("- click: link \"Order {{ order }}\"", false),
            ("- click: link \"Order 170\"", false),
            ("- click: link \"Contact us\"", false),
            ("- click: link \"Past 3 days\"", false),
            ("- check: checkbox \"Box 8\"", false),
        ] {
            let new = with_step(step);
            let steps = candidate_between(&old, &new).steps(&old);
            let hard_codes = |violation| matches!(violation, RuleViolation::HardCodesInput { .. });

            let repair = check_repair(&old, &steps, &[]);
            assert_eq!(repair.is_err_and(hard_codes), is_refused, "{step}");
            let improvement = check_improvement(&old, &new);
            assert_eq!(improvement.is_err_and(hard_codes), is_refused, "{step}");
        }
    }
}
