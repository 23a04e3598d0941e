//! A page as plain data, which can be stored and compared with no browser.

use serde::{Deserialize, Serialize};

use super::element::Element;
use super::inspect::Landmark;

/// Every control and text of a page, in the order of the page.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct PageSnapshot {
    pub landmark: Landmark,
    pub elements: Vec<SnapshotElement>,
}

/// An element of a snapshot, with its state.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct SnapshotElement {
    pub element: Element,

    /// For a hidden element, the index of the control that would show it.
    pub opener: Option<usize>,

    /// Whether the element declares that it opens a menu, a tab or a section.
    pub is_opener: bool,

    /// Whether the element is part of a dialog, or of what covered the last target of an action.
    pub in_overlay: bool,

    /// Whether the element is an invalid field, which stops its form from being submitted.
    pub blocks_form: bool,

    /// Whether the element is disabled, or is out of reach like the page behind a dialog.
    pub is_disabled: bool,

    /// Whether the element is checked, pressed, or the chosen one of its group.
    pub is_selected: bool,
}

impl PageSnapshot {
    /// Returns the fingerprint of the element at `index`.
    pub fn element(&self, index: usize) -> &Element {
        &self.elements[index].element
    }

    /// Returns the visible elements, each with its index.
    pub fn visible(&self) -> impl Iterator<Item = (usize, &SnapshotElement)> {
        let elements = self.elements.iter().enumerate();
        elements.filter(|(_, item)| item.element.visible)
    }

    /// Returns the visible controls that can be pressed, each with its index.
    pub fn buttons(&self) -> impl Iterator<Item = (usize, &SnapshotElement)> {
        self.visible().filter(|(_, item)| {
            let element = &item.element;
            let holds_choice = matches!(
                element.role.as_str(),
                "checkbox" | "radio" | "switch" | "combobox"
            );
            element.is_control && !element.editable && !holds_choice && !item.is_disabled
        })
    }

    /// Returns whether a dialog, or something else, lies over the page.
    pub fn has_overlay(&self) -> bool {
        self.visible().any(|(_, item)| item.in_overlay)
    }

    /// Returns the index of an element that was described on this page, by its place in the tree.
    pub fn index_of(&self, element: &Element) -> Option<usize> {
        let is_at_path = |item: &SnapshotElement| item.element.path == element.path;

        // The same path may occur in several frames, where the name tells them apart.
        let mut items = self.elements.iter();
        let with_name =
            items.position(|item| is_at_path(item) && item.element.name == element.name);
        with_name.or_else(|| self.elements.iter().position(is_at_path))
    }
}

impl From<Element> for SnapshotElement {
    fn from(element: Element) -> Self {
        Self {
            element,
            ..Self::default()
        }
    }
}
