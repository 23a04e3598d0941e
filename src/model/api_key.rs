//! The key that is sent to a model's server.

use crate::secret::Secret;

/// The usual placeholders, in lower case and without punctuation.
const PLACEHOLDERS: &str = "none null no na x xxx empty dummy fake test unused ignored any anything \
    local key apikey nokey notneeded notrequired notused placeholder ollama lmstudio vllm";

/// An API key, or what people write in its place for a server that wants none.
#[derive(Clone)]
pub enum ApiKey {
    Secret(Secret),

    /// A word such as `none`. To hide it would be to hide that word in every text.
    Placeholder(String),
}

impl ApiKey {
    pub fn new(text: &str) -> Self {
        let word = text.replace(['-', '_', '/', ' '], "").to_lowercase();
        if PLACEHOLDERS.split_whitespace().any(|known| known == word) {
            return Self::Placeholder(text.to_owned());
        }
        Self::Secret(Secret::new(text))
    }

    pub fn expose(&self) -> &str {
        match self {
            Self::Secret(secret) => secret.expose(),
            Self::Placeholder(text) => text,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::secret::scrub;

    #[test]
    fn a_placeholder_is_sent_and_is_not_hidden() {
        assert_eq!(ApiKey::new("not-needed").expose(), "not-needed");
        ApiKey::new("Zq81-kkLm-40Tt");
        assert_eq!(*scrub("not-needed"), "not-needed");
        assert_ne!(*scrub("Zq81-kkLm-40Tt"), "Zq81-kkLm-40Tt");
    }
}
