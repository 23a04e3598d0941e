//! The steps that act on an element.
//!
//! Browser calls here often end in `??`. The outer result says whether the call went through, and
//! the inner one whether the element was ready.

use super::context::{Clearance, StepContext, only_match};
use super::typed_fields::Suggestion;
use crate::browser::{BrowserContext, BrowserError, ElementHandle, FieldKind, NotReady};
use crate::locator::syntax::Target;
use crate::runner::fault::Fault;
use crate::runner::query::to_query;
use crate::runner::waiting::usable_page;
use crate::skills::Gesture;
use crate::template::Template;

const SINGLE_CLICK: i64 = 1;
const DOUBLE_CLICK: i64 = 2;

/// Clicks, double-clicks, hovers over, checks or unchecks an element.
pub async fn point(
    context: &mut StepContext<'_>,
    gesture: Gesture,
    target: &Target,
) -> Result<(), Fault> {
    let handle = context.find_one(target).await?;
    match gesture {
        Gesture::Click => click(context, &handle, SINGLE_CLICK).await,
        Gesture::DoubleClick => click(context, &handle, DOUBLE_CLICK).await,
        Gesture::Hover => hover(context, &handle).await,
        Gesture::Check | Gesture::Uncheck => {
            let should_be_checked = gesture == Gesture::Check;
            if handle.is_checked().await?? == should_be_checked {
                return context.observe(&handle).await;
            }
            click(context, &handle, SINGLE_CLICK).await
        }
    }
}

/// Waits for a checkbox to take its new state after the click of a `check` or `uncheck` step.
///
/// A checkbox that has left the page with the click is taken to have done its job.
pub async fn confirm_checkbox(
    context: &StepContext<'_>,
    gesture: Gesture,
    target: &Target,
) -> Result<(), Fault> {
    let old_state = gesture == Gesture::Uncheck;
    let has_new_page = context.observation.status.is_some();

    let mut wait = context.start_wait();
    while let Ok(checkbox) = context.find_one(target).await
        && !has_new_page
        && let Ok(Ok(state)) = checkbox.is_checked().await
        && state == old_state
    {
        wait.wait_to_retry(context.client, Fault::StillThere)
            .await
            .map_err(|_| Fault::Ineffective("did not change when it was clicked".into()))?;
    }
    Ok(())
}

async fn click(
    context: &mut StepContext<'_>,
    handle: &ElementHandle,
    click_count: i64,
) -> Result<(), Fault> {
    // Observing comes first, to leave the page no time to move between aiming and pressing.
    context.observe(handle).await?;
    let point = context.page()?.prepare_click(handle).await??;
    if context.begin_action(None).await? == Clearance::Stop {
        return Ok(());
    }

    let page = context.page()?;
    if click_count != SINGLE_CLICK || !context.typed_fields.has_filled() {
        return Ok(page.click(handle, point, click_count).await??);
    }

    let suggestion = match &context.observation.element {
        Some(element) if element.role == "button" => Suggestion::Unwanted,
        _ => Suggestion::MayBeAccepted,
    };

    // The press makes a field lose the focus, and the page may then change its value.
    page.begin_click(point).await?;
    let still_focused = page.focused().await.unwrap_or_default();
    let fields = &context.typed_fields;
    let checked = async {
        fields
            .check_watched(still_focused.as_ref(), suggestion)
            .await?;
        fields.check_filled(handle, context.client).await
    };
    if let Err(fault) = checked.await {
        page.cancel_click().await?;
        return Err(fault);
    }
    Ok(page.end_click(handle, point).await??)
}

async fn hover(context: &mut StepContext<'_>, handle: &ElementHandle) -> Result<(), Fault> {
    handle.scroll_into_view().await??;
    if context.begin_action(Some(handle)).await? == Clearance::Send {
        context.page()?.move_mouse_to(handle).await??;
    }
    Ok(())
}

/// Chooses an option of a `<select>`, or of an ARIA combobox or listbox.
pub async fn select(
    context: &mut StepContext<'_>,
    target: &Target,
    option: &Template,
) -> Result<(), Fault> {
    let option = context.scope.text(option)?;
    let field = context.find_one(target).await?;

    let kind = field.field_kind().await?.ok();
    if kind == Some(FieldKind::Select) {
        return set_value(context, &field, FieldKind::Select, &option).await;
    }

    open_listbox(context, &field, &option).await?;
    if context.is_preview() {
        return Ok(());
    }
    choose_from_listbox(context, &field, kind, &option).await
}

