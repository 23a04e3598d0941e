//! Picks the function for each kind of step.

use super::context::StepContext;
use super::options::StepOutcome;
use super::{compute, element, files, fill, mail, page, read, request, test_call};
use crate::runner::fault::Fault;
use crate::skills::Action;

/// Tries a step once. A transient fault means that nothing was sent.
pub async fn try_step(context: &mut StepContext<'_>) -> Result<StepOutcome, Fault> {
    let action = &context.planned.step.action;

    // A script of a model's is run by us, as no repair may write one.
    if !matches!(action, Action::Eval { .. })
        && let Some(trial) = context.test_trial.take()
    {
        let tried = test_call::try_step(context, trial).await;
        context.test_trial = Some(trial);
        return tried;
    }

    match action {
        Action::Open(url) => page::open(context, url).await?,
        Action::Go(direction) => page::go(context, direction).await?,
        Action::Type(text) => page::type_text(context, text).await?,
        Action::Press(chord) => page::press(context, &chord.0).await?,
        Action::Tab(choice) => page::choose_tab(context, choice).await?,
        Action::Eval { source, output } => {
            page::evaluate(context, source, output.as_deref()).await?;
        }

        Action::Point(gesture, target) => element::point(context, *gesture, target).await?,
        Action::Fill(target, value) => fill::fill(context, target, value).await?,
        Action::Select(target, value) => element::select(context, target, value).await?,
        Action::Upload(target, file) => element::upload(context, target, file).await?,
        Action::Download { target, .. } => element::start_download(context, target).await?,
        Action::Drag(source, destination) => element::drag(context, source, destination).await?,
        Action::Scroll(target) => element::scroll(context, target).await?,

        Action::Request(request) => request::send(context, request).await?,

        Action::Wait { target, gone: true } => read::expect_gone(context, target).await?,
        Action::Wait { target, .. } => read::expect_present(context, target).await?,
        Action::Read(read) => read::read(context, read).await?,
        Action::If(target) => return read::decide(context, target).await,
        Action::Compute { formula, output } => compute::compute(context, formula, output)?,
        Action::Mail(mail) => mail::receive(context, mail).await?,
        Action::Capture { kind, name, output } => {
            files::capture(context, *kind, name, output.as_deref()).await?;
        }

        // A `use` is replaced by the used skill's steps when the route is planned.
        Action::Use { .. } => {}
    }

    // A step that only looks is done even in a preview.
    if action.interacts() {
        Ok(context.outcome())
    } else {
        Ok(StepOutcome::Done)
    }
}
