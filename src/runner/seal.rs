//! Encrypts sessions for the store, with AES-256-GCM.

use aws_lc_rs::aead::{AES_256_GCM, Aad, NONCE_LEN, Nonce, RandomizedNonceKey};
use base64::prelude::{BASE64_STANDARD, Engine};
use sha2::{Digest, Sha256};

use crate::diagnostic::Diagnostic;

/// The key is hashed once, so it must be too long to guess.
const SHORTEST_KEY: usize = 32;

#[derive(Clone)]
pub struct Seal([u8; 32]);

impl Seal {
    pub fn new(key: &str) -> Result<Self, Diagnostic> {
        if key.len() < SHORTEST_KEY {
            let error = Diagnostic::new(format!(
                "this key is shorter than {SHORTEST_KEY} characters"
            ));
            return Err(error.help("make one with `openssl rand -hex 32`"));
        }
        Ok(Self(Sha256::digest(key).into()))
    }

    /// The nonce and the ciphertext, in base64. It opens only under the same name.
    pub fn close(&self, name: &str, mut content: Vec<u8>) -> String {
        let nonce = self
            .key()
            .seal_in_place_append_tag(Aad::from(name), &mut content)
            .expect("a valid key");
        BASE64_STANDARD.encode([&nonce.as_ref()[..], &content].concat())
    }

    pub fn open(&self, name: &str, sealed: &str) -> Option<Vec<u8>> {
        let mut bytes = BASE64_STANDARD.decode(sealed).ok()?;
        let (nonce, content) = bytes.split_first_chunk_mut::<NONCE_LEN>()?;
        Some(
            self.key()
                .open_in_place(Nonce::from(&*nonce), Aad::from(name), content)
                .ok()?
                .to_vec(),
        )
    }

    fn key(&self) -> RandomizedNonceKey {
        RandomizedNonceKey::new(&AES_256_GCM, &self.0).expect("256 bits")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_opens_only_with_its_own_key_and_name() {
        let [seal, other] = ["a", "b"].map(|letter| Seal::new(&letter.repeat(32)).unwrap());
        let sealed = seal.close("shop", b"cookies".into());
        assert_ne!(
            sealed,
            seal.close("shop", b"cookies".into()),
            "a nonce was used twice"
        );
        assert_eq!(seal.open("shop", &sealed).unwrap(), b"cookies");
        assert_eq!(
            [
                other.open("shop", &sealed),
                seal.open("bank", &sealed),
                seal.open("shop", "")
            ],
            [None, None, None]
        );
    }
}
