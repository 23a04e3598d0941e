//! The rules of the proof that can be checked on the steps of the two routes, with no trial.

use itertools::Itertools;

use super::hard_coding::{
    check_no_input_hard_coded, check_no_short_input_in_target, short_input_in_target,
};
use crate::locator::element_state::ElementState;
use crate::locator::similarity::mentions;
use crate::outcome::FileChange;
use crate::repair::alignment::candidate_between;
use crate::repair::candidate::{CandidateStep, old_step, old_steps, plain_steps};
use crate::repair::rejection::RuleViolation;
use crate::repair::subject::RenderedFile;
use crate::secret::{MASK, scrub};
use crate::skills::{Action, Expectation, ListOptions, Skill, Step};
use crate::template::{Expr, Template, escape};

/// Checks the rules for a repair of `skill`, whose new `steps` were loaded from `files`.
pub fn check_repair(
    skill: &Skill,
    steps: &[CandidateStep],
    files: &[RenderedFile],
) -> Result<(), RuleViolation> {
    if files.iter().any(|file| adds_secret(&file.change)) {
        return Err(RuleViolation::HoldsSecret);
    }

    if !skill.cleanup.is_empty() && !steps.iter().any(|step| step.is_cleanup) {
        return Err(RuleViolation::LosesCleanup);
    }

    let old: Vec<&Step> = old_steps(skill).map(|planned| &planned.step).collect();
    let new: Vec<&Step> = steps.iter().map(CandidateStep::step).collect();
    check_nothing_lost(&old, &new)?;
    check_same_values_entered(&old, steps)?;
    check_no_input_hard_coded(skill, &old, &new)?;
    check_no_short_input_in_target(skill, steps)?;
    check_marks_kept(&old, steps)?;
    check_logic_kept(&old, &new)?;
    check_states_kept(skill, steps)?;
    check_no_shortcut(&old, steps)
}

/// Checks the rules for a first route or a better one. Returns the caveats for its reviewer.
pub fn check_improvement(old: &Skill, new: &Skill) -> Result<Vec<String>, RuleViolation> {
    let old_steps = plain_steps(old);
    let new_steps = plain_steps(new);
    let is_first_route = old_steps.is_empty();

    // The steps of a used skill are not part of this change.
    let own_steps: Vec<&Step> = new
        .steps
        .iter()
        .filter(|planned| planned.owner.id == new.id())
        .map(|planned| &planned.step)
        .collect();

    check_nothing_lost(&old_steps, &new_steps)?;
    check_literals_kept(old_steps.iter().copied(), &new_steps)?;
    check_logic_kept(&old_steps, &new_steps)?;
    let steps = candidate_between(old, new).steps(old);
    check_states_kept(old, &steps)?;
    check_no_input_hard_coded(old, &old_steps, &own_steps)?;

    let count_irreversible =
        |steps: &[&Step]| steps.iter().filter(|step| step.irreversible).count();
    if !is_first_route && count_irreversible(&new_steps) != count_irreversible(&old_steps) {
        return Err(RuleViolation::ChangesIrreversibleSteps);
    }

    let mut caveats = Vec::new();
    for step in own_steps.iter().filter(|step| !old_steps.contains(step)) {
        match &step.action {
            Action::Eval {
                output: Some(_), ..
            } => return Err(RuleViolation::AddsScript),
            Action::Eval { .. } => caveats.push(format!(
                "`{step}` is a script that a model wrote, and a model reviewed. Read it."
            )),
            _ => {}
        }
    }
    if is_first_route {
        caveats.extend(check_inputs_used(new)?);
        caveats.extend(short_input_caveats(old, &own_steps));
    } else {
        check_no_short_input_in_target(old, &steps)?;
    }
    for step in &new_steps {
        if !old_steps.contains(step) {
            caveats.extend(index_caveats(step));
        }
    }
    Ok(caveats)
}

/// A word that the file already held gives nothing away, even if it is also a password.
fn adds_secret(change: &FileChange) -> bool {
    let count_secrets = |text: &str| scrub(text).matches(MASK).count();
    change.added_lines().any(|line| count_secrets(line) > 0)
        && count_secrets(&change.after) > count_secrets(change.old_text())
}

