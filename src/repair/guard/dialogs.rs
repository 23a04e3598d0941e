//! Decides whether a question that the old route never met may be answered with yes.

use std::collections::HashSet;

use itertools::Itertools;

use super::context::GuardContext;
use super::refusal::Refusal;
use crate::browser::PageSnapshot;
use crate::repair::pages::is_one_text;
use crate::repair::words::{
    Dangers, Veto, dangers_in_name, further_loss_or_cost, has_unread_statement,
    is_generic_question, names_cost, shares_content_word,
};

const CURRENCY_SIGNS: [char; 5] = ['$', '€', '£', '¥', '₹'];

/// A shorter text is a label or a value.
const MIN_WORDS_OF_SENTENCE: usize = 4;

/// What the step did, as far as a question about it can be checked against that.
#[derive(Clone, Default)]
pub struct OwnAction {
    /// The words of the old step's control and of its record.
    words: String,

    dangers: Dangers,
}

impl OwnAction {
    pub fn of(context: &GuardContext) -> Self {
        let mut words = vec![context.old_name()];
        words.extend(context.record_keys().into_iter().map(|key| key.text));
        if let Some(element) = context.old_element() {
            words.extend(element.record.iter().cloned());
            words.push(element.section.clone());
        }
        words.extend(context.scope.inputs.values().cloned());
        words.push(context.scope.run_id.clone());

        Self {
            words: words.join(" "),
            dangers: context.allowed_dangers(),
        }
    }

    /// Refuses a question unless it asks about this action, and names no further loss or cost.
    pub fn check(&self, question: &str) -> Result<(), Refusal> {
        if let Some(veto) = further_loss_or_cost(question, &self.words, &self.dangers) {
            let question = question.to_owned();
            return Err(Refusal::VetoedQuestion { question, veto });
        }

        if has_unread_statement(question) {
            let question = question.to_owned();
            return Err(Refusal::UnreadQuestion { question });
        }

        let names_same_danger = !dangers_in_name(question).is_disjoint(&self.dangers);
        let is_about_action = names_same_danger || shares_content_word(question, &self.words);
        if !is_about_action && !is_generic_question(question) {
            let question = question.to_owned();
            return Err(Refusal::UnrelatedQuestion { question });
        }
        Ok(())
    }
}

/// Refuses a confirmation unless it asks about the action of the step that is served.
pub fn check_question(question: &str, context: &GuardContext) -> Result<(), Refusal> {
    OwnAction::of(context).check(question)
}

/// Refuses to confirm a write while the page has a new sentence about a cost or a loss.
///
/// A question need not be a dialog. It may be a popover, a part of the form or a page of its own.
pub(super) fn check_new_sentences(
    page: &PageSnapshot,
    context: &GuardContext,
) -> Result<(), Refusal> {
    let old_texts: Vec<&str> = context.baseline.pages().flat_map(prose_on).collect();
    let without_digits = |text: &str| text.replace(char::is_numeric, "");
    let old_wordings: HashSet<String> = old_texts.iter().map(|text| without_digits(text)).collect();

    let action = OwnAction::of(context);
    let old_amounts = old_texts
        .iter()
        .filter(|text| text.contains(CURRENCY_SIGNS));
    let known = format!("{} {}", action.words, old_amounts.format(" "));

    for text in prose_on(page) {
        let is_sentence = text.split_whitespace().count() >= MIN_WORDS_OF_SENTENCE;
        if !is_sentence || old_wordings.contains(&without_digits(text)) {
            continue;
        }
        if let Some(veto @ (Veto::Danger("pay" | "delete" | "lose") | Veto::OtherNumber { .. })) =
            further_loss_or_cost(text, &known, &action.dangers)
            && (matches!(veto, Veto::Danger(_)) || names_cost(text))
        {
            let question = text.to_owned();
            return Err(Refusal::VetoedQuestion { question, veto });
        }
    }
    Ok(())
}

fn prose_on(page: &PageSnapshot) -> impl Iterator<Item = &str> {
    let elements = page.visible().map(|(_, item)| &item.element);
    elements
        .filter(|element| !element.is_control && is_one_text(element))
        .map(|element| element.text.as_str())
}

/// Refuses to clear a banner with a yes, if the banner speaks of a price or a deletion.
pub(super) fn check_banner(text: &str) -> Result<(), Refusal> {
    let veto = match further_loss_or_cost(text, "", &Dangers::new()) {
        _ if text.contains(CURRENCY_SIGNS) => Veto::Danger("pay"),
        Some(veto @ Veto::Danger("pay" | "delete")) => veto,
        _ => return Ok(()),
    };
    let question = text.to_owned();
    Err(Refusal::VetoedQuestion { question, veto })
}
