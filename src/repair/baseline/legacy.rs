//! Migrates a baseline of version 0.1.0, which has no snapshots and no signatures.
//!
//! Its fingerprints, endpoints and next pages are still evidence. The skill's next passing check
//! replaces it with a full one.

use super::recorded_step::RecordedStep;
use crate::browser::{Element, PageSnapshot};
use crate::http::is_write;
use crate::runner::{RunValues, Signature, SignatureBuilder, Site, StepObservation};

/// Fills in what the steps lack from what they have. Returns whether they were of version 0.1.0.
pub fn migrate(steps: &mut [RecordedStep], site: &Site) -> bool {
    let is_legacy = steps
        .iter()
        .all(|step| step.observation.signatures.is_empty());
    if !is_legacy {
        return false;
    }

    for step in steps {
        let observation = &mut step.observation;
        let builder = SignatureBuilder::new(site.clone(), RunValues::default(), &observation.page);

        let endpoints = observation.requests.iter();
        observation.signatures = endpoints
            .filter_map(|endpoint| signature_of(endpoint, &builder))
            .collect();
        if let Some(after) = &observation.after
            && after.url != observation.page
        {
            observation.destination = builder.of_address(&after.url);
        }
        if !observation.neighbours.is_empty() {
            step.neighbours = Some(page_of_neighbours(observation));
        }
    }
    true
}

/// Returns the signature of an endpoint such as `POST /cart`, whose values are not known.
fn signature_of(endpoint: &str, builder: &SignatureBuilder) -> Option<Signature> {
    let (method, address) = endpoint.split_once(' ')?;
    Some(Signature {
        method: method.to_owned(),
        may_write: is_write(method),
        is_undecoded: true,
        ..builder.of_address(address)?
    })
}

/// Returns the step's element and its neighbours as a page.
fn page_of_neighbours(observation: &StepObservation) -> PageSnapshot {
    let mut elements = Vec::from_iter(observation.element.clone());

    for control in &observation.neighbours.controls {
        let href = control.href.iter();
        elements.push(Element {
            role: control.role.clone(),
            name: control.name.clone(),
            attributes: href.map(|href| ("href".to_owned(), href.clone())).collect(),
            is_control: true,
            visible: true,
            ..Element::default()
        });
    }
    for caption in &observation.neighbours.captions {
        elements.push(Element {
            caption: caption.clone(),
            in_column: true,
            visible: true,
            ..Element::default()
        });
    }

    PageSnapshot {
        elements: elements.into_iter().map(Into::into).collect(),
        ..PageSnapshot::default()
    }
}
