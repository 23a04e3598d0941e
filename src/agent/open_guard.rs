//! The guard for a job with no baseline. Forms may be sent, and what pays, sends or deletes is irreversible.

use std::collections::HashSet;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::search::is_public;
use super::{ActionPolicy, Clearance, Intent};
use crate::browser::{Element, Kind, Outgoing};
use crate::http::is_write;
use crate::locator::meaning::{Dangers, dangers_at, dangers_in, dangers_of};
use crate::locator::similarity::words;
use crate::model::ModelError;
use crate::runner::{Execution, Site};
use crate::skills::{Action, Gesture, Step};
use crate::template::{Expr, Template};

/// A page can ask for anything, so these are done only if the owner's own words do.
const BY_REQUEST: [&str; 2] = ["delete", "sign out"];

#[derive(Clone)]
pub struct OpenGuard {
    site: Site,
    /// The goal, `SKILL.md` and the old route.
    owners_words: Arc<str>,
    record: Arc<Mutex<Record>>,
}

#[derive(Default)]
struct Record {
    /// With no site, the hosts that may be read.
    found: HashSet<String>,
    /// The endpoints that pages have written to.
    written: HashSet<String>,
    stopped: Option<String>,
}

/// What the requests of one step may do.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Reach {
    Look,
    /// A `request` writes only where a page has, or where the owner says.
    Known,
    Form,
    Irreversible,
}

impl OpenGuard {
    /// With no site, it may only read, and only what a search finds.
    pub fn of(execution: &Execution) -> Self {
        let skill = execution.skill;
        let guide = skill.files.guide.iter().map(|guide| guide.text.clone());
        let texts = guide.chain(skill.steps.iter().map(|planned| planned.step.describe()));
        let owners_words = texts.fold(skill.contract().goal.clone(), |all, text| {
            all + "\n" + &text
        });
        Self {
            site: execution.site.clone(),
            owners_words: owners_words.into(),
            record: Arc::default(),
        }
    }

    fn record(&self) -> MutexGuard<'_, Record> {
        self.record.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Whether these dangers make a step irreversible. One that nobody asked for refuses it.
    pub(super) fn weigh(&self, dangers: &Dangers) -> Result<bool, String> {
        let meant = dangers_in(&self.owners_words);
        match BY_REQUEST
            .into_iter()
            .find(|danger| dangers.contains(danger) && !meant.contains(danger))
        {
            Some(danger) => Err(format!(
                "it means \"{danger}\", which the goal does not call for"
            )),
            None => Ok(dangers.iter().any(|danger| *danger != "sign out")),
        }
    }

    fn judge(&self, request: &Outgoing, reach: Reach) -> Result<(), String> {
        let (url, endpoint) = (request.url, self.site.endpoint(request.method, request.url));
        let is_write = is_write(request.method);
        let is_found = || {
            self.record()
                .found
                .contains(url.host_str().unwrap_or_default())
        };
        if self.site.base().is_none()
            && !is_found()
            && (request.is_page || reach == Reach::Known || !is_public(url))
        {
            return Err(format!(
                "{endpoint} was stopped, as no search has found that site"
            ));
        } else if request.is_page && !self.site.allows(url) {
            return Err(format!("{endpoint} was stopped, as it is not on the site"));
        } else if is_write && (reach == Reach::Look || self.site.base().is_none()) {
            return Err(format!("{endpoint} was stopped, as this may only read"));
        } else if !self.site.owns(url) || !(is_write || request.is_page || reach == Reach::Known) {
            return Ok(());
        }
        let mut dangers = dangers_at(&url[url::Position::BeforePath..]);
        dangers.retain(|danger| is_write || BY_REQUEST.contains(danger));
        dangers.extend((request.method == "DELETE").then_some("delete"));
        let is_known = self.record().written.contains(&endpoint)
            || (url.path() != "/" && self.owners_words.contains(url.path()));
        match self
            .weigh(&dangers)
            .map_err(|why| format!("{endpoint} was stopped: {why}"))?
        {
            true if reach != Reach::Irreversible => Err(format!(
                "{endpoint} was stopped: if the goal calls for it, take the step with `irreversible`"
            )),
            _ if is_write && reach == Reach::Known && !is_known => {
                Err(format!("{endpoint} was stopped, as no page has sent it"))
            }
            _ => {
                self.record().written.extend(is_write.then_some(endpoint));
                Ok(())
            }
        }
    }
}

