//! Finds the dangerous verbs of `healing/lexicon/verbs.txt` in a text, in any of their forms.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use super::lexicon::{Words, class};
use super::text::{is_irregular_form, stem, stem_phrase, word_after, word_before};
use super::word_sets::Stems;
use crate::diagnostic::word_list;
use crate::locator::control_words::{DELETE, SIGN_OUT};

const VERB_LISTS: &str = include_str!("../../../healing/lexicon/verbs.txt");

pub const PAY: &str = "pay";
const SEND: &str = "send";
pub const DEACTIVATE: &str = "deactivate";

/// The kinds of danger, each of which has a list of verbs.
const DANGERS: [&str; 7] = [DELETE, PAY, SEND, SIGN_OUT, DEACTIVATE, "approve", "reject"];

/// The endings of nouns that name an action, such as "deletion" and "removal".
const ACTION_NOUN_ENDINGS: [&str; 2] = ["ion", "al"];

static DETERMINERS: LazyLock<Words> = LazyLock::new(|| Words::load("determiners"));
static RECORDS: LazyLock<Stems> = LazyLock::new(|| Stems::load("records"));
static TOPICS: LazyLock<Stems> = LazyLock::new(|| Stems::load("topics"));
static COMPOUND_NOUNS: LazyLock<HashSet<String>> =
    LazyLock::new(|| class("compound nouns").map(stem_phrase).collect());

/// The verbs by their stems. A verb with a particle has it in its key, as in "sign out".
static VERBS: LazyLock<HashMap<String, Verb>> = LazyLock::new(load_verbs);

/// A verb that names a danger.
pub struct Verb {
    base_form: &'static str,
    pub danger: &'static str,
    pub usage: Usage,
}

impl Verb {
    /// Returns whether the word names a thing unless an object follows it, like "email" or "order".
    pub fn is_mostly_a_noun(&self) -> bool {
        self.usage == Usage::WithRecord && matches!(self.danger, PAY | SEND)
    }
}

/// How surely a word is a dangerous verb, whatever stands around it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Usage {
    /// It is nothing else, like "erase".
    OnlyVerb,
    /// It may name a thing, like "archive".
    AlsoNoun,
    /// It is dangerous only when its object is a record, like "close".
    WithRecord,
}

/// The grammatical form in which a text has a verb.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    Base,
    /// "Deletes", which looks the same as a plural noun.
    ThirdPerson,
    Past,
    Gerund,
    ActionNoun,
}

/// A dangerous verb in a text, with the words around it.
pub struct Mention<'a> {
    pub verb: &'static Verb,
    pub form: Form,
    pub before: &'a [String],
    /// The words after the verb and its particle.
    pub after: &'a [String],
}

impl Mention<'_> {
    /// Returns the word before the verb, or "" if there is none.
    pub fn previous_word(&self) -> &str {
        word_before(self.before, self.before.len())
    }

    /// Returns whether the verb follows a word such as "the", which makes it a noun or an adjective.
    pub fn follows_determiner(&self) -> bool {
        DETERMINERS.contains(self.previous_word())
    }

    /// Returns whether the previous word is a record, as in `orderCancel`.
    pub fn follows_record(&self) -> bool {
        RECORDS.contains(self.previous_word())
    }

    /// Returns whether a word such as "the" starts an object after the verb.
    pub fn has_object(&self) -> bool {
        self.after
            .first()
            .is_some_and(|word| DETERMINERS.contains(word))
    }

    /// Returns whether the next word is a record, as in "closed tickets".
    pub fn precedes_record(&self) -> bool {
        self.after
            .first()
            .is_some_and(|word| RECORDS.contains(word))
    }

    /// Returns whether the verb only says what a label is about, as in "Refund policy".
    pub fn is_part_of_label(&self) -> bool {
        self.after.first().is_some_and(|word| TOPICS.contains(word))
    }

    /// Returns whether the verb's object is a record, as in "Close this ticket". In "Close ticket
    /// details" it is not.
    pub fn acts_on_record(&self) -> bool {
        let mut object = self
            .after
            .iter()
            .skip_while(|word| DETERMINERS.contains(word));
        object.next().is_some_and(|word| RECORDS.contains(word))
            && !object.next().is_some_and(|word| TOPICS.contains(word))
    }
}

fn load_verbs() -> HashMap<String, Verb> {
    let mut verbs = HashMap::new();
    for danger in DANGERS {
        for line in word_list(VERB_LISTS, danger) {
            let (phrase, usage) = match line.split_once(": ") {
                Some((phrase, "verb")) => (phrase, Usage::OnlyVerb),
                Some((phrase, "also-noun")) => (phrase, Usage::AlsoNoun),
                Some((phrase, "with-record")) => (phrase, Usage::WithRecord),
                _ => panic!("the built-in list of verbs has a malformed line: {line}"),
            };
            let base_form = phrase.split_once(' ').map_or(phrase, |(word, _)| word);
            verbs.insert(
                stem_phrase(phrase),
                Verb {
                    base_form,
                    danger,
                    usage,
                },
            );
        }
    }
    verbs
}

/// Returns each place where `words` has a dangerous verb, whether or not it is used as a verb there.
pub fn mentions(words: &[String]) -> impl Iterator<Item = Mention<'_>> {
    (0..words.len()).filter_map(|index| mention_at(words, index))
}

fn mention_at(words: &[String], index: usize) -> Option<Mention<'_>> {
    let word = stem(&words[index]);
    let with_next_word = format!("{word} {}", stem(word_after(words, index)));
    if COMPOUND_NOUNS.contains(&with_next_word) {
        return None;
    }

    let (verb, length) = match VERBS.get(&with_next_word) {
        Some(verb) => (verb, 2),
        None => (VERBS.get(&word)?, 1),
    };
    Some(Mention {
        verb,
        form: form_of(&words[index], verb)?,
        before: &words[..index],
        after: &words[index + length..],
    })
}

/// Returns the form of `verb` that `word` is. A word may share the stem and be none, as "author" and
/// "authors" do with "authorize".
fn form_of(word: &str, verb: &Verb) -> Option<Form> {
    if word == verb.base_form {
        return Some(Form::Base);
    }
    if is_irregular_form(word) {
        return Some(Form::Past);
    }

    // An ending may replace the last letter, as in "deleting" and "notified".
    let unchanged_part = verb.base_form.trim_end_matches(['e', 'y']);
    let ending = word.strip_prefix(unchanged_part)?;
    if matches!(ending, "s" | "es" | "ys" | "ies") {
        Some(Form::ThirdPerson)
    } else if ending.ends_with("ed") {
        Some(Form::Past)
    } else if ending.ends_with("ing") {
        Some(Form::Gerund)
    } else if ACTION_NOUN_ENDINGS
        .iter()
        .any(|noun| ending.ends_with(noun))
    {
        Some(Form::ActionNoun)
    } else {
        None
    }
}
