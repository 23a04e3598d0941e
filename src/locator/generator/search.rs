//! Tries candidate targets on the live page, to find one that picks out an element.

use super::containers::Containers;
use super::element_names::{ElementNames, by_tag};
use super::finder::Finder;
use super::ranking::TargetPurpose;
use super::values::Values;
use super::wording::Wording;
use crate::browser::{Ancestor, Element, ElementHandle};
use crate::locator::syntax::Target;
use crate::locator::syntax::TargetPart;
use crate::template::{Expr, Template};

/// Writes targets for the elements of a live page.
pub struct LocatorGenerator<'a> {
    pub finder: &'a dyn Finder,
    pub purpose: TargetPurpose,

    /// The target that is being replaced. Its form is kept where it still works.
    pub old: Option<&'a Target>,

    /// The expressions that the new target must use, by their values.
    pub required: Values,

    /// What the old step called its control, which a new name may start with. It may be empty.
    pub old_name: &'a str,
}

impl LocatorGenerator<'_> {
    /// Returns the best target that matches only this element, if there is one. For
    /// [`TargetPurpose::ReadAll`], it returns every target that matches the element among others.
    pub async fn targets(&self, handle: &ElementHandle, element: &Element) -> Vec<Target> {
        let Ok(mut levels) = handle.self_and_ancestors().await else {
            return Vec::new();
        };
        levels.extend(self.frame_around(handle).await);
        let Some((markup, ancestors)) = levels.split_first() else {
            return Vec::new();
        };

        let mut found = Vec::new();
        for candidate in self.candidates(element, markup, ancestors) {
            if self.picks_out(&candidate, handle).await {
                found.push(candidate);
                if self.purpose != TargetPurpose::ReadAll {
                    break;
                }
            }
        }
        found
    }

    /// Returns a target that uses the element's position among those with the same name, role or
    /// tag. This is the last resort.
    pub async fn by_position(&self, handle: &ElementHandle, element: &Element) -> Option<Target> {
        let levels = handle.self_and_ancestors().await.ok()?;
        let markup = levels.first()?;

        let mut candidates = self.element_names(element, markup);
        candidates.push(Target::from(by_tag(markup)));

        for mut candidate in candidates {
            let matches = self.finder.find(&candidate).await?;
            if let Some(index) = matches.iter().position(|other| other == handle) {
                candidate.parts.last_mut()?.nth = Some(index + 1);
                return Some(candidate);
            }
        }
        None
    }

    /// Returns a target that finds one element in each of a list's `length` records, and picks this
    /// one by its `index`.
    pub async fn by_position_in_list(
        &self,
        handle: &ElementHandle,
        element: &Element,
        index: usize,
        length: usize,
    ) -> Option<Target> {
        let levels = handle.self_and_ancestors().await.ok()?;
        let (markup, ancestors) = levels.split_first()?;

        for mut candidate in self.candidates(element, markup, ancestors) {
            // A list of one record could be named by that record's words.
            let mut parts = candidate.parts.iter();
            let names_record =
                parts.any(|part| part.filters.iter().any(|(filter, _)| filter.looks_inside()));
            if !names_record
                && let Some(matches) = self.finder.find(&candidate).await
                && matches.len() == length
                && matches[index] == *handle
            {
                candidate.parts.last_mut()?.nth = Some(index + 1);
                return Some(candidate);
            }
        }
        None
    }

    /// Returns the `<iframe>` that an element is in, which is a container like any other.
    async fn frame_around(&self, handle: &ElementHandle) -> Option<Ancestor> {
        let any_frame = Target::from(TargetPart::named("css", Template::literal("iframe")));
        for frame in self.finder.find(&any_frame).await? {
            if frame.is_frame_of(handle).await {
                return frame.self_and_ancestors().await.ok()?.into_iter().next();
            }
        }
        None
    }

    /// Returns the targets to try, in order: each name alone, and then inside each container.
    fn candidates(
        &self,
        element: &Element,
        markup: &Ancestor,
        ancestors: &[Ancestor],
    ) -> Vec<Target> {
        let mut containers = self.containers(ancestors);

        // A target for a cell must say which row is meant, even if the table has only one today.
        let must_identify_row = self.purpose == TargetPurpose::Read && element.in_column;
        if must_identify_row {
            containers.retain(has_name_or_filter);
        }

        let mut candidates = Vec::new();
        for name in self.element_names(element, markup) {
            if !must_identify_row {
                candidates.push(name.clone());
            }
            for container in &containers {
                candidates.push(name.inside_all(&container.parts));
            }
        }

        candidates.retain(|candidate| self.required.values().all(|expr| uses(candidate, expr)));
        candidates
    }

    /// Returns whether `target` finds the element in the way that the step needs.
    async fn picks_out(&self, target: &Target, handle: &ElementHandle) -> bool {
        let Some(matches) = self.finder.find(target).await else {
            return false;
        };
        if self.purpose == TargetPurpose::ReadAll {
            return matches.contains(handle);
        }

        let [only_match] = matches.as_slice() else {
            return false;
        };
        if only_match == handle {
            return true;
        }

        // `text` may find an element just inside or around this one, which is as good to act on.
        self.purpose == TargetPurpose::Act
            && target.last().kind == "text"
            && only_match.is_nested_with(handle).await.unwrap_or(false)
    }

    fn element_names(&self, element: &Element, markup: &Ancestor) -> Vec<Target> {
        let names = ElementNames {
            element,
            markup,
            purpose: self.purpose,
            old: self.old,
            wording: self.wording(),
        };
        names.candidates()
    }

    fn containers(&self, ancestors: &[Ancestor]) -> Vec<Target> {
        let containers = Containers {
            ancestors,
            old: self.old,
            wording: self.wording(),
        };
        containers.candidates()
    }

    fn wording(&self) -> Wording<'_> {
        Wording {
            scope: self.finder.scope(),
            required: &self.required,
            old_name: self.old_name,
        }
    }
}

fn has_name_or_filter(container: &Target) -> bool {
    let innermost = container.last();
    innermost.name.is_some() || !innermost.filters.is_empty()
}

fn uses(target: &Target, expr: &Expr) -> bool {
    let mut expressions = target.templates().flat_map(Template::expressions);
    expressions.any(|used| used == expr)
}
