//! Reads secrets and variables from the environment, from files and from the workspace's `.env`.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::{env, fs, io};

use regex::Regex;

use super::declared::Secret;

const MAX_SECRET_BYTES: usize = 16 << 10;
const BYTE_ORDER_MARK: char = '\u{feff}';

/// A line of `.env`. Its `value` leaves out a part in single quotes at its start, which is literal.
static ASSIGNMENT: LazyLock<Regex> = LazyLock::new(|| {
    let name = r"(?m)^[ \t]*(?:export +)?(?<name>[\w.]+)[ \t]*=(?:[ \t]+#.*$|[ \t]*)";
    let value = r#"(?:'[^']*')?(?<value>(?:"(?:\\.|[^"\\])*"|\\.|\S)*)(?<cut> #[^\s#])?"#;
    Regex::new(&format!("{name}{value}")).expect("a fixed pattern")
});

/// An escaped character, a `${NAME}`, or any other `$`.
static VALUE_TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\\.|\$\{(?<variable>\w+)\}|(?<dollar>\$)").expect("a fixed pattern")
});

/// Why a secret or a variable could not be read.
#[derive(Debug, thiserror::Error)]
pub enum VaultError {
    #[error("the secret {0} is not set")]
    NoSecret(String),

    #[error("the variable {0} is not set")]
    NoVariable(String),

    #[error("{0} is a secret, so `env` cannot read it")]
    IsSecret(String),

    #[error("the secret {0} is longer than {MAX_SECRET_BYTES} bytes")]
    TooLong(String),

    #[error("cannot read {}: {source}", path.display())]
    Unreadable { path: PathBuf, source: io::Error },

    #[error(".env:{0}: this line is not NAME=value")]
    BadLine(usize),

    #[error(".env:{0}: the `{1}` would change this value")]
    Altered(usize, char),
}

impl VaultError {
    /// Returns what the user can do about the error.
    pub fn remedy(&self) -> String {
        match self {
            Self::NoSecret(name) => {
                format!("export {name}, name a file in {name}_FILE, or add {name}=… to .env")
            }
            Self::NoVariable(name) => format!("export {name}, or add {name}=… to .env"),
            Self::IsSecret(name) => format!("write {{{{ secret.{name} }}}}"),
            Self::TooLong(name) => format!("check that {name} holds the secret alone"),
            Self::Unreadable { .. } => "check the path and its permissions".into(),
            Self::Altered(_, '#') => {
                "put the value in single quotes, or for a comment put a space after the `#`".into()
            }
            Self::Altered(..) => {
                "put the value in single quotes, or write ${NAME} for a variable that is set".into()
            }
            Self::BadLine(_) => "put a value with spaces, quotes or `$` in single quotes".into(),
        }
    }
}

/// The source of a workspace's secrets and variables.
#[derive(Clone, Debug, Default)]
pub struct Vault {
    /// The workspace's root, where the relative path of a secret's file starts.
    root: PathBuf,

    /// The values from `.env`, and any defaults.
    dotenv: HashMap<String, String>,

    secret_names: BTreeSet<String>,

    /// An environment's variables, which come before the process's own.
    fixed_variables: HashMap<String, String>,

    /// The variable that holds a secret in this environment, by the secret's name.
    secret_sources: HashMap<String, String>,
}

impl Vault {
    /// Opens the vault of the workspace at `root`, and reads its `.env` if it has one.
    pub fn open(root: &Path) -> Result<Self, VaultError> {
        let path = root.join(".env");
        let text = match fs::read_to_string(&path) {
            Ok(text) => text,
            Err(error) if error.kind() == io::ErrorKind::NotFound => String::new(),
            Err(source) => return Err(VaultError::Unreadable { path, source }),
        };

        Ok(Self {
            root: root.to_owned(),
            dotenv: parse_dotenv(&text)?,
            ..Self::default()
        })
    }

    /// Marks names as those of secrets, which [`Self::variable`] then refuses to read.
    pub fn mark_as_secrets(&mut self, names: impl IntoIterator<Item = String>) {
        self.secret_names.extend(names);
    }

    pub fn secret_names(&self) -> impl Iterator<Item = &str> {
        self.secret_names.iter().map(String::as_str)
    }

    /// Gives a variable or a secret a value, unless the user has given it one.
    pub fn set_default(&mut self, name: &str, value: &str) {
        self.dotenv
            .entry(name.to_owned())
            .or_insert_with(|| value.to_owned());
    }

    /// Replaces the variables and the sources of secrets with those of an environment.
    pub fn use_environment(
        &mut self,
        variables: impl IntoIterator<Item = (String, String)>,
        secret_sources: impl IntoIterator<Item = (String, String)>,
    ) {
        self.fixed_variables = variables.into_iter().collect();
        self.secret_sources = secret_sources.into_iter().collect();
    }

    /// Gives a variable a value, whatever the user has given it.
    pub fn fix_variable(&mut self, name: &str, value: &str) {
        self.fixed_variables
            .insert(name.to_owned(), value.to_owned());
    }

