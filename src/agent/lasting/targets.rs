//! Writes the targets of the doer's steps, and tries each on the live page.

use super::calendar;
use super::data::{code_in, matcher_for, output_in_target, record_keys, with_any_codes};
use super::dates::{KnownDates, UnknownDate, to_template};
use crate::browser::{Element, ElementHandle};
use crate::diagnostic::quoted;
use crate::locator::generator::{
    TargetPurpose, generate_target, parameterize, run_values, short_value_in_record,
    target_by_position,
};
use crate::locator::similarity::mentions;
use crate::locator::syntax::{Target, TargetPart, TextMatcher};
use crate::runner::Execution;
use crate::template::Template;

/// Why a step would be wrong in a later run. The text is sent to the model.
#[derive(Debug, thiserror::Error)]
pub enum FleetingText {
    #[error(
        "{} is another date tomorrow. Write it as a template, as in \
         {{{{ in_days(3) | date(\"%-d %B %Y\") }}}}, which gives English names. In a \
         calendar, name the month too, or use an attribute.",
        quoted(.0)
    )]
    Date(String),

    #[error(
        "{} belongs to this run's data. `read` all records and `compute` the answer, or use an \
         input or an output in the target. If it is a fixed label, write the target yourself.",
        quoted(.0)
    )]
    Record(String),

    #[error("{} is an output's value, and is another next time. Use its template.", quoted(.0))]
    Output(String),

    #[error(
        "That element's record shows {}, which has the value of the input `{input}`. If the input \
         picks the record, write a target with `{{{{ {input} }}}}`. If not, write `{target}`.",
        quoted(.text)
    )]
    InputInRecord {
        text: String,
        input: String,
        target: String,
    },

    #[error("No lasting target was found for that ref. Write one.")]
    NoTarget,
}

impl From<UnknownDate> for FleetingText {
    fn from(UnknownDate(date): UnknownDate) -> Self {
        Self::Date(date)
    }
}

/// Writes targets and values that hold nothing of this one run.
pub struct TargetWriter<'a, 'e> {
    execution: &'a Execution<'e>,
    dates: KnownDates,
    owner_text: String,
}

impl<'a, 'e> TargetWriter<'a, 'e> {
    pub fn new(execution: &'a Execution<'e>) -> Self {
        let skill = execution.skill;
        let owner_text = skill.owner_text();
        Self {
            execution,
            dates: KnownDates::new(&execution.scope, &skill.contract().goal, &owner_text),
            owner_text,
        }
    }

    /// Returns a value or a URL with a template for each date in it.
    pub fn with_dates(&self, template: &Template) -> Result<Template, FleetingText> {
        let pieces = self.dates.split(template)?;
        to_template(&pieces).ok_or_else(|| FleetingText::Date(template.to_string()))
    }

    /// Returns the target for an element that the model has pointed at.
    pub async fn for_element(
        &self,
        handle: &ElementHandle,
        element: &Element,
        purpose: TargetPurpose,
    ) -> Result<Target, FleetingText> {
        let target = self.lasting_target(handle, element, purpose).await?;

        for (input, value) in &self.execution.scope.inputs {
            if let Some(text) = short_value_in_record(element, &target, value) {
                return Err(FleetingText::InputInRecord {
                    text: text.to_owned(),
                    input: input.clone(),
                    target: target.to_string(),
                });
            }
        }
        Ok(target)
    }

    async fn lasting_target(
        &self,
        handle: &ElementHandle,
        element: &Element,
        purpose: TargetPurpose,
    ) -> Result<Target, FleetingText> {
        if purpose == TargetPurpose::Act
            && let Some(target) = self.by_changing_name(handle, element).await?
        {
            return Ok(target);
        }

        let target = generate_target(self.execution, handle, element, purpose)
            .await
            .ok_or(FleetingText::NoTarget)?;
        let target = self.without_fleeting_text(target).await?;

        // In a table with columns, any title of a row is data. Elsewhere it may well be a label.
        let is_cell = purpose == TargetPurpose::Read && element.in_column;
        let is_data = |key: &String| match code_in(key, &self.owner_text) {
            Some(_) => !element.record.is_empty(),
            None => is_cell && !mentions(&self.owner_text, key),
        };
        let Some(key) = record_keys(&target).into_iter().find(is_data) else {
            return Ok(target);
        };

        // The first record is what a sorted list or a search gives in any run.
        let by_position = target_by_position(self.execution, handle, element, purpose).await;
        match by_position {
            Some(first) if first.last().nth == Some(1) && record_keys(&first).is_empty() => {
                Ok(first)
            }
            _ => Err(FleetingText::Record(key)),
        }
    }

