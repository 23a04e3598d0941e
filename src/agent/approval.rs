//! Asking a person before an action. A yes lifts no guard.

use std::collections::HashSet;
use std::sync::{Arc, Mutex, PoisonError};

use serde_json::json;

use super::Journal;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Approve {
    /// Ask before every action
    Safe,
    /// Ask before opening a URL, typing, submitting or running a script
    Hybrid,
    /// Never ask
    Auto,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Answer {
    Once,
    /// For the rest of this command.
    AlwaysForHost,
    No,
}

#[async_trait::async_trait]
pub trait Person: Send + Sync {
    async fn ask(&self, action: &str, host: &str) -> Answer;
}

/// By default nobody is asked.
#[derive(Clone, Default)]
pub struct Approvals {
    asking: Option<(Approve, Arc<dyn Person>)>,
    trusted: Arc<Mutex<HashSet<String>>>,
}

impl Approvals {
    pub fn new(mode: Approve, person: Arc<dyn Person>) -> Self {
        Self {
            asking: (mode != Approve::Auto).then_some((mode, person)),
            ..Self::default()
        }
    }

    /// `is_weighty` is for what `hybrid` asks about.
    pub(super) async fn allow(
        &self,
        action: &str,
        host: &str,
        is_weighty: bool,
        journal: &Journal,
    ) -> bool {
        let trusted = || self.trusted.lock().unwrap_or_else(PoisonError::into_inner);
        let asking = self
            .asking
            .as_ref()
            .filter(|(mode, _)| is_weighty || *mode == Approve::Safe);
        let Some((_, person)) = asking.filter(|_| !trusted().contains(host)) else {
            return true;
        };
        let answer = person.ask(action, host).await;
        journal.log(
            "approvals.jsonl",
            "answer",
            json!({"action": action, "host": host, "answer": answer}),
        );
        trusted().extend((answer == Answer::AlwaysForHost).then(|| host.to_owned()));
        answer != Answer::No
    }
}
