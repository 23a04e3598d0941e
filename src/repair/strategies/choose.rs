//! A choice has other words, or is made with another kind of control.

use super::costs;
use super::new_step::{Aim, NewStep, ProposedEdit, stand_in_target};
use super::situation::Situation;
use crate::browser::{Element, NotReady, PageSnapshot};
use crate::diagnostic::quoted;
use crate::locator::similarity::is_same_text;
use crate::locator::similarity::{mentions, word_overlap};
use crate::locator::syntax::TextMatcher;
use crate::repair::candidate::{Edit, Operation};
use crate::repair::matcher::identity::is_same_label;
use crate::repair::matcher::suitability::{is_checkable, is_list};
use crate::repair::words::changed_meaning;
use crate::repair::words::shares_content_word;
use crate::runner::Fault;
use crate::skills::{Action, Gesture, Step};
use crate::template::Template;

const MAX_CHOICES: usize = 3;
const MAX_OPTIONS: usize = 6;

/// Chooses the option that sends what the old one did.
pub fn reworded_option(situation: &Situation) -> Option<Vec<ProposedEdit>> {
    let (origin, step) = situation.failed_old_step()?;
    let Action::Select(target, value) = &step.action else {
        return None;
    };
    let has_no_option = matches!(
        situation.fault()?,
        Fault::Unready(NotReady::NoOption { .. })
    );
    if !has_no_option || !value.is_literal() {
        return None;
    }

    let old_label = situation.text(value)?;
    let mut old_options = situation.recorded()?.element()?.options.iter();
    let old = old_options.find(|option| is_same_text(&option.label, &old_label))?;

    let list = situation.element(situation.locate(situation.failure.position)?);
    let mut options = list.options.iter();
    let with_same_label = options
        .clone()
        .find(|option| is_same_label(&option.label, &old.label));
    let new = with_same_label.or_else(|| options.find(|option| option.value == old.value))?;

    // A count in a label changes by itself, and the value does not.
    let words = if with_same_label.is_some() {
        &new.value
    } else {
        &new.label
    };
    let select = step.with_action(Action::Select(target.clone(), Template::literal(words)));
    let explanation = format!(
        "The option {} is now {}.",
        quoted(&old.label),
        quoted(&new.label)
    );
    let replacement = Operation::Replace(origin, select.into());
    Some(vec![Edit::new(
        costs::REWORDED_OPTION,
        explanation,
        [replacement],
    )])
}

/// Tries the new options of a list that is not a `<select>`, and so does not say what they send.
/// The failed step has left that list open.
pub fn reworded_drawn_option(situation: &Situation) -> Option<Vec<ProposedEdit>> {
    let (origin, step) = situation.failed_old_step()?;
    let (Action::Select(target, value), Fault::Ineffective(_)) = (&step.action, situation.fault()?)
    else {
        return None;
    };
    let old_step = situation
        .context_of(situation.failure.position)
        .old_step()?;
    if !value.is_literal() || old_step.action.value() != Some(value) {
        return None;
    }

    let old_label = situation.text(value)?;
    let old_page = situation.recorded()?.surroundings()?;
    let was_offered = |label: &str| {
        old_page
            .elements
            .iter()
            .any(|old| old.element.role == "option" && is_same_label(&old.element.text, label))
    };
    let options = situation
        .page()
        .visible()
        .map(|(_, item)| &item.element)
        .filter(|element| element.role == "option");
    let mut labels: Vec<&str> = options.map(Element::name_or_text).collect();
    labels.retain(|label| !was_offered(label) && changed_meaning(&old_label, label).is_none());
    labels.sort_by(|first, second| {
        word_overlap(&old_label, second).total_cmp(&word_overlap(&old_label, first))
    });

    let mut edits = Vec::new();
    for label in labels.into_iter().take(MAX_OPTIONS) {
        let select = step.with_action(Action::Select(target.clone(), Template::literal(label)));
        let cost = costs::REWORDED_OPTION + costs::PER_BETTER_CHOICE * edits.len() as f64;
        let explanation = format!(
            "The option {} is now {}.",
            quoted(&old_label),
            quoted(label)
        );
        edits.push(Edit::new(
            cost,
            explanation,
            [Operation::Replace(origin, select.into())],
        ));
    }
    Some(edits)
}

