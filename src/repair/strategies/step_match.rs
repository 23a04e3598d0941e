//! The elements of a page that could take one old step.

use std::sync::LazyLock;

use crate::browser::{Element, PageSnapshot};
use crate::locator::similarity::is_same_text;
use crate::repair::guard::GuardContext;
use crate::repair::matcher::identity::{keeps_name, shares_identity};
use crate::repair::matcher::suitability::{infer_element, is_suitable};
use crate::repair::matcher::{PageMatch, Ranked};
use crate::repair::pages::PageComparer;
use crate::skills::Step;

/// The share of the odds above which a candidate has no rival.
const CLEAR_LEAD: f64 = 0.9;

static NO_PAGE: LazyLock<PageSnapshot> = LazyLock::new(PageSnapshot::default);

/// An old step, matched against a page.
pub struct StepMatch<'a> {
    /// The element that the step had in the baseline, or else the one that its target describes.
    pub expected: Element,

    pub page: &'a PageSnapshot,
    pub context: GuardContext<'a>,
    step: &'a Step,

    /// The match with the page that the step had, if the baseline knows it.
    with_own_page: PageMatch<'a>,

    /// The match with another page of the baseline, if this page is more like that one.
    with_other_page: Option<PageMatch<'a>>,
}

impl<'a> StepMatch<'a> {
    /// Returns `None` for a step that has no element.
    pub fn new(step: &'a Step, context: GuardContext<'a>, page: &'a PageSnapshot) -> Option<Self> {
        let recorded = context.recorded();
        let recorded_element = recorded.and_then(|recorded| recorded.element()).cloned();
        let expected = recorded_element.or_else(|| infer_element(step, context.scope))?;
        let own_page = recorded.and_then(|recorded| recorded.surroundings());

        let comparer = PageComparer {
            run_id: &context.scope.run_id,
        };
        let other_page =
            own_page.and_then(|own| comparer.more_alike(page, own, context.baseline.pages()));

        Some(Self {
            expected,
            page,
            step,
            with_own_page: PageMatch::new(own_page.unwrap_or(&NO_PAGE), page),
            with_other_page: other_page.map(|other| PageMatch::new(other, page)),
            context,
        })
    }

    /// Returns whether the baseline shows that an element was not on the step's page.
    pub fn is_new(&self, index: usize) -> bool {
        let knows_page = self
            .context
            .recorded()
            .is_some_and(|old| old.surroundings().is_some());
        knows_page && !self.with_own_page.was_there(index)
    }

    /// Ranks the visible elements that could take the step, the likeliest first.
    pub fn rank_visible(&self) -> Vec<Ranked> {
        self.rank(self.page.visible().map(|(index, _)| index))
    }

    /// Ranks those of the elements at `indices` that could take the step, the likeliest first.
    pub fn rank(&self, indices: impl IntoIterator<Item = usize>) -> Vec<Ranked> {
        let mut candidates: Vec<usize> = indices
            .into_iter()
            .filter(|&index| {
                is_suitable(&self.step.action, &self.expected, self.page.element(index))
            })
            .filter(|&index| !self.belongs_to_other_page(index))
            .collect();

        if self.expected.is_control {
            candidates = self.without_wrappers(candidates);
        }
        self.with_own_page
            .rank(&self.expected, self.in_own_record(candidates))
    }

    /// Ranks elements by their similarity to the step's own, and leaves none out.
    pub fn rank_by_similarity(&self, indices: impl IntoIterator<Item = usize>) -> Vec<Ranked> {
        self.with_own_page
            .rank_all(&self.expected, indices.into_iter().collect())
    }

    /// Returns the element that the step's own has surely become.
    pub fn sure_match(&self) -> Option<usize> {
        let best = *self.rank_visible().first()?;
        let element = self.page.element(best.index);

        let is_namesake = keeps_name(&self.expected, element) && best.share > CLEAR_LEAD;
        let is_sure = best.is_sure() && shares_identity(&self.expected, element);
        (is_namesake || is_sure).then_some(best.index)
    }

    /// A trial that is on another of the route's pages must not take that page's controls for new.
    fn belongs_to_other_page(&self, index: usize) -> bool {
        let element = self.page.element(index);
        let is_other_control = element.is_control && !keeps_name(&self.expected, element);
        is_other_control
            && self
                .with_other_page
                .as_ref()
                .is_some_and(|other| other.was_there(index))
    }

    /// What wraps a control, or is inside it, has the same words, but is not the thing to press.
    fn without_wrappers(&self, candidates: Vec<usize>) -> Vec<usize> {
        let elements = candidates.iter().map(|&index| self.page.element(index));
        let controls: Vec<&Element> = elements.filter(|element| element.is_control).collect();

        let is_wanted = |&index: &usize| {
            let element = self.page.element(index);
            let has_its_words =
                |control: &&Element| is_same_text(control.name_or_text(), element.name_or_text());
            element.is_control || !controls.iter().any(has_its_words)
        };
        candidates.iter().copied().filter(is_wanted).collect()
    }

    /// Keeps the candidates in the step's record. If there are none, all are kept, so that the
    /// guard can say why they will not do.
    fn in_own_record(&self, candidates: Vec<usize>) -> Vec<usize> {
        let keys = self.context.record_keys();
        let is_in_record = |&index: &usize| {
            let element = self.page.element(index);
            let is_in_menu = element.role.starts_with("menuitem");
            is_in_menu
                || keys
                    .iter()
                    .all(|key| self.context.is_in_record(key, element, Some(self.page)))
        };

        let in_record: Vec<usize> = candidates.iter().copied().filter(is_in_record).collect();
        if in_record.is_empty() {
            candidates
        } else {
            in_record
        }
    }
}
