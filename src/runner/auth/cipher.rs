//! Encrypts sessions for the store, with AES-256-GCM.

use aws_lc_rs::aead::{AES_256_GCM, Aad, NONCE_LEN, Nonce, RandomizedNonceKey};
use base64::prelude::{BASE64_STANDARD, Engine};
use sha2::{Digest, Sha256};

use crate::diagnostic::Diagnostic;

/// The key is hashed only once, so it must be too long to guess.
const MIN_KEY_LENGTH: usize = 32;

/// Encrypts and decrypts with the workspace's `session_key`.
#[derive(Clone)]
pub struct SessionCipher([u8; 32]);

impl SessionCipher {
    pub fn new(key: &str) -> Result<Self, Diagnostic> {
        if key.len() < MIN_KEY_LENGTH {
            let title = format!("this key is shorter than {MIN_KEY_LENGTH} characters");
            return Err(Diagnostic::new(title).help("make one with `openssl rand -hex 32`"));
        }
        Ok(Self(Sha256::digest(key).into()))
    }

    /// Returns the nonce and the ciphertext, in base64. They decrypt only under the same `name`.
    pub fn encrypt(&self, name: &str, mut content: Vec<u8>) -> String {
        let nonce = self
            .key()
            .seal_in_place_append_tag(Aad::from(name), &mut content)
            .expect("a valid key");
        BASE64_STANDARD.encode([&nonce.as_ref()[..], &content].concat())
    }

    /// Returns the content, or `None` if it is damaged or has another key or name.
    pub fn decrypt(&self, name: &str, encrypted: &str) -> Option<Vec<u8>> {
        let mut bytes = BASE64_STANDARD.decode(encrypted).ok()?;
        let (nonce, ciphertext) = bytes.split_first_chunk_mut::<NONCE_LEN>()?;
        let content = self
            .key()
            .open_in_place(Nonce::from(&*nonce), Aad::from(name), ciphertext)
            .ok()?;
        Some(content.to_vec())
    }

    fn key(&self) -> RandomizedNonceKey {
        RandomizedNonceKey::new(&AES_256_GCM, &self.0).expect("256 bits")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn content_decrypts_only_with_its_own_key_and_name() {
        let cipher = SessionCipher::new(&"a".repeat(32)).unwrap();
        let other_cipher = SessionCipher::new(&"b".repeat(32)).unwrap();
        let encrypted = cipher.encrypt("shop", b"cookies".into());

        assert_ne!(
            encrypted,
            cipher.encrypt("shop", b"cookies".into()),
            "a nonce was used twice"
        );
        assert_eq!(cipher.decrypt("shop", &encrypted).unwrap(), b"cookies");
        assert_eq!(other_cipher.decrypt("shop", &encrypted), None);
        assert_eq!(cipher.decrypt("bank", &encrypted), None);
        assert_eq!(cipher.decrypt("shop", ""), None);
    }
}
