//! The steps that only look at the page: `wait`, `if` and `read`.

use super::context::{StepContext, only_match};
use super::lists::{self, members};
use super::options::StepOutcome;
use crate::locator::syntax::Target;
use crate::runner::baseline::reply_field;
use crate::runner::fault::Fault;
use crate::runner::waiting::{QUIET_TIME, wait_until_quiet};
use crate::skills::ReadAction;
use crate::template::DecimalMark;

/// Succeeds if exactly one element matches the target.
pub async fn expect_present(context: &mut StepContext<'_>, target: &Target) -> Result<(), Fault> {
    let handle = only_match(context.find_seen(target).await?).await?;
    context.observe(&handle).await
}

/// Succeeds if no element matches the target.
pub async fn expect_gone(context: &StepContext<'_>, target: &Target) -> Result<(), Fault> {
    if context.find_seen(target).await?.is_empty() {
        Ok(())
    } else {
        Err(Fault::StillThere)
    }
}

/// Decides an `if`. The step counts as skipped if its target does not show.
pub async fn decide(context: &mut StepContext<'_>, target: &Target) -> Result<StepOutcome, Fault> {
    wait_until_quiet(context.client, QUIET_TIME, context.timeout / 2).await;

    let Some(handle) = context.find_seen(target).await?.into_iter().next() else {
        return Ok(StepOutcome::Skipped);
    };
    context.observe(&handle).await?;
    Ok(StepOutcome::Done)
}

/// Reads the text, an attribute or the fields of one element, or of all that match, into an output.
pub async fn read(context: &mut StepContext<'_>, read: &ReadAction) -> Result<(), Fault> {
    let mut matches = members::find_matches(context, read).await?;
    if !read.all {
        matches = vec![only_match(matches).await?];
    }

    let mut mark = DecimalMark::Unknown;
    if let Some(first) = matches.first() {
        context.observe(first).await?;
        mark = DecimalMark::of_language(&first.language().await?);
    }

    let value = if read.all {
        lists::read_list(context, read, matches).await?.into()
    } else {
        let mut values = members::read_members(context.scope, read, &matches).await?;
        members::ensure_each_field_is_found(read, &values)?;
        values.swap_remove(0)
    };
    if context.observation.surroundings.snapshot.is_some()
        && let Some(text) = value.as_str()
    {
        context.observation.reply_field = reply_field::source_of(context.client, text).await;
    }

    context.observation.value = Some(value.clone());
    context.set_output(&read.output, value)?;

    // An attribute is written for programs, whatever the page's language.
    if read.attribute.is_none() {
        context.scope.page_marks.insert(read.output.clone(), mark);
    }
    Ok(())
}
