//! Why a model gave no reply.

use std::time::Duration;

use genai::webc;
use reqwest::header::{HeaderMap, RETRY_AFTER};
use serde_json::Value;

use crate::clock;
use crate::diagnostic::quoted;
use crate::outcome::Cause;
use crate::store::StoreError;

#[derive(Debug, thiserror::Error)]
pub enum ModelError {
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
    Nonsense(String),
    /// It names the key of `budget`, and its value.
    #[error("it reached the budget's limit of `{0}`")]
    Spent(String),
    #[error(transparent)]
    Store(#[from] StoreError),
}

impl ModelError {
    /// For trouble on our side, which says nothing of a skill or its site.
    pub fn cause(&self) -> Option<Cause> {
        match self {
            Self::Unreachable { .. } | Self::OutOfQuota(_) => Some(Cause::Offline),
            Self::Refused(_) => Some(Cause::Config),
            Self::Store(_) => Some(Cause::Store),
            Self::Nonsense(_) | Self::Spent(_) => None,
        }
    }
}

/// The crate's own messages hold the whole prompt, so only their causes are kept.
impl From<genai::Error> for ModelError {
    fn from(error: genai::Error) -> Self {
        match error {
            genai::Error::WebModelCall { webc_error, .. } => match webc_error {
                webc::Error::ResponseFailedStatus {
                    status,
                    body,
                    headers,
                } => answered(status.as_u16(), &body, &headers),
                webc::Error::Reqwest(error) => Self::Unreachable {
                    why: crate::diagnostic::root_cause(&error),
                    retry_after: None,
                },
                _ => Self::Nonsense("the server's reply is not JSON; check `base_url`".into()),
            },
            genai::Error::ChatResponseGeneration { cause, .. } => Self::Nonsense(quoted(&cause)),
            other => Self::Refused(quoted(&other.to_string())),
        }
    }
}

pub(super) fn answered(status: u16, body: &str, headers: &HeaderMap) -> ModelError {
    let reply: Value = serde_json::from_str(body).unwrap_or_default();
    let error = &reply["error"];
    let why = format!(
        "{status}, {}",
        quoted(error["message"].as_str().or(error.as_str()).unwrap_or(body))
    );
    // OpenAI and Anthropic answer 429 for an empty account too.
    let is_spent = [
        &error["code"],
        &error["type"],
        &error["details"]["error_code"],
    ]
    .into_iter()
    .any(|code| code == "insufficient_quota" || code == "enforced_spend_limit_reached");
    // Anthropic gives an empty balance the code of a bad request, so only its words tell.
    let is_out_of_credit = error["message"]
        .as_str()
        .is_some_and(|message| message.contains("credit balance is too low"));
    match status {
        _ if status == 402 || is_spent || is_out_of_credit => ModelError::OutOfQuota(why),
        408 | 409 | 429 | 500.. => {
            let header = headers
                .get(RETRY_AFTER)
                .and_then(|value| value.to_str().ok());
            // Gemini states its delay in the body.
            let mut details = error["details"].as_array().into_iter().flatten();
            let stated = header
                .or_else(|| details.find_map(|it| it["retryDelay"].as_str()?.strip_suffix('s')));
            ModelError::Unreachable {
                why,
                retry_after: stated.and_then(|text| clock::retry_after(text, clock::now())),
            }
        }
        _ => ModelError::Refused(why),
    }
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
        let ModelError::Unreachable { retry_after, .. } = answered(429, limited, &HeaderMap::new())
        else {
            panic!()
        };
        assert_eq!(retry_after, Some(Duration::from_secs(12)));
        for empty in [
            r#"{"error": {"code": "insufficient_quota"}}"#,
            r#"{"error": {"type": "insufficient_quota", "code": "credit_balance_exhausted"}}"#,
            r#"{"error": {"details": {"error_code": "enforced_spend_limit_reached"}}}"#,
        ] {
            assert!(
                matches!(
                    answered(429, empty, &HeaderMap::new()),
                    ModelError::OutOfQuota(_)
                ),
                "{empty}"
            );
        }
        let no_credit = r#"{"error": {"type": "invalid_request_error", "message": "Your credit balance is too low."}}"#;
        assert!(matches!(
            answered(400, no_credit, &HeaderMap::new()),
            ModelError::OutOfQuota(_)
        ));
    }
}
