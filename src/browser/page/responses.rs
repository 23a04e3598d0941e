//! What a page offers to programs: the JSON calls that it makes, and its WebMCP tools.

use chromiumoxide::cdp::browser_protocol::network::GetResponseBodyParams;
use serde::Deserialize;
use serde_json::{Value, json};

use super::connection::Session;
use super::handle::Frame;
use super::{BrowserError, Context, Exchange};
use crate::http::reports_failure;
use crate::secret::remember_tokens_in_json;

/// A fetch whose reply the browser may still hold.
pub(super) struct Fetched {
    pub session: Session,
    pub id: String,
    /// In the traffic.
    pub at: usize,
    pub body: Option<String>,
    pub was_read: bool,
}

pub struct JsonCall {
    pub method: String,
    pub url: url::Url,
    pub body: Option<String>,
    pub reply: Value,
}

#[derive(Clone, Deserialize)]
pub struct PageTool {
    pub name: String,
    pub description: String,
    pub schema: Value,
}

#[derive(Deserialize)]
struct Kept {
    body: String,
}

impl Context {
    /// Reads the JSON replies to the `wanted` fetches, for their tokens and for whether they report a failure.
    ///
    /// The browser drops a reply when its page is left.
    pub async fn read_replies(&self, wanted: impl Fn(&Exchange) -> bool) {
        let mut unread = Vec::new();
        {
            let state = &mut *self.0.state();
            for fetched in &mut state.fetched {
                let exchange = &state.traffic.exchanges[fetched.at];
                if exchange.ended && !fetched.was_read && wanted(exchange) {
                    fetched.was_read = true;
                    unread.push((fetched.session.clone(), fetched.id.clone(), fetched.at));
                }
            }
        }
        let read = async |(session, id, at): (Session, String, usize)| {
            let kept = self
                .0
                .ask::<Kept>(&session, &GetResponseBodyParams::new(id))
                .await
                .ok()?;
            Some((at, serde_json::from_str::<Value>(&kept.body).ok()?))
        };
        for (at, reply) in futures::future::join_all(unread.into_iter().map(read))
            .await
            .into_iter()
            .flatten()
        {
            remember_tokens_in_json("", &reply);
            self.0.state().traffic.exchanges[at].reports_failure = reports_failure(&reply);
        }
    }

    /// The calls that have ended with JSON since this was last asked.
    pub async fn json_calls(&self) -> Vec<JsonCall> {
        let ended: Vec<_> = {
            let state = &mut *self.0.state();
            let exchanges = &state.traffic.exchanges;
            let ended = state
                .fetched
                .extract_if(.., |fetched| exchanges[fetched.at].ended);
            ended
                .map(|fetched| (exchanges[fetched.at].clone(), fetched))
                .collect()
        };
        let mut calls = Vec::new();
        for (
            exchange,
            Fetched {
                session, id, body, ..
            },
        ) in ended
        {
            let kept = self
                .0
                .ask::<Kept>(&session, &GetResponseBodyParams::new(id))
                .await;
            let reply = kept
                .ok()
                .and_then(|kept| serde_json::from_str(&kept.body).ok());
            if let Some(reply) = &reply {
                remember_tokens_in_json("", reply);
            }
            calls.extend(reply.map(|reply| JsonCall {
                method: exchange.method,
                url: exchange.url,
                body,
                reply,
            }));
        }
        calls
    }

    /// A page has none unless the browser was started with `page_tools`.
    pub async fn page_tools(&self) -> Result<Vec<PageTool>, BrowserError> {
        Frame::top(&self.0)
            .await?
            .call("pageTools", json!([]))
            .await
    }

    /// Gives the tool's result, or what it threw.
    pub async fn call_page_tool(
        &self,
        name: &str,
        arguments: &Value,
    ) -> Result<Result<String, String>, BrowserError> {
        Frame::top(&self.0)
            .await?
            .call("callPageTool", json!([name, arguments]))
            .await
    }
}