/// Handles a `<select>` that became radio buttons, tabs, chips or a menu.
pub fn list_to_choices(situation: &Situation) -> Option<Vec<ProposedEdit>> {
    let (origin, step) = situation.failed_unedited_step()?;
    let matched = situation.failed_match()?;
    let (target, value) = step.action.target().zip(step.action.value())?;

    // An earlier edit may have opened the menu that holds the choices.
    let opener = situation
        .last_action()
        .filter(|last| last.step.origin.is_none());
    let opener = opener.and_then(|last| last.observed.element.as_ref());
    let is_in_opened_list = opener.is_some_and(|opener| belongs_to(&matched.expected, opener));

    let mut edits = Vec::new();
    for index in choices_on(situation, step, situation.page()) {
        let item = &situation.page().elements[index];
        let is_of_same_field = is_in_opened_list
            || belongs_to(&matched.expected, &item.element)
            || item
                .opener
                .is_some_and(|opener| belongs_to(&matched.expected, situation.element(opener)));
        let cost = if is_of_same_field {
            costs::CHOICE_OF_SAME_FIELD
        } else if matched.is_new(index) {
            costs::CHOICE_WITH_SAME_WORDS
        } else {
            continue;
        };

        if !item.element.visible {
            edits.extend(
                item.opener
                    .and_then(|opener| open_choices(situation, opener, cost)),
            );
            continue;
        }
        let gesture = if is_checkable(&item.element) && !item.element.role.starts_with("menuitem") {
            Gesture::Check
        } else {
            Gesture::Click
        };
        let new = step.with_action(Action::Point(gesture, stand_in_target(&item.element)));
        if !situation.guard_allows(&new, index, &matched.context) {
            continue;
        }

        let aim = Aim {
            required_values: situation.values_in([value]),
            ..Aim::at(index)
        };
        let explanation = format!(
            "{target} is no longer a list. Each choice is now a {}.",
            item.element.role
        );
        let replacement = Operation::Replace(origin, NewStep::aimed(new, aim));
        edits.push(Edit::new(cost, explanation, [replacement]));
    }
    edits.sort_by(|first, second| first.cost.total_cmp(&second.cost));
    edits.truncate(MAX_CHOICES);
    Some(edits)
}

/// Returns the controls of a page that have the words of the option that `step` chooses.
pub fn choices_on(situation: &Situation, step: &Step, page: &PageSnapshot) -> Vec<usize> {
    let old_list = situation
        .recorded()
        .and_then(|old| old.element())
        .filter(|old| is_list(old));
    let option = match &step.action {
        Action::Select(_, value) => situation.text(value),
        Action::Fill(_, value) if old_list.is_some() => situation.text(value),
        _ => None,
    };
    let Some(option) = option else {
        return Vec::new();
    };

    let mut old_options = old_list.into_iter().flat_map(|list| &list.options);
    let old_option = old_options.find(|old| is_same_label(&old.label, &option));

    let is_choice = |&index: &usize| {
        let element = page.element(index);
        let words = element.name_or_text();

        // A label may have gained a hint, if the choice still sends the option's value.
        let sends_same_value =
            old_option.is_some_and(|old| old.value == element.attribute("value"));
        let has_words =
            is_same_label(words, &option) || (sends_same_value && mentions(words, &option));
        element.is_control && !is_list(element) && has_words
    };
    (0..page.elements.len()).filter(is_choice).collect()
}

fn open_choices(situation: &Situation, opener: usize, cost: f64) -> Option<ProposedEdit> {
    let step = situation.added_step(Gesture::Click, opener, None)?;
    let explanation = format!(
        "The choices are now behind {}.",
        situation.element(opener).brief()
    );
    Some(Edit::new(
        cost,
        explanation,
        situation.insert_before_failed(step),
    ))
}

/// Handles radio buttons, tabs or chips that became a `<select>`.
pub fn choice_to_list(situation: &Situation) -> Option<Vec<ProposedEdit>> {
    let (origin, step) = situation.failed_unedited_step()?;
    let Action::Point(Gesture::Check | Gesture::Click, target) = &step.action else {
        return None;
    };
    let Some(TextMatcher::Quoted(value)) = &target.last().name else {
        return None;
    };
    let old = situation.recorded()?.element()?;
    if !situation.is_missing() {
        return None;
    }

    // The heading of a group of radio buttons is likely to be the label of the new list.
    let group = Element {
        name: old.section.clone(),
        ..old.clone()
    };
    let offers_choice = |list: &Element| {
        let has_option = list
            .options
            .iter()
            .any(|option| is_same_label(&option.label, old.name_or_text()));
        has_option || (list.options.is_empty() && old.role == "radio" && belongs_to(&group, list))
    };

    let mut edits = Vec::new();
    for (index, item) in situation.page().visible() {
        if !is_list(&item.element)
            || !offers_choice(&item.element)
            || !situation.is_new_or_renamed(index)
        {
            continue;
        }
        let select = step.with_action(Action::Select(
            stand_in_target(&item.element),
            value.clone(),
        ));
        let aim = Aim {
            ends_explanation: true,
            ..Aim::at(index)
        };
        let replacement = Operation::Replace(origin, NewStep::aimed(select, aim));
        let explanation = format!("{target} is now an option of");
        edits.push(Edit::new(costs::CHOICE_TO_LIST, explanation, [replacement]));
    }
    edits.truncate(MAX_CHOICES);
    Some(edits)
}

/// Returns whether an element is part of a field, by the field's name in its form or by its label.
fn belongs_to(field: &Element, element: &Element) -> bool {
    let field_name = field.attribute("name");
    if !field_name.is_empty() && field_name == element.attribute("name") {
        return true;
    }
    let labels = [&element.name, &element.section, &element.caption];
    labels
        .into_iter()
        .any(|label| shares_content_word(&field.name, label))
}
