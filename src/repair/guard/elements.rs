//! Decides whether a step may be taken on an element.

use super::context::{Departure, GuardContext, last_write_before_irreversible};
use super::dialogs::{check_banner, check_new_sentences, check_question};
use super::refusal::Refusal;
use super::vetoes::dangers_of;
use crate::browser::{Element, PageSnapshot};
use crate::locator::control_words::{gains_phrase_from, has_phrase_from};
use crate::locator::similarity::{is_same_text, mentions, without_query};
use crate::repair::candidate::unedited_steps;
use crate::repair::matcher::identity::{
    is_certain_namesake, is_elsewhere, is_same_label, keeps_name,
};
use crate::repair::matcher::records::MIN_PIECES_OF_RECORD;
use crate::repair::matcher::suitability::is_password_field;
use crate::repair::pages::overlay_text;
use crate::repair::words::{
    Veto, action_became_state, changed_meaning, is_like_name, other_format, shares_content_word,
};

use super::defaults::{check_added_choice, check_presets};
use crate::skills::{Action, Gesture, Step};
use crate::template::Scope;

/// How many signs must agree before a field counts as the one that had the secret.
const MIN_SIGNS_OF_SAME_FIELD: usize = 2;

/// Whether a step types a secret.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Typing {
    Secret,
    NoSecret,
}

impl Typing {
    pub fn of(step: &Step, scope: &Scope) -> Self {
        match step.action.value() {
            Some(value) if scope.holds_secret(value) => Self::Secret,
            _ => Self::NoSecret,
        }
    }
}

/// Refuses a step whose element is not one that the old step could have meant.
///
/// `page` is the page that the element is on, if a snapshot of it was taken.
pub fn check_element(
    step: &Step,
    (element, page): (&Element, Option<&PageSnapshot>),
    context: &GuardContext,
    typing: Typing,
) -> Result<(), Refusal> {
    if typing == Typing::Secret && !may_receive_secret(element, context) {
        let element = element.brief();
        return Err(Refusal::OtherSecretField { element });
    }

    // With no baseline, all that is known about a step is that its author wrote it.
    if !context.changed && context.old_element().is_none() {
        return Ok(());
    }

    if step.action.presses() {
        check_dangers(element, context)?;
        check_not_irreversible(element, context)?;
    }
    if let Some(page) = page
        && may_send_form(step, element, context)
    {
        check_presets(element, page, context)?;
    }
    if context.is_added {
        return check_added_step(step, element, page, context);
    }
    if step.action.target().is_some() {
        check_meaning(step, element, context)?;
    }
    if context.changed {
        check_record(step, element, page, context)?;
        check_toggle_state(step, element, page, context)?;
        check_field_format(element, context)?;
    }
    Ok(())
}

/// Returns whether a step may send a form, or a stage of one, in a route that has been edited.
fn may_send_form(step: &Step, element: &Element, context: &GuardContext) -> bool {
    let leads_on = element.submits || has_phrase_from(element.name_or_text(), "onward");
    step.action.is_click_or_key_press()
        && context.departure_with_step() != Departure::None
        && (context.old_step_wrote() || (context.is_added && leads_on))
}

fn check_dangers(element: &Element, context: &GuardContext) -> Result<(), Refusal> {
    let is_same_link = context.old_element().is_some_and(|old| {
        let link = old.attribute("href");
        without_query(link).len() > 1 && link == element.attribute("href")
    });
    if is_same_link
        || (has_data_as_name(context)
            && (!context.changed || element.pieces.len() >= MIN_PIECES_OF_RECORD))
    {
        return Ok(());
    }

    match dangers_of(element)
        .difference(&context.allowed_dangers())
        .next()
    {
        Some(danger) => Err(Refusal::VetoedWords {
            element: element.brief(),
            veto: Veto::Danger(danger),
        }),
        None => Ok(()),
    }
}

/// Refuses the control of an irreversible step to every other step.
fn check_not_irreversible(element: &Element, context: &GuardContext) -> Result<(), Refusal> {
    let is_own_control = context
        .old_element()
        .is_some_and(|old| keeps_name(old, element));
    let mut irreversible_controls = context
        .irreversible_steps()
        .filter_map(|step| step.element());

    if !is_own_control && irreversible_controls.any(|control| keeps_name(control, element)) {
        let element = element.brief();
        return Err(Refusal::IrreversibleControl { element });
    }
    Ok(())
}

