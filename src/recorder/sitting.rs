//! The window, from when it opens until the person is done.

use std::pin::pin;
use std::time::Duration;

use futures::FutureExt;
use tokio::time::Instant;

use super::scribe::Scribe;
use crate::browser::{Act, Context, Element, Handle, Loading, Watch};
use crate::locator::generator::{Use, name_anew, templated, values_of};
use crate::locator::syntax::Target;
use crate::runner::{Chooser, Execution, Fault, RunContext};
use crate::secret::scrub;
use crate::skills::{Bundle, Sketch, Skill, Transcript};
use crate::template::Template;

/// A page that shows a dialog answers nothing, and must not hold up the end.
const CALL_DEADLINE: Duration = Duration::from_secs(2);
const BETWEEN_READINGS: Duration = Duration::from_millis(250);
const MOST_OFFERS: usize = 9;

pub struct Recording {
    pub transcript: Transcript,
    pub uploads: Bundle,
    /// Templates of texts that the contract could expect, the most telling first.
    pub offers: Vec<String>,
}

struct Sitting<'a> {
    execution: Execution<'a>,
    scribe: Scribe<'a>,
    /// The latest last.
    named: Vec<(Handle, Target, Element)>,
    /// What the first page showed, the page before the last step, and the last page.
    shown: [Vec<String>; 3],
}

/// `skill` has the contract of `sketch` and nothing else. `say` hears of each step, and of each act that gave none.
pub async fn record(
    run_context: &RunContext,
    skill: &Skill,
    sketch: Sketch,
    done: impl Future<Output = ()>,
    say: &dyn Fn(&str),
) -> Result<Recording, Fault> {
    let execution = Execution::start(
        run_context,
        skill,
        &skill.contract().every_case()[0],
        None,
        Chooser::Person,
    )
    .await?;
    let start = execution.site.resolve("")?;
    execution.need_page()?.navigate(&start).await?;
    execution.need_page()?.set_deadline(CALL_DEADLINE);
    let scribe = Scribe::new(sketch, run_context.vault.clone(), &start, say);
    let mut sitting = Sitting {
        execution,
        scribe,
        named: Vec::new(),
        shown: Default::default(),
    };

    let (mut watch, mut done, mut read_at) = (
        Watch::default(),
        pin!(done),
        Instant::now() - BETWEEN_READINGS,
    );
    loop {
        let page = sitting.execution.need_page()?;
        let is_last = done.as_mut().now_or_never().is_some()
            || page.url().is_none()
            || page.check_alive().is_err();

        let acts = watch.acts(page).await;
        if acts.is_empty() && (is_last || read_at.elapsed() > BETWEEN_READINGS) {
            sitting.read_page().await;
            read_at = Instant::now();
        }
        for (handle, act) in acts {
            sitting.hear(handle.as_ref(), act).await?;
        }
        if is_last {
            return Ok(sitting.finish(watch.size));
        }
        sitting.execution.need_page()?.next_event().await;
    }
}

impl Sitting<'_> {
    async fn hear(&mut self, handle: Option<&Handle>, act: Act) -> Result<(), Fault> {
        let steps = self.scribe.transcript.steps.len();
        let is_in_the_field = matches!(
            act,
            Act::Aim | Act::Type { .. } | Act::Click { is_held: false, .. } | Act::Key { .. }
        );
        if !(is_in_the_field && handle.is_some() && handle == self.scribe.field()) {
            self.scribe.end_typing();
        }
        self.execution
            .scope
            .inputs
            .clone_from(&self.scribe.transcript.sketch.inputs);
        if steps == 1 && matches!(act, Act::Arrive(_) | Act::Aim) {
            self.read_page().await;
        }
        let named = match handle {
            Some(handle) => self.name(handle, &act).await,
            None => None,
        };
        if let (
            Act::Click {
                is_held: true,
                is_second,
                ..
            },
            Some(handle),
        ) = (&act, handle)
        {
            // A check is judged before an irreversible step, so this may be the last page that counts.
            if named
                .as_ref()
                .is_some_and(|(_, element)| Scribe::is_irreversible(element))
            {
                self.read_page().await;
            }
            if !Watch::pass_on(self.execution.need_page()?, handle, *is_second).await {
                (self.scribe.say)("that click did not reach the page: click again");
                return Ok(());
            }
        }
        self.scribe.note(handle, act, named);
        if self.scribe.transcript.steps.len() > steps && !self.scribe.has_committed() {
            self.shown[1] = self.shown[2].clone();
        }
        Ok(())
    }

    /// An element keeps the name that it had when it was aimed at, as it may have left the page since.
    async fn name(&mut self, handle: &Handle, act: &Act) -> Option<(Target, Element)> {
        let known = self.named.iter().rfind(|(known, ..)| known == handle);
        let known = known.map(|(_, target, element)| (target.clone(), element.clone()));
        let purpose = match act {
            Act::Read => Use::Read,
            Act::Aim if known.as_ref().is_none_or(|(_, element)| !element.editable) => Use::Act,
            Act::Key { .. } | Act::Upload { .. } => return known,
            _ if known.is_some() => return known,
            _ => Use::Act,
        };
        let element = handle.describe().await.ok()?;
        let target = name_anew(&self.execution, handle, &element, purpose).await?;
        self.named.extend(
            (purpose == Use::Act).then(|| (handle.clone(), target.clone(), element.clone())),
        );
        Some((target, element))
    }

    async fn read_page(&mut self) {
        let is_readable = |page: &&Context| page.loading() != Loading::Leaving;
        let Some(page) = self
            .execution
            .page()
            .filter(is_readable)
            .filter(|_| !self.scribe.has_committed())
        else {
            return;
        };
        let Ok(texts) = Watch::highlights(page).await else {
            return;
        };
        if self.scribe.transcript.steps.len() == 1 && self.scribe.field().is_none() {
            self.shown[0].clone_from(&texts);
        }
        self.shown[2] = texts;
    }

    fn finish(mut self, size: Option<(u16, u16)>) -> Recording {
        self.scribe.end_typing();
        let (
            Scribe {
                mut transcript,
                uploads,
                ..
            },
            [first, earlier, mut last],
        ) = (self.scribe, self.shown);
        // What the first page shows would hold whether or not the job was done.
        last.retain(|text| {
            transcript.steps.len() == 1 || !first.iter().any(|shown| shown.contains(text))
        });
        last.retain(|text| *scrub(text) == *text);
        last.sort_by_key(|text| earlier.contains(text));
        self.execution
            .scope
            .inputs
            .clone_from(&transcript.sketch.inputs);
        let values = values_of(&self.execution.scope);
        let offers = last
            .iter()
            .take(MOST_OFFERS)
            .map(|text| templated(&Template::literal(text), &values).to_string());
        transcript.sketch.viewport = size.map(|(width, height)| format!("{width}x{height}"));
        Recording {
            offers: offers.collect(),
            transcript,
            uploads,
        }
    }
}
