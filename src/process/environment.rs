//! The variables of ours that a user's program gets.

use std::collections::BTreeMap;
use std::ffi::OsString;

use crate::secret::Vault;

/// The variables that a program needs in order to run. A final `*` matches any ending.
///
/// No other variable of ours reaches it, because any could be another skill's secret.
const INHERITED_VARIABLES: &str = "PATH HOME USER SHELL LANG LC_* TZ TMPDIR DISPLAY XAUTHORITY \
    XDG_* CI NODE_PATH NODE_OPTIONS NODE_EXTRA_CA_CERTS PYTHONPATH VIRTUAL_ENV JAVA_HOME \
    CHROMIUM PLAYWRIGHT_* PUPPETEER_* SSL_CERT_* HTTP_PROXY HTTPS_PROXY NO_PROXY http_proxy \
    https_proxy no_proxy SKILLKEEPER_BROWSER";

/// All the variables of a program, by name.
pub type Environment = BTreeMap<String, OsString>;

/// Returns the variables of ours that are passed on. One that holds a secret never is.
pub fn inherited_environment(vault: &Vault) -> Environment {
    let mut environment = Environment::new();
    for (name, value) in std::env::vars_os() {
        if let Ok(name) = name.into_string()
            && is_inherited(&name)
            && vault.secret_names().all(|secret| secret != name)
        {
            environment.insert(name, value);
        }
    }
    environment
}

/// Returns whether programs get the variable with this name without asking for it.
pub fn is_inherited(name: &str) -> bool {
    let matches_name = |pattern: &str| match pattern.strip_suffix('*') {
        Some(prefix) => name.starts_with(prefix),
        None => name == pattern,
    };
    INHERITED_VARIABLES.split_whitespace().any(matches_name)
}
