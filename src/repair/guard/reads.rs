//! Decides whether a GET may leave. A GET can act too, so a new link is followed only if it is
//! navigation.

use itertools::Itertools;

use super::refusal::RequestRefusal;
use super::vetoes::veto_of_request;
use super::writes::StepRules;
use crate::locator::control_words::{gains_phrase_from, has_phrase_from};
use crate::repair::requests::{Comparer, Comparison};
use crate::runner::Signature;
use crate::secret::is_credential_name;

/// The parts of a key that mark a token against forged requests. Only a link that acts needs one.
const FORGERY_TOKEN_KEYS: [&str; 4] = ["csrf", "xsrf", "nonce", "sesskey"];

impl StepRules {
    /// Checks a request for a page or for data.
    pub fn check_read(&self, request: &Signature) -> Result<(), RequestRefusal> {
        let comparer = Comparer {
            tolerance: self.tolerance,
            ..Comparer::default()
        };
        let was_sent_before = comparer.best(&self.route.reads, request) >= Comparison::SameEndpoint;
        if self.is_as_written || was_sent_before {
            return Ok(());
        }

        if let Some(veto) = veto_of_request(request, &self.old_requests, &self.allowed_dangers) {
            return Err(RequestRefusal::VetoedRequest(veto));
        }
        if self.is_same_control {
            return Ok(());
        }

        let old_step_changed = has_phrase_from(&self.old_name, "change")
            || has_phrase_from(&self.old_name, "edit")
            || self.old_requests.iter().any(names_a_change);
        let gains_token =
            request.is_page && has_token(request) && !self.old_requests.iter().any(has_token);
        if gains_token
            || self.gains_action(request)
            || (names_a_change(request) && !old_step_changed)
        {
            return Err(RequestRefusal::ActingLink);
        }
        Ok(())
    }

    fn gains_action(&self, request: &Signature) -> bool {
        let old_words = format!("{} {}", self.old_name, self.old_requests.iter().join(" "));
        let ends_in_switch = request
            .path
            .last()
            .is_some_and(|last| matches!(last.text.as_str(), "on" | "off"));
        request.is_page
            && (ends_in_switch || gains_phrase_from(&old_words, &request.to_string(), "acts"))
    }
}

fn names_a_change(request: &Signature) -> bool {
    has_phrase_from(&request.to_string(), "change")
}

fn has_token(request: &Signature) -> bool {
    request.parameters.iter().any(|parameter| {
        let key = parameter.key.to_lowercase();
        is_credential_name(&key) || FORGERY_TOKEN_KEYS.iter().any(|part| key.contains(part))
    })
}
