//! The `--approve` flag, and the prompt that asks the user before a model acts.

use std::io::{self, IsTerminal};
use std::sync::Arc;

use crate::agent::{ApprovalAnswer, ApprovalMode, Approvals, Approver};
use crate::cli::output::progress::Progress;
use crate::cli::output::terminal::{DIM, Line, PLAIN, WARNING};
use crate::diagnostic::one_line;

#[derive(Clone, Copy, clap::Args)]
pub struct ApproveArgs {
    /// When to ask before a model acts [default: hybrid on a terminal, else auto]
    #[arg(long, value_name = "MODE")]
    approve: Option<ApprovalMode>,
}

impl ApproveArgs {
    /// Returns approvals that ask on the terminal, and hide `progress` while they do.
    pub fn approvals(self, progress: &Progress) -> Approvals {
        let is_interactive = io::stdin().is_terminal() && io::stderr().is_terminal();
        let default_mode = if is_interactive {
            ApprovalMode::Hybrid
        } else {
            ApprovalMode::Auto
        };

        let prompt = TerminalPrompt {
            progress: progress.clone(),
        };
        Approvals::new(self.approve.unwrap_or(default_mode), Arc::new(prompt))
    }
}

struct TerminalPrompt {
    progress: Progress,
}

#[async_trait::async_trait]
impl Approver for TerminalPrompt {
    async fn ask(&self, action: &str, host: &str) -> ApprovalAnswer {
        let choices = format!("\n  [y] once   [a] always for {}   [n] no", one_line(host));
        let question = Line::new(WARNING.bold(), "allow? ")
            .append(PLAIN, one_line(action))
            .append(DIM, choices);

        let progress = self.progress.clone();
        let reading = tokio::task::spawn_blocking(move || {
            progress.suspend(|| {
                question.eprint();
                io::stdin().lines().next()
            })
        });
        let Ok(Some(Ok(typed))) = reading.await else {
            return ApprovalAnswer::No;
        };

        match typed.trim().to_lowercase().as_str() {
            "y" | "yes" | "once" => ApprovalAnswer::Once,
            "a" | "always" => ApprovalAnswer::AlwaysForHost,
            _ => ApprovalAnswer::No,
        }
    }
}
