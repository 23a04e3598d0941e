//! Judges a step by what follows from it: its requests, its destination, and its page.

use super::objection::Objection;
use super::taken_step::TakenStep;
use super::values::is_distinctive;
use super::witness::Witness;
use crate::browser::{Element, PageSnapshot};
use crate::locator::control_words::has_phrase_from;
use crate::locator::similarity::{is_same_text, mentions};
use crate::repair::baseline::CaseMatch;
use crate::repair::matcher::PageMatch;
use crate::repair::matcher::identity::{
    has_counterpart, has_namesake, has_related_name, is_elsewhere, keeps_name, shared_purpose,
    shares_id, shares_identity,
};
use crate::repair::matcher::records::MIN_PIECES_OF_RECORD;
use crate::repair::pages::{Arrival, shows};
use crate::repair::requests::{Comparison, ConflictSubject};
use crate::repair::words::{changed_meaning, is_like_name};
use crate::runner::Signature;
use crate::skills::Action;

/// The share of the old step's change in the page that a new step must repeat.
pub(super) const REPEATED_SHARE: f64 = 0.75;

/// The share that is enough if one name holds the other. Figures may have changed since.
const REPEATED_SHARE_WITH_LIKE_NAME: f64 = 0.4;

impl TakenStep<'_> {
    /// Judges a step that presses something, or opens an address.
    pub fn judge_action(&self) -> Result<Witness, Objection> {
        self.check_writes_were_accepted()?;
        self.check_constants()?;
        self.check_no_notice_followed()?;
        self.check_parameters_are_heeded()?;

        if let Some(witness) = self.same_request().or_else(|| self.approved_write()) {
            return Ok(witness);
        }
        let is_same_control = self.is_same_control();
        if is_same_control && !self.has_lost_effect() {
            return Ok(Witness::SameName);
        }

        // "Cancel" leads to the same page as "Save", so a renamed write must show its request.
        let only_searched = |write: &&Signature| has_phrase_from(&write.endpoint(), "search");
        let page_can_show = is_same_control || self.old_writes().iter().all(only_searched);
        if page_can_show && let Some(witness) = self.page_witness() {
            self.check_no_notice_preceded()?;
            return Ok(witness);
        }

        if self.has_lost_effect() {
            return Err(Objection::NoEffect);
        }
        self.successor_without_effect().ok_or(Objection::NoWitness)
    }

    /// Judges an irreversible step that has not been taken, and so has no effect to compare.
    pub fn judge_irreversible(&self) -> Result<Witness, Objection> {
        if self.is_same_control() {
            return Ok(Witness::SameName);
        }
        self.check_no_notice_preceded()?;
        let (old, new) = self.elements().ok_or(Objection::NoWitness)?;

        if is_elsewhere((old, self.old.surroundings()), new) {
            return Err(Objection::OtherPlace);
        }
        if old.form.is_some() && old.submits {
            let is_certain = submits_same_form(old, new) && self.is_only_new_submit_button(new);
            return is_certain
                .then_some(Witness::SameForm)
                .ok_or(Objection::NoWitness);
        }
        if shares_id(old, new) {
            return Ok(Witness::SameMarkup("id"));
        }
        match shared_purpose(old, new) {
            Some(attribute) => Ok(Witness::SameMarkup(attribute)),
            None if self.is_sure_successor(old, new) => Ok(Witness::Successor),
            None => Err(Objection::NoWitness),
        }
    }

    fn check_writes_were_accepted(&self) -> Result<(), Objection> {
        let was_refused_before = self.old_writes().iter().any(|write| write.was_refused);
        match self
            .sent()
            .iter()
            .find(|sent| sent.may_write && sent.was_refused)
        {
            Some(write) if !was_refused_before => Err(Objection::RefusedWrite(write.endpoint())),
            _ => Ok(()),
        }
    }

    /// Fails if the step asks for another record or view. The guard has compared its writes.
    pub(super) fn check_constants(&self) -> Result<(), Objection> {
        let mut old_reads = self.old_requests();
        old_reads.retain(|request| !request.may_write);
        if let Some(destination) = &self.old.observation.destination {
            old_reads = vec![destination];
        }

        // A control that keeps its name may have a new backend, unless it was reached in a new way.
        let is_excused = self.is_same_control() && self.opener().is_none();
        let new_reads: Vec<&Signature> =
            self.sent().into_iter().chain(self.destinations()).collect();

        for old in old_reads {
            let comparisons = new_reads
                .iter()
                .map(|new| self.comparer().compare(old, new));
            if let Some(Comparison::Conflict(mut conflicts)) = comparisons.max() {
                conflicts.retain(|conflict| {
                    !is_excused || conflict.subject == ConflictSubject::EnteredValue
                });
                if let Some(conflict) = conflicts.into_iter().next() {
                    return Err(Objection::OtherConstant(conflict));
                }
            }
        }
        Ok(())
    }

    /// A page that has moved may ignore a filter in its address. It heeds one that it uses in its own
    /// links or fields, and all of them if it shows the old figures.
    fn check_parameters_are_heeded(&self) -> Result<(), Objection> {
        let (Action::Open(_), Some(page), Some(old_page)) = (
            &self.old_step.action,
            self.judge.page,
            self.old.page_after.as_deref(),
        ) else {
            return Ok(());
        };
        if self.judge.baseline.case_match != CaseMatch::Exact
            || self.pages().keeps_figures(old_page, page)
        {
            return Ok(());
        }

        let is_used = |page: &PageSnapshot, key: &str| {
            let mut elements = page.elements.iter().map(|item| &item.element);
            elements.any(|element| {
                element.attribute("name") == key
                    || element.attribute("href").contains(&format!("{key}="))
            })
        };
        let mut parameters = self
            .observed
            .destination
            .iter()
            .flat_map(|address| &address.parameters);
        let is_named_on_page = |text: &str| mentions(&page.landmark.heading, text);
        match parameters.find(|sent| !is_used(page, &sent.key) && !is_named_on_page(&sent.text)) {
            Some(ignored) => Err(Objection::IgnoredParameter(ignored.key.clone())),
            None => Ok(()),
        }
    }

    fn check_no_notice_followed(&self) -> Result<(), Objection> {
        self.check_notice(self.judge.page, self.page_before())
    }

    /// A page that announces an outage may offer a way around it, which leads to the same place.
    fn check_no_notice_preceded(&self) -> Result<(), Objection> {
        self.check_notice(self.page_before(), None)
    }

    fn check_notice(
        &self,
        page: Option<&PageSnapshot>,
        earlier_page: Option<&PageSnapshot>,
    ) -> Result<(), Objection> {
        let known: Vec<&PageSnapshot> = self.judge.baseline.pages().chain(earlier_page).collect();
        match page.and_then(|page| self.pages().new_notice(page, &known)) {
            Some(notice) => Err(Objection::NewNotice(notice.to_owned())),
            None => Ok(()),
        }
    }

    /// Returns a witness if every old write has been sent again. If the old step only read, its
    /// page or most of its other requests must have been.
    pub(super) fn same_request(&self) -> Option<Witness> {
        let sent = self.sent();
        let was_sent = |old: &Signature, needed: Comparison| {
            let mut comparisons = sent.iter().map(|new| self.comparer().compare(old, new));
            comparisons.any(|comparison| comparison >= needed)
        };
        let witness = |old: &Signature| Witness::SameRequest(old.endpoint());

        // The guard has released these writes, so no more than their values was in doubt.
        let writes = self.old_writes();
        if let Some(first) = writes.first() {
            let are_all_sent = writes
                .iter()
                .all(|old| was_sent(old, Comparison::SameEndpoint));
            return are_all_sent.then(|| witness(first));
        }

        // Version 0.1.0 kept no query, which the destination has.
        let has_only_endpoints = self.judge.baseline.is_legacy;
        if has_only_endpoints && self.old.observation.destination.is_some() {
            return None;
        }
        let needed = if has_only_endpoints {
            Comparison::SameEndpoint
        } else {
            Comparison::Same
        };

        let mut reads = self.old_requests();
        if reads.iter().any(|read| read.is_page) {
            reads.retain(|read| read.is_page);
        }
        let repeated: Vec<&&Signature> = reads
            .iter()
            .filter(|old| was_sent(old, needed.clone()))
            .collect();

        // A request to the site itself tells a reviewer more than one to a third party.
        let cited = repeated.iter().min_by_key(|read| !read.host.is_empty())?;
        (2 * repeated.len() > reads.len()).then(|| witness(cited))
    }

    fn approved_write(&self) -> Option<Witness> {
        let is_approved = |sent: &&Signature| {
            self.comparer().best(self.judge.approved, sent) >= Comparison::SameEndpoint
        };
        let write = self.sent().into_iter().find(is_approved)?;
        Some(Witness::ApprovedWrite(write.endpoint()))
    }

    /// Returns whether the old step did something, and this one has done nothing of the kind.
    pub(super) fn has_lost_effect(&self) -> bool {
        if self.has_lost_write() {
            return true;
        }
        if self.has_reached_site() {
            return false;
        }

        let new_change = self.new_change();
        if self.old_step_reached_site() {
            // The page may have loaded in advance what the old step fetched.
            let has_dialog = self.judge.page.is_some_and(PageSnapshot::has_overlay);
            let shows_more = new_change.is_some_and(|change| change.is_more_than_selection());
            return has_dialog || !shows_more;
        }
        let changed_before = self.old_change().is_some_and(|change| !change.is_empty());
        changed_before && new_change.is_some_and(|change| change.is_empty())
    }

    pub(super) fn page_witness(&self) -> Option<Witness> {
        if self.has_same_destination() {
            Some(Witness::SameDestination)
        } else if self.has_arrived_at_same_page() {
            Some(Witness::SamePage)
        } else if self.repeats_change() {
            Some(Witness::SameChange)
        } else if self.reveals_next_control() || self.reveals_next_value() || self.opens_next_form()
        {
            Some(Witness::RevealsNext)
        } else if self.opens_same_record() {
            Some(Witness::SameRecord)
        } else if self.opens_like_menu() {
            Some(Witness::OpensMenu)
        } else {
            None
        }
    }

    fn has_same_destination(&self) -> bool {
        let Some(old) = &self.old.observation.destination else {
            return false;
        };
        let keeps_meaning = match (&self.old.observation.after, self.judge.page) {
            (Some(old), Some(new)) => {
                changed_meaning(&old.heading, &new.landmark.heading).is_none()
            }
            _ => true,
        };
        let mut destinations = self.destinations();
        keeps_meaning
            && destinations.any(|new| self.comparer().compare(old, new) == Comparison::Same)
    }

    fn has_arrived_at_same_page(&self) -> bool {
        let Some(page) = self.judge.page else {
            return false;
        };
        let is_open = matches!(self.old_step.action, Action::Open(_));
        if self.old.observation.destination.is_none() && !is_open {
            return false;
        }

        let new = Arrival {
            from: self.page_before(),
            at: page,
        };
        self.pages()
            .is_where_step_led(self.old, self.judge.baseline.case_match, new)
    }

    fn repeats_change(&self) -> bool {
        let (Some(old), Some(new)) = (self.old_change(), self.new_change()) else {
            return false;
        };
        let needed = if self.has_like_name() {
            REPEATED_SHARE_WITH_LIKE_NAME
        } else {
            REPEATED_SHARE
        };
        !old.is_empty() && old.share_repeated_by(&new) >= needed
    }

    pub(super) fn has_like_name(&self) -> bool {
        self.elements()
            .is_some_and(|(old, new)| is_like_name(old.name_or_text(), new.name_or_text()))
    }

    /// Many pages have a search box, so a step that leads to another page needs a related name too.
    fn reveals_next_control(&self) -> bool {
        let (Some(next), Some(page)) = (
            self.next_recorded().and_then(|next| next.element()),
            self.judge.page,
        ) else {
            return false;
        };
        let is_related = self
            .elements()
            .is_some_and(|(old, new)| has_related_name(old, new));
        let was_shown =
            |page: Option<&PageSnapshot>| page.is_some_and(|page| has_counterpart(page, next));

        next.is_control
            && (!self.old_step_reached_site() || is_related || self.is_same_control())
            && self.old.surroundings().is_some()
            && !was_shown(self.old.surroundings())
            && !was_shown(self.page_before())
            && has_counterpart(page, next)
    }

    /// Returns whether both steps pressed a whole record, which an input picked, only to show it.
    fn opens_same_record(&self) -> bool {
        let Some((old, new)) = self.elements() else {
            return false;
        };
        let keys = self.context.record_keys();
        let is_the_record = |element: &Element| {
            element.pieces.len() >= MIN_PIECES_OF_RECORD
                && keys.iter().all(|key| mentions(&element.text, &key.text))
        };
        let has_written = self.sent().iter().any(|sent| sent.may_write);

        keys.iter().any(|key| key.is_run_value)
            && is_the_record(old)
            && is_the_record(new)
            && self.old.observation.destination.is_some()
            && self.observed.destination.is_some()
            && self.old_writes().is_empty()
            && !has_written
    }

    /// Returns whether the old step only opened a menu for the next one, and a control with a related
    /// name has opened one too. Its items may be reworded, so the next step needs its own witness.
    fn opens_like_menu(&self) -> bool {
        let next = self.next_recorded().and_then(|next| next.element());
        let (Some(next), Some((old, new)), Some(old_page), Some(page_before), Some(page)) = (
            next,
            self.elements(),
            self.old.page_before(),
            self.page_before(),
            self.judge.page,
        ) else {
            return false;
        };

        let only_opened = !self.old_step_reached_site() && !has_counterpart(old_page, next);
        let is_related = has_related_name(old, new) || self.is_sure_successor(old, new);
        let shows_new_item = page.buttons().any(|(_, item)| {
            let is_in_menu = item.in_overlay || item.element.role.starts_with("menuitem");
            is_in_menu && !has_namesake(page_before, &item.element)
        });
        only_opened && next.is_control && is_related && shows_new_item && !self.has_reached_site()
    }

    /// A page with no heading is known by the form that the next step uses.
    fn opens_next_form(&self) -> bool {
        let had_no_heading = self
            .old
            .observation
            .after
            .as_ref()
            .is_some_and(|after| after.heading.is_empty());
        let next = self.next_recorded().and_then(|next| next.element());
        let (Action::Open(_), Some(next), Some(page)) =
            (&self.old_step.action, next, self.judge.page)
        else {
            return false;
        };
        if !had_no_heading {
            return false;
        }
        let Some(old_form) = &next.form else {
            return false;
        };
        page.visible().any(|(_, item)| {
            let has_same_action = item
                .element
                .form
                .as_ref()
                .is_some_and(|form| form.action == old_form.action);
            has_same_action && keeps_name(next, &item.element)
        })
    }

    /// Returns whether the value that the next step read has come into view, as it did before.
    fn reveals_next_value(&self) -> bool {
        let next_value = self
            .next_recorded()
            .and_then(|next| next.observation.value.as_ref());
        let Some(value) = next_value.and_then(|value| value.as_str()) else {
            return false;
        };
        let is_shown = |page: Option<&PageSnapshot>| page.is_some_and(|page| shows(page, value));

        is_distinctive(value)
            && is_shown(self.judge.page)
            && !is_shown(self.page_before())
            && !is_shown(self.old.page_before())
    }

    /// Returns a witness for a step that changed nothing before either, such as one that scrolls.
    fn successor_without_effect(&self) -> Option<Witness> {
        let (old, new) = self.elements()?;
        let had_effect = self.old_step_reached_site()
            || self.old_change().is_some_and(|change| !change.is_empty());
        let is_same = !had_effect && !self.has_reached_site() && self.is_sure_successor(old, new);
        is_same.then_some(Witness::Successor)
    }

    /// Returns whether the match of the two pages is sure of the pair, and they share more than
    /// their place.
    pub(super) fn is_sure_successor(&self, old: &Element, new: &Element) -> bool {
        let Some(page) = self.page_before() else {
            return false;
        };
        let no_page = PageSnapshot::default();
        let matched = PageMatch::new(self.old.surroundings().unwrap_or(&no_page), page);

        let candidates = page
            .visible()
            .filter(|(_, item)| item.element.is_control == new.is_control);
        let ranking = matched.rank(old, candidates.map(|(index, _)| index));
        let is_best = ranking
            .first()
            .is_some_and(|best| best.is_sure() && page.element(best.index).is_nested_with(new));
        is_best && shares_identity(old, new)
    }

    fn is_only_new_submit_button(&self, button: &Element) -> bool {
        let Some(page) = self.page_before() else {
            return false;
        };
        let form_of = |element: &Element| element.form.as_ref().map(|form| form.id);
        let is_new = |element: &Element| {
            self.old
                .surroundings()
                .is_none_or(|old| !has_counterpart(old, element))
        };

        let mut rivals = page
            .visible()
            .map(|(_, item)| &item.element)
            .filter(|other| {
                other.submits && form_of(other) == form_of(button) && !other.is_nested_with(button)
            });
        !rivals.any(is_new)
    }
}

/// Returns whether two buttons would send the same fields and constants to the same address.
fn submits_same_form(old: &Element, new: &Element) -> bool {
    let (Some(old_form), Some(new_form)) = (&old.form, &new.form) else {
        return false;
    };
    let keeps_hidden_values = old_form.hidden.iter().all(|(name, value)| {
        value.is_empty()
            || new_form
                .hidden
                .get(name)
                .is_some_and(|new| new == value || new.is_empty())
    });
    let sends_same_value = old.attribute("name") == new.attribute("name")
        && (old.attribute("name").is_empty()
            || is_same_text(old.attribute("value"), new.attribute("value")));

    new.submits
        && old_form.action == new_form.action
        && old_form.method == new_form.method
        && old_form
            .fields
            .iter()
            .all(|field| new_form.fields.contains(field))
        && keeps_hidden_values
        && sends_same_value
}
