//! The steps that act on the page as a whole: navigation, tabs, the keyboard and scripts.

use serde_json::{Value, json};

use super::context::{Clearance, StepContext};
use super::typed_fields::Suggestion;
use crate::browser::{BrowserError, DialogAnswer, ElementHandle, Gate};
use crate::diagnostic::quoted;
use crate::runner::fault::Fault;
use crate::runner::site_client::SiteClient;
use crate::runner::waiting::{finish_action, usable_page};
use crate::skills::{Direction, TabChoice};
use crate::template::{Template, escape};

/// Navigates to a URL on one of the skill's hosts.
pub async fn open(context: &mut StepContext<'_>, url: &Template) -> Result<(), Fault> {
    let site = &context.client.site;
    let url = site.resolve(&context.scope.render(url, escape::url)?)?;
    if !site.allows(&url) {
        return Err(Fault::host_not_allowed(&url));
    }

    if context.begin_action(None).await? == Clearance::Send {
        let navigation = context.page()?.navigate(&url);
        let answered = tokio::time::timeout(context.timeout, navigation).await;
        answered.map_err(|_| Fault::Loading)??;
    }
    Ok(())
}

/// Goes back or forward in the tab's history, or reloads.
pub async fn go(context: &mut StepContext<'_>, direction: &Direction) -> Result<(), Fault> {
    if context.begin_action(None).await? == Clearance::Stop {
        return Ok(());
    }

    let offset = match direction {
        Direction::Back => -1,
        Direction::Reload => 0,
        Direction::Forward => 1,
    };
    let has_moved = context.page()?.move_in_history(offset).await?;
    if !has_moved {
        let reason = "the tab's history goes no further";
        return Err(Fault::Ineffective(reason.into()));
    }
    Ok(())
}

/// Closes the tab, or switches to the one that was used last among those whose address matches.
pub async fn choose_tab(context: &mut StepContext<'_>, choice: &TabChoice) -> Result<(), Fault> {
    let tabs = context.page()?.tabs();
    let TabChoice::Matching(pattern) = choice else {
        if tabs.len() < 2 {
            return Err(Fault::Unreadable("no other tab is open".into()));
        }
        if context.begin_action(None).await? == Clearance::Send {
            context.page()?.close_tab().await?;
        }
        return Ok(());
    };

    for tab in &tabs {
        if pattern.extract(context.scope, &tab.url)?.is_none() {
            continue;
        }
        if let Ok(url) = tab.url.parse()
            && !context.client.site.allows(&url)
        {
            return Err(Fault::host_not_allowed(&url));
        }
        if context.begin_action(None).await? == Clearance::Send {
            context.page()?.switch_to(tab).await?;
        }
        return Ok(());
    }
    Err(Fault::Unreadable("no open tab has such an address".into()))
}

/// Types into the element that has the focus.
pub async fn type_text(context: &mut StepContext<'_>, text: &Template) -> Result<(), Fault> {
    let focused = focused_element(context).await?;
    if context.begin_action(focused.as_ref()).await? == Clearance::Send {
        let text = context.scope.text(text)?;
        context.page()?.type_text(&text).await?;
    }
    Ok(())
}

/// Presses a key or a combination of keys.
pub async fn press(context: &mut StepContext<'_>, keys: &[String]) -> Result<(), Fault> {
    let focused = focused_element(context).await?;
    if context.begin_action(focused.as_ref()).await? == Clearance::Stop {
        return Ok(());
    }

    // Enter makes the field announce its change, and then sends the form with what the page made of it.
    if keys == ["Enter"] && context.typed_fields.has_watched() {
        if let Some(field) = context.typed_fields.take_unannounced()
            && field.sends_form_on_enter().await?
        {
            field.announce_change().await?;
        }
        context
            .typed_fields
            .check_watched(None, Suggestion::MayBeAccepted)
            .await?;
    }
    if keys == ["Enter"]
        && let Some(focused) = &focused
    {
        context
            .typed_fields
            .check_filled(focused, context.client)
            .await?;
    }
    Ok(context.page()?.press(keys).await?)
}

/// Runs a script in the page, and keeps its result under `output`.
pub async fn evaluate(
    context: &mut StepContext<'_>,
    source: &str,
    output: Option<&str>,
) -> Result<(), Fault> {
    // A script has no element. Asking for one shows that the page is usable and answers.
    let _focused = focused_element(context).await?;
    if context.begin_action(None).await? == Clearance::Stop {
        return Ok(());
    }

    let values = json!(context.scope.named_values());
    let result = context.page()?.run_script(source, values).await?;
    let value = result.map_err(|thrown| script_threw(&thrown.message))?;
    if let Some(output) = output {
        context.set_output(output, value)?;
    }
    Ok(())
}

/// Calls one of the page's WebMCP tools as the latest action, whose requests must pass `gate`.
pub async fn call_tool(
    client: &SiteClient,
    name: &str,
    arguments: &Value,
    gate: Gate,
) -> Result<String, Fault> {
    let page = usable_page(client)?;
    page.set_gate(Some(gate));
    page.start_action(client.latest_action, DialogAnswer::Dismiss);

    let result = page.run_page_tool(name, arguments).await;
    finish_action(client, client.step_timeout).await?;

    match result {
        Ok(returned) => returned.map_err(|thrown| script_threw(&thrown.message)),
        // The tool has run, and led to another page.
        Err(BrowserError::Stale) => Ok(String::new()),
        Err(error) => Err(error.into()),
    }
}

async fn focused_element(context: &StepContext<'_>) -> Result<Option<ElementHandle>, Fault> {
    Ok(usable_page(context.client)?.focused().await?)
}

fn script_threw(exception: &str) -> Fault {
    Fault::Ineffective(format!("threw {}", quoted(exception)))
}
