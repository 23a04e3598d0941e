//! Decides who may read, and who may act.
//!
//! The decision is a pure function of a request's method, path, headers and session.

use std::net::SocketAddr;

use axum::http::{HeaderMap, Method, StatusCode};
use url::{Host, Url};

use super::tokens::{AccessLevel, Token};
use crate::clock::Time;
use crate::diagnostic::Diagnostic;
use crate::web::problem::Problem;
use crate::workspace::Workspace;

/// A job's downloads keep their tokens, so they are only for those who may run a job.
const DOWNLOADS_PATH: &str = "/api/v1/downloads/";

/// The server's rules of access.
///
/// They are fixed when the daemon starts, so that no edit can leave an open port unprotected.
pub struct AccessPolicy {
    /// The token with the highest access level comes first.
    tokens: Vec<Token>,

    /// No token is configured, so the server is on loopback, and is for this machine alone.
    is_local_only: bool,

    public_url: Option<Url>,

    public_badges: bool,
}

impl AccessPolicy {
    /// Reads the rules for a server at `address`. Any address but loopback requires a token.
    pub fn new(workspace: &Workspace, address: SocketAddr) -> Result<Self, Diagnostic> {
        let mut tokens = Token::configured(workspace)?;
        let is_local_only = tokens.is_empty();
        let is_on_loopback = address.ip().is_loopback();

        if is_local_only && !is_on_loopback {
            let error = Diagnostic::new(format!("others can reach {address}, and no token is set"));
            return Err(error.help(
                "add `server: {token: \"{{ secret.SKILLKEEPER_TOKEN }}\"}` to skillkeeper.yaml",
            ));
        }

        // Other users of this machine can reach loopback, so the owner needs a token there too.
        let server = &workspace.settings.server;
        if server.token.is_none() && is_on_loopback {
            tokens.insert(0, Token::of_owner(workspace)?);
        }

        Ok(Self {
            tokens,
            is_local_only,
            public_url: workspace.public_url()?,
            public_badges: server.public_badges,
        })
    }

    /// Returns the token that was generated for the owner, if no token is configured.
    pub fn local_token(&self) -> Option<&Token> {
        if self.is_local_only {
            self.tokens.first()
        } else {
            None
        }
    }

    pub(super) fn tokens(&self) -> &[Token] {
        &self.tokens
    }

    /// Returns the token that a caller presented, if it is one of the server's.
    pub(in crate::web) fn find_token(&self, presented: &str) -> Option<&Token> {
        self.tokens.iter().find(|token| token.matches(presented))
    }

    /// Returns the token that signed the code of a sign-in link, unless the link has expired.
    pub(in crate::web) fn find_token_for_link(&self, code: &str, now: Time) -> Option<&Token> {
        self.tokens
            .iter()
            .find(|token| token.accepts_link_code(code, now))
    }

    /// Returns the origin at which a browser should keep its session, if that is not the request's.
    ///
    /// A browser sends the cookies of `localhost` to every port, and so to the servers of other
    /// users. Where we cannot tell users apart, the session gets a host name that they cannot guess.
    pub(in crate::web) fn private_origin(
        &self,
        token: &Token,
        headers: &HeaderMap,
    ) -> Option<String> {
        // A proxy may put its own upstream address in `Host`.
        let has_public_name = self
            .public_url
            .as_ref()
            .is_some_and(|url| !is_loopback(url.authority()));
        if has_public_name || !is_loopback(host_of(headers)) {
            return None;
        }

        let private_host = format!("{:.32}.localhost", token.sign("host", "name"));
        let mut url = Url::parse(&format!("http://{}", host_of(headers))).ok()?;
        if url.host_str() == Some(&private_host) {
            return None;
        }
        url.set_host(Some(&private_host)).ok()?;
        Some(url.origin().ascii_serialization())
    }

    /// Returns the port at which a browser reaches this server, as text. It is empty for the usual one.
    pub(super) fn public_port(&self, headers: &HeaderMap) -> String {
        // Behind a proxy, `Host` may name whichever of several servers got the request.
        let url = self
            .public_url
            .clone()
            .or_else(|| Url::parse(&format!("http://{}", host_of(headers))).ok());
        url.and_then(|url| url.port())
            .map(|port| port.to_string())
            .unwrap_or_default()
    }

    pub(super) fn is_served_over_https(&self) -> bool {
        self.public_url
            .as_ref()
            .is_some_and(|url| url.scheme() == "https")
    }

