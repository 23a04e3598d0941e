//! Who may read, and who may act. The decision is a pure function of the request's head.

use std::net::{IpAddr, SocketAddr};

use axum::http::{HeaderMap, Method, StatusCode, header};
use serde::Serialize;
use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;
use url::{Host, Url};

use super::problem::Problem;
use crate::diagnostic::Diagnostic;
use crate::secret::Secret;
use crate::workspace::Workspace;

pub(super) const COOKIE: &str = "skillkeeper";
const SHORTEST_TOKEN: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Right {
    None,
    Read,
    Act,
}

/// It is fixed when the daemon starts, so that no edit can leave an open port unguarded.
#[derive(Default)]
pub struct Access {
    /// The pass of each token, and its right.
    passes: Vec<(String, Right)>,
    pub(super) public_url: Option<Url>,
    public_badges: bool,
}

impl Access {
    pub fn new(workspace: &Workspace, address: SocketAddr) -> Result<Self, Diagnostic> {
        let (settings, scope) = (&workspace.settings, workspace.scope());
        let mut passes = Vec::new();
        for (token, right) in
            [(&settings.server.token, Right::Act), (&settings.server.read_token, Right::Read)]
        {
            let pass =
                settings.resolve(token, |token| match scope.text(token)?.trim() {
                    short if short.len() < SHORTEST_TOKEN => Err(Diagnostic::new("this token is too short")
                        .help("make one with `openssl rand -hex 24`")),
                    token => Ok(pass_of(Secret::new(token).expose())),
                });
            passes.extend(pass?.map(|pass| (pass, right)));
        }
        if passes.is_empty() && !address.ip().is_loopback() {
            let error = Diagnostic::new(format!("others can reach {address}, and no token is set"));
            return Err(
                error.help("add `server: {token: \"{{ secret.SKILLKEEPER_TOKEN }}\"}` to skillkeeper.yaml")
            );
        }
        Ok(Self { passes, public_url: workspace.public_url()?, public_badges: settings.server.public_badges })
    }

    pub(super) fn has_tokens(&self) -> bool {
        !self.passes.is_empty()
    }

    pub(super) fn right_of(&self, pass: &str) -> Right {
        let fitting = self.passes.iter().filter(|(known, _)| known.as_bytes().ct_eq(pass.as_bytes()).into());
        fitting.map(|(_, right)| *right).max().unwrap_or(Right::None)
    }

    pub(super) fn admit(&self, method: &Method, path: &str, headers: &HeaderMap) -> Result<Right, Problem> {
        let text = |name: &str| headers.get(name).map(|value| value.to_str().unwrap_or_default());
        let refuse = |status, why: &str| Err(Problem::new(status, why));
        let (host, acts) = (text("host").unwrap_or_default(), !matches!(*method, Method::GET | Method::HEAD));
        // A name of someone else's that leads to loopback would make us part of their site.
        if !self.has_tokens() && !is_loopback(host) {
            return refuse(
                StatusCode::FORBIDDEN,
                "use localhost, or set `server.token` to be reached by another name",
            );
        }
        let is_own = |origin: &str| {
            let public = self.public_url.as_ref().map(|url| url.origin().ascii_serialization());
            origin.split_once("://").is_some_and(|(_, rest)| rest == host)
                || public.as_deref() == Some(origin)
        };
        if !text("origin").is_none_or(is_own)
            || (acts && matches!(text("sec-fetch-site"), Some("cross-site" | "same-site")))
        {
            return refuse(StatusCode::FORBIDDEN, "another site may not use this one");
        }

        let bearer = text("authorization")
            .and_then(|value| value.split_once(' '))
            .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"));
        let cookies = headers
            .get_all(header::COOKIE)
            .into_iter()
            .flat_map(|value| value.to_str())
            .flat_map(|value| value.split(';'));
        let passes = cookies
            .filter_map(|cookie| cookie.trim().strip_prefix(COOKIE)?.strip_prefix('='))
            .map(String::from);
        let shown =
            passes.chain(bearer.map(|(_, token)| pass_of(token))).map(|pass| self.right_of(&pass)).max();
        let right = if self.has_tokens() { shown.unwrap_or(Right::None) } else { Right::Act };
        let is_open = matches!(path, "/healthz" | "/sign-in" | "/sign-out") || path.starts_with("/assets/");
        let is_badge = self.public_badges
            && !acts
            && matches!(path.split('/').collect::<Vec<_>>()[..], ["", "skills", _, "badge.svg"]);
        match right {
            _ if is_open || is_badge => Ok(right),
            Right::None => {
                refuse(StatusCode::UNAUTHORIZED, "send the server's token as `Authorization: Bearer TOKEN`")
            }
            Right::Read if acts => refuse(StatusCode::FORBIDDEN, "this token may only read"),
            _ => Ok(right),
        }
    }
}

/// What a browser keeps in place of the token.
pub(super) fn pass_of(token: &str) -> String {
    hex::encode(Sha256::digest(token.trim()))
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
    use super::*;

    /// `request` is a method, a path, and headers after semicolons.
    fn status(access: &Access, request: &str) -> u16 {
        let mut parts = request.split("; ");
        let (method, path) = parts.next().unwrap().split_once(' ').unwrap();
        let mut headers = HeaderMap::new();
        for (name, value) in
            ["host: 127.0.0.1:7420"].into_iter().chain(parts).filter_map(|header| header.split_once(": "))
        {
            headers.insert(header::HeaderName::try_from(name).unwrap(), value.parse().unwrap());
        }
        access
            .admit(&method.parse().unwrap(), path, &headers)
            .map_or_else(|problem| problem.status.as_u16(), |_| 200)
    }

    #[test]
    fn with_no_token_only_this_machines_own_pages_and_programs_get_in() {
        let cases = [
            ("POST /api", 200),
            ("POST /api; host: localhost:9; origin: http://localhost:9; sec-fetch-site: same-origin", 200),
            ("GET /; host: [::1]:7420; sec-fetch-site: cross-site", 200),
            ("GET /; host: rebound.test:7420", 403),
            ("GET /; host: localhost.rebound.test", 403),
            ("GET /api; origin: https://other.test", 403),
            ("POST /api; origin: http://127.0.0.1:8080", 403),
            ("POST /api; origin: null", 403),
            ("POST /api; sec-fetch-site: cross-site", 403),
        ];
        for (request, wanted) in cases {
            assert_eq!(status(&Access::default(), request), wanted, "{request}");
        }
    }

    #[test]
    fn each_token_has_its_own_rights() {
        let passes = vec![(pass_of("owner"), Right::Act), (pass_of("guest"), Right::Read)];
        let access = Access { passes, public_url: "https://keeper.test".parse().ok(), public_badges: true };
        let signed_in =
            format!("POST /api; origin: https://keeper.test; cookie: a=b;{COOKIE}={}", pass_of("owner"));
        let cases = [
            ("GET /", 401),
            ("GET /metrics; authorization: Bearer wrong", 401),
            ("GET /api/v1/evidence/run/badge.svg", 401),
            ("GET /healthz; host: keeper.test", 200),
            ("GET /skills/shop%2Fcart/badge.svg", 200),
            ("GET /metrics; authorization: bearer guest", 200),
            ("POST /api; authorization: Bearer guest", 403),
            ("POST /api; authorization: Bearer owner", 200),
            ("POST /api; authorization: Bearer owner; origin: https://other.test", 403),
            (&signed_in, 200),
        ];
        for (request, wanted) in cases {
            assert_eq!(status(&access, request), wanted, "{request}");
        }
    }
}
