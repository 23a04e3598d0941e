//! Follows a list from page to page.

use std::time::Duration;

use serde_json::Value;

use super::members::{ensure_each_field_is_found, find_matches, read_each, read_members};
use super::virtual_rows::{ensure_all_rows_were_drawn, read_all_rows};
use crate::browser::ElementHandle;
use crate::locator::syntax::Target;
use crate::runner::exchanges::is_call;
use crate::runner::fault::Fault;
use crate::runner::steps::context::{Clearance, StepContext};
use crate::runner::waiting::{QUIET_TIME, finish_action, wait_until_quiet};
use crate::skills::ReadAction;

/// A page of the list that has just appeared is read once it has not changed for this long.
const DRAWING_TIME: Duration = Duration::from_millis(50);

/// One page of a list.
#[derive(Default)]
struct ListPage {
    members: Vec<Value>,

    /// The text around each match. It tells two pages apart whose members are the same.
    texts: Vec<String>,

    last_match: Option<ElementHandle>,

    /// The other signs of which page this is, such as the address. Only a list with `next` has them.
    position: Option<String>,
}

/// Returns the members of all pages of a list, given the `matches` on its first.
pub async fn read_list(
    context: &mut StepContext<'_>,
    read: &ReadAction,
    matches: Vec<ElementHandle>,
) -> Result<Vec<Value>, Fault> {
    let first_page = read_page(context, read, &matches).await?;
    ensure_each_field_is_found(read, &first_page.members)?;
    let Some(next) = &read.list.next else {
        return Ok(first_page.members);
    };
    if first_page.members.is_empty() {
        return Ok(Vec::new());
    }
    ensure_pager_is_found(context, next, &matches).await?;

    let followed = follow_pages(context, read, next, first_page).await;

    // Once a page has been turned, the step cannot be tried again.
    followed.map_err(|fault| match fault {
        _ if context.observation.action.is_none() => fault,
        _ if fault.is_transient() => Fault::Ineffective(format!("on a later page: {fault}")),
        _ => fault,
    })
}

async fn follow_pages(
    context: &mut StepContext<'_>,
    read: &ReadAction,
    next: &Target,
    first_page: ListPage,
) -> Result<Vec<Value>, Fault> {
    let limit = read.list.page_limit();
    let mut members = first_page.members.clone();
    let mut pages = vec![first_page];
    let mut is_longer_list = false;

    while has_next_page(context, next).await? {
        if pages.len() == limit {
            return Err(Fault::WrongResult(format!(
                "the list has more than {limit} pages; narrow it, or raise `max_pages`"
            )));
        }
        if turn_page(context, next).await? == Clearance::Stop {
            break;
        }

        let previous = &pages[pages.len() - 1];
        let Some(page) = wait_for_new_page(context, read, next, previous, is_longer_list).await?
        else {
            break;
        };
        if pages.iter().any(|earlier| earlier.texts == page.texts) {
            return Err(Fault::WrongResult(format!(
                "{next} leads back to a page that has been read"
            )));
        }

        // A control such as "Load more" keeps the earlier members on the page.
        is_longer_list = page.texts.starts_with(&previous.texts);
        let known = if is_longer_list {
            previous.members.len()
        } else {
            0
        };
        members.extend(page.members.iter().skip(known).cloned());
        pages.push(page);
    }
    Ok(members)
}

async fn read_page(
    context: &StepContext<'_>,
    read: &ReadAction,
    matches: &[ElementHandle],
) -> Result<ListPage, Fault> {
    if let Some(sign) = &read.list.empty
        && is_empty(context, read, sign).await?
    {
        return Ok(ListPage::default());
    }

    let texts = ElementHandle::record_texts(matches).await?;
    let last = matches.last().ok_or(Fault::Missing)?;
    let mut position = None;
    if read.list.next.is_some() {
        position = Some(last.page_position().await?);
    }
    if let Some(list) = last.virtual_list().await? {
        let members = read_all_rows(context, read, &list).await?;
        if !members.is_empty() {
            return Ok(ListPage {
                members,
                texts,
                last_match: Some(last.clone()),
                position,
            });
        }
    }

    if read.list.next.is_none()
        && let Some(rows) = last.grid_rows().await?
    {
        ensure_all_rows_were_drawn(rows.declared, rows.drawn.len())?;
    }
    let members = read_members(context.scope, read, matches).await?;
    Ok(ListPage {
        members,
        texts,
        last_match: Some(last.clone()),
        position,
    })
}

/// Returns whether the `sign` of an empty list shows on the settled page, and no member does.
async fn is_empty(
    context: &StepContext<'_>,
    read: &ReadAction,
    sign: &Target,
) -> Result<bool, Fault> {
    if context.find_seen(sign).await?.is_empty() {
        return Ok(false);
    }
    wait_until_quiet(context.client, QUIET_TIME, context.timeout / 2).await;
    let Some(sign) = context.find_seen(sign).await?.pop() else {
        return Err(Fault::Missing);
    };

    // The sign may itself be in a row.
    let mut others = Vec::new();
    for handle in find_matches(context, read).await? {
        if !handle.is_nested_with(&sign).await? {
            others.push(handle);
        }
    }
    let values = read_each(context.scope, read, &others).await?;
    Ok(values.iter().all(Option::is_none))
}