    /// Returns the caller's access level, or the reason to refuse the request.
    ///
    /// `session_level` is the level that the request has through its cookie.
    pub(in crate::web) fn authorize(
        &self,
        method: &Method,
        path: &str,
        headers: &HeaderMap,
        session_level: AccessLevel,
    ) -> Result<AccessLevel, Problem> {
        self.check_host(headers)?;
        self.check_origin(method, headers)?;

        let level = self.bearer_level(headers).max(session_level);
        if self.is_public(method, path) {
            return Ok(level);
        }

        match level {
            AccessLevel::None => Err(Problem::new(
                StatusCode::UNAUTHORIZED,
                "`skillkeeper token` prints a token; send it in the `Authorization` header, after the word `Bearer`",
            )),
            AccessLevel::Read if !is_read_only(method) => {
                Err(Problem::forbidden("this token may only read"))
            }
            AccessLevel::Read if path.starts_with(DOWNLOADS_PATH) => {
                Err(Problem::forbidden("this token may not read downloads"))
            }
            AccessLevel::Read | AccessLevel::Act => Ok(level),
        }
    }

    /// Prevents DNS rebinding, in which another site points its own name at loopback, so that a
    /// browser takes this server for a part of that site.
    fn check_host(&self, headers: &HeaderMap) -> Result<(), Problem> {
        if self.is_local_only && !is_loopback(host_of(headers)) {
            return Err(Problem::forbidden(
                "use localhost, or set `server.token` to be reached by another name",
            ));
        }
        Ok(())
    }

    /// Refuses the requests that another site makes a browser send, other than following a link.
    fn check_origin(&self, method: &Method, headers: &HeaderMap) -> Result<(), Problem> {
        let has_foreign_origin = header_text(headers, "origin")
            .is_some_and(|origin| !self.is_own_origin(origin, host_of(headers)));

        // "same-site" covers other ports and sibling subdomains, which are not this server.
        let is_from_other_site = matches!(
            header_text(headers, "sec-fetch-site"),
            Some("cross-site" | "same-site")
        );

        if has_foreign_origin || (is_from_other_site && !is_read_only(method)) {
            return Err(Problem::forbidden("another site may not use this one"));
        }
        Ok(())
    }

    /// Returns whether `origin` is the host that the request was sent to, or the public URL's.
    fn is_own_origin(&self, origin: &str, host: &str) -> bool {
        if let Some((_scheme, origin_host)) = origin.split_once("://")
            && origin_host == host
        {
            return true;
        }
        self.public_url
            .as_ref()
            .is_some_and(|url| url.origin().ascii_serialization() == origin)
    }

    /// Returns the access level of the token in the `Authorization` header.
    fn bearer_level(&self, headers: &HeaderMap) -> AccessLevel {
        if let Some(authorization) = header_text(headers, "authorization")
            && let Some((scheme, presented)) = authorization.split_once(' ')
            && scheme.eq_ignore_ascii_case("bearer")
            && let Some(token) = self.find_token(presented)
        {
            return token.level;
        }
        AccessLevel::None
    }

    /// Returns whether a request needs no token.
    fn is_public(&self, method: &Method, path: &str) -> bool {
        let Some(path) = path.strip_prefix('/') else {
            return false;
        };

        let segments: Vec<&str> = path.split('/').collect();
        match segments[..] {
            ["healthz" | "sign-in" | "sign-out"] | ["assets", _] => true,
            ["metrics"] => self.is_local_only,
            ["skills", _, "badge.svg"] => self.public_badges && is_read_only(method),
            _ => false,
        }
    }
}

fn is_read_only(method: &Method) -> bool {
    matches!(*method, Method::GET | Method::HEAD)
}

/// Returns a header's value. One that is not ASCII counts as empty, and not as absent.
fn header_text<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    let value = headers.get(name)?;
    Some(value.to_str().unwrap_or_default())
}

fn host_of(headers: &HeaderMap) -> &str {
    header_text(headers, "host").unwrap_or_default()
}

/// Returns whether the value of a `Host` header, which may have a port, names loopback.
fn is_loopback(host: &str) -> bool {
    let Ok(url) = Url::parse(&format!("http://{host}")) else {
        return false;
    };
    match url.host() {
        Some(Host::Domain(name)) => name == "localhost" || name.ends_with(".localhost"),
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    }
}

#[cfg(test)]
mod tests {
    use axum::http::HeaderName;

    use super::*;
    use crate::secret::Secret;

    fn token(text: &str, level: AccessLevel) -> Token {
        Token {
            secret: Secret::new(text),
            level,
        }
    }