/// Checks that the new route still has every input, secret and output of the old one.
fn check_nothing_lost(old: &[&Step], new: &[&Step]) -> Result<(), RuleViolation> {
    let new_expressions = expressions_in(new);
    for expression in expressions_in(old) {
        if !new_expressions.contains(&expression) {
            return Err(RuleViolation::LosesValue(expression.to_string()));
        }
    }

    for output in old.iter().flat_map(|step| step.action.outputs()) {
        if !new
            .iter()
            .any(|step| step.action.outputs().contains(&output))
        {
            return Err(RuleViolation::LosesValue(output.to_owned()));
        }
    }
    Ok(())
}

/// Checks that the route still decides, computes and reads lists as its author wrote.
///
/// One day's site would pass without an `if`, or without the later pages of a list.
fn check_logic_kept(old: &[&Step], new: &[&Step]) -> Result<(), RuleViolation> {
    let mut remaining: Vec<String> = new.iter().filter_map(|step| logic_of(step)).collect();
    for step in old {
        let Some(logic) = logic_of(step) else {
            continue;
        };
        let Some(index) = remaining.iter().position(|other| *other == logic) else {
            return Err(RuleViolation::LosesValue(step.to_string()));
        };
        remaining.swap_remove(index);
    }
    Ok(())
}

/// Describes what a change must keep of a step, if anything. Its targets may change.
fn logic_of(step: &Step) -> Option<String> {
    match &step.action {
        Action::If(_) => Some("if".into()),
        Action::Compute { .. } | Action::Mail(_) => Some(step.describe()),
        Action::Read(read) if *read.list != ListOptions::default() => {
            let list = &read.list;
            let fields = list.fields.keys().join(",");
            Some(format!(
                "{} {fields} {} {}",
                read.output,
                list.next.is_some(),
                list.empty.is_some()
            ))
        }
        _ => None,
    }
}

/// Checks that a step which picked its element by a state, such as `.active`, still does.
fn check_states_kept(skill: &Skill, steps: &[CandidateStep]) -> Result<(), RuleViolation> {
    for new in steps {
        if let Some(origin) = new.origin
            && let Some(old_target) = old_step(skill, origin).step.action.target()
            && let Some(state) = ElementState::of(old_target)
            && let Some(new_target) = new.step().action.target()
            && !state.is_kept_by(new_target)
        {
            return Err(RuleViolation::LosesState {
                step: new.step().to_string(),
                old_target: old_target.to_string(),
            });
        }
    }
    Ok(())
}

/// Checks that the new steps still hold each fixed value that one of the old steps enters.
fn check_literals_kept<'a>(
    old: impl Iterator<Item = &'a Step>,
    new: &[&Step],
) -> Result<(), RuleViolation> {
    let new_text = new.iter().map(|step| step.describe()).join("\n");
    for entered in old.filter_map(|step| step.action.value()) {
        if entered.is_literal() && !contains_value(&new_text, &entered.to_string()) {
            return Err(RuleViolation::LosesValue(entered.to_string()));
        }
    }
    Ok(())
}

/// Checks that a repair enters the values of the old route. It may only join or split them.
///
/// An option of a list may have new words. The judge compares what it sends.
fn check_same_values_entered(old: &[&Step], steps: &[CandidateStep]) -> Result<(), RuleViolation> {
    let selects = |step: &Step| matches!(step.action, Action::Select(..));
    let stays_a_list = |origin: usize| {
        selects(old[origin])
            && steps
                .iter()
                .any(|new| new.origin == Some(origin) && selects(new.step()))
    };
    let new: Vec<&Step> = steps.iter().map(CandidateStep::step).collect();
    let compared = (0..old.len()).filter(|&origin| !stays_a_list(origin));
    check_literals_kept(compared.map(|origin| old[origin]), &new)?;

    let typed_text = |step: &Step| match &step.action {
        Action::Fill(_, value) | Action::Type(value) => Some(value.to_string()),
        _ => None,
    };
    let old_text = old.iter().filter_map(|step| typed_text(step)).join(" ");
    for new in steps {
        if let Some(origin) = new.origin
            && let Some((before, now)) = typed_text(old[origin]).zip(typed_text(new.step()))
        {
            let is_joined = mentions(&now, &before) && mentions(&old_text, &now);
            if now != before && !is_joined && !mentions(&before, &now) {
                let step = new.step().to_string();
                return Err(RuleViolation::TypesOtherValue { step });
            }
        }
    }
    Ok(())
}

