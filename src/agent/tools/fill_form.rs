//! The `fill_form` tool, which fills a whole form with plain steps and reads the values back.

use super::actions::take_model_step;
use super::error::{ToolError, ToolResult};
use super::executor::StepExecutor;
use super::inspect::element_text;
use super::session::BrowserSession;
use crate::agent::forms::{FormValue, assign_values};
use crate::browser::{Element, ElementHandle};
use crate::diagnostic::quoted;
use crate::locator::generator::TargetPurpose;
use crate::locator::similarity::is_same_text;
use crate::model::ToolCall;
use crate::skills::{Action, Gesture};

const FIELD_ROLES: [&str; 7] = [
    "textbox",
    "searchbox",
    "combobox",
    "spinbutton",
    "checkbox",
    "radio",
    "switch",
];

/// The values that tick a checkbox. Any other value clears it.
const AFFIRMATIVES: [&str; 3] = ["yes", "true", "on"];

/// An enabled field of the form.
struct Field<'v> {
    handle: ElementHandle,
    element: Element,
    is_prefilled: bool,

    /// The value that belongs in the field.
    value: Option<&'v FormValue>,
}

/// Fills the fields within the call's `target`, or on the whole page, and reports what is missing.
pub(super) async fn fill_form(
    session: &mut BrowserSession<'_, '_>,
    executor: &mut StepExecutor,
    call: &ToolCall,
) -> ToolResult {
    let values = available_values(session);
    let fields = find_fields(session, call.text("target"), &values).await?;
    if fields.is_empty() {
        return Ok("There are no fields.".into());
    }

    let mut report = Vec::new();
    let mut empty_fields = Vec::new();
    for field in &fields {
        let is_password = field.element.attribute("type") == "password";
        if !is_password && let Some(value) = field.value {
            match fill_field(session, executor, field, value).await {
                Ok(result) => report.push(result),
                Err(ToolError::Failed { message, .. }) => {
                    report.push(format!("{} failed: {message}", field.element.brief()));
                }
                Err(end) => return Err(end),
            }
        } else if !field.is_prefilled && !is_in_answered_radio_group(field, &fields) {
            empty_fields.push(field.element.brief());
        }
    }

    if !empty_fields.is_empty() {
        report.push(format!("Fields with no value: {}", empty_fields.join(", ")));
    }
    let unused = unused_inputs(&values, &fields);
    if !unused.is_empty() {
        report.push(format!("Inputs with no field: {}", unused.join(", ")));
    }
    Ok(report.join("\n"))
}

/// Returns the inputs that are not secret, and then the values of the profile.
fn available_values(session: &BrowserSession) -> Vec<FormValue> {
    let scope = &session.execution.scope;
    let mut values: Vec<FormValue> = scope
        .inputs
        .iter()
        .map(|(name, text)| FormValue::input(name, text))
        .filter(|value| !scope.holds_secret(&value.template))
        .collect();

    // With no site, the page is a stranger's, and gets nothing from the user's profile.
    if session.execution.site.base().is_some() {
        values.extend(session.context.profile.form_values());
    }
    values
}

/// Returns the enabled fields of a region or of the page, each matched with its value.
async fn find_fields<'v>(
    session: &BrowserSession<'_, '_>,
    region: Option<&str>,
    values: &'v [FormValue],
) -> ToolResult<Vec<Field<'v>>> {
    let region = match region {
        Some(target) => Some(session.element(target).await?),
        None => None,
    };

    let mut fields = Vec::new();
    for (line, handle) in session
        .execution
        .require_page()?
        .outline_lines(region.as_ref())
        .await?
    {
        let is_disabled = line.states.iter().any(|state| state == "disabled");
        if FIELD_ROLES.contains(&line.role.as_str()) && !is_disabled {
            fields.push(Field {
                element: handle.describe().await?,
                handle,
                is_prefilled: !line.value.is_empty(),
                value: None,
            });
        }
    }

    let elements: Vec<&Element> = fields.iter().map(|field| &field.element).collect();
    let assigned = assign_values(&elements, values);
    for (field, value) in fields.iter_mut().zip(assigned) {
        field.value = value;
    }
    Ok(fields)
}

/// Takes the step that puts a value in a field, and returns the line of the report for it.
async fn fill_field(
    session: &mut BrowserSession<'_, '_>,
    executor: &mut StepExecutor,
    field: &Field<'_>,
    value: &FormValue,
) -> ToolResult {
    let target = session
        .stable_target(&field.handle, TargetPurpose::Act)
        .await?;
    let is_affirmative = AFFIRMATIVES
        .iter()
        .any(|word| is_same_text(word, &value.text));
    let action = match field.element.role.as_str() {
        // A radio button is matched to a value only if it is the option to choose.
        "radio" => Action::Point(Gesture::Check, target),
        "checkbox" | "switch" if is_affirmative => Action::Point(Gesture::Check, target),
        "checkbox" | "switch" => Action::Point(Gesture::Uncheck, target),
        _ if field.element.editable => Action::Fill(target, value.template.clone()),
        _ => Action::Select(target, value.template.clone()),
    };
    let is_typed = matches!(action, Action::Fill(..));
    let result = take_model_step(session, executor, action.into()).await?;

    // The other steps check their own result. Typed text is compared loosely, because an input mask
    // may add its own punctuation.
    let shown = element_text(&field.handle).await?;
    if is_typed && !is_same_text(&shown, &value.text) {
        return Ok(format!("{result}, but it now shows {}", quoted(&shown)));
    }
    Ok(result)
}

/// Returns whether a field is a radio button whose group has been given a value.
fn is_in_answered_radio_group(field: &Field, fields: &[Field]) -> bool {
    let group = field.element.attribute("name");
    field.element.role == "radio"
        && fields
            .iter()
            .any(|other| other.value.is_some() && other.element.attribute("name") == group)
}

/// Returns the names of the inputs that no field took. Unused profile values are not reported.
fn unused_inputs<'v>(values: &'v [FormValue], fields: &[Field]) -> Vec<&'v str> {
    let used_names: Vec<&str> = fields
        .iter()
        .filter_map(|field| field.value)
        .map(|value| value.name.as_str())
        .collect();
    values
        .iter()
        .filter(|value| value.is_input())
        .map(|value| value.name.as_str())
        .filter(|name| !used_names.contains(name))
        .collect()
}