    /// Reads a secret. The environment comes first, then the file at `NAME_FILE`, then `.env`.
    pub fn secret(&self, name: &str) -> Result<Secret, VaultError> {
        let name = self.secret_sources.get(name).map_or(name, String::as_str);
        let value = if let Some(value) = from_environment(name) {
            value
        } else if let Some(file) = self.lookup(&format!("{name}_FILE")) {
            self.read_secret_file(&file)?
        } else {
            self.dotenv.get(name).cloned().unwrap_or_default()
        };

        if value.is_empty() {
            return Err(VaultError::NoSecret(name.to_owned()));
        }
        if value.len() > MAX_SECRET_BYTES {
            return Err(VaultError::TooLong(name.to_owned()));
        }
        Ok(Secret::new(value))
    }

    /// Reads a variable that is not a secret from the environment, or else from `.env`.
    pub fn variable(&self, name: &str) -> Result<String, VaultError> {
        if self.secret_names.contains(name) {
            return Err(VaultError::IsSecret(name.to_owned()));
        }
        if let Some(value) = self.fixed_variables.get(name) {
            return Ok(value.clone());
        }
        self.lookup(name)
            .ok_or_else(|| VaultError::NoVariable(name.to_owned()))
    }

    fn lookup(&self, name: &str) -> Option<String> {
        from_environment(name).or_else(|| self.dotenv.get(name).cloned())
    }

    fn read_secret_file(&self, file: &str) -> Result<String, VaultError> {
        let path = self.root.join(file);
        let text =
            fs::read_to_string(&path).map_err(|source| VaultError::Unreadable { path, source })?;

        let value = text
            .trim_start_matches(BYTE_ORDER_MARK)
            .trim_end_matches(['\r', '\n']);
        Ok(value.to_owned())
    }
}

fn parse_dotenv(text: &str) -> Result<HashMap<String, String>, VaultError> {
    let text = text
        .trim_start_matches(BYTE_ORDER_MARK)
        .replace("\r\n", "\n");
    check_nothing_is_altered(&text)?;
    let parsed: Result<_, _> = dotenvy::from_read_iter(text.as_bytes()).collect();

    // The parser's own message quotes the line, and so the secret. Only its number is reported.
    parsed.map_err(|error| {
        let offset = match error {
            dotenvy::Error::LineParse(line, _) => text.find(line.trim()).unwrap_or(0),
            _ => 0,
        };
        let line_number = text[..offset].matches('\n').count() + 1;
        VaultError::BadLine(line_number)
    })
}

/// Refuses a `$` that would be replaced with nothing, and a `#` that would cut a value short.
fn check_nothing_is_altered(text: &str) -> Result<(), VaultError> {
    let mut names = Vec::new();

    for assignment in ASSIGNMENT.captures_iter(text) {
        let line_number = text[..assignment.get_match().start()].matches('\n').count() + 1;
        let is_set = |name: &str| names.contains(&name) || env::var_os(name).is_some();
        let value = &assignment["value"];

        for token in VALUE_TOKEN.captures_iter(value) {
            // Without braces, `$HOME` may as well be a part of a password.
            let is_expanded = token.name("dollar").is_some()
                || token
                    .name("variable")
                    .is_some_and(|name| !is_set(name.as_str()));
            if is_expanded {
                return Err(VaultError::Altered(line_number, '$'));
            }
        }
        if assignment.name("cut").is_some() || value.starts_with('#') {
            return Err(VaultError::Altered(line_number, '#'));
        }
        names.extend(assignment.name("name").map(|name| name.as_str()));
    }
    Ok(())
}

/// Reads a variable of the process. An empty one counts as unset, because that is how CI systems
/// export a secret that was never defined.
fn from_environment(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn open_with_dotenv(dotenv: &str) -> (tempfile::TempDir, Result<Vault, VaultError>) {
        let root = tempfile::tempdir().unwrap();
        fs::write(root.path().join(".env"), dotenv).unwrap();
        let vault = Vault::open(root.path());
        (root, vault)
    }

    #[test]
    fn a_dotenv_from_windows_reads_the_same() {
        let (root, vault) = open_with_dotenv("\u{feff}ONE='fern $lake'\r\nTWO_FILE=two.txt\r\n");
        fs::write(root.path().join("two.txt"), "moss-tarn\r\n").unwrap();
        let vault = vault.unwrap();
        assert_eq!(vault.secret("ONE").unwrap().expose(), "fern $lake");
        assert_eq!(vault.secret("TWO").unwrap().expose(), "moss-tarn");
    }

    #[test]
    fn a_bad_line_is_named_and_not_quoted() {
        let (_root, vault) = open_with_dotenv("A=1\nB=two words\n");
        let error = vault.unwrap_err().to_string();
        assert_eq!(error, ".env:2: this line is not NAME=value");
    }

    #[test]
    fn env_refuses_the_name_of_a_secret() {
        let (_root, vault) = open_with_dotenv("WORD=heath-brook\n");
        let mut vault = vault.unwrap();
        vault.mark_as_secrets(["WORD".to_owned()]);
        assert!(matches!(
            vault.variable("WORD"),
            Err(VaultError::IsSecret(_))
        ));
    }
}