fn expressions_in(steps: &[&Step]) -> Vec<Expr> {
    let mut expressions = Vec::new();
    for template in steps.iter().flat_map(|step| step.action.templates()) {
        expressions.extend(template.expressions().cloned());
    }
    expressions
}

/// Returns whether `text` holds a value, either as it was typed or as it is sent in a URL.
fn contains_value(text: &str, value: &str) -> bool {
    let encoded = escape::form("", value);
    let forms = [value, &encoded, &encoded.replace("%20", "+")];
    value.trim().is_empty() || forms.iter().any(|form| mentions(text, form))
}

/// Checks that the same steps are irreversible, and that no step becomes optional.
fn check_marks_kept(old: &[&Step], steps: &[CandidateStep]) -> Result<(), RuleViolation> {
    for new in steps {
        let was_irreversible = new.origin.is_some_and(|origin| old[origin].irreversible);
        if new.step().irreversible && !was_irreversible {
            let step = new.step().to_string();
            return Err(RuleViolation::AddsIrreversibleStep { step });
        }
    }

    for (origin, old_step) in old.iter().enumerate() {
        let new = steps.iter().find(|new| new.origin == Some(origin));
        if old_step.irreversible && new.is_none_or(|new| !new.step().irreversible) {
            let step = old_step.to_string();
            return Err(RuleViolation::LosesIrreversibleMark { step });
        }
        if !old_step.optional && new.is_some_and(|new| new.step().optional) {
            let step = old_step.to_string();
            return Err(RuleViolation::MakesStepOptional { step });
        }
    }
    Ok(())
}

/// Checks that no new step jumps to where the old route went by the site's own controls.
fn check_no_shortcut(old: &[&Step], steps: &[CandidateStep]) -> Result<(), RuleViolation> {
    let is_removed_action = |origin: usize| {
        old.get(origin).is_some_and(|step| step.action.interacts())
            && steps.iter().all(|step| step.origin != Some(origin))
    };

    for new in steps {
        let action = &new.step().action;
        let can_jump = matches!(
            action,
            Action::Open(_)
                | Action::Go(_)
                | Action::Eval { .. }
                | Action::Request(_)
                | Action::Tab(_)
        );
        let is_new_jump = match new.origin {
            None => true,
            Some(origin) if old[origin].action.verb() != action.verb() => true,
            // A new URL in place of an old one is a jump too, if the step that led on from the old
            // one is left out.
            Some(origin) => new.changed && is_removed_action(origin + 1),
        };

        if can_jump && is_new_jump {
            let step = new.step().to_string();
            return Err(RuleViolation::TakesShortcut { step });
        }
    }
    Ok(())
}

/// Checks that something uses each input. Returns a caveat for each that only an expectation uses.
fn check_inputs_used(skill: &Skill) -> Result<Vec<String>, RuleViolation> {
    let contract = skill.contract();

    let mut templates: Vec<Template> = Vec::new();
    if let Some(route) = &skill.files.route {
        for written in &route.steps {
            templates.extend(written.step.action.templates());
        }
    }
    let settings = contract
        .site
        .iter()
        .chain(contract.inputs.values())
        .chain(contract.headers.values());
    templates.extend(settings.map(|setting| setting.value.clone()));

    let mut caveats = Vec::new();
    for input in contract.inputs.keys() {
        if templates.iter().any(|template| uses_input(template, input)) {
            continue;
        }

        let mut expected = contract.expectations().flat_map(Expectation::templates);
        if !expected.any(|template| uses_input(template, input)) {
            return Err(RuleViolation::IgnoresInput(input.to_string()));
        }
        caveats.push(format!(
            "The route does not use the input `{input}`. Only the contract does."
        ));
    }
    Ok(caveats)
}

