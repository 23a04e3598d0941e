//! Lists the ways in which a target could name what the element is inside.

use super::element_names::by_tag;
use super::ranking::{
    CONTAINER_NAMINGS, ContainerNaming, MAX_CONTAINERS, MAX_SELECTORS_PER_CONTAINER,
};
use super::wording::{Wording, usable_role};
use crate::browser::Ancestor;
use crate::locator::similarity::mentions;
use crate::locator::syntax::{Filter, Target, TargetPart, TextMatcher};
use crate::template::{self, Expr, Template};

/// What the names of one element's containers are made from.
pub(super) struct Containers<'a> {
    /// The element's ancestors, the nearest first.
    pub ancestors: &'a [Ancestor],

    /// The target that is being replaced.
    pub old: Option<&'a Target>,

    pub wording: Wording<'a>,
}

impl Containers<'_> {
    /// Returns every candidate, the sturdiest first. None has been tried on the page yet.
    pub fn candidates(&self) -> Vec<Target> {
        let mut parts = Vec::new();
        for naming in CONTAINER_NAMINGS {
            for ancestor in self.ancestors {
                match naming {
                    ContainerNaming::RequiredValue => parts.extend(self.by_values(ancestor)),
                    ContainerNaming::RoleAndName => parts.extend(self.by_name(ancestor)),
                    ContainerNaming::RoleAlone => parts.extend(by_role(ancestor)),
                    ContainerNaming::RoleAndTitle => parts.extend(self.by_title(ancestor)),
                    ContainerNaming::Selector => parts.extend(self.by_selectors(ancestor)),
                }
            }
            if parts.len() >= MAX_CONTAINERS {
                break;
            }
        }
        parts.truncate(MAX_CONTAINERS);

        let mut candidates = Vec::from_iter(self.old_container());
        candidates.extend(parts.into_iter().map(Target::from));
        candidates
    }

    /// Returns all but the last part of the old target.
    fn old_container(&self) -> Option<Target> {
        let (_element, containers) = self.old?.parts.split_last()?;
        if containers.is_empty() {
            return None;
        }
        Some(Target {
            parts: containers.to_vec(),
        })
    }

    /// Names `ancestor` by its role and by its selectors, each narrowed by every required value
    /// that it shows.
    fn by_values(&self, ancestor: &Ancestor) -> Vec<TargetPart> {
        let mut filters = Vec::new();
        for (value, expr) in self.wording.required {
            if ancestor.pieces.iter().any(|piece| mentions(piece, value)) {
                filters.push(self.value_filter(ancestor, value, expr));
            }
        }
        if filters.is_empty() {
            return Vec::new();
        }

        let mut parts = Vec::from_iter(by_role(ancestor));
        parts.extend(self.by_selectors(ancestor));
        for part in &mut parts {
            part.filters.extend_from_slice(&filters);
        }
        parts
    }

    /// Returns a filter that picks the record which shows `value`, and not a record that shows a
    /// longer value.
    fn value_filter(&self, record: &Ancestor, value: &str, expr: &Expr) -> (Filter, TextMatcher) {
        let quoted = TextMatcher::Quoted(Template::from(expr.clone()));

        // With `has`, the route's author allowed longer values.
        let loose = (Filter::Has, quoted.clone());
        if let Some(old) = self.old
            && old.parts.iter().any(|part| part.filters.contains(&loose))
        {
            return loose;
        }

        let wanted = value.trim().to_lowercase();
        if record
            .pieces
            .iter()
            .any(|piece| piece.to_lowercase() == wanted)
        {
            return (Filter::Holds, quoted);
        }

        // Word boundaries keep order 12 from matching order 123.
        let is_numbered = value.starts_with(|first: char| first.is_ascii_alphanumeric())
            && value.ends_with(|last: char| last.is_ascii_digit());
        if is_numbered {
            return (Filter::Has, between_word_boundaries(expr));
        }
        loose
    }

    fn by_name(&self, ancestor: &Ancestor) -> Option<TargetPart> {
        // The name of a row or a cell is its data.
        if matches!(ancestor.role.as_str(), "row" | "cell" | "gridcell") {
            return None;
        }
        self.wording
            .named(usable_role(&ancestor.role)?, &ancestor.name)
    }

    fn by_title(&self, ancestor: &Ancestor) -> Option<TargetPart> {
        // A section has a role only if it has a name.
        let section = (ancestor.tag == "section").then(|| by_tag(ancestor));
        let part = by_role(ancestor).or(section)?;
        if ancestor.role != "row" {
            let title = ancestor.labels.first()?;
            return Some(part.with_filter(Filter::Has, self.wording.constant(title)?));
        }

        // With `has`, the row of "Loft" could be taken for that of "Loft 2".
        let title = ancestor
            .pieces
            .iter()
            .find(|piece| piece.contains(char::is_alphabetic))?;
        Some(part.with_filter(Filter::Holds, self.wording.constant(title)?))
    }

    fn by_selectors(&self, ancestor: &Ancestor) -> Vec<TargetPart> {
        let mut parts = self.wording.css_parts(&ancestor.selectors);
        parts.truncate(MAX_SELECTORS_PER_CONTAINER);
        parts
    }
}

fn by_role(ancestor: &Ancestor) -> Option<TargetPart> {
    usable_role(&ancestor.role).map(TargetPart::bare)
}

fn between_word_boundaries(expr: &Expr) -> TextMatcher {
    let boundary = template::TemplatePart::Text(r"\b".into());
    let value = template::TemplatePart::Value(expr.clone());
    TextMatcher::Pattern {
        source: Template::from_iter([boundary.clone(), value, boundary]),
        ignore_case: true,
    }
}
