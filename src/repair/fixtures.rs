//! Elements, pages and recordings for the unit tests of the engine.

use std::sync::Arc;

use super::baseline::RecordedStep;
use crate::browser::{Element, PageSnapshot, SelectOption};
use crate::runner::{Signature, StepObservation};
use crate::skills::Skill;
use crate::template::Scope;

pub fn text(words: &str) -> Element {
    Element {
        tag: "p".into(),
        role: "paragraph".into(),
        text: words.into(),
        pieces: vec![words.into()],
        visible: true,
        in_main_section: true,
        ..Element::default()
    }
}

pub fn button(name: &str) -> Element {
    Element {
        tag: "button".into(),
        role: "button".into(),
        name: name.into(),
        is_control: true,
        ..text(name)
    }
}

/// Returns a text field with a label, and with a name in its form.
pub fn field(label: &str, name: &str) -> Element {
    Element {
        tag: "input".into(),
        role: "textbox".into(),
        name: label.into(),
        attributes: [("name".to_owned(), name.to_owned())].into(),
        is_control: true,
        editable: true,
        visible: true,
        ..Element::default()
    }
}

/// Returns a `<select>`. Each option is a label and a value.
pub fn list(label: &str, name: &str, options: &[(&str, &str)]) -> Element {
    let options = options.iter().map(|&(label, value)| SelectOption {
        label: label.into(),
        value: value.into(),
        selected: false,
    });
    Element {
        tag: "select".into(),
        role: "combobox".into(),
        editable: false,
        options: options.collect(),
        ..field(label, name)
    }
}

/// Returns a value with its label.
pub fn labelled(label: &str, value: &str) -> Element {
    Element {
        caption: label.into(),
        ..text(value)
    }
}

/// Returns an element in a row that starts with `title`.
pub fn in_row(title: &str, element: Element) -> Element {
    Element {
        record: vec![title.into(), element.text.clone()],
        ..element
    }
}

/// Returns a page on which the elements stand side by side.
pub fn page(elements: impl IntoIterator<Item = Element>) -> PageSnapshot {
    let mut page = PageSnapshot::default();
    for (index, element) in (0..).zip(elements) {
        let placed = Element {
            path: format!("/html[1]/body[1]/{}[{}]", element.tag, index + 1),
            place: [100 * index, 10, 80, 20],
            ..element
        };
        page.elements.push(placed.into());
    }
    page
}

/// Returns the observation of a step that used the element at `index`, and sent these requests.
pub fn observation(page: &PageSnapshot, index: usize, requests: &[&str]) -> StepObservation {
    let mut observation = StepObservation {
        element: Some(page.element(index).clone()),
        signatures: requests
            .iter()
            .map(|request| Signature::example(request))
            .collect(),
        action: Some(1),
        ..StepObservation::default()
    };
    observation.surroundings.snapshot = Some(Arc::new(page.clone()));
    observation
}

pub fn recorded(page: &PageSnapshot, index: usize, requests: &[&str]) -> RecordedStep {
    RecordedStep {
        observation: observation(page, index, requests),
        ..RecordedStep::default()
    }
}

/// Returns the scope of a run whose input `name` is `Ada`.
pub fn scope() -> Scope {
    let mut scope = Scope::new(
        Arc::default(),
        "2031-03-08".parse().unwrap(),
        "run-7".into(),
    );
    scope.inputs.insert("name".into(), "Ada".into());
    scope
}

/// Returns a skill with these steps, and with the input of [`scope`].
pub fn skill(steps: &str) -> Skill {
    let route = format!("steps:\n{steps}");
    Skill::from_texts(&[("job", "inputs: {name: Ada}", &route)]).unwrap()
}
