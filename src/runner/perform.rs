//! The life of a step: tried until it can be taken, cleared to go, and seen through.

use std::time::Duration;

use super::settle::{SETTLING, StepWait};
use super::{Execution, Fault, StepObservation, StepOptions, Taken};
use crate::browser::{Exchange, Handle, Landmark, Look, Unready};
use crate::locator::syntax::Target;
use crate::skills::{Action, Direction, Gesture, Planned, Step};
use crate::template::escape;

/// An optional step gives its element this long to appear on a page that is still changing.
const OPTIONAL_WAIT: Duration = Duration::from_millis(600);
const QUIET: Duration = Duration::from_millis(100);
const MOST_LISTED: usize = 8;

/// A step that is being taken.
pub(super) struct StepContext<'a, 'b> {
    pub step: &'a Step,
    pub manner: StepOptions<'a>,
    pub sighting: &'b mut StepObservation,
    pub timeout: Duration,
}

impl StepContext<'_, '_> {
    pub fn outcome(&self) -> Taken {
        if self.step.irreversible && !self.manner.commit {
            Taken::Previewed
        } else {
            Taken::Done
        }
    }
}

impl Execution<'_> {
    pub(super) async fn perform(
        &mut self,
        planned: &Planned,
        manner: StepOptions<'_>,
        sighting: &mut StepObservation,
    ) -> Result<Taken, Fault> {
        let step = &planned.step;
        self.draw_codes(step).await?;
        let mut doing = StepContext {
            step,
            manner,
            sighting,
            timeout: self.timeout_of(step),
        };
        if matches!(step.action, Action::Read(_)) || step.optional {
            self.settle(
                self.actions,
                (doing.timeout / 2).min(if step.optional {
                    SETTLING
                } else {
                    doing.timeout
                }),
            )
            .await;
        }
        let is_sent_once = matches!(step.action, Action::Request(_) | Action::Open(_));
        let mut step_wait = StepWait::new(
            if step.optional {
                doing.timeout.min(SETTLING)
            } else {
                doing.timeout
            },
            manner.patience,
        );
        loop {
            let fault = match self.try_step(planned, &mut doing).await {
                Ok(Taken::Done) => break,
                Ok(other) => return Ok(other),
                Err(fault) => fault,
            };
            let is_absent = step.optional
                && matches!(fault, Fault::Missing)
                && self.has_had_its_chance(&step_wait).await;
            if matches!(fault, Fault::Unready(Unready::Covered { .. })) {
                self.clear_late_banner(manner).await?;
            }
            let ended = if is_absent || is_sent_once {
                Err(fault)
            } else {
                step_wait.endure(self, fault).await
            };
            match ended {
                Ok(()) => {}
                Err(fault)
                    if step.optional
                        && !fault.is_ours()
                        && !matches!(fault, Fault::Ambiguous { .. } | Fault::Forbidden(_)) =>
                {
                    self.passed_over.push(planned.clone());
                    return Ok(Taken::Skipped);
                }
                Err(fault) => return Err(fault),
            }
        }
        self.conclude(planned, &mut doing)
            .await
            .map(|()| Taken::Done)
    }

    async fn has_had_its_chance(&self, step_wait: &StepWait) -> bool {
        let Some(page) = self.page() else { return true };
        step_wait.elapsed() > OPTIONAL_WAIT
            || page.quiet_for().await.is_ok_and(|quiet| quiet >= QUIET)
    }

    /// A banner may come after the optional step that was meant for it.
    async fn clear_late_banner(&mut self, manner: StepOptions<'_>) -> Result<(), Fault> {
        let bindings = self.scope.bindings.clone();
        for planned in std::mem::take(&mut self.passed_over) {
            self.scope.bindings.clone_from(&planned.bindings);
            let (step, timeout) = (&planned.step, self.timeout_of(&planned.step));
            let mut doing = StepContext {
                step,
                manner,
                sighting: &mut StepObservation::default(),
                timeout,
            };
            let is_a_banners = matches!(step.action, Action::Point(Gesture::Click, _))
                && planned.leads == 0
                && !step.irreversible;
            match is_a_banners
                && matches!(self.try_step(&planned, &mut doing).await, Ok(Taken::Done))
            {
                true => self.aftermath(timeout).await?,
                false => self.passed_over.push(planned),
            }
        }
        self.scope.bindings = bindings;
        Ok(())
    }

    /// One try. A fault that may pass means that nothing was sent.
    async fn try_step(
        &mut self,
        planned: &Planned,
        doing: &mut StepContext<'_, '_>,
    ) -> Result<Taken, Fault> {
        match &doing.step.action {
            Action::Request(request) => self.request(request, doing).await,
            Action::Open(address) => {
                let url = self
                    .site
                    .resolve(&self.scope.render(address, escape::url)?)?;
                if !self.site.allows(&url) {
                    return Err(Fault::Astray(url.host_str().unwrap_or_default().to_owned()));
                }
                if self.begin(doing, None).await? {
                    let answered =
                        tokio::time::timeout(doing.timeout, self.need_page()?.navigate(&url)).await;
                    answered.map_err(|_| Fault::Loading)??;
                }
                Ok(doing.outcome())
            }
            Action::Go(direction) => {
                let by = match direction {
                    Direction::Back => -1,
                    Direction::Reload => 0,
                    Direction::Forward => 1,
                };
                if self.begin(doing, None).await? && !self.need_page()?.travel(by).await? {
                    return Err(Fault::Ineffective(
                        "the tab's history goes no further".into(),
                    ));
                }
                Ok(doing.outcome())
            }
            Action::Wait { target, gone: true } => {
                self.page_is_usable()?;
                if self.find(target).await?.is_empty() {
                    Ok(Taken::Done)
                } else {
                    Err(Fault::StillThere)
                }
            }
            Action::Wait { target, .. } => self
                .look_at(&self.locate(target).await?, doing)
                .await
                .map(|()| Taken::Done),
            Action::Read(read) => self.read(read, doing).await.map(|()| Taken::Done),
            Action::Capture { kind, name, output } => self
                .capture(*kind, name, output.as_deref())
                .await
                .map(|()| Taken::Done),
            Action::Type(_) | Action::Press(_) | Action::Eval { .. } => {
                self.act_on_page(doing).await.map(|()| doing.outcome())
            }
            _ => self.act_on_element(planned, doing).await,
        }
    }

    pub(super) async fn locate(&self, target: &Target) -> Result<Handle, Fault> {
        self.page_is_usable()?;
        only(self.find(target).await?).await
    }

    pub(super) async fn look_at(
        &self,
        handle: &Handle,
        doing: &mut StepContext<'_, '_>,
    ) -> Result<(), Fault> {
        let earlier = self
            .earlier
            .get(self.sightings.len())
            .filter(|earlier| earlier.step == doing.sighting.step);
        let sighting = &mut *doing.sighting;
        (sighting.element, sighting.company, sighting.stamp) = match handle
            .look(earlier.and_then(|earlier| earlier.stamp.as_deref()))
            .await?
        {
            Some(Look {
                element,
                company,
                stamp,
            }) => (Some(element), company, stamp),
            None => earlier
                .cloned()
                .map(|it| (it.element, it.company, it.stamp))
                .unwrap_or_default(),
        };
        sighting.page = self.here();
        Ok(())
    }

    /// The last moment before something is sent. It says whether to go on.
    pub(super) async fn begin(
        &mut self,
        doing: &mut StepContext<'_, '_>,
        handle: Option<&Handle>,
    ) -> Result<bool, Fault> {
        let step = doing.step;
        if let Some(handle) = handle {
            self.look_at(handle, doing).await?;
            if step
                .action
                .value()
                .is_some_and(|value| self.scope.holds_secret(value))
            {
                let host = handle.host().await?;
                if !self.site.allows_host(&host) {
                    return Err(Fault::Astray(host));
                }
                handle.mark_secret().await?;
            }
        }
        let gate = doing
            .manner
            .supervisor
            .map(|permit| permit(step, doing.sighting.element.as_ref()));
        let gate = gate.transpose().map_err(Fault::Forbidden)?.flatten();
        if doing.outcome() == Taken::Previewed {
            return Ok(false);
        }
        if doing.sighting.action.is_none() {
            self.actions += 1;
            doing.sighting.action = Some(self.actions);
            self.note_action(step, doing.sighting.element.as_ref());
            self.note_typed_text(&step.action);
        }
        if step.irreversible {
            self.committed.get_or_insert(self.actions);
        }
        let gate = self.without_repeated_writes(gate);
        self.http.gate.clone_from(&gate);
        if let Some(page) = self.page() {
            page.set_gate(gate);
            page.begin_action(self.actions, step.accept_dialog);
        }
        Ok(true)
    }

    /// Waits for what the step set off, and notes where it led.
    async fn conclude(
        &mut self,
        planned: &Planned,
        doing: &mut StepContext<'_, '_>,
    ) -> Result<(), Fault> {
        let action = &doing.step.action;
        if doing.sighting.action.is_none() {
            self.last_reads.extend(
                matches!(action, Action::Read(_)).then(|| (self.sightings.len(), planned.clone())),
            );
            return Ok(());
        }
        self.last_reads.clear();
        if !matches!(action, Action::Request(_)) {
            self.aftermath(doing.timeout).await?;
            let page = self.need_page()?;
            page.read_replies(Exchange::is_write).await;
            doing.sighting.status = page
                .document()
                .filter(|document| document.action == self.actions)
                .and_then(|document| document.status);
            if action.value().is_none() || doing.sighting.status.is_some() {
                doing.sighting.after = page.landmark().await.ok().map(|landmark| Landmark {
                    url: self.here(),
                    ..landmark
                });
            }
        }
        if doing.sighting.status.is_some() {
            self.passed_over.clear();
        }
        self.follow_sign_in(doing).await;
        match action {
            Action::Download { output, .. } => {
                self.receive_download(output.as_deref(), doing.timeout)
                    .await
            }
            Action::Point(gesture @ (Gesture::Check | Gesture::Uncheck), target) => {
                self.confirm_state(target, *gesture == Gesture::Check, doing)
                    .await
            }
            _ => Ok(()),
        }
    }

    /// A box that has left the page with the click is taken to have done its job.
    async fn confirm_state(
        &self,
        target: &Target,
        wanted: bool,
        doing: &StepContext<'_, '_>,
    ) -> Result<(), Fault> {
        let mut step_wait = StepWait::new(doing.timeout, doing.manner.patience);
        while let Ok(handle) = self.locate(target).await
            && doing.sighting.status.is_none()
            && handle
                .is_checked()
                .await
                .is_ok_and(|state| state == Ok(!wanted))
        {
            step_wait
                .endure(self, Fault::StillThere)
                .await
                .map_err(|_| Fault::Ineffective("did not change when it was clicked".into()))?;
        }
        Ok(())
    }
}

pub(super) async fn only(mut matches: Vec<Handle>) -> Result<Handle, Fault> {
    if matches.len() > 1 {
        let first =
            futures::future::try_join_all(matches.iter().take(MOST_LISTED).map(Handle::brief))
                .await?;
        return Err(Fault::Ambiguous {
            count: matches.len(),
            first,
        });
    }
    matches.pop().ok_or(Fault::Missing)
}
