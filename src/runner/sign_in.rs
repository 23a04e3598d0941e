//! Follows credentials from the field that they are typed into to the site's answer.

use super::Execution;
use super::perform::StepContext;
use super::triage::says_refusal;
use crate::browser::{Exchange, Kind};
use crate::skills::{Action, Gesture};

const MAX_CONTROLS_OF_AN_ERROR_PAGE: usize = 2;

#[derive(Clone, Debug, Default)]
pub struct SignIn {
    /// Credentials that are typed and not yet sent.
    typed: Option<Typed>,
    pub sent: Option<Sent>,
}

#[derive(Clone, Debug)]
struct Typed {
    is_password: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Sent {
    pub action: usize,
    pub is_password: bool,
    /// The path of the form, and those that it was sent to. A refusal shows the form at one of them again.
    pub paths: Vec<String>,
    /// The action made a request.
    pub reached_the_site: bool,
    /// The answer was a refusal. That fails no run by itself, since some sites ask for a second factor with a 401.
    pub refused: bool,
}

impl Execution<'_> {
    pub(super) async fn follow_sign_in(&mut self, doing: &StepContext<'_, '_>) {
        let action = &doing.step.action;
        if action
            .value()
            .is_some_and(|value| self.scope.holds_secret(value))
        {
            let field = doing.sighting.element.as_ref();
            let is_password = field.is_some_and(|field| {
                field.attribute("type") == "password"
                    && field.attribute("autocomplete") != "new-password"
            });
            let is_password = is_password
                || self
                    .sign_in
                    .typed
                    .as_ref()
                    .is_some_and(|typed| typed.is_password);
            self.sign_in.typed = Some(Typed { is_password });
        }
        let is_call = |exchange: &Exchange| {
            exchange.kind == Kind::Document || (exchange.kind == Kind::Fetch && exchange.is_write())
        };
        let calls = self.exchanges(|exchange| {
            exchange.action == self.actions && is_call(exchange) && self.site.owns(&exchange.url)
        });
        let may_submit = matches!(action, Action::Point(Gesture::Click, _) | Action::Press(_));
        let Some(Typed { is_password }) = self
            .sign_in
            .typed
            .clone()
            .filter(|_| may_submit || !calls.is_empty())
        else {
            return;
        };

        let form = doing
            .sighting
            .page
            .split(['?', '#'])
            .next()
            .unwrap_or_default()
            .to_owned();
        let paths: Vec<String> = calls
            .iter()
            .filter(|call| call.is_write())
            .map(|call| call.url.path().to_owned())
            .chain([form])
            .collect();
        let mut refused = calls
            .iter()
            .any(|call| matches!(call.status, Some(401 | 403)));
        if is_password
            && !calls.is_empty()
            && let Some(page) = self.page()
            && let Ok(facts) = page.facts().await
        {
            let is_form_again = doing.sighting.status.is_some() && self.is_on_one_of(&paths);
            let was_turned_down = calls
                .iter()
                .any(|call| matches!(call.status, Some(400 | 422)) || call.reports_failure);
            // A page behind the sign-in may list failed sign-ins, but it has more to offer than a way back.
            let is_dead_end =
                facts.asks_for_password || facts.controls.len() <= MAX_CONTROLS_OF_AN_ERROR_PAGE;
            refused |= facts.asks_for_password && (is_form_again || was_turned_down);
            refused |= is_dead_end && says_refusal(&facts.text);
        }
        // A click that sent nothing, such as on "Remember me", leaves the credentials waiting.
        self.sign_in.typed.take_if(|_| !calls.is_empty());
        self.sign_in.sent = Some(Sent {
            action: self.actions,
            is_password,
            paths,
            reached_the_site: !calls.is_empty(),
            refused,
        });
    }

    pub(super) fn is_on_one_of(&self, paths: &[String]) -> bool {
        self.url().is_some_and(|url| {
            paths
                .iter()
                .any(|path| path == url.path() || *path == url[..url::Position::AfterPath])
        })
    }
}
