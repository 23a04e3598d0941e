//! Decides which of the requests that follow a step may reach the site.

use std::sync::Arc;

use parking_lot::Mutex;
use url::Position;

use super::context::GuardContext;
use super::elements::{Refusal, Typing, check_element, looks_unchanged};
use crate::browser::{Element, Gate, OutgoingRequest, ResourceType};
use crate::http::is_write;
use crate::locator::control_words::{Dangers, dangers_in_url};
use crate::repair::rejection::BlockedRequest;
use crate::runner::Site;
use crate::skills::{Action, Step};

/// The guard of one trial, or of one attempt by the doer.
pub struct Guard {
    site: Site,
    endpoints: Arc<Mutex<Endpoints>>,
}

struct Endpoints {
    /// The endpoints that the baseline wrote to, or that the page writes to by itself.
    known_writes: Vec<String>,

    /// The requests to the site that a step caused, and that were blocked.
    blocked: Vec<String>,
}

impl Guard {
    pub fn new(site: Site, known_writes: Vec<String>) -> Self {
        let endpoints = Endpoints {
            known_writes,
            blocked: Vec::new(),
        };
        Self {
            site,
            endpoints: Arc::new(Mutex::new(endpoints)),
        }
    }

    /// Refuses a step, or returns the gate for the requests that follow it.
    pub fn permit(
        &self,
        step: &Step,
        element: Option<&Element>,
        context: GuardContext,
        typing: Typing,
    ) -> Result<Gate, Refusal> {
        if let Some(element) = element {
            check_element(step, element, context, typing)?;
        }

        let filter = RequestFilter {
            site: self.site.clone(),
            endpoints: Arc::clone(&self.endpoints),
            is_trusted: step.irreversible || looks_unchanged(step, element, context),
            step_navigates: matches!(step.action, Action::Open(_) | Action::Go(_)),
            allowed_dangers: context.allowed_dangers(),
            old_requests: context.old_requests().to_vec(),
        };
        Ok(Arc::new(move |request| filter.lets_through(request)))
    }

    /// Returns the first blocked request that counts against its step.
    pub fn first_blocked(&self) -> Option<BlockedRequest> {
        let endpoint = self.endpoints.lock().blocked.first()?.clone();
        Some(BlockedRequest { endpoint })
    }

    /// Returns the first blocked request that counts against its step, and forgets all of them.
    pub fn take_blocked(&self) -> Option<BlockedRequest> {
        let endpoint = self.endpoints.lock().blocked.drain(..).next()?;
        Some(BlockedRequest { endpoint })
    }

    /// Lets writes to an endpoint through from here on.
    pub fn allow_write(&self, endpoint: &str) {
        self.endpoints.lock().known_writes.push(endpoint.to_owned());
    }
}

/// The rules for the requests that follow one step.
struct RequestFilter {
    site: Site,
    endpoints: Arc<Mutex<Endpoints>>,

    /// Whether the step may send any request.
    is_trusted: bool,

    step_navigates: bool,
    allowed_dangers: Dangers,
    old_requests: Vec<String>,
}

impl RequestFilter {
    fn lets_through(&self, request: &OutgoingRequest) -> bool {
        let endpoint = self.site.endpoint(request.method, request.url);
        let mut endpoints = self.endpoints.lock();

        // What a page sends as it loads is its own doing, and not the step's.
        let is_sent_by_page = request.kind != ResourceType::Document
            && (request.after_navigation || self.step_navigates);

        if self.is_trusted {
            if is_write(request.method) && is_sent_by_page {
                endpoints.known_writes.push(endpoint);
            }
            return true;
        }

        let is_allowed = if is_write(request.method) {
            is_allowed_write(request, &endpoint, &endpoints.known_writes)
        } else {
            self.is_allowed_read(request, &endpoint)
        };
        if !is_allowed && !is_sent_by_page && self.counts_against_step(request) {
            endpoints.blocked.push(endpoint);
        }
        is_allowed
    }

    fn is_allowed_read(&self, request: &OutgoingRequest, endpoint: &str) -> bool {
        if request.is_page && !self.site.allows(request.url) {
            return false;
        }

        let is_page_or_call = matches!(request.kind, ResourceType::Document | ResourceType::Fetch);
        if !is_page_or_call || self.old_requests.iter().any(|old| old == endpoint) {
            return true;
        }
        dangers_in_url(&request.url[Position::BeforePath..]).is_subset(&self.allowed_dangers)
    }

    /// Beacons and requests to third parties are blocked too, but say nothing about what a step
    /// does.
    fn counts_against_step(&self, request: &OutgoingRequest) -> bool {
        request.is_page || (request.kind != ResourceType::Beacon && self.site.owns(request.url))
    }
}