#[async_trait::async_trait]
impl ActionPolicy for OpenGuard {
    fn clear(&self, intent: &Intent) -> Result<Clearance, String> {
        let Intent {
            step,
            element,
            button,
            ..
        } = *intent;
        if intent.is_written {
            return Ok(Clearance {
                gate: Arc::new(|_| true),
                irreversible: step.irreversible,
                serves: intent.origin,
            });
        }
        if let Some(value) = step.action.value().filter(|_| intent.types_secret)
            && !element.is_some_and(|field| is_meant_for(field, value))
        {
            return Err("that field is not one for this secret".into());
        }
        let presses = match &step.action {
            Action::Point(gesture, _) => *gesture != Gesture::Hover,
            Action::Press(chord) => chord.activates(),
            action => matches!(action, Action::Download { .. } | Action::Drag(..)),
        };
        let pressed = element.into_iter().chain(button).filter(|_| presses);
        let irreversible =
            self.weigh(&pressed.flat_map(dangers_of).collect())? || step.irreversible;
        let reach = match step.action {
            Action::Eval { .. } => Reach::Look,
            _ if irreversible => Reach::Irreversible,
            Action::Request(_) => Reach::Known,
            _ => Reach::Form,
        };
        let (open_guard, is_arrival) = (
            self.clone(),
            matches!(step.action, Action::Open(_) | Action::Go(_)),
        );
        let gate = Arc::new(move |request: &Outgoing| {
            let Err(why) = open_guard.judge(request, reach) else {
                return true;
            };
            // What a page sends by itself says nothing of the step.
            let is_the_steps =
                request.kind == Kind::Fetch && !request.after_navigation && !is_arrival;
            if request.is_page || (is_the_steps && open_guard.site.owns(request.url)) {
                open_guard.record().stopped.get_or_insert(why);
            }
            false
        });
        self.record().stopped = None;
        Ok(Clearance {
            gate,
            irreversible,
            serves: None,
        })
    }

    async fn stopped(&self, _: &Step) -> Result<Option<String>, ModelError> {
        Ok(self.record().stopped.take())
    }

    fn found(&self, host: &str) {
        self.record().found.insert(host.to_owned());
    }
}

/// A secret goes into a password field, a field that is named like it, or the rest of a form that signs in.
fn is_meant_for(field: &Element, value: &Template) -> bool {
    let label = [
        &field.name,
        field.attribute("name"),
        field.attribute("autocomplete"),
    ]
    .join(" ")
    .to_lowercase();
    let signs_in = field
        .form
        .iter()
        .flat_map(|form| &form.fields)
        .any(|name| name.to_lowercase().contains("pass"));
    let fits = |expr: &Expr| match expr {
        Expr::Totp(_) => true,
        Expr::Secret(name) | Expr::Name(name) => {
            let kind = words(name).pop().unwrap_or_default();
            label.contains(&kind) || (signs_in && !kind.contains("pass"))
        }
        _ => false,
    };
    field.attribute("type") == "password" || (field.tag == "input" && value.values().all(fits))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::browser::Form;

    #[test]
    fn a_secret_goes_only_into_a_field_that_is_meant_for_it() {
        let cases = [
            (
                "secret.SHOP_PASSWORD",
                "input",
                "password",
                "Anything",
                "",
                true,
            ),
            (
                "secret.SHOP_USER",
                "input",
                "text",
                "Email",
                "password",
                true,
            ),
            ("secret.API_KEY", "input", "text", "Your API key", "", true),
            ("totp(secret.SEED)", "input", "text", "Code", "", true),
            (
                "secret.SHOP_PASSWORD",
                "input",
                "text",
                "Email",
                "password",
                false,
            ),
            (
                "secret.SHOP_PASSWORD",
                "input",
                "search",
                "Search the shop",
                "q",
                false,
            ),
            (
                "secret.SHOP_PASSWORD",
                "textarea",
                "",
                "Comment with your password",
                "",
                false,
            ),
        ];
        for (secret, tag, kind, name, beside, fits) in cases {
            let field = Element {
                tag: tag.into(),
                name: name.into(),
                attributes: [("type".to_owned(), kind.to_owned())].into(),
                form: Some(Form {
                    fields: vec![beside.into()],
                    ..Form::default()
                }),
                ..Element::default()
            };
            assert_eq!(
                is_meant_for(&field, &format!("{{{{ {secret} }}}}").parse().unwrap()),
                fits,
                "{secret} in {name}"
            );
        }
    }
}
