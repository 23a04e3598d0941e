//! `status`

use super::context::{BrowserFlags, Context, Exit};
use super::terminal::{self, BAD, FAINT, GOOD, PLAIN, WARY, local_time};
use crate::clock;
use crate::diagnostic::Diagnostic;
use crate::health::State;
use crate::pipeline::Status;

pub async fn run(context: &Context) -> Exit {
    let pipeline = context.pipeline(BrowserFlags::default()).await?;
    let now = clock::now();
    let all = pipeline.status(now).await?;
    if let Some(refused) = pipeline.unsent().await?.into_iter().find_map(|waiting| waiting.refused) {
        terminal::complain(
            &Diagnostic::new(format!("mail is waiting to be sent: {}", refused.error))
                .help("run `skillkeeper doctor`"),
            "warning",
        );
    }
    if context.json {
        all.iter().for_each(terminal::json);
        return Ok(0);
    }
    let row = |status: &Status| {
        let style = match status.state {
            State::Up => GOOD,
            State::Down => BAD,
            State::Stale => WARY,
            State::New | State::Draft => FAINT,
        };
        let held = status.held.then_some("on hold until its secret changes, or `skillkeeper resume`");
        let notes = [
            status.cause.map(|cause| cause.headline()),
            held,
            status.proposal.as_ref().map(|proposal| proposal.location.as_str()),
        ];
        [
            (PLAIN, status.skill.clone()),
            (style, format!("{:?}", status.state).to_lowercase()),
            (PLAIN, local_time(status.since)),
            (PLAIN, if status.next_run == Some(now) { "due".into() } else { local_time(status.next_run) }),
            (PLAIN, notes.into_iter().flatten().collect::<Vec<_>>().join("; ")),
        ]
    };
    terminal::table(["SKILL", "STATE", "SINCE", "NEXT RUN", ""], all.iter().map(row).collect());
    Ok(0)
}
