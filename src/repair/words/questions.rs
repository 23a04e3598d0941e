//! Reads the question in a confirmation dialog.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::dangers::{merge, names_an_action};
use super::lexicon::Words;
use super::meaning::wider_scope;
use super::numbers::{Number, numbers};
use super::text::{STOP_WORDS, content_stems, stem, words};
use super::verbs::{Form, Mention, PAY, Usage, mentions};
use super::veto::Veto;
use super::word_sets::{Phrases, Stems};
use crate::locator::control_words::{Dangers, dangers_in_text};
use crate::locator::similarity;

const LOSE: &str = "lose";
const CANNOT_BE_UNDONE: &str = "cannot be undone";

const CURRENCY_SIGNS: [char; 8] = ['$', '€', '£', '¥', '₹', '₽', '₩', '¢'];

/// How far after a number the thing that it counts may be, as in "12 other open tickets".
const MAX_WORDS_TO_COUNTED_NOUN: usize = 3;

static LOSS: LazyLock<Stems> = LazyLock::new(|| Stems::load("loss"));
static COST: LazyLock<Stems> = LazyLock::new(|| Stems::load("cost"));
static NO_WAY_BACK: LazyLock<Phrases> = LazyLock::new(|| Phrases::load("no way back"));
static CURRENCIES: LazyLock<Stems> = LazyLock::new(|| Stems::load("currencies"));
static UNITS_OF_TIME: LazyLock<Stems> = LazyLock::new(|| Stems::load("units of time"));
static ASKING: LazyLock<Words> = LazyLock::new(|| Words::load("asking"));

static SIGNS_OF_ENGLISH: LazyLock<Words> = LazyLock::new(|| Words::load("signs of english"));

