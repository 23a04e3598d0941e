//! Follows credentials from the field that they are typed into to the site's response.

use super::credentials::is_current_password_field;
use crate::browser::{Exchange, ResourceType};
use crate::runner::baseline::StepObservation;
use crate::runner::phrases::says_refusal;
use crate::runner::site::without_query;
use crate::runner::site_client::SiteClient;
use crate::skills::{Action, Gesture};
use crate::template::Scope;

/// An error page offers little more than a way back.
const MAX_CONTROLS_OF_AN_ERROR_PAGE: usize = 2;

/// How far an execution has got with signing in.
#[derive(Default)]
pub struct SignIn {
    /// Secrets that have been typed, and not yet sent.
    typed: Option<TypedSecrets>,

    /// The latest action that submitted credentials, or may have.
    pub submission: Option<Submission>,
}

#[derive(Clone, Copy)]
struct TypedSecrets {
    has_password: bool,
}

/// An action that submitted the typed credentials, or may have.
pub struct Submission {
    /// The number of the action.
    pub action: usize,

    pub has_password: bool,

    /// Whether the action made a request.
    pub reached_site: bool,

    /// Whether the response was a refusal.
    ///
    /// That fails no run by itself, because some sites ask for a second factor with a 401.
    pub was_refused: bool,

    /// The path of the form, and those that it was sent to.
    form_paths: Vec<String>,
}

impl SignIn {
    /// Notes what an action that has just finished did for the sign-in.
    pub async fn follow(
        &mut self,
        action: &Action,
        observation: &StepObservation,
        client: &SiteClient,
        scope: &Scope,
    ) {
        let value = action.value();
        if value.is_some_and(|value| scope.holds_secret(value)) {
            let field = observation.element.as_ref();
            let has_password = field.is_some_and(is_current_password_field)
                || self.typed.is_some_and(|typed| typed.has_password);
            self.typed = Some(TypedSecrets { has_password });
        }
        let Some(typed) = self.typed else {
            return;
        };

        let calls = submitting_calls(client);
        let may_submit = matches!(action, Action::Point(Gesture::Click, _) | Action::Press(_));
        if calls.is_empty() && !may_submit {
            return;
        }

        let mut submission = Submission {
            action: client.latest_action,
            has_password: typed.has_password,
            reached_site: !calls.is_empty(),
            was_refused: calls
                .iter()
                .any(|call| matches!(call.status, Some(401 | 403))),
            form_paths: form_paths(&calls, observation),
        };
        if submission.has_password && submission.reached_site {
            let shows_refusal = page_shows_refusal(&submission, &calls, observation, client).await;
            submission.was_refused |= shows_refusal;
        }

        // A click that sent nothing, such as on "Remember me", leaves the credentials waiting.
        if submission.reached_site {
            self.typed = None;
        }
        self.submission = Some(submission);
    }
}

impl Submission {
    /// Returns whether the page is at the form's path, or at one that the form was sent to.
    ///
    /// A refusal shows the form again at one of those.
    pub fn is_still_at_form(&self, client: &SiteClient) -> bool {
        let Some(url) = client.url() else {
            return false;
        };
        self.form_paths
            .iter()
            .any(|path| path == url.path() || *path == url[..url::Position::AfterPath])
    }
}

/// Returns the latest action's page loads and writes on the site, which may carry credentials.
fn submitting_calls(client: &SiteClient) -> Vec<Exchange> {
    client.exchanges(|exchange| {
        let may_carry_form = exchange.kind == ResourceType::Document
            || (exchange.kind == ResourceType::Fetch && exchange.is_write());
        exchange.action == client.latest_action && may_carry_form && client.site.owns(&exchange.url)
    })
}

fn form_paths(calls: &[Exchange], observation: &StepObservation) -> Vec<String> {
    let mut paths: Vec<String> = calls
        .iter()
        .filter(|call| call.is_write())
        .map(|call| call.url.path().to_owned())
        .collect();
    paths.push(without_query(&observation.page).to_owned());
    paths
}

/// Returns whether the page that follows a submitted password shows that it was refused.
async fn page_shows_refusal(
    submission: &Submission,
    calls: &[Exchange],
    observation: &StepObservation,
    client: &SiteClient,
) -> bool {
    let Some(page) = &client.page else {
        return false;
    };
    let asks_for_password = page.asks_for_password().await.unwrap_or(false);

    let has_reloaded_form = observation.status.is_some() && submission.is_still_at_form(client);
    let was_rejected = calls
        .iter()
        .any(|call| matches!(call.status, Some(400 | 422)) || call.reports_failure);
    if asks_for_password && (has_reloaded_form || was_rejected) {
        return true;
    }

    // A page behind the sign-in may list failed sign-ins, but it offers more than a way back.
    let offers_more = page.has_more_controls_than(MAX_CONTROLS_OF_AN_ERROR_PAGE);
    if !asks_for_password && offers_more.await.unwrap_or(true) {
        return false;
    }
    let facts = page.facts().await;
    facts.is_ok_and(|facts| says_refusal(&facts.text))
}
