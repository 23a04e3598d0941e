//! Takes secrets out of a downloaded text file, whatever its encoding, and leaves every other byte as it was.

use encoding_rs::{self as encodings, Encoding};

use super::scrub::{Coverage, MASK, declared_values, scrub_text};

/// The encodings in which a secret that is not ASCII has other bytes than in UTF-8 or Windows-1252.
const LEGACY_ENCODINGS: [&Encoding; 19] = [
    encodings::BIG5,
    encodings::EUC_JP,
    encodings::EUC_KR,
    encodings::GB18030,
    encodings::IBM866,
    encodings::ISO_8859_2,
    encodings::ISO_8859_15,
    encodings::KOI8_R,
    encodings::MACINTOSH,
    encodings::SHIFT_JIS,
    encodings::UTF_8,
    encodings::WINDOWS_874,
    encodings::WINDOWS_1250,
    encodings::WINDOWS_1251,
    encodings::WINDOWS_1253,
    encodings::WINDOWS_1254,
    encodings::WINDOWS_1255,
    encodings::WINDOWS_1256,
    encodings::WINDOWS_1257,
];

/// A shorter secret could match by chance in a binary file.
const MIN_OVERWRITTEN_LENGTH: usize = 8;

/// Scrubs a text file. In any other, a mask could shift what follows, so declared secrets are only overwritten.
pub fn scrub_file(content: &[u8], coverage: Coverage) -> Vec<u8> {
    if let Ok(text) = str::from_utf8(content)
        && is_text(text)
    {
        return scrub_text(text, coverage).into_bytes();
    }
    if let Some(scrubbed) = scrub_legacy_text(content, coverage) {
        return scrubbed;
    }

    // In the wrong byte order, UTF-16 reads as other letters, which match no secret and are written back as they were.
    let mut content = content.to_vec();
    for order in [ByteOrder::Little, ByteOrder::Big] {
        if let Some(text) = order.decode(&content) {
            content = order.encode(&scrub_text(&text, coverage));
        }
    }
    overwrite_secrets(&mut content);
    content
}

/// Writes `*` over each declared secret in UTF-8, UTF-16 or UTF-32. That serves for text that is cut or padded too.
fn overwrite_secrets(content: &mut [u8]) {
    for secret in declared_values()
        .iter()
        .filter(|secret| secret.len() >= MIN_OVERWRITTEN_LENGTH)
    {
        let forms = [
            secret.as_bytes().to_vec(),
            ByteOrder::Little.encode(secret),
            ByteOrder::Big.encode(secret),
            secret
                .chars()
                .flat_map(|c| u32::from(c).to_le_bytes())
                .collect(),
            secret
                .chars()
                .flat_map(|c| u32::from(c).to_be_bytes())
                .collect(),
        ];
        for form in forms {
            for start in 0..content.len() {
                if content[start..].starts_with(&form) {
                    let letters = content[start..start + form.len()]
                        .iter_mut()
                        .filter(|byte| **byte != 0);
                    letters.for_each(|byte| *byte = b'*');
                }
            }
        }
    }
}

/// Windows-1252 gives each byte a character of its own, so text in any encoding that extends ASCII survives it.
fn scrub_legacy_text(content: &[u8], coverage: Coverage) -> Option<Vec<u8>> {
    let as_characters = |bytes: &[u8]| {
        encodings::WINDOWS_1252
            .decode_without_bom_handling(bytes)
            .0
            .into_owned()
    };
    let mut text = as_characters(content);
    if !is_text(&text) {
        return None;
    }

    for secret in declared_values().iter().filter(|secret| !secret.is_ascii()) {
        for encoding in LEGACY_ENCODINGS {
            let (bytes, _, _) = encoding.encode(secret);
            text = text.replace(&as_characters(&bytes), MASK);
        }
    }
    Some(
        encodings::WINDOWS_1252
            .encode(&scrub_text(&text, coverage))
            .0
            .into_owned(),
    )
}

/// Text has no NUL, and a PDF is no text even when it looks like one: it counts its own bytes.
fn is_text(text: &str) -> bool {
    !text.contains('\0') && !text.starts_with("%PDF-")
}

#[derive(Clone, Copy)]
enum ByteOrder {
    Little,
    Big,
}

impl ByteOrder {
    /// Reads `content` as UTF-16, if it is valid text that way.
    fn decode(self, content: &[u8]) -> Option<String> {
        let encoding = match self {
            Self::Little => encodings::UTF_16LE,
            Self::Big => encodings::UTF_16BE,
        };
        let text = encoding.decode_without_bom_handling_and_without_replacement(content)?;
        is_text(&text).then(|| text.into_owned())
    }

    fn encode(self, text: &str) -> Vec<u8> {
        let to_bytes = match self {
            Self::Little => u16::to_le_bytes,
            Self::Big => u16::to_be_bytes,
        };
        text.encode_utf16().flat_map(to_bytes).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::secret::Secret;

    #[test]
    fn a_secret_is_masked_in_each_encoding_and_the_rest_is_kept() {
        let _secrets = ["cedar-83-moss", "пароль-ёлки", "合言葉は山と川"].map(Secret::new);
        let files = [
            (
                encodings::WINDOWS_1252,
                "René;cedar-83-moss\r\n",
                "René;[secret]\r\n",
            ),
            (
                encodings::WINDOWS_1251,
                "Иван;пароль-ёлки\n",
                "Иван;[secret]\n",
            ),
            (
                encodings::SHIFT_JIS,
                "名前,合言葉は山と川,cedar-83-moss",
                "名前,[secret],[secret]",
            ),
        ];
        for (encoding, text, wanted) in files {
            let scrubbed = scrub_file(&encoding.encode(text).0, Coverage::ALL);
            assert_eq!(scrubbed, *encoding.encode(wanted).0, "{}", encoding.name());
        }
        for order in [ByteOrder::Little, ByteOrder::Big] {
            for mark in ["", "\u{feff}"] {
                let scrubbed = scrub_file(
                    &order.encode(&format!("{mark}key\tcedar-83-moss")),
                    Coverage::ALL,
                );
                assert_eq!(scrubbed, order.encode(&format!("{mark}key\t[secret]")));
            }
        }
    }

    #[test]
    fn a_secret_in_text_that_does_not_decode_is_overwritten() {
        let _secret = Secret::new("larch-19-fern");
        let utf_32 = |text: &str| {
            text.chars()
                .flat_map(|c| u32::from(c).to_le_bytes())
                .collect::<Vec<u8>>()
        };
        let cut = |text: &str| [ByteOrder::Little.encode(text), vec![b'\n']].concat();
        let padded = |text: &str| [text.as_bytes(), &[0; 3]].concat();
        for encode in [utf_32, cut, padded] {
            assert_eq!(
                scrub_file(&encode("key,larch-19-fern"), Coverage::ALL),
                encode("key,*************")
            );
        }
    }

    #[test]
    fn a_binary_file_is_left_whole() {
        for content in [
            &b"PK\x03\x04\0\0 4111111111111111 \xff"[..],
            b"%PDF-1.7 4111111111111111 ",
        ] {
            assert_eq!(scrub_file(content, Coverage::ALL), content);
        }
    }
}
