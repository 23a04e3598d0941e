//! Lists the ways in which a target could name the element itself.

use super::ranking::{DISTINCTIVE_ROLES, Naming, TargetPurpose};
use super::wording::{Wording, usable_role};
use crate::browser::{Ancestor, Element, TEST_ID_ATTRIBUTES};
use crate::locator::element_state::ElementState;
use crate::locator::similarity::{is_same_text, mentions};
use crate::locator::syntax::{Filter, Target, TargetPart};
use crate::template::Template;

/// What the names of one element are made from.
pub(super) struct ElementNames<'a> {
    pub element: &'a Element,

    /// The element's tag and its CSS selectors.
    pub markup: &'a Ancestor,

    pub purpose: TargetPurpose,

    /// The target that is being replaced.
    pub old: Option<&'a Target>,

    pub wording: Wording<'a>,
}

impl ElementNames<'_> {
    /// Returns every candidate, the sturdiest first. None has been tried on the page yet.
    pub fn candidates(&self) -> Vec<Target> {
        if let Some(old) = self.old
            && let Some(state) = ElementState::of(old)
        {
            return self.selectors_with_state(state, old.last());
        }

        let namings = self.purpose.namings();
        namings
            .iter()
            .flat_map(|&naming| self.candidates_for(naming))
            .collect()
    }

    fn candidates_for(&self, naming: Naming) -> Vec<Target> {
        let element = self.element;
        let wording = &self.wording;

        let part = match naming {
            Naming::LabelAsBefore => self.label_as_before(),
            Naming::RoleWithOldName => self.role_with_old_name(),
            Naming::TextWithOldName => self.with_old_name("text"),
            Naming::RoleWithOldNameAndCaption => self
                .role_with_old_name()
                .and_then(|part| self.with_caption(part)),
            Naming::TextWithOldNameAndCaption => self
                .with_old_name("text")
                .and_then(|part| self.with_caption(part)),
            Naming::RoleAndName => self.role_and_name(),
            Naming::FieldCaption => self.field_caption(),
            Naming::Placeholder => wording.named("placeholder", element.attribute("placeholder")),
            Naming::TestId => self.test_id(),
            Naming::Text => self.text(),
            Naming::Title => wording.named("title", element.attribute("title")),
            Naming::CaptionIfRoleOrColumn => self.caption_of_role_or_column(),
            Naming::Caption => self.with_caption(self.role_or_tag()),
            Naming::RoleAlone => self.role_alone(),
            Naming::RoleOrTag => self.role_or_tag_alone(),
            Naming::Structure => Some(TargetPart::named(
                "css",
                Template::literal(&self.markup.structure),
            )),

            // These can each give several candidates.
            Naming::InnerValue => return self.inner_values(),
            Naming::Selector => return self.selectors(),
            Naming::SelectorAndValue => return self.selectors_with_value(),
        };
        part.into_iter().map(Target::from).collect()
    }

    fn label_as_before(&self) -> Option<TargetPart> {
        if self.old_part()?.kind != "label" {
            return None;
        }
        self.wording.named("label", &self.element.name)
    }

    fn role_and_name(&self) -> Option<TargetPart> {
        if !self.has_lasting_words() {
            return None;
        }
        self.wording.named(self.role()?, &self.element.name)
    }

    fn text(&self) -> Option<TargetPart> {
        if !self.has_lasting_words() {
            return None;
        }
        self.wording.named("text", &self.element.text)
    }

    fn has_lasting_words(&self) -> bool {
        !self.shows_other_data() && !self.element.is_symbol_with_tooltip()
    }

    /// Returns whether the element is a card that shows more of a record than the required value.
    /// The rest will differ for other inputs, so it cannot be part of a name.
    fn shows_other_data(&self) -> bool {
        let (with_value, others): (Vec<_>, Vec<_>) = self
            .element
            .pieces
            .iter()
            .partition(|piece| self.has_required_value(piece));
        !with_value.is_empty() && others.iter().any(|piece| looks_like_data(piece))
    }

    fn has_required_value(&self, text: &str) -> bool {
        self.wording
            .required
            .keys()
            .any(|value| mentions(text, value))
    }

    fn role_with_old_name(&self) -> Option<TargetPart> {
        let role = self.role()?;
        self.with_old_name(role)
            .or_else(|| self.with_old_filters(role))
    }

    /// Returns the old part as another kind. This keeps a pattern or a template exactly as its
    /// author wrote it.
    fn with_old_name(&self, kind: &str) -> Option<TargetPart> {
        let old = self.old_part()?;
        Some(TargetPart {
            filters: old.filters.clone(),
            ..TargetPart::matching(kind, old.name.clone()?)
        })
    }

    /// Returns an old part that had no name, such as `link has "Order {{ id }}"`, with another role.
    fn with_old_filters(&self, role: &str) -> Option<TargetPart> {
        let old = self.old_part()?;
        let picks_by_content = old.filters.iter().any(|(filter, _)| filter.looks_inside());
        picks_by_content.then(|| TargetPart {
            filters: old.filters.clone(),
            ..TargetPart::bare(role)
        })
    }

    fn field_caption(&self) -> Option<TargetPart> {
        if !self.element.editable {
            return None;
        }
        self.wording.named("label", &self.element.caption)
    }

    fn test_id(&self) -> Option<TargetPart> {
        let id = TEST_ID_ATTRIBUTES
            .into_iter()
            .find_map(|attribute| self.wording.constant(self.element.attribute(attribute)))?;
        Some(TargetPart::named("testid", id))
    }

    fn caption_of_role_or_column(&self) -> Option<TargetPart> {
        if !self.element.in_column && self.role().is_none() {
            return None;
        }
        self.with_caption(self.role_or_tag())
    }

    /// Narrows `part` by the element's column, or by the caption beside the element.
    fn with_caption(&self, mut part: TargetPart) -> Option<TargetPart> {
        if !self.element.in_column
            && let Some(pattern) = self.wording.start_before_figure(&self.element.caption)
        {
            part.filters.push((Filter::Near, pattern));
            return Some(part);
        }

        let caption = self.wording.constant(&self.element.caption)?;
        if self.element.in_column {
            return Some(part.with_filter(Filter::Under, caption));
        }

        if looks_like_data(&self.element.caption) {
            return None;
        }
        Some(part.with_filter(Filter::Near, caption))
    }

    fn role_alone(&self) -> Option<TargetPart> {
        let role = self.role()?;
        let says_enough =
            DISTINCTIVE_ROLES.contains(&role) || self.purpose == TargetPurpose::ReadAll;
        says_enough.then(|| TargetPart::bare(role))
    }

    fn role_or_tag_alone(&self) -> Option<TargetPart> {
        let says_enough =
            !self.wording.required.is_empty() || self.purpose == TargetPurpose::ReadAll;
        says_enough.then(|| self.role_or_tag())
    }

    fn inner_values(&self) -> Vec<Target> {
        // Other words around the value would be another field of the card. A number is not.
        let is_value = |piece: &str| {
            let name = piece.trim_start_matches(|character: char| !character.is_alphabetic());
            let mut values = self.wording.required.keys();
            values.any(|value| is_same_text(piece, value) || is_same_text(name, value))
        };

        let pieces = self.element.pieces.iter();
        pieces
            .filter(|piece| is_value(piece))
            .filter_map(|piece| self.wording.named("text", piece))
            .map(|text| Target::from(text).inside(self.role_or_tag()))
            .collect()
    }

    fn selectors(&self) -> Vec<Target> {
        let parts = self.wording.css_parts(&self.markup.selectors);
        parts.into_iter().map(Target::from).collect()
    }

    /// Returns the selectors that go by the same state as the `old` part, with that part's filters.
    fn selectors_with_state(&self, state: &ElementState, old: &TargetPart) -> Vec<Target> {
        let selectors = state.selectors_for(&self.markup.tag, &self.element.classes);
        let with_old_filters = |part| TargetPart {
            filters: old.filters.clone(),
            ..part
        };

        let parts = self.wording.css_parts(&selectors).into_iter();
        parts.map(with_old_filters).map(Target::from).collect()
    }

    fn selectors_with_value(&self) -> Vec<Target> {
        let mut required = self.wording.required.iter();
        let Some((_, expr)) = required.find(|(value, _)| is_same_text(&self.element.text, value))
        else {
            return Vec::new();
        };

        let parts = self.wording.css_parts(&self.markup.selectors).into_iter();
        parts
            .map(|part| {
                part.with_filter(Filter::Holds, Template::from(expr.clone()))
                    .into()
            })
            .collect()
    }

    fn role(&self) -> Option<&str> {
        usable_role(&self.element.role)
    }

    fn role_or_tag(&self) -> TargetPart {
        match self.role() {
            Some(role) => TargetPart::bare(role),
            None => by_tag(self.markup),
        }
    }

    /// Returns how the old target named its element, unless it did so by markup.
    fn old_part(&self) -> Option<&TargetPart> {
        self.old
            .map(Target::last)
            .filter(|part| !part.is_selector())
    }
}

/// Returns whether a text is a figure, such as a size or an age, or a value with its own label, as
/// `Floor: Second` is.
fn looks_like_data(text: &str) -> bool {
    text.starts_with(char::is_numeric) || text.contains(": ")
}

/// Returns a part that matches every element with the same tag, such as `css "span"`.
pub(super) fn by_tag(markup: &Ancestor) -> TargetPart {
    TargetPart::named("css", Template::literal(&markup.tag))
}
