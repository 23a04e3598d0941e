//! The sessions of people who have signed in to the dashboard.
//!
//! A browser sends a host's cookies to all of its ports, so another user's server on this machine
//! can receive ours. A session therefore works only for the user of the machine who started it.

use std::time::Duration;

use axum::http::{HeaderMap, header};

use super::access::AccessPolicy;
use super::peer::Peer;
use super::tokens::{AccessLevel, Token, random_secret};
use crate::clock;
use crate::records::{DashboardSession, Records};
use crate::store::{Batch, StoreError};

const SESSION_LIFETIME: Duration = Duration::from_hours(30 * 24);

/// Starts, finds and ends the sessions of one client.
pub struct Sessions<'a> {
    access: &'a AccessPolicy,
    records: Records<'a>,
    peer: &'a Peer,
}

impl<'a> Sessions<'a> {
    pub fn new(access: &'a AccessPolicy, records: Records<'a>, peer: &'a Peer) -> Self {
        Self {
            access,
            records,
            peer,
        }
    }

    /// Starts a session with a token's access level, and returns the `Set-Cookie` header for it.
    pub async fn start(&self, token: &Token, headers: &HeaderMap) -> Result<String, StoreError> {
        let cookie = random_secret();
        let session = DashboardSession {
            expires_at: clock::now() + SESSION_LIFETIME,
        };

        let id = self.session_id(token, &cookie).await;
        self.records.dashboard_sessions().put(&id, &session).await?;
        Ok(self.set_cookie_header(headers, &cookie, SESSION_LIFETIME))
    }

    /// Returns the access level of a request's session.
    ///
    /// A session has no access once it has expired, or once its token has been replaced.
    pub async fn access_level(&self, headers: &HeaderMap) -> Result<AccessLevel, StoreError> {
        let Some(cookie) = self.find_cookie(headers) else {
            return Ok(AccessLevel::None);
        };

        for token in self.access.tokens() {
            let id = self.session_id(token, cookie).await;
            let session = self.records.dashboard_sessions().get(&id).await?;
            if session.is_some_and(|session| session.expires_at > clock::now()) {
                return Ok(token.level);
            }
        }
        Ok(AccessLevel::None)
    }

    /// Ends a request's session, and returns the `Set-Cookie` header that removes its cookie.
    pub async fn end(&self, headers: &HeaderMap) -> Result<String, StoreError> {
        if let Some(cookie) = self.find_cookie(headers) {
            // The cookie does not say which token it was made with.
            let mut batch = Batch::default();
            for token in self.access.tokens() {
                batch.delete::<DashboardSession>(&self.session_id(token, cookie).await);
            }
            self.records.commit(batch).await?;
        }
        Ok(self.set_cookie_header(headers, "", Duration::ZERO))
    }

    /// Returns the id under which a session is stored. It changes with the token and the user.
    async fn session_id(&self, token: &Token, cookie: &str) -> String {
        let user = match self.peer.local_user().await {
            Some(id) => id.to_string(),
            None => "remote".to_owned(),
        };
        token.sign("session", &format!("{user} {cookie}"))
    }

    /// Returns the name of the session cookie.
    ///
    /// Browsers share cookies between ports, so each daemon on a machine needs its own name, even if
    /// they have the same token.
    fn cookie_name(&self, headers: &HeaderMap) -> String {
        let signature = match self.access.tokens().first() {
            Some(token) => token.sign("cookie", &self.access.public_port(headers)),
            None => String::new(),
        };
        format!("skillkeeper-{signature:.8}")
    }

    /// Returns the value of the session cookie in a request's headers.
    fn find_cookie<'h>(&self, headers: &'h HeaderMap) -> Option<&'h str> {
        let prefix = format!("{}=", self.cookie_name(headers));
        headers
            .get_all(header::COOKIE)
            .into_iter()
            .filter_map(|header| header.to_str().ok())
            .flat_map(|header| header.split(';'))
            .find_map(|cookie| cookie.trim().strip_prefix(&prefix))
    }

    fn set_cookie_header(&self, headers: &HeaderMap, value: &str, lifetime: Duration) -> String {
        let name = self.cookie_name(headers);
        let max_age = lifetime.as_secs();

        let mut header =
            format!("{name}={value}; Max-Age={max_age}; Path=/; HttpOnly; SameSite=Lax");
        if self.access.is_served_over_https() {
            header.push_str("; Secure");
        }
        header
    }
}
