//! Keeps a trial from doing harm on a live site. It judges each step before it is taken, and each request that follows.

use std::sync::{Arc, Mutex, PoisonError};

use crate::browser::{Element, Gate, Kind, Outgoing};
use crate::http::is_write;
use crate::locator::meaning::{Dangers, dangers_at, dangers_in, dangers_of};
use crate::locator::similarity::{path_of, same};
use crate::locator::syntax::Words;
use crate::runner::{Site, StepObservation};
use crate::skills::{Action, Gesture, Step};

/// A step of a trial, and the old step that it is held to.
#[derive(Clone, Copy)]
pub struct GuardContext<'a> {
    pub old_step: Option<&'a Step>,
    pub old: Option<&'a StepObservation>,
    pub changed: bool,
}

#[derive(Clone)]
pub struct Guard {
    site: Site,
    record: Arc<Mutex<Record>>,
}

#[derive(Default)]
struct Record {
    /// Endpoints that the baseline wrote to, or that the page writes to by itself.
    known: Vec<String>,
    /// Writes to the site that an action caused, and that were stopped.
    stopped: Vec<String>,
}

impl Guard {
    pub fn new(site: Site, known_writes: Vec<String>) -> Self {
        Self {
            site,
            record: Arc::new(Mutex::new(Record {
                known: known_writes,
                stopped: Vec::new(),
            })),
        }
    }

    /// The first request that was stopped and counts against its action.
    pub fn stopped(&self) -> Option<String> {
        self.record
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .stopped
            .first()
            .cloned()
    }

    pub fn take_stopped(&self) -> Option<String> {
        self.record
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .stopped
            .drain(..)
            .next()
    }

    pub fn allow(&self, endpoint: &str) {
        self.record
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .known
            .push(endpoint.to_owned());
    }

    /// Refuses the step, or gives the gate for what follows it.
    pub fn permit(
        &self,
        step: &Step,
        element: Option<&Element>,
        charge: GuardContext,
        types_secret: bool,
    ) -> Result<Gate, String> {
        element.map_or(Ok(()), |element| {
            may_touch(step, element, charge, types_secret)
        })?;
        let is_trusted = step.irreversible || kept_its_name(step, element, charge);
        let is_arrival = matches!(step.action, Action::Open(_) | Action::Go(_));
        let (guard, meant) = (self.clone(), charge.meant());
        let visited: Vec<String> = charge
            .old
            .iter()
            .flat_map(|old| old.requests.clone())
            .collect();
        Ok(Arc::new(move |request| {
            let endpoint = guard.site.endpoint(request.method, request.url);
            let mut record = guard.record.lock().unwrap_or_else(PoisonError::into_inner);
            let is_write = is_write(request.method);
            let is_own_doing =
                request.kind != Kind::Document && (request.after_navigation || is_arrival);
            if is_trusted {
                record
                    .known
                    .extend((is_write && is_own_doing).then_some(endpoint));
                return true;
            }
            let is_call = matches!(request.kind, Kind::Document | Kind::Fetch);
            let allowed = match is_write {
                // A site may now fill in, with a second request, what it used to make with one.
                true if request.is_to_new_record && matches!(request.method, "PUT" | "PATCH") => {
                    true
                }
                true => record
                    .known
                    .iter()
                    .any(|known| is_same_endpoint(known, &endpoint, request.from)),
                false if request.is_page && !guard.site.allows(request.url) => false,
                false => {
                    !is_call
                        || visited.contains(&endpoint)
                        || dangers_at(&request.url[url::Position::BeforePath..]).is_subset(&meant)
                }
            };
            if !allowed && counts(request, &guard.site) && !is_own_doing {
                record.stopped.push(endpoint);
            }
            allowed
        }))
    }
}

/// Beacons and third parties are stopped too, but say nothing of what an action does.
fn counts(request: &Outgoing, site: &Site) -> bool {
    request.is_page || (request.kind != Kind::Beacon && site.owns(request.url))
}

