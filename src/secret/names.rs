//! Tells from the name of a field, header or output whether it holds a credential.

/// A shorter value under a credential's name could be an ordinary word.
pub const MIN_NAMED_TOKEN_LENGTH: usize = 8;

/// How the name of a credential ends, once its punctuation and letter case are dropped.
const CREDENTIAL_ENDINGS: [&str; 13] = [
    "token",
    "secret",
    "password",
    "passwd",
    "passphrase",
    "apikey",
    "accesskey",
    "secretkey",
    "privatekey",
    "sessionid",
    "sessionkey",
    "jwt",
    "authorization",
];

/// Returns whether a field, header or output with this name holds a credential, as `access_token`
/// and `apiKey` do.
pub fn is_credential_name(name: &str) -> bool {
    let mut letters: String = name.chars().filter(char::is_ascii_alphabetic).collect();
    letters.make_ascii_lowercase();
    CREDENTIAL_ENDINGS
        .iter()
        .any(|ending| letters.ends_with(ending))
}

/// Returns the name to judge a JSON field by, which is usually its key.
///
/// In `{"access_token": {"value": …}}`, the value goes by the name of the object that holds it.
pub fn field_name<'a>(object_name: &'a str, key: &'a str) -> &'a str {
    if key == "value" { object_name } else { key }
}

/// Returns whether a value under a credential's name is a harmless word, as in `token: USDC`.
///
/// A password may be a short word too, so a password is never taken for a harmless one.
pub fn is_ordinary_word(name: &str, value: &str) -> bool {
    let is_short_word =
        value.len() < MIN_NAMED_TOKEN_LENGTH && value.chars().all(char::is_alphabetic);
    let is_password = name.to_lowercase().contains("pass");
    is_short_word && !is_password
}
