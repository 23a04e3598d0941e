//! Looks at the current tab as a whole.

use std::time::Duration;

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::json;

use super::handle::Frame;
use super::{BrowserError, Context, Element, Facts, Landmark, Surveyed};

impl Context {
    /// For each text, whether the page or one of its frames shows it. Fields that hold a text of `unsent` do not count.
    pub async fn shows(&self, texts: &[&str], unsent: &[&str]) -> Result<Vec<bool>, BrowserError> {
        let mut shown = vec![false; texts.len()];
        for frame in self.frames().await? {
            let here: Vec<bool> = frame.call("shows", json!([texts, unsent])).await?;
            shown
                .iter_mut()
                .zip(here)
                .for_each(|(shown, here)| *shown |= here);
        }
        Ok(shown)
    }

    pub async fn landmark(&self) -> Result<Landmark, BrowserError> {
        Frame::top(&self.0).await?.call("landmark", json!([])).await
    }

    pub async fn facts(&self) -> Result<Facts, BrowserError> {
        let mut frames = self.frames().await?.into_iter();
        let mut facts: Facts = frames
            .next()
            .ok_or(BrowserError::Stale)?
            .call("facts", json!([]))
            .await?;
        for frame in frames {
            let inner: Facts = frame.call("facts", json!([])).await.unwrap_or_default();
            facts.asks_for_password |= inner.asks_for_password;
            facts.alerts.extend(inner.alerts);
        }
        Ok(facts)
    }

    /// How long the page's content has not changed for.
    pub async fn quiet_for(&self) -> Result<Duration, BrowserError> {
        Frame::top(&self.0)
            .await?
            .call("quietFor", json!([]))
            .await
            .map(Duration::from_millis)
    }

    /// Lets the page run what the last input has queued, so that any navigation is known.
    pub async fn next_task(&self) -> Result<(), BrowserError> {
        Frame::top(&self.0)
            .await?
            .call::<IgnoredAny>("nextTask", json!([]))
            .await
            .map(drop)
    }

    /// Every element that a step could mean, hidden ones too. On a huge page, `hints` choose among them.
    pub async fn survey(&self, hints: &[String]) -> Result<Vec<Surveyed>, BrowserError> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Item {
            id: u32,
            element: Element,
            opener: Option<u32>,
            opens: bool,
            in_layer: bool,
            refuses_form: bool,
            disabled: bool,
        }
        let mut surveyed = Vec::new();
        for frame in self.frames().await? {
            let items: Vec<Item> = frame.call("survey", json!([hints])).await?;
            surveyed.extend(items.into_iter().map(
                |Item {
                     id,
                     element,
                     opener,
                     opens,
                     in_layer,
                     refuses_form,
                     disabled,
                 }| {
                    let (handle, opener) = (frame.handle(id), opener.map(|id| frame.handle(id)));
                    Surveyed {
                        handle,
                        element,
                        opener,
                        opens,
                        in_layer,
                        refuses_form,
                        disabled,
                    }
                },
            ));
        }
        Ok(surveyed)
    }
}
