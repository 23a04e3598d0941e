//! The ways in which a model call can fail, and how providers' errors map to them.

use std::time::Duration;

use genai::webc;
use reqwest::header::{HeaderMap, RETRY_AFTER};
use serde_json::Value;

use crate::clock;
use crate::diagnostic::{quoted, root_cause};
use crate::outcome::Cause;
use crate::store::StoreError;

/// Why a model gave no usable reply.
#[derive(Debug, thiserror::Error)]
pub enum ModelError {
    /// A network failure, timeout, rate limit or server error. A retry may succeed.
    #[error("the model is out of reach: {why}")]
    Unreachable {
        why: String,
        retry_after: Option<Duration>,
    },

    #[error("the model's account is out of quota: {0}")]
    OutOfQuota(String),

    #[error("the model's server refused the request: {0}; check `model` in healing/policy.yaml")]
    Refused(String),

    #[error("the model's replies made no sense: {0}")]
    InvalidReply(String),

    /// A limit was reached. The text is its key under `budget` and its value, as in `usd: 5`.
    #[error("it reached the budget's limit of `{0}`")]
    OverBudget(String),

    #[error(transparent)]
    Store(#[from] StoreError),
}

impl ModelError {
    /// Returns the cause if the failure is on our side, and so says nothing of a skill or its site.
    pub fn cause(&self) -> Option<Cause> {
        match self {
            Self::Unreachable { .. } | Self::OutOfQuota(_) => Some(Cause::Offline),
            Self::Refused(_) => Some(Cause::Config),
            Self::Store(_) => Some(Cause::Store),
            Self::InvalidReply(_) | Self::OverBudget(_) => None,
        }
    }

    /// Classifies an HTTP error response from a model's server.
    pub(super) fn from_response(status: u16, body: &str, headers: &HeaderMap) -> Self {
        let json: Value = serde_json::from_str(body).unwrap_or_default();
        let error = &json["error"];
        let message = error["message"].as_str().or(error.as_str()).unwrap_or(body);
        let why = format!("{status}, {}", quoted(message));

        if status == 402 || is_out_of_quota(error) {
            return Self::OutOfQuota(why);
        }
        match status {
            408 | 409 | 429 | 500.. => Self::Unreachable {
                why,
                retry_after: requested_delay(error, headers),
            },
            _ => Self::Refused(why),
        }
    }
}

/// The messages of `genai`'s errors contain the whole prompt, so only their causes are kept.
impl From<genai::Error> for ModelError {
    fn from(error: genai::Error) -> Self {
        match error {
            genai::Error::WebModelCall { webc_error, .. } => match webc_error {
                webc::Error::ResponseFailedStatus {
                    status,
                    body,
                    headers,
                } => Self::from_response(status.as_u16(), &body, &headers),
                webc::Error::Reqwest(error) => Self::Unreachable {
                    why: root_cause(&error),
                    retry_after: None,
                },
                _ => Self::InvalidReply("the server's reply is not JSON; check `base_url`".into()),
            },
            genai::Error::ChatResponseGeneration { cause, .. } => {
                Self::InvalidReply(quoted(&cause))
            }
            other => Self::Refused(quoted(&other.to_string())),
        }
    }
}

/// Returns whether a response's `error` object says that the account has no money left.
fn is_out_of_quota(error: &Value) -> bool {
    // OpenAI and Anthropic answer 429 for an empty account too, so the status is not enough.
    let codes = [
        &error["code"],
        &error["type"],
        &error["details"]["error_code"],
    ];
    let has_quota_code = codes
        .into_iter()
        .any(|code| code == "insufficient_quota" || code == "enforced_spend_limit_reached");

    // Anthropic gives an empty balance the code of a bad request, so only the message shows it.
    let message = error["message"].as_str().unwrap_or_default();
    has_quota_code || message.contains("credit balance is too low")
}

/// Returns how long the server asks us to wait before a retry.
fn requested_delay(error: &Value, headers: &HeaderMap) -> Option<Duration> {
    if let Some(header) = headers.get(RETRY_AFTER)
        && let Ok(delay) = header.to_str()
    {
        return clock::retry_after(delay, clock::now());
    }

    // Gemini states its delay in the body.
    let details = error["details"].as_array()?;
    let seconds = details
        .iter()
        .find_map(|detail| detail["retryDelay"].as_str()?.strip_suffix('s'))?;
    clock::retry_after(seconds, clock::now())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_delay_is_seconds_or_a_date() {
        let now: clock::Time = "2031-03-09T10:00:00Z".parse().unwrap();
        let cases = [
            ("7", Some(7000)),
            ("0.5", Some(500)),
            ("Sun, 09 Mar 2031 10:00:30 GMT", Some(30_000)),
            ("Sun, 09 Mar 2031 09:00:00 GMT", Some(0)),
            ("-1", None),
            ("soon", None),
        ];
        for (text, millis) in cases {
            assert_eq!(
                clock::retry_after(text, now),
                millis.map(Duration::from_millis),
                "{text}"
            );
        }
    }

    #[test]
    fn a_rate_limit_is_waited_out_and_an_empty_account_is_not() {
        let limited =
            r#"{"error": {"message": "slow down", "details": [{}, {"retryDelay": "12s"}]}}"#;
        let ModelError::Unreachable { retry_after, .. } =
            ModelError::from_response(429, limited, &HeaderMap::new())
        else {
            panic!("a rate limit should be retried")
        };
        assert_eq!(retry_after, Some(Duration::from_secs(12)));

        for empty in [
            r#"{"error": {"code": "insufficient_quota"}}"#,
            r#"{"error": {"type": "insufficient_quota", "code": "credit_balance_exhausted"}}"#,
            r#"{"error": {"details": {"error_code": "enforced_spend_limit_reached"}}}"#,
        ] {
            assert!(
                matches!(
                    ModelError::from_response(429, empty, &HeaderMap::new()),
                    ModelError::OutOfQuota(_)
                ),
                "{empty}"
            );
        }

        let no_credit = r#"{"error": {"type": "invalid_request_error", "message": "Your credit balance is too low."}}"#;
        assert!(matches!(
            ModelError::from_response(400, no_credit, &HeaderMap::new()),
            ModelError::OutOfQuota(_)
        ));
    }
}
