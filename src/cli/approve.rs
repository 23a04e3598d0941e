//! Asks the person at the terminal before a model acts.

use std::io::{self, IsTerminal};
use std::sync::Arc;

use indicatif::ProgressBar;

use super::terminal::{FAINT, Line, PLAIN, WARY};
use crate::agent::{Answer, Approvals, Approve, Person};
use crate::diagnostic::one_line;

#[derive(Clone, Copy, clap::Args)]
pub struct ApproveFlag {
    /// When to ask before a model acts [default: hybrid on a terminal, else auto]
    #[arg(long, value_name = "MODE")]
    approve: Option<Approve>,
}

impl ApproveFlag {
    pub fn approvals(self, spinner: &ProgressBar) -> Approvals {
        let usual = if io::stdin().is_terminal() && io::stderr().is_terminal() {
            Approve::Hybrid
        } else {
            Approve::Auto
        };
        Approvals::new(
            self.approve.unwrap_or(usual),
            Arc::new(AtTheTerminal(spinner.clone())),
        )
    }
}

struct AtTheTerminal(ProgressBar);

#[async_trait::async_trait]
impl Person for AtTheTerminal {
    async fn ask(&self, action: &str, host: &str) -> Answer {
        let question = Line::new(WARY.bold(), "allow? ")
            .then(PLAIN, one_line(action))
            .then(
                FAINT,
                format_args!("\n  [y] once   [a] always for {}   [n] no", one_line(host)),
            );
        let spinner = self.0.clone();
        let typed = tokio::task::spawn_blocking(move || {
            spinner.suspend(|| {
                question.aside();
                io::stdin().lines().next()?.ok()
            })
        });
        match typed
            .await
            .ok()
            .flatten()
            .unwrap_or_default()
            .trim()
            .to_lowercase()
            .as_str()
        {
            "y" | "yes" | "once" => Answer::Once,
            "a" | "always" => Answer::AlwaysForHost,
            _ => Answer::No,
        }
    }
}
