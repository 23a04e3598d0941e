//! Who may read, and who may act. The decision is a pure function of the request's head and its session.

use std::net::{IpAddr, SocketAddr};

use axum::http::{HeaderMap, Method, StatusCode};
use url::{Host, Url};

use super::problem::Problem;
use super::tokens::{Right, Token};
use crate::diagnostic::Diagnostic;
use crate::workspace::Workspace;

/// It is fixed when the daemon starts, so that no edit can leave an open port unguarded.
pub struct Access {
    /// The one with the most rights first.
    pub(super) tokens: Vec<Token>,
    /// No token is configured, so the server is on loopback, and is for this machine alone.
    is_local: bool,
    pub(super) public_url: Option<Url>,
    public_badges: bool,
}

impl Access {
    pub fn new(workspace: &Workspace, address: SocketAddr) -> Result<Self, Diagnostic> {
        let mut tokens = Token::configured(workspace)?;
        let is_local = tokens.is_empty();
        if is_local && !address.ip().is_loopback() {
            let error = Diagnostic::new(format!("others can reach {address}, and no token is set"));
            return Err(error.help(
                "add `server: {token: \"{{ secret.SKILLKEEPER_TOKEN }}\"}` to skillkeeper.yaml",
            ));
        }
        let server = &workspace.settings.server;
        if server.token.is_none() && address.ip().is_loopback() {
            tokens.insert(0, Token::of_owner(workspace)?);
        }
        Ok(Self {
            tokens,
            is_local,
            public_url: workspace.public_url()?,
            public_badges: server.public_badges,
        })
    }

    /// The token that was made for the owner, if none is configured.
    pub fn local_token(&self) -> Option<&Token> {
        if self.is_local {
            self.tokens.first()
        } else {
            None
        }
    }

    pub(super) fn token(&self, shown: &str) -> Option<&Token> {
        self.tokens.iter().find(|token| token.is(shown))
    }

    /// `session` is the right that the request has by its cookie.
    pub(super) fn admit(
        &self,
        method: &Method,
        path: &str,
        headers: &HeaderMap,
        session: Right,
    ) -> Result<Right, Problem> {
        let acts = !matches!(*method, Method::GET | Method::HEAD);
        self.refuse_other_sites(headers, acts)?;

        let bearer = header_text(headers, "authorization")
            .and_then(|value| value.split_once(' '))
            .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"))
            .and_then(|(_, shown)| self.token(shown));
        let right = bearer.map_or(Right::None, |token| token.right).max(session);
        match right {
            _ if self.is_open(path, acts) => Ok(right),
            Right::None => Err(Problem::new(
                StatusCode::UNAUTHORIZED,
                "send `Authorization: Bearer TOKEN`, with the token that `skillkeeper token` prints",
            )),
            Right::Read if acts => Err(Problem::new(
                StatusCode::FORBIDDEN,
                "this token may only read",
            )),
            _ => Ok(right),
        }
    }

    fn refuse_other_sites(&self, headers: &HeaderMap, acts: bool) -> Result<(), Problem> {
        let host = header_text(headers, "host").unwrap_or_default();
        // A name of someone else's that leads to loopback would make us part of their site.
        if self.is_local && !is_loopback(host) {
            let why = "use localhost, or set `server.token` to be reached by another name";
            return Err(Problem::new(StatusCode::FORBIDDEN, why));
        }

        let is_own = |origin: &str| {
            let public = self
                .public_url
                .as_ref()
                .map(|url| url.origin().ascii_serialization());
            origin
                .split_once("://")
                .is_some_and(|(_, rest)| rest == host)
                || public.as_deref() == Some(origin)
        };
        let is_cross_site = matches!(
            header_text(headers, "sec-fetch-site"),
            Some("cross-site" | "same-site")
        );
        if !header_text(headers, "origin").is_none_or(is_own) || (acts && is_cross_site) {
            return Err(Problem::new(
                StatusCode::FORBIDDEN,
                "another site may not use this one",
            ));
        }
        Ok(())
    }

    /// Whether the path needs no token.
    fn is_open(&self, path: &str, acts: bool) -> bool {
        match path.split('/').collect::<Vec<_>>()[..] {
            ["", "healthz" | "sign-in" | "sign-out"] | ["", "assets", _] => true,
            ["", "metrics"] => self.is_local,
            ["", "skills", _, "badge.svg"] => self.public_badges && !acts,
            _ => false,
        }
    }
}

fn header_text<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers
        .get(name)
        .map(|value| value.to_str().unwrap_or_default())
}

fn is_loopback(host: &str) -> bool {
    Url::parse(&format!("http://{host}")).is_ok_and(|url| match url.host() {
        Some(Host::Domain(name)) => name == "localhost",
        Some(Host::Ipv4(address)) => IpAddr::from(address).is_loopback(),
        Some(Host::Ipv6(address)) => IpAddr::from(address).is_loopback(),
        None => false,
    })
}

#[cfg(test)]
mod tests {
    use axum::http::header;

    use super::*;
    use crate::secret::Secret;

    fn token(text: &str, right: Right) -> Token {
        Token {
            secret: Secret::new(text),
            right,
        }
    }

    /// `request` is a method, a path, and headers after semicolons.
    fn status(access: &Access, request: &str) -> u16 {
        let mut parts = request.split("; ");
        let (method, path) = parts.next().unwrap().split_once(' ').unwrap();
        let mut headers = HeaderMap::new();
        for (name, value) in ["host: 127.0.0.1:7420"]
            .into_iter()
            .chain(parts)
            .filter_map(|header| header.split_once(": "))
        {
            headers.insert(
                header::HeaderName::try_from(name).unwrap(),
                value.parse().unwrap(),
            );
        }
        access
            .admit(&method.parse().unwrap(), path, &headers, Right::None)
            .map_or_else(|problem| problem.status.as_u16(), |_| 200)
    }

    #[test]
    fn by_default_only_the_owner_gets_in_and_only_from_this_machines_own_pages() {
        let tokens = vec![token("owners-token", Right::Act)];
        let access = Access {
            tokens,
            is_local: true,
            public_url: None,
            public_badges: false,
        };
        let strangers = [
            ("GET /", 401),
            ("GET /api/v1/runs", 401),
            ("POST /api", 401),
            ("GET /skills/job/badge.svg", 401),
            ("GET /healthz", 200),
            ("GET /metrics", 200),
            ("GET /metrics; host: rebound.test:7420", 403),
        ];
        for (request, wanted) in strangers {
            assert_eq!(status(&access, request), wanted, "{request}");
        }
        let owner = [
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
        for (request, wanted) in owner {
            let signed = format!("{request}; authorization: Bearer owners-token");
            assert_eq!(status(&access, &signed), wanted, "{request}");
        }
    }

    #[test]
    fn each_token_has_its_own_rights() {
        let tokens = vec![
            token("owners-token", Right::Act),
            token("guests-token", Right::Read),
        ];
        let public_url = "https://keeper.test".parse().ok();
        let access = Access {
            tokens,
            is_local: false,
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
                "POST /api; authorization: Bearer owners-token; origin: https://keeper.test",
                200,
            ),
            (
                "POST /api; authorization: Bearer owners-token; origin: https://other.test",
                403,
            ),
        ];
        for (request, wanted) in cases {
            assert_eq!(status(&access, request), wanted, "{request}");
        }
    }
}
