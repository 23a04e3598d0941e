//! The tokens that give access to the dashboard and the API, and the links that sign in with one.

use std::fmt::Display;
use std::io::{self, Write};
use std::time::Duration;

use hmac::{Hmac, KeyInit, Mac};
use sha2::Sha256;
use subtle::ConstantTimeEq;

use crate::clock::Time;
use crate::diagnostic::{Diagnostic, Located};
use crate::secret::Secret;
use crate::store::StateDir;
use crate::template::Template;
use crate::workspace::Workspace;

const MIN_TOKEN_LENGTH: usize = 16;
const RANDOM_SECRET_BYTES: usize = 24;

/// The file in the state folder that holds the generated token.
const TOKEN_FILE: &str = "api-token";

/// How long a sign-in link works. It is short because links are printed to logs and terminals.
pub const LINK_LIFETIME: Duration = Duration::from_mins(10);

/// What a caller may do. Each level includes those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum AccessLevel {
    None,
    Read,
    Act,
}

/// A secret that gives an access level to whoever shows it.
#[derive(Clone)]
pub struct Token {
    pub secret: Secret,
    pub level: AccessLevel,
}

impl Token {
    /// Returns those of `server.token` and `server.read_token` that are set, in that order.
    pub fn configured(workspace: &Workspace) -> Result<Vec<Self>, Diagnostic> {
        let server = &workspace.settings.server;
        let owner = Self::from_setting(workspace, &server.token, AccessLevel::Act)?;
        let reader = Self::from_setting(workspace, &server.read_token, AccessLevel::Read)?;
        Ok(owner.into_iter().chain(reader).collect())
    }

    /// Returns the token of the workspace's owner.
    ///
    /// That is `server.token` if it is set, and otherwise a token that is generated on first use.
    pub fn of_owner(workspace: &Workspace) -> Result<Self, Diagnostic> {
        for token in Self::configured(workspace)? {
            if token.level == AccessLevel::Act {
                return Ok(token);
            }
        }

        let text = read_or_create_token_file(&workspace.state).map_err(unusable_token_file)?;
        Self::if_long_enough(&text, AccessLevel::Act)
            .ok_or_else(|| unusable_token_file("the token is too short"))
    }

    fn from_setting(
        workspace: &Workspace,
        setting: &Option<Located<Template>>,
        level: AccessLevel,
    ) -> Result<Option<Self>, Diagnostic> {
        workspace.settings.resolve(setting, |template| {
            let text = workspace.scope().text(template)?;
            Self::if_long_enough(&text, level).ok_or_else(|| {
                Diagnostic::new("this token is too short")
                    .help("make one with `openssl rand -hex 24`")
            })
        })
    }

    fn if_long_enough(text: &str, level: AccessLevel) -> Option<Self> {
        let text = text.trim();
        if text.len() < MIN_TOKEN_LENGTH {
            return None;
        }
        Some(Self {
            secret: Secret::new(text),
            level,
        })
    }

    /// Returns whether the text that a caller presented is this token.
    pub(super) fn matches(&self, presented: &str) -> bool {
        constant_time_eq(self.secret.expose(), presented.trim())
    }

    /// Returns a link that signs in to the dashboard at `origin`.
    ///
    /// The link holds a signature, and not the token itself.
    pub fn sign_in_link(&self, origin: &str, now: Time) -> String {
        let expires_at = (now + LINK_LIFETIME).timestamp();
        let code = self.link_code(expires_at);
        format!("{origin}/sign-in?code={code}")
    }

    /// Returns whether the code of a sign-in link was made with this token, and has not expired.
    pub(super) fn accepts_link_code(&self, code: &str, now: Time) -> bool {
        let Some((expires_at, _signature)) = code.split_once('.') else {
            return false;
        };
        let Ok(expires_at) = expires_at.parse::<i64>() else {
            return false;
        };
        now.timestamp() <= expires_at && constant_time_eq(&self.link_code(expires_at), code)
    }

    /// Returns the code of a sign-in link: its expiry as a Unix time, a dot, and a signature.
    fn link_code(&self, expires_at: i64) -> String {
        let signature = self.sign("link", &expires_at.to_string());
        format!("{expires_at}.{signature}")
    }

    /// Returns the HMAC of a text. `purpose` keeps the signature from serving for anything else.
    pub(super) fn sign(&self, purpose: &str, text: &str) -> String {
        let key = self.secret.expose().as_bytes();
        let mut mac = Hmac::<Sha256>::new_from_slice(key).expect("a key may have any length");
        mac.update(format!("{purpose} {text}").as_bytes());
        hex::encode(mac.finalize().into_bytes())
    }
}

pub(super) fn random_secret() -> String {
    hex::encode(rand::random::<[u8; RANDOM_SECRET_BYTES]>())
}

/// Compares two texts in a time that does not reveal where they differ.
fn constant_time_eq(expected: &str, presented: &str) -> bool {
    expected.as_bytes().ct_eq(presented.as_bytes()).into()
}

fn read_or_create_token_file(state: &StateDir) -> io::Result<String> {
    let folder = state.folder("")?;
    let path = folder.join(TOKEN_FILE);

    if !path.exists() {
        // A temporary file is readable by its owner alone, and stays so under its final name.
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        writeln!(file, "{}", random_secret())?;

        // If another process has created the file meanwhile, its token is the one to use.
        if let Err(failure) = file.persist_noclobber(&path)
            && failure.error.kind() != io::ErrorKind::AlreadyExists
        {
            return Err(failure.error);
        }
    }
    std::fs::read_to_string(path)
}

fn unusable_token_file(reason: impl Display) -> Diagnostic {
    Diagnostic::new(format!("cannot use .skillkeeper/{TOKEN_FILE}: {reason}"))
        .help("run this as the workspace's owner, or delete the file to have a new token made")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn owner_token(text: &str) -> Token {
        Token {
            secret: Secret::new(text),
            level: AccessLevel::Act,
        }
    }

    #[test]
    fn a_link_signs_in_for_ten_minutes_and_only_with_its_own_token() {
        let token = owner_token("the-owners-long-token");
        let other_token = owner_token("somebody-elses-token");
        let now: Time = "2031-03-09T10:00:00Z".parse().unwrap();
        let expires_at = now + LINK_LIFETIME;

        let link = token.sign_in_link("http://127.0.0.1:7420", now);
        let (_, code) = link.split_once("?code=").unwrap();

        assert!(token.accepts_link_code(code, expires_at));
        assert!(!token.accepts_link_code(code, expires_at + Duration::from_secs(1)));
        assert!(!other_token.accepts_link_code(code, now));
        assert!(!token.accepts_link_code(&format!("9{code}"), now));
    }
}
