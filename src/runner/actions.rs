//! What each step does to a page. A fault that may pass means that nothing was sent, so the step is tried again.

use serde_json::{Value, json};

use super::perform::{StepContext, only};
use super::query::query;
use super::settle::StepWait;
use super::{Execution, Fault, Taken};
use crate::browser::{BrowserError, FieldKind, Gate, Handle, Unready};
use crate::diagnostic::quoted;
use crate::locator::syntax::Target;
use crate::skills::{Action, Gesture, Planned, Read};

impl Execution<'_> {
    pub(super) async fn act_on_page(
        &mut self,
        doing: &mut StepContext<'_, '_>,
    ) -> Result<(), Fault> {
        let focused = self.page_is_usable()?.focused().await?;
        let is_eval = matches!(doing.step.action, Action::Eval { .. });
        if !self
            .begin(doing, focused.as_ref().filter(|_| !is_eval))
            .await?
        {
            return Ok(());
        }
        let page = self.need_page()?;
        match &doing.step.action {
            Action::Type(text) => page.type_text(&self.scope.text(text)?).await?,
            Action::Press(chord) => page.press(&chord.0).await?,
            Action::Eval { source, output } => {
                let value = page
                    .evaluate(source, json!(self.scope.named_values()))
                    .await?;
                let value = value
                    .map_err(|thrown| Fault::Ineffective(format!("threw {}", quoted(&thrown))))?;
                if let Some(name) = output {
                    self.give(name, value)?;
                }
            }
            _ => {}
        }
        Ok(())
    }

    /// Calls one of the page's WebMCP tools, as an action under this gate.
    pub async fn call_page_tool(
        &mut self,
        name: &str,
        values: &Value,
        gate: Gate,
        irreversible: bool,
    ) -> Result<String, Fault> {
        let timeout = self.skill.contract().step_timeout().0;
        self.actions += 1;
        self.committed = self.committed.or(irreversible.then_some(self.actions));
        let page = self.page_is_usable()?;
        page.set_gate(Some(gate));
        page.begin_action(self.actions, false);
        let result = page.call_page_tool(name, values).await;
        self.aftermath(timeout).await?;
        match result {
            // It has run, and led to another page.
            Err(BrowserError::Stale) => Ok(String::new()),
            other => {
                other?.map_err(|thrown| Fault::Ineffective(format!("threw {}", quoted(&thrown))))
            }
        }
    }

    pub(super) async fn act_on_element(
        &mut self,
        planned: &Planned,
        doing: &mut StepContext<'_, '_>,
    ) -> Result<Taken, Fault> {
        let action = &doing.step.action;
        let Some(target) = action.target() else {
            return Ok(Taken::Done);
        };
        let value = action
            .value()
            .map(|value| self.scope.text(value))
            .transpose()?
            .unwrap_or_default();
        match action {
            Action::Point(gesture @ (Gesture::Check | Gesture::Uncheck), _) => {
                let handle = self.locate(target).await?;
                match handle.is_checked().await?? == (*gesture == Gesture::Check) {
                    true => self.look_at(&handle, doing).await?,
                    false => self.click(&handle, 1, doing).await?,
                }
            }
            Action::Point(Gesture::Hover, _) => {
                let handle = self.locate(target).await?;
                handle.aim(false).await??;
                if self.begin(doing, Some(&handle)).await? {
                    self.need_page()?.hover(&handle, false).await??;
                }
            }
            Action::Point(gesture, _) => {
                self.click(
                    &self.locate(target).await?,
                    if *gesture == Gesture::DoubleClick {
                        2
                    } else {
                        1
                    },
                    doing,
                )
                .await?;
            }
            Action::Download { .. } => {
                self.need_page()?.expect_download()?;
                self.click(&self.locate(target).await?, 1, doing).await?;
            }
            Action::Fill(..) | Action::Select(..) => {
                self.enter(&self.locate(target).await?, &value, doing)
                    .await?
            }
            Action::Upload(..) => {
                self.upload(target, &planned.owner.own_file(&value)?, doing)
                    .await?
            }
            Action::Drag(_, to) => {
                let (source, destination) = (self.locate(target).await?, self.locate(to).await?);
                let from = self.need_page()?.hover(&source, false).await??;
                if self.begin(doing, Some(&source)).await? {
                    let dropped = self.need_page()?.drag(&source, from, &destination).await?;
                    dropped.map_err(|unready| {
                        Fault::Ineffective(format!("its destination is {unready}"))
                    })?;
                }
            }
            _ => {
                let handle = self.locate(target).await?;
                if self.begin(doing, Some(&handle)).await? {
                    handle.scroll_to_end().await?;
                }
            }
        }
        Ok(doing.outcome())
    }

    async fn click(
        &mut self,
        handle: &Handle,
        times: i64,
        doing: &mut StepContext<'_, '_>,
    ) -> Result<(), Fault> {
        // The fingerprint comes first, to leave the page no time to move between the last look and the press.
        self.look_at(handle, doing).await?;
        let point = self.need_page()?.hover(handle, true).await??;
        if self.begin(doing, None).await? {
            self.need_page()?.click(handle, point, times).await??;
        }
        Ok(())
    }

    async fn enter(
        &mut self,
        field: &Handle,
        value: &str,
        doing: &mut StepContext<'_, '_>,
    ) -> Result<(), Fault> {
        let kind = field.field_kind().await?;
        if matches!(doing.step.action, Action::Select(..)) && kind != Ok(FieldKind::Select) {
            return self
                .open_listbox(field, kind == Ok(FieldKind::Text), value, doing)
                .await;
        }
        let kind = kind?;
        field.aim(true).await??;
        if self.begin(doing, Some(field)).await? {
            self.need_page()?.fill(field, kind, value).await??;
        }
        Ok(())
    }

    /// An ARIA combobox shows its options once it is opened, and may list only those that fit what is typed.
    async fn open_listbox(
        &mut self,
        field: &Handle,
        editable: bool,
        value: &str,
        doing: &mut StepContext<'_, '_>,
    ) -> Result<(), Fault> {
        self.look_at(field, doing).await?;
        let is_list = doing
            .sighting
            .element
            .as_ref()
            .is_some_and(|element| element.role == "listbox");
        if !is_list && field.aria_option(value).await?.is_err() {
            self.click(field, 1, doing).await?;
        } else {
            self.begin(doing, None).await?;
        }
        let (mut step_wait, mut typed) = (
            StepWait::new(doing.timeout, doing.manner.patience),
            !editable,
        );
        while doing.outcome() == Taken::Done {
            let page = self.need_page()?;
            let chosen = async {
                let option = field.aria_option(value).await??;
                Ok(page
                    .click(&option, page.hover(&option, true).await??, 1)
                    .await??)
            };
            match chosen.await {
                Ok(()) => break,
                Err(Fault::Unready(Unready::NoOption { .. })) if !typed => {
                    typed = page.fill(field, FieldKind::Text, value).await?.is_ok()
                }
                Err(fault) => step_wait
                    .endure(self, fault)
                    .await
                    .map_err(|fault| Fault::Ineffective(fault.to_string()))?,
            }
        }
        Ok(())
    }

    async fn upload(
        &mut self,
        target: &Target,
        file: &std::path::Path,
        doing: &mut StepContext<'_, '_>,
    ) -> Result<(), Fault> {
        let mut query = query(target, &self.scope)?;
        query
            .iter_mut()
            .for_each(|part| part.hidden_file_inputs = true);
        let handle = only(self.page_is_usable()?.find(&query).await?).await?;
        match handle.file_input().await? {
            Some(input) if self.begin(doing, Some(&handle)).await? => input.set_file(file).await?,
            Some(_) => {}
            None => {
                handle.expect_file_dialog();
                self.click(&handle, 1, doing).await?;
                if doing.outcome() == Taken::Done {
                    self.need_page()?
                        .choose_file(file, doing.timeout)
                        .await
                        .map_err(|error| match error {
                            BrowserError::TimedOut => {
                                Fault::Ineffective("opened no file dialog".into())
                            }
                            other => other.into(),
                        })?;
                }
            }
        }
        Ok(())
    }

    pub(super) async fn read(
        &mut self,
        read: &Read,
        doing: &mut StepContext<'_, '_>,
    ) -> Result<(), Fault> {
        self.page_is_usable()?;
        let found = self.find(&read.target).await?;
        let handles = if read.all && !found.is_empty() {
            found
        } else {
            vec![only(found).await?]
        };
        let texts: Vec<String> = Handle::read(&handles, read.attribute.as_deref())
            .await?
            .into_iter()
            .flatten()
            .collect();
        let mut values = Vec::new();
        for text in &texts {
            values.extend(
                read.pattern
                    .as_ref()
                    .map_or(Ok(Some(text.clone())), |pattern| {
                        pattern.extract(&self.scope, text)
                    })?,
            );
        }
        self.look_at(&handles[0], doing).await?;
        let value = match (values.first(), texts.first(), &read.pattern) {
            (Some(_), ..) if read.all => Value::from(values),
            (Some(value), ..) => Value::from(value.as_str()),
            (None, Some(text), Some(pattern)) => {
                return Err(Fault::Unreadable(format!(
                    "says {}, which does not match /{pattern}/",
                    quoted(text)
                )));
            }
            (None, ..) => {
                return Err(Fault::Unreadable(format!(
                    "has no attribute `{}`",
                    read.attribute.as_deref().unwrap_or_default()
                )));
            }
        };
        doing.sighting.value = Some(value.clone());
        self.give(&read.output, value)
    }
}
