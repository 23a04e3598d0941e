//! Tells the record that a run has made from the others on its site.

use super::Execution;
use super::writes::templates_outside_headers;
use crate::skills::Planned;
use crate::template::{Expr, Template};

/// A shorter text could be on any page.
const MIN_TELLING_LENGTH: usize = 3;

impl Execution<'_> {
    /// Whether the step names `run.id`, or an id that the site gave to one of this run's own writes.
    pub(super) fn names_own_record(&mut self, planned: &Planned) -> bool {
        self.scope.bindings.clone_from(&planned.bindings);
        templates_outside_headers(&planned.step.action)
            .iter()
            .any(|template| self.is_about_own_record(template))
    }

    /// Whether the step that was just taken pressed or ticked something in this run's record.
    pub(super) fn acted_on_own_record(&self, planned: &Planned) -> bool {
        let action = &planned.step.action;
        action.acts()
            && action
                .target()
                .is_some_and(|target| target.templates().any(|it| self.is_about_own_record(it)))
    }

    /// The texts that a page would show of this run's record: `run.id` if it was written, or else what was typed.
    pub(super) fn texts_of_own_record(&self) -> Vec<String> {
        let written = self.written_texts();
        if written.iter().any(|text| text.contains(&self.scope.run_id)) {
            return vec![self.scope.run_id.clone()];
        }
        let telling = written
            .into_iter()
            .filter(|text| text.chars().count() >= MIN_TELLING_LENGTH);
        telling.map(String::from).collect()
    }

    /// Whether the page shows one of the texts. A field that still holds one does not count.
    pub(super) async fn shows_any(&self, texts: &[String]) -> bool {
        let Some(page) = self.page() else {
            return false;
        };
        if texts.is_empty() {
            return false;
        }
        let texts: Vec<&str> = texts.iter().map(String::as_str).collect();
        page.shows(&texts, &texts)
            .await
            .is_ok_and(|shown| shown.contains(&true))
    }

    fn is_about_own_record(&self, template: &Template) -> bool {
        let is_created_id =
            |expr: &Expr| matches!(expr, Expr::Name(name) if self.created_ids.contains(name));
        template.values().any(is_created_id)
            || self
                .scope
                .text(template)
                .is_ok_and(|text| text.contains(&self.scope.run_id))
    }
}
