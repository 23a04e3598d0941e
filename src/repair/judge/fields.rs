//! Judges a step that enters a value or makes a choice.

use super::actions::REPEATED_SHARE;
use super::evidence::Ruling;
use super::objection::Objection;
use super::taken_step::{TakenStep, caused_requests};
use super::values::{is_distinctive, is_same_value, texts_of};
use super::witness::Witness;
use crate::browser::PageSnapshot;
use crate::browser::{Element, SelectOption};
use crate::locator::control_words::has_phrase_from;
use crate::locator::similarity::{is_same_text, mentions};
use crate::repair::candidate::CandidateStep;
use crate::repair::candidate::old_step;
use crate::repair::guard::is_same_parameter;
use crate::repair::matcher::identity::has_namesake;
use crate::repair::matcher::identity::{
    is_elsewhere, is_positional, is_same_label, keeps_name, shared_purpose, shares_id,
};
use crate::repair::matcher::suitability::is_password_field;
use crate::repair::pages::Arrival;
use crate::repair::pages::has_same_order;
use crate::repair::requests::{Comparison, carries};
use crate::repair::words::{changed_meaning, shares_content_word};
use crate::runner::{Parameter, Signature, ValueKind};
use crate::skills::Action;

impl TakenStep<'_> {
    pub fn judge_field(&self) -> Result<Ruling, Objection> {
        let Some((old, new)) = self.elements() else {
            return Ok(Ruling::Accepted(Witness::SameName));
        };
        self.check_was_no_other_field(old, new)?;
        check_is_not_only_numbered_alike(old, new)?;
        let option_witness = self.compare_options(old, new)?;

        // A choice that took effect at once must do so again, or be followed by a step that applies it.
        let is_typed = matches!(self.old_step.action, Action::Fill(..) | Action::Type(_))
            && old.options.is_empty();
        if !is_typed && self.old_step_reached_site() {
            self.check_constants()?;
            if let Some(witness) = self.same_request() {
                return Ok(Ruling::Accepted(witness));
            }
            if !self.has_reached_site() || self.has_lost_write() {
                return self
                    .page_witness()
                    .map(Ruling::Accepted)
                    .ok_or(Objection::NoEffect);
            }
        }

        let keeps_value = self.old_value() == self.new_value() || self.is_same_choice(old, new);
        let witness = match option_witness {
            Some(witness) => self.field_witness(old, new).and(Some(witness)),
            None if keeps_value => self.field_witness(old, new),
            None if self.is_select() => None,
            None => self.joined_or_split(old, new),
        };
        Ok(match witness.or_else(|| self.later_witness()) {
            Some(witness) => Ruling::Accepted(witness),
            None => Ruling::Pending(self.old_parameters()),
        })
    }

    /// Returns a witness from what has happened since the step: where its value went, or what it
    /// led to.
    pub fn later_witness(&self) -> Option<Witness> {
        if self.may_have_swapped_with_another_field() {
            return None;
        }

        let old_parameters = self.old_parameters();
        for sent in self.sent().into_iter().chain(self.destinations()) {
            for old in &old_parameters {
                let is_same =
                    |new: &Parameter| new.has_same_value(old) && is_same_parameter(old, new);
                if sent.values().any(is_same) {
                    return Some(match old.key.as_str() {
                        "" => Witness::SameDestination,
                        key => Witness::SameParameter(key.to_owned()),
                    });
                }
            }
        }

        if old_parameters.is_empty()
            && let Some(request) = self.repeated_later_request()
        {
            return Some(Witness::SameRequest(request.endpoint()));
        }
        let has_same_results = self.has_same_results()
            || (old_parameters.is_empty() && self.is_only_filter_before_same_outputs());
        (has_same_results && !self.is_one_of_new_figures()).then_some(Witness::SameResults)
    }

    /// Returns whether a page's only field has kept a word of its name, nothing was written since,
    /// and the later reads have given their old values.
    fn is_only_filter_before_same_outputs(&self) -> bool {
        let Some((old, new)) = self.elements() else {
            return false;
        };
        let has_one_field = |page: Option<&PageSnapshot>| {
            let elements = page.into_iter().flat_map(PageSnapshot::visible);
            elements.filter(|(_, item)| item.element.editable).count() == 1
        };
        let is_only_filter = has_one_field(self.old.surroundings())
            && has_one_field(self.page_before())
            && shares_content_word(&old.name, &new.name)
            && !self.later_old_requests().iter().any(|old| old.may_write);

        let later_steps = self.judge.steps[self.position..].iter().zip(self.since());
        let mut values = later_steps
            .filter_map(|(step, observed)| {
                let old = self.judge.baseline.observation(step.origin)?;
                old.value.as_ref().zip(observed.value.as_ref())
            })
            .peekable();
        is_only_filter
            && values.peek().is_some()
            && values.all(|(old, new)| {
                is_same_value(old, new) && texts_of(old).into_iter().any(is_distinctive)
            })
    }

    /// Returns whether an old write carried what this step types, and no write of the trial has.
    pub fn is_value_lost(&self) -> bool {
        let is_typed = matches!(self.old_step.action, Action::Fill(..));
        let is_secret = self
            .old_step
            .action
            .value()
            .is_some_and(|value| self.judge.scope.holds_secret(value));
        let mut writes = caused_requests(self.judge.observed);
        writes.retain(|sent| sent.may_write);
        if !is_typed || is_secret || writes.iter().any(|write| write.is_undecoded) {
            return false;
        }

        let mut old_writes = self
            .later_old_requests()
            .into_iter()
            .filter(|old| old.may_write);
        let old_value = old_writes.find_map(|write| self.parameters_with_value(write).next());
        old_value.is_some_and(|value| !self.sent().iter().any(|sent| carries(sent, value)))
    }

    /// Two renamed fields that get the same value give the same request, whichever is which.
    fn may_have_swapped_with_another_field(&self) -> bool {
        let keeps_a_word = self
            .elements()
            .is_some_and(|(old, new)| shares_content_word(&old.name, &new.name));
        let is_secret = self
            .old_step
            .action
            .value()
            .is_some_and(|value| self.judge.scope.holds_secret(value));
        let has_same_value = |other: &CandidateStep| {
            let value = other
                .step()
                .action
                .value()
                .filter(|value| Some(*value) != self.old_step.action.value());
            value.is_some_and(|value| self.judge.scope.text(value).ok() == self.old_value())
        };
        !keeps_a_word
            && !is_secret
            && self
                .judge
                .steps
                .iter()
                .any(|other| other.changed && has_same_value(other))
    }

    /// Returns whether a field for a number has become several, such as the two ends of a range. One
    /// number may give the same results in either.
    fn is_one_of_new_figures(&self) -> bool {
        let Some((old, new)) = self.elements() else {
            return false;
        };
        let is_number = self
            .old_value()
            .is_some_and(|value| value.parse::<f64>().is_ok());
        let is_new = |field: &Element| {
            self.old
                .surroundings()
                .is_some_and(|page| !has_namesake(page, field))
        };
        let count_on = |page: Option<&PageSnapshot>| {
            let fields = page.into_iter().flat_map(PageSnapshot::visible);
            fields
                .filter(|(_, item)| {
                    item.element.role == new.role
                        && shares_content_word(&old.name, &item.element.name)
                })
                .count()
        };
        is_number
            && is_new(new)
            && count_on(self.page_before()) > count_on(self.old.surroundings()).max(1)
    }

    fn is_select(&self) -> bool {
        matches!(self.old_step.action, Action::Select(..))
    }

    fn old_value(&self) -> Option<String> {
        self.judge.scope.text(self.old_step.action.value()?).ok()
    }

    fn new_value(&self) -> Option<String> {
        self.judge.scope.text(self.step.step().action.value()?).ok()
    }

    /// Returns whether an option of a list has become a control with the same words, or the reverse.
    fn is_same_choice(&self, old: &Element, new: &Element) -> bool {
        match (self.old_value(), self.new_value()) {
            (Some(option), None) => is_same_label(&option, new.name_or_text()),
            (None, Some(option)) => is_same_label(old.name_or_text(), &option),
            _ => false,
        }
    }

    fn check_was_no_other_field(&self, old: &Element, new: &Element) -> Result<(), Objection> {
        if keeps_name(old, new) || !self.step.changed || self.is_same_choice(old, new) {
            return Ok(());
        }
        let mut old_elements = self
            .old
            .surroundings()
            .into_iter()
            .flat_map(|page| page.visible());
        let was_another = old_elements.any(|(_, item)| {
            let other = &item.element;
            other.role == new.role && !other.is_nested_with(old) && keeps_name(other, new)
        });
        if was_another {
            return Err(Objection::OtherField {
                label: new.name_or_text().to_owned(),
            });
        }
        Ok(())
    }

    /// Returns a witness if a reworded option sends what the old one did.
    fn compare_options(&self, old: &Element, new: &Element) -> Result<Option<Witness>, Objection> {
        let (Some(old_label), Some(new_label)) = (self.old_value(), self.new_value()) else {
            return Ok(None);
        };
        let is_reworded_choice = self.is_select() && !is_same_label(&old_label, &new_label);
        if is_reworded_choice
            && old.options.is_empty()
            && let Some(veto) = changed_meaning(&old_label, &new_label)
        {
            return Err(Objection::VetoedWords(veto));
        }
        let (Some(old_option), Some(new_option)) =
            (option_of(old, &old_label), option_of(new, &new_label))
        else {
            return Ok(None);
        };
        if is_same_label(&old_label, &new_label)
            || is_same_label(&old_option.label, &new_option.label)
        {
            return Ok(Some(Witness::SameName));
        }
        if let Some(veto) = changed_meaning(&old_option.label, &new_option.label) {
            return Err(Objection::VetoedWords(veto));
        }

        // Values that only number the options say nothing, once other options have been renumbered.
        let was_renumbered = old.options.iter().any(|before| {
            option_of(new, &before.label).is_some_and(|now| now.value != before.value)
        });
        let was_another = option_of(old, &new_option.label).is_some();
        if old_option.value != new_option.value || was_renumbered || was_another {
            let label = new_option.label.clone();
            return Err(Objection::OtherOption { label });
        }
        Ok(Some(Witness::SameOption))
    }

    fn field_witness(&self, old: &Element, new: &Element) -> Option<Witness> {
        if self.is_same_choice(old, new) {
            return self.is_in_same_group(old, new).then_some(Witness::SameName);
        }
        if self.is_same_control() {
            return Some(Witness::SameName);
        }

        if is_elsewhere((old, self.old.surroundings()), new) {
            return None;
        }

        // The radio buttons of one group share their `name`, and differ in their `value`.
        let is_toggle = self.old_step.action.value().is_none();
        if is_toggle && old.attribute("value") != new.attribute("value") {
            return None;
        }
        if let Some(attribute) = shared_purpose(old, new)
            && !self.has_rival(new, |other| {
                other.attribute(attribute) == new.attribute(attribute)
            })
        {
            return Some(Witness::SameMarkup(attribute));
        }
        if shares_id(old, new) {
            return Some(Witness::SameMarkup("id"));
        }
        if is_password_field(old) && !self.has_rival(new, is_password_field) {
            return Some(Witness::SameMarkup("type"));
        }

        let has_same_caption = old.name.is_empty()
            && !old.caption.is_empty()
            && [&new.caption, &new.name]
                .iter()
                .any(|label| is_same_label(&old.caption, label));
        let is_only_one = !self.has_rival(new, |other| is_same_text(&other.caption, &old.caption));
        (has_same_caption && is_only_one).then_some(Witness::SameLabel)
    }

    /// Returns whether another field of the page passes `test` too, and belongs to another form.
    fn has_rival(&self, field: &Element, test: impl Fn(&Element) -> bool) -> bool {
        let action_of = |element: &Element| element.form.as_ref().map(|form| form.action.clone());
        let mut others = self
            .page_before()
            .into_iter()
            .flat_map(|page| page.visible());
        others.any(|(_, item)| {
            let other = &item.element;
            let is_same_parameter = field.form.is_some()
                && action_of(other) == action_of(field)
                && other.attribute("name") == field.attribute("name");
            other.role == field.role
                && !other.is_nested_with(field)
                && !is_same_parameter
                && test(other)
        })
    }

    /// Returns whether a choice belongs to the list that it was an option of, or the reverse.
    fn is_in_same_group(&self, old: &Element, new: &Element) -> bool {
        let (list, choice) = if self.old_value().is_some() {
            (old, new)
        } else {
            (new, old)
        };
        let opener_name = self.opener().map_or("", Element::name_or_text);
        let is_labelled_alike = [&choice.section, &choice.caption, opener_name]
            .iter()
            .any(|label| shares_content_word(&list.name, label));

        // The other options stand beside it, or stood beside it.
        let page = if self.old_value().is_some() {
            self.page_before()
        } else {
            self.old.surroundings()
        };
        let is_shown = |option: &&SelectOption| {
            let mut elements = page.into_iter().flat_map(|page| page.visible());
            elements.any(|(_, item)| {
                item.element.role == choice.role
                    && is_same_label(&option.label, item.element.name_or_text())
            })
        };
        let has_its_options = 2 * list.options.iter().filter(is_shown).count() > list.options.len();
        let has_twin = self.has_rival(new, |other| keeps_name(new, other));

        shared_purpose(old, new) == Some("name")
            || is_labelled_alike
            || (has_its_options && !has_twin)
    }

    /// Returns a witness if the step fills a field that several have become, or one part of a field.
    fn joined_or_split(&self, old: &Element, new: &Element) -> Option<Witness> {
        let old_value = self.old_value()?;
        let new_value = self.new_value()?;
        let holds_other = mentions(&new_value, &old_value) || mentions(&old_value, &new_value);
        let words_of =
            |field: &Element| format!("{} {}", field.name, field.attribute("autocomplete"));
        let is_named_alike = shares_content_word(&words_of(old), &words_of(new));
        (holds_other && is_named_alike).then_some(Witness::JoinedOrSplit)
    }

    /// Returns all that the old route sent from this step on, and the addresses that it reached.
    fn later_old_requests(&self) -> Vec<&Signature> {
        let baseline = self.judge.baseline;
        let mut requests = Vec::new();
        for (origin, step) in baseline.steps() {
            let is_in_same_part = (origin >= self.judge.skill.steps.len()) == self.step.is_cleanup;
            if origin >= self.origin && is_in_same_part {
                requests.extend(baseline.own_requests(origin));
                requests.extend(&step.observation.destination);
            }
        }
        requests
    }

    /// Returns the parameters that carried this step's value, in the first old request that had it.
    fn old_parameters(&self) -> Vec<Parameter> {
        let mut carriers = self.later_old_requests().into_iter().map(|request| {
            self.parameters_with_value(request)
                .cloned()
                .collect::<Vec<_>>()
        });
        carriers
            .find(|parameters| !parameters.is_empty())
            .unwrap_or_default()
    }

    fn parameters_with_value<'s>(
        &self,
        request: &'s Signature,
    ) -> impl Iterator<Item = &'s Parameter> {
        let template = self.old_step.action.value().map(ToString::to_string);
        let text = self.old_value();
        let option = self
            .old
            .element()
            .zip(text.as_deref())
            .and_then(|(list, label)| option_of(list, label));
        let texts = [text.clone(), option.map(|option| option.value.clone())];

        request.values().filter(move |value| {
            let is_readable = value.is_readable() && !value.text.is_empty();
            let has_template = value.kind == ValueKind::Entered && value.template == template;
            has_template || (is_readable && texts.iter().flatten().any(|text| *text == value.text))
        })
    }

    /// Returns the old route's next request with parameters, if the trial has sent the very same.
    /// Only a choice is shown by that: a typed value is shown by its own parameter.
    fn repeated_later_request(&self) -> Option<&Signature> {
        let mut requests = self.later_old_requests().into_iter();
        let old = requests.find(|request| !request.parameters.is_empty())?;

        // A page may sort or filter by itself, so for a list only a write is sure to carry the choice.
        let carries_choice = self.is_select() && old.may_write && !is_search(old);
        if self.old_step.action.value().is_some() && !carries_choice {
            return None;
        }
        (self.comparer().best(self.sent(), old) == Comparison::Same).then_some(old)
    }

    /// Returns whether the trial has since sent one of the old requests with another word in it.
    fn has_asked_for_other_results(&self) -> bool {
        let old_requests = self.later_old_requests();
        self.sent().into_iter().any(|sent| {
            matches!(
                self.comparer().best(old_requests.iter().copied(), sent),
                Comparison::Conflict(_)
            )
        })
    }

    /// Returns whether the page has changed since this step as it did in the baseline, in a way that
    /// depends on the value. A write leads to the same thanks whatever it held.
    fn has_same_results(&self) -> bool {
        let taken = &self.judge.steps[self.position..self.judge.observed.len()];
        let last_origin = taken
            .iter()
            .rev()
            .find_map(|step| step.origin)
            .unwrap_or(self.origin);
        let last = self.judge.baseline.step(Some(last_origin));
        let old_after = last.and_then(|last| last.page_after.as_deref());
        let (Some(old_before), Some(old_after), Some(page)) =
            (self.old.page_before(), old_after, self.judge.page)
        else {
            return false;
        };

        let is_write = |request: &&Signature| request.may_write && !is_search(request);
        let has_written = (self.origin..=last_origin).any(|origin| {
            old_step(self.judge.skill, origin).step.irreversible
                || self
                    .judge
                    .baseline
                    .own_requests(origin)
                    .iter()
                    .any(is_write)
        });
        let old_change = self.pages().change(old_before, old_after);
        let value = self.old_value().unwrap_or_default();
        if has_written
            || !old_change.may_depend_on(&value)
            || !has_same_order(old_after, page)
            || self.has_asked_for_other_results()
        {
            return false;
        }

        let is_repeated = self
            .new_change()
            .is_some_and(|new| old_change.share_repeated_by(&new) >= REPEATED_SHARE);
        let old = Arrival {
            from: Some(old_before),
            at: old_after,
        };
        let new = Arrival {
            from: self.page_before(),
            at: page,
        };
        is_repeated
            || (mentions(&old_after.landmark.heading, &value)
                && self.pages().is_same_page(old, new))
    }
}

/// A numbered name says only where a field stands, so its parameter cannot vouch for a new label.
fn check_is_not_only_numbered_alike(old: &Element, new: &Element) -> Result<(), Objection> {
    let name = new.attribute("name");
    let has_other_label =
        !old.name.is_empty() && !keeps_name(old, new) && !shares_content_word(&old.name, &new.name);

    if is_positional(name) && name == old.attribute("name") && has_other_label {
        let label = new.name.clone();
        return Err(Objection::NumberedField { label });
    }
    Ok(())
}

fn is_search(request: &Signature) -> bool {
    has_phrase_from(&request.endpoint(), "search")
}

/// Returns the option of a list that `select` would choose for this text.
fn option_of<'a>(list: &'a Element, text: &str) -> Option<&'a SelectOption> {
    let mut options = list.options.iter();
    let by_label = options
        .clone()
        .find(|option| is_same_text(&option.label, text));
    by_label.or_else(|| options.find(|option| option.value == text))
}