    /// Returns a target that the model has written, with templates for this run's values.
    pub async fn for_written(&self, written: Target) -> Result<Target, FleetingText> {
        let values = run_values(&self.execution.scope);
        let target = written.map_names(|name| parameterize(name, &values));

        let outputs = &self.execution.scope.outputs;
        if let Some(value) = output_in_target(&target, outputs, &self.owner_text) {
            return Err(FleetingText::Output(value));
        }

        let element = target.last();
        if let Some(TextMatcher::Quoted(name)) = &element.name
            && let Ok(name) = self.execution.scope.text(name)
            && calendar::is_day(self.execution, &element.kind, &name).await
            && let [handle] = &self.matches(&target).await[..]
            && let Ok(described) = handle.describe().await
        {
            match self
                .for_element(handle, &described, TargetPurpose::Act)
                .await
            {
                // The model has written the day as a template, and no better target was found.
                Err(_) if target.templates().any(|template| !template.is_literal()) => {}
                with_month => return with_month,
            }
        }
        self.without_fleeting_text(target).await
    }

    /// Returns a target for a control whose own name has a date, a code, or data beside an input.
    async fn by_changing_name(
        &self,
        handle: &ElementHandle,
        element: &Element,
    ) -> Result<Option<Target>, FleetingText> {
        let name = element.name_or_text();
        let kind = match element.role.as_str() {
            role if !element.name.is_empty()
                && role != "generic"
                && TargetPart::is_known_role(role) =>
            {
                role
            }
            _ => "text",
        };
        let template = parameterize(&Template::literal(name), &run_values(&self.execution.scope));
        let is_date = self.with_dates(&template).ok().as_ref() != Some(&template);

        if calendar::is_day(self.execution, kind, name).await && !self.dates.is_fixed_day(name) {
            let target =
                calendar::target_for_day(self.execution, &self.dates, handle, element, kind).await;
            return target.map(Some).ok_or(FleetingText::Date(name.to_owned()));
        }

        let matcher = self.lasting_matcher(&template, kind)?;
        if matcher != TextMatcher::Quoted(template.clone()) {
            let narrowed = self
                .narrowed_to(TargetPart::matching(kind, matcher).into(), handle)
                .await;

            // Where the input is not enough, a container may tell the control from the others.
            let may_use_position = is_date || kind == "option";
            return Ok(narrowed.filter(|target| may_use_position || target.last().nth.is_none()));
        }

        let has_input_in_record = element.record.iter().any(|piece| {
            let mut inputs = self.execution.scope.inputs.values();
            inputs.any(|input| mentions(piece, input))
        });
        if template.is_literal()
            && !element.record.is_empty()
            && !has_input_in_record
            && code_in(name, &self.owner_text).is_some()
        {
            let target = TargetPart::matching(kind, with_any_codes(name)).into();
            let narrowed = self.narrowed_to(target, handle).await;
            return match narrowed {
                Some(target) if target.last().nth.is_none_or(|nth| nth == 1) => Ok(Some(target)),
                _ => Err(FleetingText::Record(name.to_owned())),
            };
        }
        Ok(None)
    }

    /// Rewrites each quoted text of a target, unless that would have it find other elements.
    async fn without_fleeting_text(&self, target: Target) -> Result<Target, FleetingText> {
        let mut with_dates = target.clone();
        let mut without_data = target;
        for (dated, general) in with_dates.parts.iter_mut().zip(&mut without_data.parts) {
            if let Some(TextMatcher::Quoted(name)) = dated.name.clone() {
                if dated.is_selector() {
                    dated.name = Some(TextMatcher::Quoted(self.with_dates(&name)?));
                    general.name.clone_from(&dated.name);
                } else {
                    general.name = Some(self.lasting_matcher(&name, &general.kind)?);
                    dated.name = match self.with_dates(&name) {
                        Ok(template) => Some(TextMatcher::Quoted(template)),
                        Err(_) => general.name.clone(),
                    };
                }
            }

            for (_, matcher) in &mut dated.filters {
                if let TextMatcher::Quoted(text) = matcher {
                    *text = self.with_dates(text)?;
                }
            }
            general.filters.clone_from(&dated.filters);
        }

        if without_data == with_dates {
            return Ok(with_dates);
        }
        let meant = self.matches(&with_dates).await;
        if !meant.is_empty() && self.matches(&without_data).await == meant {
            return Ok(without_data);
        }
        Ok(with_dates)
    }

    fn lasting_matcher(&self, name: &Template, kind: &str) -> Result<TextMatcher, FleetingText> {
        let pieces = self.dates.split(name)?;
        Ok(matcher_for(&pieces, kind == "option", &self.owner_text))
    }

    /// Returns the target, with a position if it needs one to pick out the element.
    async fn narrowed_to(&self, mut target: Target, handle: &ElementHandle) -> Option<Target> {
        let matches = self.matches(&target).await;
        let index = matches.iter().position(|other| other == handle)?;
        if matches.len() > 1 {
            target.parts.last_mut()?.nth = Some(index + 1);
        }
        Some(target)
    }

    async fn matches(&self, target: &Target) -> Vec<ElementHandle> {
        self.execution.find(target).await.unwrap_or_default()
    }
}
