//! Reads secrets and variables from the environment, from files and from the workspace's `.env`.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::{env, fmt, fs, io};

use sha2::{Digest, Sha256};

use super::scrub;

const LONGEST_SECRET: usize = 16 << 10;

/// A value that is scrubbed from all output from the moment that it exists.
#[derive(Clone, PartialEq, Eq)]
pub struct Secret(String);

impl Secret {
    pub fn new(value: impl Into<String>) -> Self {
        let value = value.into();
        scrub::remember(&value);
        Self(value)
    }

    /// Makes a secret of the password in an address.
    pub fn hide_password(address: &url::Url) {
        if let Some(password) = address.password() {
            Self::new(percent_encoding::percent_decode_str(password).decode_utf8_lossy());
        }
    }

    pub fn expose(&self) -> &str {
        &self.0
    }

    /// Shows that a secret has changed. It is too short to confirm a guess at the value.
    pub fn stamp(&self) -> String {
        hex::encode(&Sha256::digest(&self.0)[..2])
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Secret(..)")
    }
}

#[derive(Debug, thiserror::Error)]
pub enum VaultError {
    #[error("the secret {0} is not set")]
    NoSecret(String),
    #[error("the variable {0} is not set")]
    NoVariable(String),
    #[error("{0} is a secret, so `env` cannot read it")]
    IsSecret(String),
    #[error("the secret {0} is longer than {LONGEST_SECRET} bytes")]
    TooLong(String),
    #[error("cannot read {}: {source}", path.display())]
    Unreadable { path: PathBuf, source: io::Error },
    #[error(".env:{0}: this line is not NAME=value")]
    BadLine(usize),
}

impl VaultError {
    pub fn remedy(&self) -> String {
        match self {
            Self::NoSecret(name) => {
                format!("export {name}, name a file in {name}_FILE, or add {name}=… to .env")
            }
            Self::NoVariable(name) => format!("export {name}, or add {name}=… to .env"),
            Self::IsSecret(name) => format!("write {{{{ secret.{name} }}}}"),
            Self::TooLong(name) => format!("check that {name} holds the secret alone"),
            Self::Unreadable { .. } => "check the path and its permissions".into(),
            Self::BadLine(_) => "put a value with spaces, quotes or `$` in single quotes".into(),
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Vault {
    root: PathBuf,
    dotenv: HashMap<String, String>,
    secret_names: BTreeSet<String>,
}

impl Vault {
    pub fn open(root: &Path) -> Result<Self, VaultError> {
        let path = root.join(".env");
        let text = match fs::read_to_string(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => String::new(),
            other => other.map_err(|source| VaultError::Unreadable { path, source })?,
        };
        let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
        let pairs = dotenvy::from_read_iter(text.as_bytes()).collect::<Result<_, _>>();
        // The parser's own message quotes the line, and so the secret.
        let dotenv = pairs.map_err(|error| {
            let at = match error {
                dotenvy::Error::LineParse(line, _) => text.find(line.trim()).unwrap_or(0),
                _ => 0,
            };
            VaultError::BadLine(text[..at].matches('\n').count() + 1)
        })?;
        Ok(Self {
            root: root.to_owned(),
            dotenv,
            secret_names: BTreeSet::new(),
        })
    }

    /// Marks names as secrets, which [`Self::variable`] then refuses.
    pub fn reserve(&mut self, names: impl IntoIterator<Item = String>) {
        self.secret_names.extend(names);
    }

    pub fn secret_names(&self) -> impl Iterator<Item = &str> {
        self.secret_names.iter().map(String::as_str)
    }

    /// Gives a variable a value, unless the user has.
    pub fn suggest(&mut self, name: &str, value: &str) {
        self.dotenv
            .entry(name.to_owned())
            .or_insert_with(|| value.to_owned());
    }

    pub fn secret(&self, name: &str) -> Result<Secret, VaultError> {
        let value = match (from_process(name), self.lookup(&format!("{name}_FILE"))) {
            (Some(value), _) => Some(value),
            (None, Some(file)) => Some(self.read_file(&file)?),
            (None, None) => self.dotenv.get(name).cloned(),
        };
        match value.filter(|value| !value.is_empty()) {
            None => Err(VaultError::NoSecret(name.to_owned())),
            Some(value) if value.len() > LONGEST_SECRET => {
                Err(VaultError::TooLong(name.to_owned()))
            }
            Some(value) => Ok(Secret::new(value)),
        }
    }

    pub fn variable(&self, name: &str) -> Result<String, VaultError> {
        if self.secret_names.contains(name) {
            return Err(VaultError::IsSecret(name.to_owned()));
        }
        self.lookup(name)
            .ok_or_else(|| VaultError::NoVariable(name.to_owned()))
    }

    fn lookup(&self, name: &str) -> Option<String> {
        from_process(name).or_else(|| self.dotenv.get(name).cloned())
    }

    fn read_file(&self, file: &str) -> Result<String, VaultError> {
        let path = self.root.join(file);
        let text =
            fs::read_to_string(&path).map_err(|source| VaultError::Unreadable { path, source })?;
        Ok(text
            .trim_start_matches('\u{feff}')
            .trim_end_matches(['\r', '\n'])
            .to_owned())
    }
}

/// CI systems export a secret that was never defined as an empty variable.
fn from_process(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn vault(dotenv: &str) -> (tempfile::TempDir, Result<Vault, VaultError>) {
        let root = tempfile::tempdir().unwrap();
        fs::write(root.path().join(".env"), dotenv).unwrap();
        let vault = Vault::open(root.path());
        (root, vault)
    }

    #[test]
    fn a_dotenv_from_windows_reads_the_same() {
        let (root, vault) = vault("\u{feff}ONE='fern $lake'\r\nTWO_FILE=two.txt\r\n");
        fs::write(root.path().join("two.txt"), "moss-tarn\r\n").unwrap();
        let vault = vault.unwrap();
        assert_eq!(vault.secret("ONE").unwrap().expose(), "fern $lake");
        assert_eq!(vault.secret("TWO").unwrap().expose(), "moss-tarn");
    }

    #[test]
    fn a_bad_line_is_named_and_not_quoted() {
        let error = vault("A=1\nB=two words\n").1.unwrap_err().to_string();
        assert_eq!(error, ".env:2: this line is not NAME=value");
    }

    #[test]
    fn env_refuses_the_name_of_a_secret() {
        let mut vault = vault("WORD=heath-brook\n").1.unwrap();
        vault.reserve(["WORD".to_owned()]);
        assert!(matches!(
            vault.variable("WORD"),
            Err(VaultError::IsSecret(_))
        ));
    }
}
