//! What a person does in a window.

use std::collections::HashMap;

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::json;
use url::Url;

use super::handle::Frame;
use super::{BrowserError, Context, Element, Handle, Loading};

/// An element that keeps moving, or a pointer that the person keeps moving, gets this many tries.
const MOST_TRIES: usize = 30;

pub(super) enum Report {
    /// JSON from `scripts/watch.js`.
    Page(String),
    Accepted,
}

#[derive(Deserialize)]
#[serde(
    tag = "kind",
    rename_all = "camelCase",
    rename_all_fields = "camelCase"
)]
pub enum Act {
    /// It is about to be used, so now is the time to name it.
    Aim,
    /// One that is held has not reached the page, and [`Watch::pass_on`] sends it. A box has the `state` that it will have.
    Click {
        is_held: bool,
        state: Option<bool>,
        is_second: bool,
    },
    /// A click with Alt.
    Read,
    /// With all that the field now holds.
    Type {
        value: String,
    },
    Choose {
        option: String,
    },
    Upload {
        name: String,
        base64: String,
    },
    /// `button` is the one whose form it sends.
    Key {
        keys: String,
        button: Option<Box<Element>>,
    },
    #[serde(skip)]
    AcceptDialog,
    /// A new page is being watched.
    #[serde(skip)]
    Arrive(Url),
    /// From the address bar.
    #[serde(skip)]
    Open(Url),
    /// Through the history, by so many pages.
    #[serde(skip)]
    Travel(isize),
}

#[derive(Default)]
pub struct Watch {
    /// Kept once they have gone, as their last reports may still come.
    frames: HashMap<String, Frame>,
    /// For each tab, the ids in its history and its place among them.
    histories: HashMap<String, (Vec<i64>, usize)>,
    /// Of the page, within its window.
    pub size: Option<(u16, u16)>,
}

impl Watch {
    /// What has been done since the last call, each with its element. A page that is busy is looked at next time.
    pub async fn acts(&mut self, page: &Context) -> Vec<(Option<Handle>, Act)> {
        #[derive(Deserialize)]
        struct Reported {
            watcher: String,
            id: u32,
            #[serde(flatten)]
            act: Act,
        }
        let has_news = !page.0.state().reports.is_empty();
        let mut moves = Vec::new();
        if page.loading() != Loading::Leaving && !has_news {
            let is_new = self.listen(page).await.unwrap_or(false);
            moves.extend(self.moved(page).await);
            moves.extend(
                page.url()
                    .filter(|url| is_new && url.has_host())
                    .map(Act::Arrive),
            );
        }
        let reports = std::mem::take(&mut page.0.state().reports);
        let acts = reports.into_iter().filter_map(|report| match report {
            Report::Accepted => Some((None, Act::AcceptDialog)),
            Report::Page(json) => {
                let Reported { watcher, id, act } = serde_json::from_str(&json).ok()?;
                Some((Some(self.frames.get(&watcher)?.handle(id)), act))
            }
        });
        moves
            .into_iter()
            .map(|act| (None, act))
            .chain(acts)
            .collect()
    }

    /// Sends a click that was held, and says whether it went.
    pub async fn pass_on(page: &Context, handle: &Handle, is_second: bool) -> bool {
        let count = 1 + i64::from(is_second);
        for _ in 0..MOST_TRIES {
            let Ok(aimed) = page.hover(handle, true).await else {
                return false;
            };
            let Ok(point) = aimed else { continue };
            let _ = handle.frame.call::<IgnoredAny>("pass", json!([])).await;
            // A dialog that it opens keeps the page from answering.
            if !matches!(
                page.click_counting(handle, point, count..=count).await,
                Ok(Err(_))
            ) {
                if page.loading() != Loading::Leaving {
                    let _ = handle
                        .frame
                        .call::<IgnoredAny>("watchPerson", json!([handle.frame.world.entry]))
                        .await;
                }
                return true;
            }
        }
        false
    }

    /// Short texts of the page that could show that a job is done, the most telling first.
    pub async fn highlights(page: &Context) -> Result<Vec<String>, BrowserError> {
        let mut texts = Vec::new();
        for frame in page.frames().await? {
            texts.extend(frame.call::<Vec<String>>("highlights", json!([])).await?);
        }
        Ok(texts)
    }

    /// It says whether the tab's own document is a new one.
    async fn listen(&mut self, page: &Context) -> Result<bool, BrowserError> {
        let mut is_new = false;
        for frame in page.frames().await? {
            is_new |= self
                .frames
                .insert(frame.world.entry.clone(), frame.clone())
                .is_none()
                && frame.owner.is_none();
            let size = frame
                .call("watchPerson", json!([frame.world.entry]))
                .await?;
            self.size = self.size.or(Some(size));
        }
        Ok(is_new)
    }

    async fn moved(&mut self, page: &Context) -> Option<Act> {
        let (tab, history) = (page.0.tab().ok()?.1, page.history().await.ok()?);
        let (at, ids) = (
            history.current_index,
            history.entries.iter().map(|entry| entry.id).collect(),
        );
        let (known, was_at) = self.histories.insert(tab, (ids, at))?;
        let entry = history.entries.get(at)?;
        let is_asked_for = matches!(
            entry.transition_type.as_str(),
            "typed" | "address_bar" | "auto_bookmark" | "generated"
        );
        match known.contains(&entry.id) {
            true => (at != was_at).then(|| Act::Travel(at.cast_signed() - was_at.cast_signed())),
            false => entry
                .asked_for
                .parse()
                .ok()
                .filter(|_| is_asked_for)
                .map(Act::Open),
        }
    }
}
