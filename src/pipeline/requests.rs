//! New skills that people ask the daemon for. Each ends in a proposal or a reason, and in a message.

use serde::{Deserialize, Serialize};

use super::commission::{Logged, unattempted};
use super::{Error, Pipeline};
use crate::clock;
use crate::diagnostic::Diagnostic;
use crate::health::{Event, Notice};
use crate::outcome::Aim;
use crate::secret::scrub;
use crate::skills::Sketch;
use crate::store::{Record, Stored};

const MOST_WAITING: usize = 20;

/// Kept under the new skill's id.
#[derive(Serialize, Deserialize)]
pub(super) struct SkillRequest {
    sketch: Sketch,
    has_begun: bool,
}

impl Record for SkillRequest {
    const KIND: &'static str = "skill-request";
}

impl Pipeline {
    pub async fn request_skill(&self, id: &str, sketch: Sketch) -> Result<(), Error> {
        self.agent_context()
            .and(self.workspace.sketched(id, &sketch))?;
        let waiting = self.by_id::<SkillRequest>().await?;
        let refusal = |what: &str, remedy: &str| Err(Diagnostic::new(what).help(remedy).into());
        if *scrub(sketch.text()) != sketch.text() {
            return refusal(
                "the request holds a secret",
                "for a skill that signs in, use `skillkeeper learn --secret NAME`",
            );
        } else if waiting.contains_key(id) || waiting.len() >= MOST_WAITING {
            return refusal(
                "it has been asked for already, or too many are waiting",
                "try again when you have had the message",
            );
        }
        Ok(self
            .store
            .put(
                id,
                &SkillRequest {
                    sketch,
                    has_begun: false,
                },
            )
            .await?)
    }

    /// Says whether there was one.
    pub async fn learn_requested(&self) -> Result<bool, Error> {
        let Some(Stored {
            id, value: request, ..
        }) = self.store.all::<SkillRequest>().await?.pop()
        else {
            return Ok(false);
        };
        // Noted first, so that a crash does not have it paid for again and again.
        self.store
            .put(
                &id,
                &SkillRequest {
                    sketch: request.sketch.clone(),
                    has_begun: true,
                },
            )
            .await?;
        let log = Logged(&id);
        let learned = if request.has_begun {
            Ok(unattempted("the daemon stopped meanwhile"))
        } else {
            self.create(&id, &request.sketch, &log).await
        };
        let result = match learned {
            Err(Error::Config(error)) => unattempted(error.to_string()).result,
            learned => learned?.result,
        };
        log.conclusion(&result, Aim::Learn);
        if let Some(why) = result.reason() {
            let notice = Notice::new(
                Event::Improvement,
                Some(&id),
                &format!("It was asked for, and could not be learned: {why}"),
                clock::now(),
            );
            self.raise(Notice {
                stamp: notice.since.to_rfc3339(),
                ..notice
            })
            .await?;
        }
        self.note_improvement(&id, result).await?;
        self.store.update::<SkillRequest>(&id, |_| None).await?;
        Ok(true)
    }
}
