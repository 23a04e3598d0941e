//! The steps that only look at the page: `wait` and `read`.

use serde_json::Value;

use super::context::{StepContext, only_match};
use crate::browser::ElementHandle;
use crate::diagnostic::quoted;
use crate::locator::syntax::Target;
use crate::runner::baseline::reply_field;
use crate::runner::fault::Fault;
use crate::skills::ReadAction;

/// Succeeds if exactly one element matches the target.
pub async fn expect_present(context: &mut StepContext<'_>, target: &Target) -> Result<(), Fault> {
    let handle = context.find_one(target).await?;
    context.observe(&handle).await
}

/// Succeeds if no element matches the target.
pub async fn expect_gone(context: &StepContext<'_>, target: &Target) -> Result<(), Fault> {
    if context.find(target).await?.is_empty() {
        Ok(())
    } else {
        Err(Fault::StillThere)
    }
}

/// Reads the text or an attribute of one element, or of all that match, into an output.
pub async fn read(context: &mut StepContext<'_>, read: &ReadAction) -> Result<(), Fault> {
    let matches = context.find(&read.target).await?;
    let handles = if read.all && !matches.is_empty() {
        matches
    } else {
        vec![only_match(matches).await?]
    };

    let texts = ElementHandle::read_all(&handles, read.attribute.as_deref()).await?;
    let texts: Vec<String> = texts.into_iter().flatten().collect();
    let mut values = Vec::new();
    for text in &texts {
        match &read.pattern {
            Some(pattern) => values.extend(pattern.extract(context.scope, text)?),
            None => values.push(text.clone()),
        }
    }

    context.observe(&handles[0]).await?;
    let Some(first_value) = values.first() else {
        return Err(nothing_to_read(read, &texts));
    };
    if context.observation.surroundings.snapshot.is_some() && !read.all {
        context.observation.reply_field = reply_field::source_of(context.client, first_value).await;
    }
    let value = if read.all {
        Value::from(values)
    } else {
        Value::from(first_value.as_str())
    };

    context.observation.value = Some(value.clone());
    context.set_output(&read.output, value)
}

/// Explains why the elements, which hold these texts, gave no value.
fn nothing_to_read(read: &ReadAction, texts: &[String]) -> Fault {
    if let Some(text) = texts.first()
        && let Some(pattern) = &read.pattern
    {
        let text = quoted(text);
        return Fault::Unreadable(format!("says {text}, which does not match /{pattern}/"));
    }

    let attribute = read.attribute.as_deref().unwrap_or_default();
    Fault::Unreadable(format!("has no attribute `{attribute}`"))
}
