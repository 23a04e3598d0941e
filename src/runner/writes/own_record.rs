//! Tells the record that a run has made from the other records on its site.

use super::action_log::ActionLog;
use crate::runner::auth::credentials::templates_outside_headers;
use crate::runner::site_client::SiteClient;
use crate::skills::Action;
use crate::template::{Expr, Scope, Template};

/// A shorter text could be on any page.
const MIN_DISTINCTIVE_LENGTH: usize = 3;

/// Identifies the record that this run made: by `run.id`, by an id that the site gave to one of
/// the run's writes, or by what was typed.
pub struct OwnRecord<'a> {
    pub scope: &'a Scope,
    pub client: &'a SiteClient,
    pub actions: &'a ActionLog,
}

impl OwnRecord<'_> {
    /// Returns whether an action names `run.id`, or an id that the site gave to the record.
    pub fn is_named_by(&self, action: &Action) -> bool {
        templates_outside_headers(action)
            .iter()
            .any(|template| self.is_named_in(template))
    }

    /// Returns whether an action does something to an element of the record, such as a click.
    pub fn is_acted_on_by(&self, action: &Action) -> bool {
        let Some(target) = action.target() else {
            return false;
        };
        if !action.interacts() {
            return false;
        }
        target
            .templates()
            .any(|template| self.is_named_in(template))
    }

    /// Returns what a page would show of the record: `run.id` if it was written, or else the texts
    /// that were written after any sign-in.
    pub fn texts(&self) -> Vec<String> {
        let sign_in = self.actions.sign_in_action(self.client);
        let written = self.actions.typed_texts.written_after(sign_in, self.client);

        let run_id = &self.scope.run_id;
        if written.iter().any(|text| text.contains(run_id)) {
            return vec![run_id.clone()];
        }

        written
            .into_iter()
            .filter(|text| text.chars().count() >= MIN_DISTINCTIVE_LENGTH)
            .map(String::from)
            .collect()
    }

    /// Returns whether the page shows one of the texts. A field that holds one does not count.
    pub async fn page_shows_any(&self, texts: &[String]) -> bool {
        let Some(page) = &self.client.page else {
            return false;
        };
        if texts.is_empty() {
            return false;
        }

        let texts: Vec<&str> = texts.iter().map(String::as_str).collect();
        let shown = page.shows(&texts, &texts, &vec![false; texts.len()]).await;
        shown.is_ok_and(|shown| shown.contains(&true))
    }

    fn is_named_in(&self, template: &Template) -> bool {
        let is_read_from_record = |value: &Expr| match value {
            Expr::Name(name) => self.actions.new_record_outputs.contains(name),
            _ => false,
        };
        if template.expressions().any(is_read_from_record) {
            return true;
        }

        let text = self.scope.text(template);
        text.is_ok_and(|text| text.contains(&self.scope.run_id))
    }
}