/// Gives a field its value, unless this is a preview.
pub async fn set_value(
    context: &mut StepContext<'_>,
    field: &ElementHandle,
    kind: FieldKind,
    value: &str,
) -> Result<(), Fault> {
    field.scroll_into_view_if_enabled().await??;
    if context.begin_action(Some(field)).await? == Clearance::Send {
        context.page()?.fill(field, kind, value).await??;
    }
    Ok(())
}

/// Begins the action on an ARIA widget, and clicks it open unless it shows its options already.
async fn open_listbox(
    context: &mut StepContext<'_>,
    field: &ElementHandle,
    option: &str,
) -> Result<(), Fault> {
    context.observe(field).await?;
    let element = context.observation.element.as_ref();
    let is_listbox = element.is_some_and(|element| element.role == "listbox");

    if is_listbox || field.aria_option(option).await?.is_ok() {
        context.begin_action(None).await?;
        return Ok(());
    }
    click(context, field, SINGLE_CLICK).await
}

/// Waits for an option of an open ARIA widget, and clicks it.
async fn choose_from_listbox(
    context: &StepContext<'_>,
    field: &ElementHandle,
    kind: Option<FieldKind>,
    option: &str,
) -> Result<(), Fault> {
    // An editable combobox may list only the options that fit what is typed.
    let mut can_type = kind == Some(FieldKind::Text);
    let mut wait = context.start_wait();
    let page = context.page()?;

    loop {
        match click_option(page, field, option).await {
            Ok(()) => return Ok(()),
            Err(Fault::Unready(NotReady::NoOption { .. })) if can_type => {
                let has_typed = page.fill(field, FieldKind::Text, option).await?.is_ok();
                can_type = !has_typed;
            }
            Err(fault) => {
                // The action has begun, so the step must not fail with a transient fault.
                wait.wait_to_retry(context.client, fault)
                    .await
                    .map_err(|fault| Fault::Ineffective(fault.to_string()))?;
            }
        }
    }
}

async fn click_option(
    page: &BrowserContext,
    field: &ElementHandle,
    option: &str,
) -> Result<(), Fault> {
    let handle = field.aria_option(option).await??;
    let point = page.prepare_click(&handle).await??;
    page.click(&handle, point, SINGLE_CLICK).await??;
    Ok(())
}

/// Gives a file of the skill's to a file input, or to the dialog that a click on the target opens.
pub async fn upload(
    context: &mut StepContext<'_>,
    target: &Target,
    file: &Template,
) -> Result<(), Fault> {
    let file = context
        .planned
        .owner
        .resolve_file(&context.scope.text(file)?)?;

    let mut query = to_query(target, context.scope)?;
    for part in &mut query {
        part.hidden_file_inputs = true;
    }
    let matches = usable_page(context.client)?.find(&query).await?;
    let handle = only_match(matches).await?;

    if let Some(input) = handle.file_input().await? {
        if context.begin_action(Some(&handle)).await? == Clearance::Send {
            input.set_file(&file).await?;
        }
        return Ok(());
    }

    handle.expect_file_dialog();
    click(context, &handle, SINGLE_CLICK).await?;
    if context.is_preview() {
        return Ok(());
    }
    match context.page()?.choose_file(&file, context.timeout).await {
        Ok(()) => Ok(()),
        Err(BrowserError::TimedOut) => Err(Fault::Ineffective("opened no file dialog".into())),
        Err(error) => Err(error.into()),
    }
}

/// Clicks the element of a `download` step. The file is received once the action has finished.
pub async fn start_download(context: &mut StepContext<'_>, target: &Target) -> Result<(), Fault> {
    context.page()?.expect_download()?;
    let handle = context.find_one(target).await?;
    click(context, &handle, SINGLE_CLICK).await
}

/// Drags one element onto another.
pub async fn drag(
    context: &mut StepContext<'_>,
    source: &Target,
    destination: &Target,
) -> Result<(), Fault> {
    let source = context.find_one(source).await?;
    let destination = context.find_one(destination).await?;
    let start = context.page()?.move_mouse_to(&source).await??;
    if context.begin_action(Some(&source)).await? == Clearance::Stop {
        return Ok(());
    }

    let dropped = context.page()?.drag(&source, start, &destination).await?;
    dropped.map_err(|unready| Fault::Ineffective(format!("its destination is {unready}")))
}

/// Scrolls an element to its end.
pub async fn scroll(context: &mut StepContext<'_>, target: &Target) -> Result<(), Fault> {
    let handle = context.find_one(target).await?;
    if context.begin_action(Some(&handle)).await? == Clearance::Send {
        handle.scroll_to_end().await?;
    }
    Ok(())
}