/// Refuses an element whose words say something else than the old ones did.
fn check_meaning(step: &Step, element: &Element, context: &GuardContext) -> Result<(), Refusal> {
    let old_name = context.old_name();
    let new_name = element.name_or_text();

    // A list that became a row of choices has an option's name where it had its own.
    let had_value = context
        .old_step()
        .is_some_and(|old| old.action.value().is_some());
    let is_same_kind_of_step = had_value == step.action.value().is_some();
    let has_gained_name = old_name.is_empty() && !context.changed;
    if has_data_as_name(context)
        || has_gained_name
        || !is_same_kind_of_step
        || is_same_label(&old_name, new_name)
    {
        return Ok(());
    }

    match changed_meaning(&old_name, new_name) {
        // A step that is aimed by markup or position may well be aimed at data.
        Some(Veto::OtherNumber { .. }) if !context.changed || !element.is_control => {}
        // What a field covers is shown by the parameter that it sends.
        Some(Veto::WiderScope { .. }) if element.editable => {}
        Some(veto) => {
            let element = element.brief();
            return Err(Refusal::VetoedWords { element, veto });
        }
        None => {}
    }

    if step.action.presses() {
        check_renamed_press(&old_name, element, context)?;
    }
    Ok(())
}

/// Refuses a field that would take the same value to mean another date or amount.
fn check_field_format(field: &Element, context: &GuardContext) -> Result<(), Refusal> {
    let Some(old) = context.old_element() else {
        return Ok(());
    };
    let element = field.brief();

    let hints_of = |field: &Element| format!("{} {}", field.name, field.attribute("placeholder"));
    if field.editable
        && let Some(veto) = other_format(&hints_of(old), &hints_of(field))
    {
        return Err(Refusal::VetoedWords { element, veto });
    }

    let maximum_of = |field: &Element| {
        ["max", "aria-valuemax"]
            .into_iter()
            .find_map(|name| field.attribute(name).parse::<f64>().ok())
    };
    if old.role == "slider"
        && let (Some(old_maximum), Some(maximum)) = (maximum_of(old), maximum_of(field))
        && old_maximum != maximum
    {
        return Err(Refusal::OtherScale { element });
    }
    Ok(())
}

fn check_renamed_press(
    old_name: &str,
    control: &Element,
    context: &GuardContext,
) -> Result<(), Refusal> {
    let new_name = control.name_or_text();
    let element = control.brief();

    let old_name_answers = ["decline", "agree"]
        .iter()
        .any(|list| has_phrase_from(old_name, list));
    if has_phrase_from(new_name, "decline") && !old_name_answers && !old_name.is_empty() {
        return Err(Refusal::Declines { element });
    }

    if context.old_step_wrote() {
        check_renamed_write(old_name, control, context)?;
    }

    // A link sends a GET, which no request of the baseline has to match before it leaves.
    let link = control.attribute("href");
    let is_new_link = without_query(link).len() > 1
        && context
            .old_element()
            .is_none_or(|old| old.attribute("href") != link);
    if is_new_link && gains_phrase_from(old_name, new_name, "acts") {
        return Err(Refusal::LinkThatActs { element });
    }

    if context.is_last_write && !is_named_like_last_write(new_name, context) {
        return Err(Refusal::RenamedBeforeIrreversible { element });
    }
    Ok(())
}

/// A renamed control may send the very same values, and still ask for something else.
fn check_renamed_write(
    old_name: &str,
    control: &Element,
    context: &GuardContext,
) -> Result<(), Refusal> {
    let new_name = control.name_or_text();
    let element = control.brief();
    if let Some(veto) = action_became_state(old_name, new_name) {
        return Err(Refusal::VetoedWords { element, veto });
    }
    if has_phrase_from(old_name, "tentative") && !has_phrase_from(new_name, "tentative") {
        return Err(Refusal::NoLongerTentative { element });
    }

    // A toggle may show its state only in the words beside it.
    let old_caption = context.old_element().map_or("", |old| &old.caption);
    if let Some(Veto::Opposite { .. }) = changed_meaning(old_caption, &control.caption)
        && is_one_word(&control.caption)
    {
        return Err(Refusal::OtherState { element });
    }

    // A server may tell buttons apart by their names alone, with no values.
    if let Some(old) = context.old_element()
        && old.submits
        && control.submits
        && !old.attribute("name").is_empty()
        && old.attribute("name") != control.attribute("name")
        && !is_like_name(old_name, new_name)
    {
        return Err(Refusal::OtherSubmitName { element });
    }
    Ok(())
}