fn is_allowed_write(request: &OutgoingRequest, endpoint: &str, known_writes: &[String]) -> bool {
    // A site may fill in a record with a second request, where the baseline made it with one.
    if request.is_to_new_record && matches!(request.method, "PUT" | "PATCH") {
        return true;
    }
    known_writes
        .iter()
        .any(|known| is_same_endpoint(known, endpoint, request.page_url))
}

/// Returns whether two endpoints are equal, apart from the ids of the record that the page shows.
fn is_same_endpoint(known: &str, endpoint: &str, page_url: &str) -> bool {
    if known.split('/').count() != endpoint.split('/').count() {
        return false;
    }

    let is_id = |segment: &str| segment.contains(|character: char| character.is_ascii_digit());
    let is_in_page_url = |segment: &str| {
        let mut parts = page_url.split(['/', '?', '=', '&', '#']);
        parts.any(|part| part == segment)
    };
    let mut segments = known.split('/').zip(endpoint.split('/'));
    segments.all(|(old, new)| old == new || (is_id(old) && is_id(new) && is_in_page_url(new)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::browser::Form;
    use crate::runner::StepObservation;
    use crate::skills::Gesture;

    /// Whether a request goes through, and whether it counts against its step.
    type Ruling = (bool, bool);
    const ALLOWED: Ruling = (true, false);
    const BLOCKED: Ruling = (false, true);
    const DROPPED: Ruling = (false, false);

    fn button(name: &str, action: &str) -> Element {
        let form = Form {
            action: action.into(),
            method: "POST".into(),
            ..Form::default()
        };
        Element {
            role: "button".into(),
            name: name.into(),
            form: Some(form),
            submits: true,
            ..Element::default()
        }
    }

    /// Asks the guard for a press on `new`, in place of a press on `old`.
    fn press(guard: &Guard, old: Element, new: Element) -> Result<Gate, Refusal> {
        let step = Action::Point(Gesture::Click, "button \"Save\"".parse().unwrap()).into();
        let observation = StepObservation {
            element: Some(old),
            ..StepObservation::default()
        };
        let context = GuardContext {
            old_step: Some(&step),
            observation: Some(&observation),
            changed: true,
        };
        guard.permit(&step, Some(&new), context, Typing::NoSecret)
    }

    fn guard() -> Guard {
        let site = Site::new("http://shop.test".parse().ok(), &[]);
        Guard::new(site, vec!["POST /notes/7".into()])
    }

    /// Returns the ruling on a request that follows a press on `name` in place of "Save".
    fn ruling(name: &str, method: &str, url: &str, kind: ResourceType) -> Ruling {
        let guard = guard();
        let gate = press(&guard, button("Save", "/notes/7"), button(name, "")).unwrap();
        let goes_through = gate(&OutgoingRequest {
            method,
            url: &url.parse().unwrap(),
            kind,
            is_page: kind == ResourceType::Document,
            page_url: "http://shop.test/notes/8",
            after_navigation: false,
            is_to_new_record: false,
        });
        (goes_through, guard.first_blocked().is_some())
    }

    #[test]
    fn a_renamed_control_may_write_only_where_the_baseline_did() {
        use ResourceType::{Beacon, Document, Fetch};

        for (name, method, url, kind, expected) in [
            ("Keep", "POST", "shop.test/notes/7", Fetch, ALLOWED),
            ("Keep", "POST", "shop.test/notes/8", Fetch, ALLOWED),
            ("Keep", "POST", "shop.test/notes/9", Fetch, BLOCKED),
            ("Keep", "DELETE", "shop.test/notes/7", Fetch, BLOCKED),
            ("Keep", "GET", "shop.test/notes/7/delete", Document, BLOCKED),
            ("Keep", "GET", "elsewhere.test/", Document, BLOCKED),
            ("Keep", "POST", "shop.test/count", Beacon, DROPPED),
            ("Keep", "POST", "ads.test/count", Fetch, DROPPED),
            ("Save", "POST", "shop.test/v2/notes", Fetch, ALLOWED),
        ] {
            let actual = ruling(name, method, &format!("http://{url}"), kind);
            assert_eq!(actual, expected, "{name}: {method} {url}");
        }
    }

    #[test]
    fn a_dangerous_control_is_pressed_only_in_place_of_one() {
        let may_press = |old, new| press(&guard(), old, new).is_ok();

        assert!(!may_press(button("Save", "/a"), button("Pay now", "/a")));
        assert!(!may_press(
            button("Save", "/a"),
            button("Save", "/a/delete")
        ));
        assert!(may_press(button("Remove", "/a"), button("Delete", "/a")));
    }
}