/// The same, or the same but for the ids of the record whose page this is.
fn is_same_endpoint(known: &str, endpoint: &str, page: &str) -> bool {
    let is_id = |segment: &str| segment.contains(|c: char| c.is_ascii_digit());
    let of_this_page = |segment: &str| {
        page.split(['/', '?', '=', '&', '#'])
            .any(|own| own == segment)
    };
    known.split('/').count() == endpoint.split('/').count()
        && known
            .split('/')
            .zip(endpoint.split('/'))
            .all(|(was, is)| was == is || (is_id(was) && is_id(is) && of_this_page(is)))
}

impl GuardContext<'_> {
    /// The dangers that the old step had, and that its replacement may therefore have.
    pub fn meant(&self) -> Dangers {
        let mut meant: Dangers = self
            .old
            .and_then(|old| old.element.as_ref())
            .map(dangers_of)
            .unwrap_or_default();
        meant.extend(
            self.old
                .iter()
                .flat_map(|old| &old.requests)
                .flat_map(|endpoint| dangers_at(endpoint)),
        );
        if let Some(step) = self.old_step {
            meant.extend(dangers_in(&step.action.target().map_or_else(
                || step.to_string(),
                |target| target.last().to_string(),
            )));
            meant.extend(name_in(step).iter().flat_map(|name| dangers_in(name)));
            meant.extend(
                ["pay", "send"]
                    .into_iter()
                    .filter(|_| {
                        step.irreversible
                            && meant.iter().all(|danger| matches!(*danger, "pay" | "send"))
                    })
                    .collect::<Vec<_>>(),
            );
        }
        meant
    }
}

/// Whether a step may be taken on an element at all.
pub fn may_touch(
    step: &Step,
    element: &Element,
    charge: GuardContext,
    types_secret: bool,
) -> Result<(), String> {
    let old = charge.old.and_then(|old| old.element.as_ref());
    if types_secret
        && !old.map_or(
            !charge.changed || element.attribute("type") == "password",
            |old| is_same_field(old, element),
        )
    {
        return Err(format!(
            "{} is not the field that had the secret",
            element.brief()
        ));
    }
    let presses = match &step.action {
        Action::Point(gesture, _) => *gesture != Gesture::Hover,
        action => matches!(
            action,
            Action::Press(_) | Action::Download { .. } | Action::Drag(..)
        ),
    };
    let is_same_link = old.is_some_and(|old| {
        path_of(old.attribute("href")).len() > 1
            && old.attribute("href") == element.attribute("href")
    });
    // With no baseline, all that is known of a step is that its author wrote it.
    let is_as_written = !charge.changed && old.is_none();
    match dangers_of(element).difference(&charge.meant()).next() {
        Some(danger) if presses && !is_same_link && !is_as_written => Err(format!(
            "{} means \"{danger}\", which the old step did not",
            element.brief()
        )),
        _ => Ok(()),
    }
}

fn is_same_field(old: &Element, new: &Element) -> bool {
    let agree =
        |name: &str| !old.attribute(name).is_empty() && old.attribute(name) == new.attribute(name);
    let is_masked = |field: &Element| field.attribute("type") == "password";
    let actions = old
        .form
        .as_ref()
        .zip(new.form.as_ref())
        .map(|(old, new)| old.action == new.action);
    let signs = [
        agree("name"),
        agree("id"),
        agree("autocomplete"),
        same(&old.name, &new.name),
        actions == Some(true),
        is_masked(old),
    ];
    (is_masked(new) || !is_masked(old))
        && (signs.into_iter().filter(|&sign| sign).count() >= 2
            || (actions.is_none() && same(&old.name, &new.name)))
}

/// Whether the step does what it did, as far as a visitor could tell.
fn kept_its_name(step: &Step, element: Option<&Element>, charge: GuardContext) -> bool {
    let old = charge.old.and_then(|old| old.element.as_ref());
    match (element, old) {
        (Some(new), Some(old)) if old.words().is_empty() => {
            !charge.changed && new.words().is_empty()
        }
        (Some(new), Some(old)) => {
            same(old.words(), new.words())
                && charge.old_step.is_some_and(|old| {
                    old.action.value().is_some() == step.action.value().is_some()
                })
        }
        (Some(new), None) if charge.changed => charge
            .old_step
            .and_then(name_in)
            .is_some_and(|name| same(&name, new.words())),
        _ => !charge.changed,
    }
}

