//! The `fill` step: enters a value, and checks that the field has taken it.

use std::time::Duration;

use tokio::time::Instant;

use super::context::StepContext;
use super::element::set_value;
use super::entered_text::keeps_meaning;
use crate::browser::{BrowserError, ElementHandle, FieldKind, HeldText, Typing};
use crate::diagnostic::quoted;
use crate::locator::syntax::Target;
use crate::runner::exchanges::is_call;
use crate::runner::fault::Fault;
use crate::template::Template;

/// A page may put the text into its field only when it next draws itself.
const TIME_TO_TAKE_TEXT: Duration = Duration::from_millis(300);

/// What has become of a text that was entered.
enum Entry {
    Held(HeldText),

    /// The page has taken the text out of the field, or the field cannot be read.
    Consumed,

    Changed(HeldText),
}

/// Replaces the value of a field, and fails if the field then holds another.
pub async fn fill(
    context: &mut StepContext<'_>,
    target: &Target,
    value: &Template,
) -> Result<(), Fault> {
    let text = context.scope.text(value)?;
    let field = context.find_one(target).await?;
    let kind = field.field_kind().await??;
    set_value(context, &field, kind, &text).await?;
    if kind != FieldKind::Text || context.is_preview() {
        return Ok(());
    }

    // Some input masks take only single keys.
    let mut entry = read_entry(context, &field, &text).await?;
    if matches!(entry, Entry::Changed(_)) && !has_written(context) && !text.contains('\n') {
        let retyped = context
            .page()?
            .replace_text(&field, &text, Typing::KeyByKey);
        if let Ok(Ok(())) = retyped.await {
            entry = read_entry(context, &field, &text).await?;
        }
    }

    match entry {
        Entry::Held(held) => {
            if !context.scope.holds_secret(value) {
                context.typed_fields.watch(&field, &text, &held);
            }
            context
                .typed_fields
                .add(context.planned, field, !text.is_empty());
            Ok(())
        }
        Entry::Consumed => Ok(()),
        Entry::Changed(HeldText::Field(held) | HeldText::Editor(held))
            if !context.scope.holds_secret(value) =>
        {
            let text = quoted(&text);
            let held = quoted(&held);
            Err(Fault::Ineffective(format!(
                "was given {text}, and holds {held}"
            )))
        }
        Entry::Changed(_) => Err(Fault::Ineffective(
            "changed what it was given, or cut it short".into(),
        )),
    }
}

async fn read_entry(
    context: &StepContext<'_>,
    field: &ElementHandle,
    text: &str,
) -> Result<Entry, Fault> {
    let started = Instant::now();
    loop {
        let held = match field.read_back(text).await {
            Ok(Some(held)) => held,
            Ok(None) | Err(BrowserError::Stale) => return Ok(Entry::Consumed),
            Err(error) => return Err(error.into()),
        };
        if keeps_meaning(text, &held) {
            return Ok(Entry::Held(held));
        }

        // A field for a code or a barcode may send itself as soon as it is complete.
        if held.text().is_empty() && has_called(context) {
            return Ok(Entry::Consumed);
        }
        if started.elapsed() > TIME_TO_TAKE_TEXT {
            return Ok(Entry::Changed(held));
        }
        context.page()?.next_change().await;
    }
}

fn has_called(context: &StepContext<'_>) -> bool {
    let action = context.client.latest_action;
    let calls = context.client.exchanges(|exchange| {
        exchange.action == action && exchange.caused_by_action && is_call(exchange.kind)
    });
    !calls.is_empty()
}

fn has_written(context: &StepContext<'_>) -> bool {
    let action = context.client.latest_action;
    let writes = context.client.exchanges(|exchange| {
        exchange.action == action && exchange.is_write() && is_call(exchange.kind)
    });
    !writes.is_empty()
}
