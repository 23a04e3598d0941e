//! Scrolls through a list that draws only the rows in view.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use serde_json::Value;
use tokio::time::Instant;

use super::members::{find_matches, read_each};
use crate::browser::{BrowserError, ElementHandle, PlaceInList, VirtualList};
use crate::locator::syntax::Target;
use crate::runner::fault::Fault;
use crate::runner::steps::context::StepContext;
use crate::skills::ReadAction;

/// How long a list gets to draw its rows after a scroll. Its end may never fill its view.
const DRAWING_TIME: Duration = Duration::from_secs(1);

/// What has been read of a list so far.
#[derive(Default)]
struct Sweep {
    members: BTreeMap<PlaceInList, Value>,

    /// The values of the matches that do not scroll, such as a header's.
    outside: Option<Vec<Value>>,

    /// How many rows the grid says that it has, and those that it has drawn.
    declared_rows: usize,
    drawn_rows: BTreeSet<i64>,
}

/// Returns the value of every match of a list, from its top to its end.
pub async fn read_all_rows(
    context: &StepContext<'_>,
    read: &ReadAction,
    list: &VirtualList,
) -> Result<Vec<Value>, Fault> {
    let mut sweep = Sweep::default();
    let position = list.scroll_to(0.0).await?;

    loop {
        wait_until_drawn(context, list).await?;
        let mut wait = context.start_wait();
        while let Err(fault) = sweep.read_view(context, read, list).await {
            wait.wait_to_retry(context.client, fault).await?;
        }
        if !list.scroll_on().await? {
            break;
        }
    }
    list.scroll_to(position).await?;

    // The other rows of a grid with pages are on those.
    if read.list.next.is_none() {
        ensure_all_rows_were_drawn(sweep.declared_rows, sweep.drawn_rows.len())?;
    }
    let outside = sweep.outside.unwrap_or_default();
    Ok(outside
        .into_iter()
        .chain(sweep.members.into_values())
        .collect())
}

pub fn ensure_all_rows_were_drawn(declared: usize, drawn: usize) -> Result<(), Fault> {
    // Grids differ in whether they count their header.
    if drawn + 1 < declared {
        return Err(Fault::WrongResult(format!(
            "the grid has {declared} rows, of which only {drawn} could be read; if it has pages, name their control in `next`"
        )));
    }
    Ok(())
}

impl Sweep {
    async fn read_view(
        &mut self,
        context: &StepContext<'_>,
        read: &ReadAction,
        list: &VirtualList,
    ) -> Result<(), Fault> {
        let mut inside = Vec::new();
        let mut outside = Vec::new();
        for handle in find_matches(context, read).await? {
            if list.holds(&handle).await? {
                inside.push(handle);
            } else {
                outside.push(handle);
            }
        }
        if self.outside.is_none() {
            let values = read_each(context.scope, read, &outside).await?;
            self.outside = Some(values.into_iter().flatten().collect());
        }

        // A list may reuse a row's element for another row while it is being read.
        let places = list.places_of(&inside).await?;
        let values = read_each(context.scope, read, &inside).await?;
        if list.places_of(&inside).await? != places {
            return Err(BrowserError::Stale.into());
        }

        for (place, value) in places.into_iter().zip(values) {
            self.members.extend(value.map(|value| (place, value)));
        }
        if let Some(rows) = list.grid_rows().await? {
            self.declared_rows = rows.declared;
            self.drawn_rows.extend(rows.drawn);
        }
        Ok(())
    }
}

/// Scrolls the page's virtual lists until the target is drawn. Returns whether there was any list.
pub async fn scroll_to_target(context: &StepContext<'_>, target: &Target) -> Result<bool, Fault> {
    let deadline = Instant::now() + context.timeout;
    let lists = context.page()?.virtual_lists().await?;

    for list in &lists {
        let position = list.scroll_to(0.0).await?;
        loop {
            wait_until_drawn(context, list).await?;
            let matches: Vec<ElementHandle> = context.find(target).await?;
            if !matches.is_empty() {
                return Ok(true);
            }
            if Instant::now() > deadline || !list.scroll_on().await? {
                break;
            }
        }
        list.scroll_to(position).await?;
    }
    Ok(!lists.is_empty())
}

async fn wait_until_drawn(context: &StepContext<'_>, list: &VirtualList) -> Result<(), Fault> {
    let started = Instant::now();
    while !list.has_drawn_its_view().await? {
        // A list may fetch its rows as it is scrolled.
        let pending = context
            .client
            .exchanges(|exchange| exchange.is_pending() && !exchange.is_long_running());
        let is_loading = !pending.is_empty() || context.page()?.shows_loading_sign().await?;
        let limit = if is_loading {
            context.timeout
        } else {
            DRAWING_TIME
        };
        if started.elapsed() > limit {
            break;
        }
        context.page()?.next_change().await;
    }
    Ok(())
}