fn name_in(step: &Step) -> Option<String> {
    match step
        .action
        .target()
        .map(|target| target.last())
        .filter(|part| !part.is_selector())?
        .name
        .as_ref()?
    {
        Words::Whole(name) => Some(name.to_string()),
        Words::Pattern { .. } => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::browser::Form;

    fn button(name: &str, action: &str) -> Element {
        let form = Some(Form {
            action: action.into(),
            method: "POST".into(),
            ..Form::default()
        });
        Element {
            role: "button".into(),
            name: name.into(),
            form,
            submits: true,
            ..Element::default()
        }
    }

    fn click() -> Step {
        Action::Point(Gesture::Click, "button \"Save\"".parse().unwrap()).into()
    }

    /// Whether the request goes, and whether it counts against the action, after a press on `name` in place of "Save".
    fn ruling(name: &str, method: &str, url: &str, kind: Kind) -> (bool, bool) {
        let (step, old) = (
            click(),
            StepObservation {
                element: Some(button("Save", "/notes/7")),
                ..StepObservation::default()
            },
        );
        let guard = Guard::new(
            Site::new("http://shop.test".parse().ok(), &[]),
            vec!["POST /notes/7".into()],
        );
        let gate = guard
            .permit(
                &step,
                Some(&button(name, "")),
                GuardContext {
                    old_step: Some(&step),
                    old: Some(&old),
                    changed: true,
                },
                false,
            )
            .unwrap();
        let (url, is_page) = (url.parse().unwrap(), kind == Kind::Document);
        (
            gate(&Outgoing {
                method,
                url: &url,
                kind,
                is_page,
                from: "http://shop.test/notes/8",
                after_navigation: false,
                is_to_new_record: false,
            }),
            guard.stopped().is_some(),
        )
    }

    #[test]
    fn a_renamed_control_may_write_only_where_the_baseline_did() {
        for (name, method, url, kind, wanted) in [
            (
                "Keep",
                "POST",
                "http://shop.test/notes/7",
                Kind::Fetch,
                (true, false),
            ),
            (
                "Keep",
                "POST",
                "http://shop.test/notes/8",
                Kind::Fetch,
                (true, false),
            ),
            (
                "Keep",
                "POST",
                "http://shop.test/notes/9",
                Kind::Fetch,
                (false, true),
            ),
            (
                "Keep",
                "DELETE",
                "http://shop.test/notes/7",
                Kind::Fetch,
                (false, true),
            ),
            (
                "Keep",
                "GET",
                "http://shop.test/notes/7/delete",
                Kind::Document,
                (false, true),
            ),
            (
                "Keep",
                "GET",
                "http://elsewhere.test/",
                Kind::Document,
                (false, true),
            ),
            (
                "Keep",
                "POST",
                "http://shop.test/count",
                Kind::Beacon,
                (false, false),
            ),
            (
                "Keep",
                "POST",
                "http://ads.test/count",
                Kind::Fetch,
                (false, false),
            ),
            (
                "Save",
                "POST",
                "http://shop.test/v2/notes",
                Kind::Fetch,
                (true, false),
            ),
        ] {
            assert_eq!(
                ruling(name, method, url, kind),
                wanted,
                "{name}: {method} {url}"
            );
        }
    }

    #[test]
    fn a_dangerous_control_is_pressed_only_in_place_of_one() {
        let step = click();
        let may = |old: Element, new: Element| {
            let old = StepObservation {
                element: Some(old),
                ..StepObservation::default()
            };
            may_touch(
                &step,
                &new,
                GuardContext {
                    old_step: Some(&step),
                    old: Some(&old),
                    changed: true,
                },
                false,
            )
            .is_ok()
        };
        assert!(!may(button("Save", "/a"), button("Pay now", "/a")));
        assert!(!may(button("Save", "/a"), button("Save", "/a/delete")));
        assert!(may(button("Remove", "/a"), button("Delete", "/a")));
    }
}