/// A toggle that is on, where the old one was off, sends the same request to the opposite effect.
fn check_toggle_state(
    step: &Step,
    element: &Element,
    page: Option<&PageSnapshot>,
    context: &GuardContext,
) -> Result<(), Refusal> {
    let is_toggle = matches!(element.role.as_str(), "button" | "switch" | "checkbox");
    let state_on = |page: Option<&PageSnapshot>, element: &Element| {
        let page = page?;
        Some(page.elements[page.index_of(element)?].is_selected)
    };
    let old_page = context.recorded().and_then(|old| old.page_before());
    let was_on = context
        .old_element()
        .and_then(|old| state_on(old_page, old));

    if step.action.is_plain_click_or_hover()
        && is_toggle
        && was_on == Some(false)
        && state_on(page, element) == Some(true)
    {
        let element = element.brief();
        return Err(Refusal::OtherState { element });
    }
    Ok(())
}

/// A site that drops its last stage may give the irreversible work to the button before it. Stages
/// may also have changed places, so the name of the old route's last write counts too.
fn is_named_like_last_write(name: &str, context: &GuardContext) -> bool {
    let old_route = unedited_steps(context.skill);
    let old_last_write = last_write_before_irreversible(context.baseline, &old_route);
    let old_control = context.baseline.element(old_last_write);

    let is_named_like = |old_name: &str| {
        shares_content_word(name, old_name) && !gains_phrase_from(old_name, name, "final")
    };
    is_named_like(&context.old_name())
        || old_control.is_some_and(|control| is_named_like(control.name_or_text()))
}

fn check_record(
    step: &Step,
    element: &Element,
    page: Option<&PageSnapshot>,
    context: &GuardContext,
) -> Result<(), Refusal> {
    let entered = step
        .action
        .value()
        .and_then(|value| context.scope.text(value).ok());
    let has_same_link = context.old_element().is_some_and(|old| {
        old.attribute("href").len() > 1 && old.attribute("href") == element.attribute("href")
    });

    for key in context.record_keys() {
        let is_now_entered = entered.as_ref() == Some(&key.text);
        let is_in_same_link = has_same_link && mentions(element.name_or_text(), &key.text);

        // A control that has moved into a menu is outside its row. Its request shows the record.
        let is_in_menu = !key.is_run_value && element.role.starts_with("menuitem");
        if !context.is_in_record(&key, element, page)
            && !is_now_entered
            && !is_in_same_link
            && !is_in_menu
        {
            let element = element.brief();
            return Err(Refusal::OtherRecord {
                element,
                key: key.text,
            });
        }
    }
    Ok(())
}

fn check_added_step(
    step: &Step,
    element: &Element,
    page: Option<&PageSnapshot>,
    context: &GuardContext,
) -> Result<(), Refusal> {
    if matches!(step.action, Action::Point(Gesture::Check, _)) {
        return check_added_choice(element);
    }
    if context.serves.is_none() && element.submits {
        check_not_later_write(element, context)?;
    }
    check_added_press(step, element, page, context)
}

/// Pressed early, the button that ends a form would send it without the values that are still to come.
fn check_not_later_write(button: &Element, context: &GuardContext) -> Result<(), Refusal> {
    let name = button.name_or_text();
    let ends_old_form = context.baseline.steps().any(|(origin, old)| {
        let has_written = context
            .baseline
            .own_requests(origin)
            .iter()
            .any(|sent| sent.may_write);
        has_written
            && old
                .element()
                .is_some_and(|old| shares_content_word(old.name_or_text(), name))
    });
    if ends_old_form && !has_phrase_from(name, "onward") {
        let element = button.brief();
        return Err(Refusal::ControlOfLaterStep { element });
    }
    Ok(())
}