fn uses_input(template: &Template, input: &str) -> bool {
    template
        .expressions()
        .any(|expression| matches!(expression, Expr::Name(name) if name == input))
}

/// Returns a caveat for each step of a first route that has a short input's value in its target.
///
/// The doer was asked about the word, and kept it. If it is there by chance, no route could do
/// without it.
fn short_input_caveats(skill: &Skill, steps: &[&Step]) -> Vec<String> {
    let mut caveats = Vec::new();
    for step in steps {
        if let Some(input) = short_input_in_target(skill, step) {
            caveats.push(format!(
                "`{step}` has the value of the input `{input}` as a word. If that is no \
                 coincidence, write `{{{{ {input} }}}}` there."
            ));
        }
    }
    caveats
}

/// Returns a caveat for each pointer of a request that takes an item of a list by its index.
fn index_caveats(step: &Step) -> Vec<String> {
    let Action::Request(request) = &step.action else {
        return Vec::new();
    };

    let mut caveats = Vec::new();
    for pointer in request.read.values() {
        let outline = pointer.with_placeholder("x");
        if outline
            .split('/')
            .any(|segment| segment.parse::<usize>().is_ok())
        {
            caveats.push(format!(
                "`{pointer}` takes an item by its place, and would give another if the list's \
                 order changed."
            ));
        }
    }
    caveats
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::repair::candidate::{Candidate, Edit, Operation, unedited_steps};

    #[test]
    fn a_candidate_may_lose_nothing_and_take_no_shortcut() {
        let route = "steps:\n- click: link \"{{ item }}\"\n- type: gift\n\
                     - read: heading\n  as: title\n- click: button\n  irreversible: true";
        let skill = Skill::from_texts(&[("a", "inputs: {item: Kettle}", route)]).unwrap();
        let step = |position: usize| skill.steps[position].step.clone();

        let hard_coded = step(0).with_target("link \"Kettle\"".parse().unwrap());
        let unmarked = Step {
            irreversible: false,
            ..step(3)
        };
        let optional = Step {
            optional: true,
            ..step(0)
        };
        let jump = Step::from(Action::Open("/{{ item }}".parse().unwrap()));

        for (operation, expected) in [
            (Operation::Replace(0, hard_coded), "no longer use `item`"),
            (Operation::Remove(1), "no longer use `gift`"),
            (
                Operation::Replace(1, Action::Type("gifts".parse().unwrap()).into()),
                "no longer use `gift`",
            ),
            (
                Operation::Replace(1, Action::Type("gift box".parse().unwrap()).into()),
                "another value",
            ),
            (Operation::Remove(2), "no longer use `title`"),
            (Operation::Replace(3, unmarked), "irreversible mark"),
            (Operation::Replace(0, optional), "become optional"),
            (Operation::Replace(0, jump), "no visitor goes"),
        ] {
            let candidate = Candidate::default().with(Edit::new(1.0, "", [operation]));
            let violation = check_repair(&skill, &candidate.steps(&skill), &[]).unwrap_err();
            assert!(violation.to_string().contains(expected), "{expected}");
        }
        assert_eq!(check_repair(&skill, &unedited_steps(&skill), &[]), Ok(()));
    }

    #[test]
    fn neither_a_repair_nor_a_better_route_may_drop_the_state_that_picks_an_element() {
        let reading = |target: &str| {
            let route = format!("steps:\n- open: /\n- read: {target}\n  as: tab");
            Skill::from_texts(&[("a", "expect: [{output: tab}]", &route)]).unwrap()
        };
        let old = reading("css \".tabs li.active\"");

        for (target, keeps_state) in [
            ("css \"[aria-selected=true]\"", true),
            ("css \"a.disabled\"", false),
            ("tab nth 2", false),
        ] {
            let new = reading(target);
            let steps = candidate_between(&old, &new).steps(&old);
            let is_lost = |violation| matches!(violation, RuleViolation::LosesState { .. });

            let repair = check_repair(&old, &steps, &[]);
            assert_eq!(repair.is_err_and(is_lost), !keeps_state, "{target}");
            let improvement = check_improvement(&old, &new);
            assert_eq!(improvement.is_err_and(is_lost), !keeps_state, "{target}");
        }
    }
}
