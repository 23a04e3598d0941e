//! Keeps a short typed value as plain text, if a later step may or may not depend on it.
//!
//! A person who types `17` and then clicks "Order 17" probably means the input. One who types a
//! quantity of `2` and then clicks "Step 2" does not. A wrong guess would have a run with another
//! value act on the wrong element, so the skill gets no such input.

use super::steps::LocatedElement;
use crate::locator::generator::{is_short_value, short_value_in_record};
use crate::skills::{Action, SkillBuilder, Step};
use crate::template::{Expr, Template, TemplatePart};

/// Replaces each ambiguous input with its value, and returns a note for the person about each.
///
/// `used` are the elements that the steps act on or read.
pub(super) fn remove_ambiguous_inputs(
    builder: &mut SkillBuilder,
    used: &[LocatedElement],
) -> Vec<String> {
    let mut notes = Vec::new();
    for (input, value) in builder.contract.inputs.clone() {
        if !is_short_value(&value) {
            continue;
        }
        let mut later_steps = builder.steps.iter().skip_while(|step| !uses(step, &input));
        let Some(ambiguous) = later_steps.find(|step| may_depend_on(step, &value, used)) else {
            continue;
        };

        notes.push(format!(
            "the `{value}` that you typed stays plain text, because `{ambiguous}` may depend on it. \
             To vary it, add an input to check.yaml, and write its template wherever it is meant"
        ));
        builder.contract.inputs.shift_remove(&input);
        for step in &mut builder.steps {
            write_value(step, &input, &value);
        }
    }
    notes
}

fn may_depend_on(step: &Step, value: &str, used: &[LocatedElement]) -> bool {
    let is_in_record = used.iter().any(|located| {
        step.action.target() == Some(&located.target)
            && short_value_in_record(&located.element, &located.target, value).is_some()
    });
    is_in_record || step.action.has_word(value)
}

fn uses(step: &Step, input: &str) -> bool {
    let templates = step.action.templates();
    let mut names = templates.iter().flat_map(Template::names);
    names.any(|name| name == input)
}

/// A recording has an input only in targets and in what it fills in. The value is one word, so it
/// needs no escaping in a pattern.
fn write_value(step: &mut Step, input: &str, value: &str) {
    let with_value = |template: &Template| -> Template {
        let parts = template.parts().iter().map(|part| match part {
            TemplatePart::Value(Expr::Name(name)) if name == input => {
                TemplatePart::Text(value.to_owned())
            }
            other => other.clone(),
        });
        parts.collect()
    };

    if let Some(target) = step.action.target() {
        *step = step.with_target(target.clone().map_templates(with_value));
    }
    if let Action::Fill(_, filled) = &mut step.action {
        *filled = with_value(filled);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::skills::Skill;

    #[test]
    fn only_a_short_input_that_a_later_step_has_as_a_word_is_removed() {
        let contract = "inputs: {order: '17', count: '2', year: '2020'}";
        let route = r#"steps:
            - click: tab "Step 2"
            - {fill: searchbox, with: "{{ order }}"}
            - {fill: spinbutton, with: "{{ count }}"}
            - {fill: textbox, with: "{{ year }}"}
            - click: row has /\b{{ order }}\b/ >> link "Order 17"
            - click: link "Since 2020""#;
        let skill = Skill::from_texts(&[("a", contract, route)]).unwrap();
        let mut builder = SkillBuilder::default();
        for (name, value) in [("order", "17"), ("count", "2"), ("year", "2020")] {
            builder.add_input(name, value);
        }
        builder.steps = skill.steps.iter().map(|each| each.step.clone()).collect();

        let notes = remove_ambiguous_inputs(&mut builder, &[]);

        assert_eq!(notes.len(), 1);
        assert_eq!(
            Vec::from_iter(builder.contract.inputs.keys()),
            ["count", "year"]
        );
        assert!(!builder.steps.iter().any(|step| uses(step, "order")));
        assert_eq!(
            builder.steps[1].action.value(),
            Some(&Template::literal("17"))
        );
        assert_eq!(
            builder.steps[4].action.target().unwrap().to_string(),
            r#"row has /\b17\b/ >> link "Order 17""#
        );
    }
}