    /// Returns the status for a request that is written as `METHOD /path; header: value; …`.
    fn status_of(access: &AccessPolicy, request: &str) -> u16 {
        let mut parts = request.split("; ");
        let (method, path) = parts.next().unwrap().split_once(' ').unwrap();

        let mut headers = HeaderMap::new();
        headers.insert("host", "127.0.0.1:7420".parse().unwrap());
        for header in parts {
            let (name, value) = header.split_once(": ").unwrap();
            headers.insert(HeaderName::try_from(name).unwrap(), value.parse().unwrap());
        }

        match access.authorize(&method.parse().unwrap(), path, &headers, AccessLevel::None) {
            Ok(_) => 200,
            Err(problem) => problem.status.as_u16(),
        }
    }

    #[test]
    fn by_default_only_the_owner_gets_in_and_only_from_this_machines_own_pages() {
        let tokens = vec![token("owners-token", AccessLevel::Act)];
        let access = AccessPolicy {
            tokens,
            is_local_only: true,
            public_url: None,
            public_badges: false,
        };

        let without_token = [
            ("GET /", 401),
            ("GET /api/v1/runs", 401),
            ("POST /api", 401),
            ("GET /skills/job/badge.svg", 401),
            ("GET /healthz", 200),
            ("GET /metrics", 200),
            ("GET /metrics; host: rebound.test:7420", 403),
        ];
        for (request, expected) in without_token {
            assert_eq!(status_of(&access, request), expected, "{request}");
        }

        let with_token = [
            ("POST /api", 200),
            (
                "POST /api; host: localhost:9; origin: http://localhost:9; sec-fetch-site: same-origin",
                200,
            ),
            ("GET /; host: [::1]:7420; sec-fetch-site: cross-site", 200),
            ("GET /; host: rebound.test:7420", 403),
            ("GET /; host: localhost.rebound.test", 403),
            ("GET /api; origin: https://other.test", 403),
            ("POST /api; origin: http://127.0.0.1:8080", 403),
            ("POST /api; origin: null", 403),
            ("POST /api; sec-fetch-site: cross-site", 403),
        ];
        for (request, expected) in with_token {
            let authorized = format!("{request}; authorization: Bearer owners-token");
            assert_eq!(status_of(&access, &authorized), expected, "{request}");
        }
    }

    #[test]
    fn a_session_on_loopback_can_move_to_a_host_that_only_its_tokens_holders_know() {
        let owner = token("owners-token", AccessLevel::Act);
        let guest = token("guests-token", AccessLevel::Read);
        let mut access = AccessPolicy {
            tokens: vec![owner.clone(), guest.clone()],
            is_local_only: true,
            public_url: None,
            public_badges: false,
        };
        let origin_for = |access: &AccessPolicy, token: &Token, host: &str| {
            let mut headers = HeaderMap::new();
            headers.insert("host", host.parse().unwrap());
            access.private_origin(token, &headers)
        };

        let origin = origin_for(&access, &owner, "127.0.0.1:7420").unwrap();
        let host = origin.strip_prefix("http://").unwrap();
        assert_eq!(host.strip_suffix(".localhost:7420").unwrap().len(), 32);
        assert_eq!(
            status_of(&access, &format!("GET /sign-in; host: {host}")),
            200
        );

        assert_eq!(
            origin_for(&access, &owner, "guessed.localhost:7420").unwrap(),
            origin
        );
        assert_ne!(
            origin_for(&access, &guest, "localhost:7420").unwrap(),
            origin
        );
        assert_eq!(origin_for(&access, &owner, host), None);
        assert_eq!(origin_for(&access, &owner, "keeper.test"), None);

        access.public_url = "https://keeper.test".parse().ok();
        assert_eq!(origin_for(&access, &owner, "127.0.0.1:7420"), None);
    }

    #[test]
    fn each_token_has_its_own_access_level() {
        let tokens = vec![
            token("owners-token", AccessLevel::Act),
            token("guests-token", AccessLevel::Read),
        ];
        let public_url = "https://keeper.test".parse().ok();
        let access = AccessPolicy {
            tokens,
            is_local_only: false,
            public_url,
            public_badges: true,
        };

        let cases = [
            ("GET /", 401),
            ("GET /metrics; authorization: Bearer wrong", 401),
            ("GET /api/v1/evidence/run/badge.svg", 401),
            ("GET /healthz; host: keeper.test", 200),
            ("GET /skills/shop%2Fcart/badge.svg", 200),
            ("GET /metrics; authorization: bearer guests-token", 200),
            ("POST /api; authorization: Bearer guests-token", 403),
            (
                "GET /api/v1/downloads/run/a.csv; authorization: Bearer guests-token",
                403,
            ),
            (
                "POST /api; authorization: Bearer owners-token; origin: https://keeper.test",
                200,
            ),
            (
                "POST /api; authorization: Bearer owners-token; origin: https://other.test",
                403,
            ),
        ];
        for (request, expected) in cases {
            assert_eq!(status_of(&access, request), expected, "{request}");
        }
    }
}