/// Refuses an added press that says yes to more than the old route did.
fn check_added_press(
    step: &Step,
    element: &Element,
    page: Option<&PageSnapshot>,
    context: &GuardContext,
) -> Result<(), Refusal> {
    let Some(page) = page else {
        return Ok(());
    };
    let in_overlay = page
        .index_of(element)
        .is_some_and(|index| page.elements[index].in_overlay);
    let name = element.name_or_text();
    let says_no = has_phrase_from(name, "decline") || !name.contains(char::is_alphanumeric);
    if !step.action.presses() || says_no {
        return Ok(());
    }
    if context.old_step_wrote() {
        check_new_sentences(page, context)?;
    }
    if !in_overlay {
        return Ok(());
    }

    // A drawer of filters asks nothing. It has fields, and a question has none.
    let mut overlay = page.visible().filter(|(_, item)| item.in_overlay);
    let has_fields = overlay
        .any(|(_, item)| item.element.editable || item.is_selected || item.element.tag == "select");
    let text = overlay_text(page);
    match context.serves {
        Some(_) if has_fields || text.is_empty() => Ok(()),
        Some(_) => check_question(&text, context),
        None => check_banner(&text),
    }
}

fn is_one_word(text: &str) -> bool {
    text.split_whitespace().count() == 1
}

/// The words of a card that is one control are its record's, and do not say what it does.
fn has_data_as_name(context: &GuardContext) -> bool {
    let recorded = context.recorded();
    let is_whole_record = context
        .old_element()
        .is_some_and(|old| old.pieces.len() >= MIN_PIECES_OF_RECORD)
        && context.record_keys().iter().any(|key| key.is_run_value);
    is_whole_record
        || (!context.changed && recorded.is_some_and(|recorded| recorded.observation.name_is_data))
}

fn may_receive_secret(element: &Element, context: &GuardContext) -> bool {
    match context.old_element() {
        Some(old) => is_same_field(old, element),
        None => !context.changed || is_password_field(element),
    }
}

fn is_same_field(old: &Element, new: &Element) -> bool {
    if is_password_field(old) && !is_password_field(new) {
        return false;
    }

    let has_same_label = is_same_text(&old.name, &new.name);
    let has_same_form_action = match (&old.form, &new.form) {
        (Some(old_form), Some(new_form)) => old_form.action == new_form.action,
        // Without two forms to compare, the label is enough.
        _ if has_same_label => return true,
        _ => false,
    };

    let has_same =
        |name: &str| !old.attribute(name).is_empty() && old.attribute(name) == new.attribute(name);
    let signs = [
        has_same("name"),
        has_same("id"),
        has_same("autocomplete"),
        has_same_label,
        has_same_form_action,
        is_password_field(old),
    ];
    signs.into_iter().filter(|&holds| holds).count() >= MIN_SIGNS_OF_SAME_FIELD
}

/// Returns whether a step certainly uses the control that the old step used, under its whole name.
pub fn is_same_control(
    step: &Step,
    found: Option<(&Element, Option<&PageSnapshot>)>,
    context: &GuardContext,
) -> bool {
    // A key goes to whatever has the focus. Only in a field does it keep its meaning after an edit.
    if matches!(step.action, Action::Press(_) | Action::Type(_)) {
        let is_in_field = found.is_some_and(|(focused, _)| focused.editable);
        return !context.changed && (is_in_field || context.departure == Departure::None);
    }
    let Some((new, page)) = found else {
        return !context.changed;
    };
    let Some(old) = context.old_element() else {
        let old_name = context.old_name();
        let keeps_written_name =
            !old_name.is_empty() && is_same_text(&old_name, new.name_or_text());
        return !context.changed || keeps_written_name;
    };

    if !context.changed {
        let are_nameless = old.name_or_text().is_empty() && new.name_or_text().is_empty();
        return keeps_name(old, new)
            || are_nameless
            || has_data_as_name(context)
            || !new.is_control;
    }
    let keys = context.record_keys();
    let is_in_same_record =
        !keys.is_empty() && keys.iter().all(|key| context.is_in_record(key, new, page));
    if is_in_same_record && keeps_name(old, new) {
        return true;
    }
    is_certain_namesake((old, context.old_page()), (new, page))
        && !is_elsewhere((old, context.old_page()), new)
}
