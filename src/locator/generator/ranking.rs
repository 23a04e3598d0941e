//! All of the generator's preferences and limits.
//!
//! A candidate's score is its position in a table here. The generator takes each way of naming the
//! element in turn, tries it alone and then inside each container, and stops at the first target
//! that matches only the element.

/// What a step does with the element.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum TargetPurpose {
    /// The step clicks it, fills it or waits for it.
    Act,

    /// The step reads it. The text will differ next time, so the element is never found by it.
    Read,

    /// The step reads it and every element like it into a list.
    ReadAll,
}

/// A way to name the element itself.
#[derive(Clone, Copy)]
pub(super) enum Naming {
    /// `label "Email"`, by the accessible name, if the old target was a `label` too.
    LabelAsBefore,

    /// The element's role with the old target's name and filters.
    RoleWithOldName,

    /// `text` with the old target's name and filters.
    TextWithOldName,

    /// [`Self::RoleWithOldName`], narrowed by the element's caption or column.
    RoleWithOldNameAndCaption,

    /// [`Self::TextWithOldName`], narrowed by the element's caption or column.
    TextWithOldNameAndCaption,

    /// `button "Save"`.
    RoleAndName,

    /// `label "Email"`, by a field's caption.
    FieldCaption,

    /// `placeholder "Search"`.
    Placeholder,

    /// `testid "save"`.
    TestId,

    /// `text "Save"`.
    Text,

    /// `title "Save"`.
    Title,

    /// `link >> text "{{ product }}"`, for a card that is one link and shows a required value among
    /// other words.
    InnerValue,

    /// [`Self::Caption`], for an element that has a role or is in a column.
    CaptionIfRoleOrColumn,

    /// `cell under "Price"` or `css "span" near "Total"`.
    Caption,

    /// `searchbox`, for one of the [`DISTINCTIVE_ROLES`], or for any role when a list is read.
    RoleAlone,

    /// `css "#save"`.
    Selector,

    /// `css ".tag" holds "{{ tag }}"`, where others of its role show the required value too.
    SelectorAndValue,

    /// `button` or `css "span"`, for a list, or where a required value picks the container.
    RoleOrTag,

    /// `css "div:nth-of-type(2) > span:nth-of-type(1)"`, for the members of a list.
    Structure,
}

/// A way to name an ancestor of the element, to search inside it.
#[derive(Clone, Copy)]
pub(super) enum ContainerNaming {
    /// `row holds "{{ order }}"`, for a record that shows a required value.
    RequiredValue,

    /// `dialog "Settings"`.
    RoleAndName,

    /// `navigation`.
    RoleAlone,

    /// `group has "Billing"`, by the first label or heading in it.
    RoleAndTitle,

    /// `css "#sidebar"`.
    Selector,
}

/// The ways to name an element that is acted on, the sturdiest first.
const NAMINGS_TO_ACT: &[Naming] = &[
    Naming::LabelAsBefore,
    Naming::RoleWithOldName,
    Naming::RoleAndName,
    Naming::FieldCaption,
    Naming::Placeholder,
    Naming::TestId,
    Naming::TextWithOldName,
    Naming::Text,
    Naming::Title,
    Naming::InnerValue,
    Naming::RoleAlone,
    Naming::Selector,
    Naming::SelectorAndValue,
    Naming::Caption,
    Naming::RoleOrTag,
];

/// The ways to name an element that is read, the sturdiest first.
const NAMINGS_TO_READ: &[Naming] = &[
    Naming::RoleWithOldNameAndCaption,
    Naming::TextWithOldNameAndCaption,
    Naming::RoleWithOldName,
    Naming::TextWithOldName,
    Naming::CaptionIfRoleOrColumn,
    Naming::TestId,
    Naming::RoleAlone,
    Naming::Selector,
    Naming::Caption,
    Naming::RoleOrTag,
];

/// The ways to name the elements of a list that is read, the sturdiest first.
const NAMINGS_TO_READ_ALL: &[Naming] = &[
    Naming::RoleWithOldName,
    Naming::TextWithOldName,
    Naming::CaptionIfRoleOrColumn,
    Naming::TestId,
    Naming::RoleAlone,
    Naming::Selector,
    Naming::Caption,
    Naming::RoleOrTag,
    Naming::Structure,
];

/// The ways to name a container, the sturdiest first. The old target's containers come before all
/// of these. Each is tried on every ancestor, from the nearest outwards.
pub(super) const CONTAINER_NAMINGS: &[ContainerNaming] = &[
    ContainerNaming::RequiredValue,
    ContainerNaming::RoleAndName,
    ContainerNaming::RoleAlone,
    ContainerNaming::RoleAndTitle,
    ContainerNaming::Selector,
];

/// Roles that say too little to find an element by.
pub(super) const VAGUE_ROLES: &[&str] = &["generic", "rowgroup", "document", "main"];

/// Roles that say enough to find an element by, even with no name.
pub(super) const DISTINCTIVE_ROLES: &[&str] =
    &["status", "alert", "searchbox", "heading", "dialog"];

/// The longest text that a target quotes.
pub(super) const MAX_NAME_BYTES: usize = 80;

/// The most containers that are tried, besides the old target's.
pub(super) const MAX_CONTAINERS: usize = 24;

/// The most CSS selectors that are tried for one ancestor.
pub(super) const MAX_SELECTORS_PER_CONTAINER: usize = 2;

/// A value that is shorter than this turns up inside other text by chance.
pub(super) const MIN_DISTINCTIVE_VALUE_BYTES: usize = 3;

/// How many matches from the start of a list are compared with the element, besides the last match.
pub(super) const LIST_SAMPLE_SIZE: usize = 12;

impl TargetPurpose {
    /// Returns the ways to name an element for this purpose, the sturdiest first.
    pub(super) fn namings(self) -> &'static [Naming] {
        match self {
            Self::Act => NAMINGS_TO_ACT,
            Self::Read => NAMINGS_TO_READ,
            Self::ReadAll => NAMINGS_TO_READ_ALL,
        }
    }
}
