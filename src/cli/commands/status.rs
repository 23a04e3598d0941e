//! `status`: shows the health of each skill.

use crate::cli::context::Context;
use crate::cli::exit::{CommandResult, SUCCESS};
use crate::cli::output::table::{Cell, print_table};
use crate::cli::output::terminal::{self, DIM, Line};
use crate::cli::output::values::{format_time, state_cell};
use crate::clock::{self, Time};
use crate::diagnostic::Diagnostic;
use crate::health::{DownSkill, HealthState, Uptime, summarize_failures};
use crate::services::Services;
use crate::services::queries::Status;
use crate::store::StoreError;
use crate::workspace::Workspace;

pub async fn run(context: &Context) -> CommandResult {
    let services = context.services_with_open_store().await?;
    let now = clock::now();
    let statuses = services.status().all(now).await?;

    for problem in services.housekeeping().get().await?.troubles {
        let warning = Diagnostic::new(format!("{}: {}", problem.about, problem.detail))
            .help("fix it, and try it with `skillkeeper doctor --send`");
        terminal::eprint_warning(&warning);
    }

    if context.format.is_json() {
        terminal::print_json_lines(&statuses);
        return Ok(SUCCESS);
    }

    let headings = ["SKILL", "STATE", "SINCE", "UP, 30 DAYS", "NEXT RUN", ""];
    let rows = statuses.iter().map(|status| table_row(status, now));
    print_table(headings, rows);

    if let Some(summary) = summary_of(services.workspace(), &statuses) {
        Line::new(DIM, summary).eprint();
    }
    print_other_environments(&services, now).await?;
    if !services.store().has_daemon().await? {
        Line::new(DIM, "No daemon is running. `skillkeeper serve` starts one.").eprint();
    }
    Ok(SUCCESS)
}

/// Says which other environments have skills that are down.
async fn print_other_environments(services: &Services, now: Time) -> Result<(), StoreError> {
    for other in services.of_all_environments() {
        let Some(name) = other.workspace().environment() else {
            continue;
        };
        if Some(name) == services.workspace().environment() {
            continue;
        }

        let statuses = other.status().all(now).await?;
        let down = statuses
            .iter()
            .filter(|status| status.state == HealthState::Down)
            .count();
        if down > 0 {
            Line::new(
                DIM,
                format!("{down} down on {name}: skillkeeper status --env {name}"),
            )
            .eprint();
        }
    }
    Ok(())
}

fn summary_of(workspace: &Workspace, statuses: &[Status]) -> Option<String> {
    let down: Vec<DownSkill> = statuses
        .iter()
        .filter(|status| status.state == HealthState::Down)
        .map(|status| DownSkill {
            host: workspace.host_of(&status.skill),
            cause: status.cause,
            message: status.message.as_deref().map(String::as_str),
        })
        .collect();
    let watched = statuses
        .iter()
        .filter(|status| status.state != HealthState::Draft);
    summarize_failures(&down, watched.count())
}

fn table_row(status: &Status, now: Time) -> [Cell; 6] {
    // An overdue skill has `now` as its next run.
    let next_run = if status.next_run == Some(now) {
        "due".to_owned()
    } else {
        format_time(status.next_run)
    };

    [
        Cell::plain(&status.skill),
        state_cell(status.state),
        Cell::plain(format_time(status.since)),
        Cell::plain(format_uptime(status.uptime)),
        Cell::plain(next_run),
        Cell::plain(format_notes(status)),
    ]
}

fn format_notes(status: &Status) -> String {
    let mut notes = Vec::new();
    if let Some(cause) = status.cause {
        notes.push(cause.headline());
    }
    if status.is_paused_while_down() {
        notes.push("paused while down");
    }
    if status.held {
        notes.push("on hold until its secret changes, or `skillkeeper resume`");
    }
    if let Some(proposal) = &status.proposal {
        notes.push(proposal.location.as_str());
    }
    notes.join("; ")
}

/// Formats the uptime as a share of the time that was watched.
///
/// It is rounded down to a tenth of a percent, so that only a skill with no downtime shows 100%.
fn format_uptime(Uptime { up, down, unknown }: Uptime) -> String {
    let watched = up + down;
    if watched == 0 {
        return "-".to_owned();
    }

    let per_mille_up = 1000 * up / watched;
    let percent_up = per_mille_up as f64 / 10.0;
    let percent_unwatched = 100 * unknown / (watched + unknown);

    if percent_unwatched == 0 {
        format!("{percent_up}%")
    } else {
        format!("{percent_up}% ({percent_unwatched}% unwatched)")
    }
}