/// Fails if `next` matches nothing, although the list seems to go on. It would be cut short.
async fn ensure_pager_is_found(
    context: &StepContext<'_>,
    next: &Target,
    matches: &[ElementHandle],
) -> Result<(), Fault> {
    if context.find(next).await?.is_empty()
        && let Some(last) = matches.last()
        && let Some(control) = last.next_page_control().await?
    {
        let control = control.brief().await?;
        return Err(Fault::MissingPart(format!(
            "its `next` is not found, although {control} seems to lead to more"
        )));
    }
    Ok(())
}

/// Returns the control for the next page, unless it is gone or disabled. A list may have two.
async fn find_pager(
    context: &StepContext<'_>,
    next: &Target,
) -> Result<Option<ElementHandle>, Fault> {
    match context.find(next).await?.pop() {
        Some(control) if !control.is_switched_off().await? => Ok(Some(control)),
        _ => Ok(None),
    }
}

async fn has_next_page(context: &StepContext<'_>, next: &Target) -> Result<bool, Fault> {
    if let Ok(Some(_)) = find_pager(context, next).await {
        return Ok(true);
    }

    // A pager is often disabled while its list loads.
    wait_until_quiet(context.client, QUIET_TIME, context.timeout / 2).await;
    Ok(find_pager(context, next).await?.is_some())
}

async fn turn_page(context: &mut StepContext<'_>, next: &Target) -> Result<Clearance, Fault> {
    let mut wait = context.start_wait();
    let clearance = loop {
        match click_pager(context, next).await {
            Ok(clearance) => break clearance,
            Err(fault) => wait.wait_to_retry(context.client, fault).await?,
        }
    };
    finish_action(context.client, context.timeout).await?;
    Ok(clearance)
}

async fn click_pager(context: &mut StepContext<'_>, next: &Target) -> Result<Clearance, Fault> {
    let control = find_pager(context, next).await?.ok_or(Fault::Missing)?;
    let point = context.page()?.prepare_click(&control).await??;

    let clearance = context.begin_action(None).await?;
    if clearance == Clearance::Send {
        let click_count = 1;
        context
            .page()?
            .click(&control, point, click_count)
            .await??;
    }
    Ok(clearance)
}

/// Waits for the page after `previous`. Returns `None` if the list has turned out to have no more.
async fn wait_for_new_page(
    context: &StepContext<'_>,
    read: &ReadAction,
    next: &Target,
    previous: &ListPage,
    is_growing: bool,
) -> Result<Option<ListPage>, Fault> {
    let mut wait = context.start_wait();
    let last_fault = loop {
        let fault = match read_page_if_new(context, read, previous).await {
            Ok(page) => return Ok(Some(page).filter(|page| !page.members.is_empty())),
            Err(fault) => fault,
        };
        if let Err(fault) = wait.wait_to_retry(context.client, fault).await {
            break fault;
        }
    };

    // Rows that were drawn again may be another page with the same rows, which must not be lost.
    let was_redrawn = match find_matches(context, read).await?.pop() {
        Some(last) if Some(&last) == previous.last_match.as_ref() => {
            Some(last.page_position().await?) != previous.position
        }
        _ => true,
    };
    match last_fault {
        Fault::StillThere if was_redrawn && !is_growing => Err(Fault::WrongResult(format!(
            "{next} brought the same rows again, which may or may not be another page"
        ))),
        Fault::StillThere
            if find_pager(context, next).await?.is_none() && !has_failed_call(context) =>
        {
            Ok(None)
        }
        Fault::StillThere => Err(Fault::Ineffective(format!("{next} brought no new page"))),
        fault => Err(fault),
    }
}

async fn read_page_if_new(
    context: &StepContext<'_>,
    read: &ReadAction,
    previous: &ListPage,
) -> Result<ListPage, Fault> {
    let matches = find_matches(context, read).await?;
    if ElementHandle::record_texts(&matches).await? == previous.texts {
        return Err(Fault::StillThere);
    }

    wait_until_quiet(context.client, DRAWING_TIME, context.timeout / 2).await;
    let page = read_page(context, read, &find_matches(context, read).await?).await?;
    if page.texts == previous.texts {
        return Err(Fault::StillThere);
    }
    Ok(page)
}

/// Returns whether one of the step's requests has failed, or has had no answer.
fn has_failed_call(context: &StepContext<'_>) -> bool {
    let client = &*context.client;
    let failed = client.exchanges(|exchange| {
        let is_own = exchange.action == client.latest_action
            && exchange.caused_by_action
            && is_call(exchange.kind);
        is_own
            && (exchange.has_failed() || exchange.is_pending())
            && !client.is_background(exchange)
    });
    !failed.is_empty()
}
