//! Messages that are written and not yet taken.

use serde::{Deserialize, Serialize};

use super::{Letter, Mailer};
use crate::clock::{self, Time};
use crate::secret::{Scrubbed, scrub};
use crate::store::{Batch, Record, Store, StoreError};

/// Kept under the letter's id, so that letters go in order.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Waiting {
    pub letter: Letter,
    pub refused: Option<Refused>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Refused {
    pub error: Scrubbed,
    pub is_permanent: bool,
    pub tries: u32,
    pub retry_at: Time,
}

impl Record for Waiting {
    const KIND: &'static str = "outbox";
}

/// Sends what is due, or with `eager` all of it, and gives what was sent.
///
/// Even a permanent refusal is tried again, since the usual cause is a setting that somebody will mend.
pub async fn deliver(store: &Store, mailer: &Mailer, eager: bool) -> Result<Vec<Letter>, StoreError> {
    let mut sent = Vec::new();
    for mut stored in store.all::<Waiting>().await? {
        let Waiting { letter, refused } = &mut stored.value;
        if eager || refused.as_ref().is_none_or(|refused| refused.retry_at <= clock::now()) {
            let outcome = mailer.send(letter).await;
            metrics::counter!("skillkeeper_mail_total", "outcome" => if outcome.is_ok() { "sent" } else { "refused" }).increment(1);
            let tries = refused.as_ref().map_or(1, |refused| refused.tries + 1);
            *refused = outcome.err().map(|refusal| {
                tracing::error!("\"{}\" was not sent: {refusal}", letter.subject);
                Refused {
                    error: scrub(&refusal.message),
                    is_permanent: refusal.is_permanent,
                    tries,
                    retry_at: clock::now() + clock::back_off(tries),
                }
            });
            let mut batch = Batch::default();
            if refused.is_none() {
                tracing::info!("sent \"{}\"", letter.subject);
                sent.push(letter.clone());
                batch.delete::<Waiting>(&stored.id);
            } else {
                batch.replace(&stored);
            }
            store.commit(batch).await?;
        }
        // An all-clear must not overtake its failure.
        if stored.value.refused.is_some_and(|refused| !refused.is_permanent) {
            break;
        }
    }
    Ok(sent)
}
