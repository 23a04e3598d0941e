//! Asks a person before the doer acts. An approval never overrides a guard.

use std::collections::HashSet;
use std::sync::Arc;

use parking_lot::Mutex;
use serde_json::json;

use super::journal::Journal;

/// Which actions need a person's approval.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum ApprovalMode {
    /// Ask before every action
    Safe,

    /// Ask before opening a URL, typing, submitting or running a script
    Hybrid,

    /// Never ask
    Auto,
}

/// A person's answer to a request for approval.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum ApprovalAnswer {
    Once,

    /// Allow every action on this host for the rest of the command.
    AlwaysForHost,

    No,
}

/// Someone who can approve actions, such as the user at a terminal.
#[async_trait::async_trait]
pub trait Approver: Send + Sync {
    async fn ask(&self, action: &str, host: &str) -> ApprovalAnswer;
}

/// How much harm an action could do.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Risk {
    /// Only `safe` mode asks about the action.
    Low,

    /// `hybrid` mode asks about the action too.
    High,
}

/// Decides when to ask for approval, and remembers the hosts that the person trusts.
///
/// The default asks nobody.
#[derive(Clone, Default)]
pub struct Approvals {
    approver: Option<(ApprovalMode, Arc<dyn Approver>)>,
    trusted_hosts: Arc<Mutex<HashSet<String>>>,
}

impl Approvals {
    pub fn new(mode: ApprovalMode, approver: Arc<dyn Approver>) -> Self {
        Self {
            approver: Some((mode, approver)),
            trusted_hosts: Arc::default(),
        }
    }

    /// Returns whether an action may go ahead, asking the person if the mode calls for it.
    pub(super) async fn allow(
        &self,
        action: &str,
        host: &str,
        risk: Risk,
        journal: &Journal,
    ) -> bool {
        let Some((mode, approver)) = &self.approver else {
            return true;
        };
        let needs_approval = match mode {
            ApprovalMode::Safe => true,
            ApprovalMode::Hybrid => risk == Risk::High,
            ApprovalMode::Auto => false,
        };
        if !needs_approval || self.trusted_hosts.lock().contains(host) {
            return true;
        }

        let answer = approver.ask(action, host).await;
        let details = json!({"action": action, "host": host, "answer": answer});
        journal.log("approvals.jsonl", "answer", details);

        if answer == ApprovalAnswer::AlwaysForHost {
            self.trusted_hosts.lock().insert(host.to_owned());
        }
        answer != ApprovalAnswer::No
    }
}
