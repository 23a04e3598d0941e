//! The value of `--input NAME=VALUE`.

#[derive(Debug, thiserror::Error)]
#[error("write NAME=VALUE")]
pub struct MissingEqualsSign;

/// Splits the text into a name and a value at its first `=`.
pub fn parse_input(text: &str) -> Result<(String, String), MissingEqualsSign> {
    let (name, value) = text.split_once('=').ok_or(MissingEqualsSign)?;
    Ok((name.to_owned(), value.to_owned()))
}