static QUOTATION: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"["“‘«]([^"”’»]+)["”’»]"#).expect("the pattern is valid"));

/// Returns whether a question has no content beyond asking, as "Are you sure?" has none.
pub fn is_generic_question(question: &str) -> bool {
    words(question)
        .iter()
        .all(|word| STOP_WORDS.contains(word) || ASKING.contains(word))
}

/// Returns whether a dialog says more than its question, in a language that the vetoes cannot read.
pub fn has_unread_statement(dialog: &str) -> bool {
    let is_english = words(dialog)
        .iter()
        .any(|word| SIGNS_OF_ENGLISH.contains(word));
    let mut sentences = dialog.split_inclusive(['.', '!', '?', '。', '？', '\n']);
    let is_statement =
        |sentence: &str| !sentence.ends_with(['?', '？']) && sentence.contains(char::is_alphabetic);
    !is_english && dialog.contains(['?', '？']) && sentences.any(is_statement)
}

/// Returns whether a text names an amount of money, or a fee.
pub fn names_cost(text: &str) -> bool {
    let mut amounts = numbers(text).into_iter();
    amounts.any(|number| is_amount(text, &number))
        || words(text).iter().any(|word| COST.contains(word))
}

/// Returns the loss or cost that a confirmation dialog names, beyond the step's own action.
///
/// `known` is the text that the step's control and record already had, and `allowed` holds the
/// dangers of the step's action.
pub fn further_loss_or_cost(question: &str, known: &str, allowed: &Dangers) -> Option<Veto> {
    let question = without_known_quotations(question, known);
    let question_words = words(&question);

    if let Some(danger) = dangers_in_question(&question, &question_words)
        .difference(allowed)
        .next()
    {
        return Some(Veto::Danger(danger));
    }

    let known_stems = content_stems(known);
    for word in question_words
        .iter()
        .filter(|word| !known_stems.contains(&stem(word)))
    {
        if LOSS.contains(word) {
            return Some(Veto::Danger(LOSE));
        }
        if COST.contains(word) {
            return Some(Veto::Danger(PAY));
        }
    }

    if allowed.is_empty() && NO_WAY_BACK.occur_in(&question_words) {
        return Some(Veto::Danger(CANNOT_BE_UNDONE));
    }
    new_amount_or_count(&question, known).or_else(|| wider_scope(&words(known), &question_words))
}

/// Removes the record's own title where the question quotes it, as in `Archive "Pay the rent"?`.
fn without_known_quotations(question: &str, known: &str) -> String {
    let replacement = |quotation: &Captures| {
        if similarity::mentions(known, &quotation[1]) {
            " ".to_owned()
        } else {
            quotation[0].to_owned()
        }
    };
    QUOTATION.replace_all(question, replacement).into_owned()
}

fn dangers_in_question(question: &str, words: &[String]) -> Dangers {
    let from_lexicon = mentions(words)
        .filter(says_what_will_happen)
        .map(|mention| mention.verb.danger)
        .collect();
    merge(from_lexicon, dangers_in_text(question), words)
}

/// Returns whether a verb in a sentence names an action. Unlike in a name, it may stand anywhere.
fn says_what_will_happen(mention: &Mention) -> bool {
    if names_an_action(mention) {
        return true;
    }
    match (mention.form, mention.verb.usage) {
        // In "Delete this archived note?", the participle only describes the record.
        (Form::Past, _) => !mention.follows_determiner() && !mention.precedes_record(),
        // In "Submit for approval?", the action is somebody else's.
        (Form::ActionNoun, _) if mention.previous_word() == "for" => false,
        (_, Usage::OnlyVerb) => !mention.is_part_of_label(),
        (_, Usage::AlsoNoun) => {
            mention.has_object() || (!mention.follows_determiner() && !mention.is_part_of_label())
        }
        (_, Usage::WithRecord) => mention.acts_on_record() || mention.previous_word() == "will",
    }
}

/// Finds an amount of money or a count in the question that `known` lacks.
fn new_amount_or_count(question: &str, known: &str) -> Option<Veto> {
    let known_numbers = numbers(known);
    let number = numbers(question)
        .into_iter()
        .filter(|number| {
            known_numbers
                .iter()
                .all(|known| known.value != number.value)
        })
        .find(|number| is_amount(question, number) || is_count(question, number))?;

    Some(Veto::OtherNumber {
        old: String::new(),
        new: number.value,
    })
}

fn is_amount(text: &str, number: &Number) -> bool {
    let before = text[..number.range.start].trim_end();
    let after = text[number.range.end..].trim_start();

    before.ends_with(CURRENCY_SIGNS)
        || after.starts_with(CURRENCY_SIGNS)
        || words(before)
            .last()
            .is_some_and(|word| CURRENCIES.contains(word))
        || words(after)
            .first()
            .is_some_and(|word| CURRENCIES.contains(word))
}

/// Returns whether a number counts things, as in "12 comments". An id or a length of time does not.
fn is_count(text: &str, number: &Number) -> bool {
    if text[..number.range.start].ends_with('#') {
        return false;
    }

    let rest_of_clause = text[number.range.end..]
        .split(['.', ',', '?', '!', ';'])
        .next()
        .unwrap_or_default();
    words(rest_of_clause)
        .iter()
        .take(MAX_WORDS_TO_COUNTED_NOUN)
        .take_while(|word| !STOP_WORDS.contains(word) && !UNITS_OF_TIME.contains(word))
        .any(|word| word.ends_with('s') || word == "people")
}

/// Returns whether a text names a length of time, such as "24 months".
pub fn names_period(text: &str) -> bool {
    numbers(text).iter().any(|number| {
        let words_after = words(&text[number.range.end..]);
        words_after
            .first()
            .is_some_and(|word| UNITS_OF_TIME.contains(word))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_question_about_the_steps_own_action_is_not_vetoed() {
        for (question, known, allowed) in [
            (
                "Delete this note? This cannot be undone.",
                "Delete",
                Some("delete"),
            ),
            (
                "This archived note will be permanently erased.",
                "Remove",
                Some("delete"),
            ),
            (
                "Delete this post? You can restore it for 30 days.",
                "Delete",
                Some("delete"),
            ),
            ("Delete note #12?", "Delete", Some("delete")),
            ("Delete all 3 notes?", "Delete all (3)", Some("delete")),
            (
                "Archive “Pay all fees”?",
                "Archive Pay all fees",
                Some("deactivate"),
            ),
            (
                "Your order will be cancelled.",
                "Cancel order",
                Some("deactivate"),
            ),
            ("You will be charged $20.00.", "Pay $20", Some("pay")),
            ("Save your changes?", "Save", None),
            ("Submit this for approval?", "Submit", None),
        ] {
            let veto = further_loss_or_cost(question, known, &Dangers::from_iter(allowed));
            assert_eq!(veto, None, "{question}");
        }
    }

    #[test]
    fn a_warning_in_another_language_is_unread() {
        for (dialog, is_unread) in [
            ("Speichern? Alle Entwürfe gehen verloren.", true),
            ("Wirklich speichern?", false),
            ("Save? You can edit it later.", false),
        ] {
            assert_eq!(has_unread_statement(dialog), is_unread, "{dialog}");
        }
    }

    #[test]
    fn a_further_loss_or_cost_is_vetoed() {
        let number = |new: &str| Veto::OtherNumber {
            old: String::new(),
            new: new.into(),
        };
        for (question, allowed, veto) in [
            (
                "It will be permanently deleted.",
                Some("deactivate"),
                Veto::Danger("delete"),
            ),
            (
                "Saving also removes the draft.",
                None,
                Veto::Danger("delete"),
            ),
            ("You will be charged.", None, Veto::Danger("pay")),
            ("You will be billed today.", None, Veto::Danger("pay")),
            ("A fee applies.", Some("deactivate"), Veto::Danger("pay")),
            ("The customer will be notified.", None, Veto::Danger("send")),
            ("You will be signed out.", None, Veto::Danger("sign out")),
            (
                "This archives the project.",
                None,
                Veto::Danger("deactivate"),
            ),
            ("Your plan will end.", None, Veto::Danger("deactivate")),
            ("Your draft will be lost.", None, Veto::Danger(LOSE)),
            ("The file will be overwritten.", None, Veto::Danger(LOSE)),
            (
                "This can't be undone.",
                None,
                Veto::Danger(CANNOT_BE_UNDONE),
            ),
            ("Continue for 4,99 €?", None, number("4.99")),
            (
                "Delete it and 12 linked notes?",
                Some("delete"),
                number("12"),
            ),
            (
                "Apply to all rows?",
                None,
                Veto::WiderScope { word: "all".into() },
            ),
        ] {
            let found = further_loss_or_cost(question, "Note 7", &Dangers::from_iter(allowed));
            assert_eq!(found, Some(veto), "{question}");
        }
    }

    #[test]
    fn a_generic_question_only_asks() {
        for (question, is_generic) in [
            ("Are you sure?", true),
            ("Do you really want to continue?", true),
            ("Please confirm this action.", true),
            ("Are you sure you want to leave?", false),
            ("Continue without saving?", false),
            ("Are you sure you want to cancel?", false),
            ("Continue with all?", false),
            ("Sind Sie sicher?", false),
        ] {
            assert_eq!(is_generic_question(question), is_generic, "{question}");
        }
    }
}
