//! `status`

use super::context::{BrowserFlags, Context, Exit};
use super::present::style_of_state;
use super::terminal::{self, FAINT, Line, PLAIN, local_time};
use crate::clock;
use crate::diagnostic::Diagnostic;
use crate::health::Uptime;
use crate::pipeline::Status;

pub async fn run(context: &Context) -> Exit {
    let pipeline = context.pipeline(BrowserFlags::default()).await?;
    let now = clock::now();
    let all = pipeline.status(now).await?;
    for trouble in pipeline.housekeeping().await?.troubles {
        let warning = Diagnostic::new(format!("{}: {}", trouble.about, trouble.detail));
        terminal::complain(
            &warning.help("mend it, and try it with `skillkeeper doctor --send`"),
            "warning",
        );
    }
    if context.json {
        all.iter().for_each(terminal::json);
        return Ok(0);
    }
    let row = |status: &Status| {
        let held = status
            .held
            .then_some("on hold until its secret changes, or `skillkeeper resume`");
        let notes = [
            status.cause.map(|cause| cause.headline()),
            held,
            status
                .proposal
                .as_ref()
                .map(|proposal| proposal.location.as_str()),
        ];
        [
            (PLAIN, status.skill.clone()),
            (style_of_state(status.state), status.state.name().to_owned()),
            (PLAIN, local_time(status.since)),
            (PLAIN, uptime(status.uptime)),
            (
                PLAIN,
                if status.next_run == Some(now) {
                    "due".into()
                } else {
                    local_time(status.next_run)
                },
            ),
            (
                PLAIN,
                notes.into_iter().flatten().collect::<Vec<_>>().join("; "),
            ),
        ]
    };
    terminal::table(
        ["SKILL", "STATE", "SINCE", "UP, 30 DAYS", "NEXT RUN", ""],
        all.iter().map(row).collect(),
    );
    if !pipeline.store.has_daemon().await? {
        Line::new(
            FAINT,
            "No daemon is running. `skillkeeper serve` starts one.",
        )
        .aside();
    }
    Ok(0)
}

/// Of the time that was watched. It is rounded down, so that only a clean record shows 100%.
fn uptime(Uptime { up, down, unknown }: Uptime) -> String {
    let Some(share) = (1000 * up).checked_div(up + down) else {
        return "-".into();
    };
    match 100 * unknown / (up + down + unknown) {
        0 => format!("{}%", share as f64 / 10.0),
        unwatched => format!("{}% ({unwatched}% unwatched)", share as f64 / 10.0),
    }
}
