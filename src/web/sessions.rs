//! The sessions of people who have signed in to the dashboard.

use std::time::Duration;

use axum::http::{HeaderMap, header};

use super::Access;
use super::tokens::{Right, Token, random_secret};
use crate::clock;
use crate::pipeline::DashboardSession;
use crate::store::{Batch, Store, StoreError};

const LIFETIME: Duration = Duration::from_hours(30 * 24);

pub struct Sessions<'a> {
    pub access: &'a Access,
    pub store: &'a Store,
}

impl Sessions<'_> {
    /// Starts a session with a token's right, and gives the `Set-Cookie` header for it.
    pub async fn start(&self, token: &Token) -> Result<String, StoreError> {
        let cookie = random_secret();
        let session = DashboardSession {
            expires_at: clock::now() + LIFETIME,
        };
        self.store
            .put(&session_id(token, &cookie), &session)
            .await?;
        Ok(self.set_cookie(&cookie, LIFETIME))
    }

    /// The right of the request's session. One whose token has been replaced has none.
    pub async fn right_of(&self, headers: &HeaderMap) -> Result<Right, StoreError> {
        let Some(cookie) = self.cookie_in(headers) else {
            return Ok(Right::None);
        };
        for token in &self.access.tokens {
            let session = self
                .store
                .value::<DashboardSession>(&session_id(token, cookie))
                .await?;
            if session.is_some_and(|session| session.expires_at > clock::now()) {
                return Ok(token.right);
            }
        }
        Ok(Right::None)
    }

    /// Ends the request's session, and gives the `Set-Cookie` header that removes its cookie.
    pub async fn end(&self, headers: &HeaderMap) -> Result<String, StoreError> {
        if let Some(cookie) = self.cookie_in(headers) {
            let mut batch = Batch::default();
            for token in &self.access.tokens {
                batch.delete::<DashboardSession>(&session_id(token, cookie));
            }
            self.store.commit(batch).await?;
        }
        Ok(self.set_cookie("", Duration::ZERO))
    }

    /// Browsers share cookies between ports, so each workspace on a machine needs a name of its own.
    fn cookie_name(&self) -> String {
        let signature = self
            .access
            .tokens
            .first()
            .map(|token| token.sign("cookie", "name"))
            .unwrap_or_default();
        format!("skillkeeper-{signature:.8}")
    }

    fn cookie_in<'h>(&self, headers: &'h HeaderMap) -> Option<&'h str> {
        let name = self.cookie_name();
        let lines = headers
            .get_all(header::COOKIE)
            .into_iter()
            .filter_map(|line| line.to_str().ok());
        lines
            .flat_map(|line| line.split(';'))
            .find_map(|pair| pair.trim().strip_prefix(&name)?.strip_prefix('='))
    }

    fn set_cookie(&self, value: &str, lifetime: Duration) -> String {
        let is_https = self
            .access
            .public_url
            .as_ref()
            .is_some_and(|url| url.scheme() == "https");
        let secure = if is_https { "; Secure" } else { "" };
        format!(
            "{}={value}; Max-Age={}; Path=/; HttpOnly; SameSite=Lax{secure}",
            self.cookie_name(),
            lifetime.as_secs()
        )
    }
}

fn session_id(token: &Token, cookie: &str) -> String {
    token.sign("session", cookie)
}
