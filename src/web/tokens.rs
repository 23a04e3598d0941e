//! The tokens that give access to the dashboard and the API, and the links that sign in with one.

use std::io::{self, Write};
use std::time::Duration;

use hmac::{Hmac, KeyInit, Mac};
use serde::Serialize;
use sha2::Sha256;
use subtle::ConstantTimeEq;

use crate::clock::Time;
use crate::diagnostic::{Diagnostic, Located};
use crate::secret::Secret;
use crate::store::StateDir;
use crate::template::Template;
use crate::workspace::Workspace;

const MIN_TOKEN_LENGTH: usize = 16;
const TOKEN_FILE: &str = "api-token";
/// A link is printed to logs and terminals, so it does not last.
pub const LINK_LIFETIME: Duration = Duration::from_mins(10);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Right {
    None,
    Read,
    Act,
}

#[derive(Clone)]
pub struct Token {
    pub secret: Secret,
    pub right: Right,
}

impl Token {
    /// `server.token` and `server.read_token`, as far as they are set.
    pub fn configured(workspace: &Workspace) -> Result<Vec<Self>, Diagnostic> {
        let server = &workspace.settings.server;
        let read = |setting: &Option<Located<Template>>, right| {
            workspace.settings.resolve(setting, |template| {
                let text = workspace.scope().text(template)?;
                if text.trim().len() < MIN_TOKEN_LENGTH {
                    return Err(Diagnostic::new("this token is too short")
                        .help("make one with `openssl rand -hex 24`"));
                }
                Ok(Self {
                    secret: Secret::new(text.trim()),
                    right,
                })
            })
        };
        let tokens = [
            read(&server.token, Right::Act)?,
            read(&server.read_token, Right::Read)?,
        ];
        Ok(tokens.into_iter().flatten().collect())
    }

    /// The token of whoever owns the workspace: `server.token`, or else one that is made on first use.
    pub fn of_owner(workspace: &Workspace) -> Result<Self, Diagnostic> {
        if let Some(token) = Self::configured(workspace)?
            .into_iter()
            .find(|token| token.right == Right::Act)
        {
            return Ok(token);
        }
        let unusable = |why: &dyn std::fmt::Display| {
            Diagnostic::new(format!("cannot use .skillkeeper/{TOKEN_FILE}: {why}")).help(
                "run this as the workspace's owner, or delete the file to have a new token made",
            )
        };
        let text = read_or_make(&workspace.state).map_err(|error| unusable(&error))?;
        if text.trim().len() < MIN_TOKEN_LENGTH {
            return Err(unusable(&"the token is too short"));
        }
        Ok(Self {
            secret: Secret::new(text.trim()),
            right: Right::Act,
        })
    }

    pub(super) fn is(&self, shown: &str) -> bool {
        self.secret
            .expose()
            .as_bytes()
            .ct_eq(shown.trim().as_bytes())
            .into()
    }

    /// A link that signs in to the dashboard at `origin`. It holds a signature, and not the token.
    pub fn sign_in_link(&self, origin: &str, now: Time) -> String {
        format!(
            "{origin}/sign-in?code={}",
            self.code_until((now + LINK_LIFETIME).timestamp())
        )
    }

    pub(super) fn accepts_code(&self, code: &str, now: Time) -> bool {
        let Some(Ok(expires_at)) = code.split('.').next().map(str::parse::<i64>) else {
            return false;
        };
        now.timestamp() <= expires_at
            && self
                .code_until(expires_at)
                .as_bytes()
                .ct_eq(code.as_bytes())
                .into()
    }

    /// Signs a text. `purpose` keeps the signature from serving for anything else.
    pub(super) fn sign(&self, purpose: &str, text: &str) -> String {
        let mac = Hmac::<Sha256>::new_from_slice(self.secret.expose().as_bytes())
            .expect("a key may have any length");
        hex::encode(
            mac.chain_update(format!("{purpose} {text}"))
                .finalize()
                .into_bytes(),
        )
    }

    fn code_until(&self, expires_at: i64) -> String {
        format!(
            "{expires_at}.{}",
            self.sign("link", &expires_at.to_string())
        )
    }
}

pub(super) fn random_secret() -> String {
    hex::encode(rand::random::<[u8; 24]>())
}

fn read_or_make(state: &StateDir) -> io::Result<String> {
    let folder = state.folder("")?;
    let path = folder.join(TOKEN_FILE);
    if !path.exists() {
        // A temporary file is readable by its owner alone.
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        writeln!(file, "{}", random_secret())?;
        if let Err(refusal) = file.persist_noclobber(&path)
            && refusal.error.kind() != io::ErrorKind::AlreadyExists
        {
            return Err(refusal.error);
        }
    }
    std::fs::read_to_string(path)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_link_signs_in_for_ten_minutes_and_only_with_its_own_token() {
        let [token, other] = ["the-owners-long-token", "somebody-elses-token"].map(|text| Token {
            secret: Secret::new(text),
            right: Right::Act,
        });
        let now: Time = "2031-03-09T10:00:00Z".parse().unwrap();
        let link = token.sign_in_link("http://127.0.0.1:7420", now);
        let (_, code) = link.split_once("?code=").unwrap();

        assert!(token.accepts_code(code, now + LINK_LIFETIME));
        assert!(!token.accepts_code(code, now + LINK_LIFETIME + Duration::from_secs(1)));
        assert!(!other.accepts_code(code, now));
        assert!(!token.accepts_code(&format!("9{code}"), now));
    }
}
