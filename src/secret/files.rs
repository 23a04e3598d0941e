//! Takes secrets out of a downloaded file, whatever its encoding, and leaves every other byte as it
//! was.

use encoding_rs::Encoding;

use super::declared;
use super::scrubber::{Coverage, MASK, scrub_file_text};

/// The encodings in which a secret that is not ASCII has other bytes than in Windows-1252.
const LEGACY_ENCODINGS: [&Encoding; 19] = [
    encoding_rs::BIG5,
    encoding_rs::EUC_JP,
    encoding_rs::EUC_KR,
    encoding_rs::GB18030,
    encoding_rs::IBM866,
    encoding_rs::ISO_8859_2,
    encoding_rs::ISO_8859_15,
    encoding_rs::KOI8_R,
    encoding_rs::MACINTOSH,
    encoding_rs::SHIFT_JIS,
    encoding_rs::UTF_8,
    encoding_rs::WINDOWS_874,
    encoding_rs::WINDOWS_1250,
    encoding_rs::WINDOWS_1251,
    encoding_rs::WINDOWS_1253,
    encoding_rs::WINDOWS_1254,
    encoding_rs::WINDOWS_1255,
    encoding_rs::WINDOWS_1256,
    encoding_rs::WINDOWS_1257,
];

/// A shorter secret could match by chance in a binary file.
const MIN_OVERWRITTEN_LENGTH: usize = 8;

/// Scrubs the content of a file.
///
/// In a text file, secrets are replaced with masks. In any other file a mask could shift what
/// follows it, so only declared secrets are hidden, by overwriting them.
pub fn scrub_file(content: &[u8], coverage: Coverage) -> Vec<u8> {
    if let Ok(text) = str::from_utf8(content)
        && is_text(text)
    {
        return scrub_file_text(text, coverage).into_bytes();
    }
    if let Some(scrubbed) = scrub_legacy_text(content, coverage) {
        return scrubbed;
    }

    // Both byte orders can be tried. In the wrong one, UTF-16 reads as other letters, which match
    // no secret and are written back as they were.
    let mut content = content.to_vec();
    for order in [ByteOrder::Little, ByteOrder::Big] {
        if let Some(text) = order.decode_utf16(&content) {
            content = order.encode_utf16(&scrub_file_text(&text, coverage));
        }
    }

    overwrite_secrets(&mut content);
    content
}

/// Scrubs text in any encoding that extends ASCII, or returns `None` if `content` is not such text.
///
/// The text is read as Windows-1252. That gives each byte a character of its own, so the text
/// survives the round trip whatever its real encoding is.
fn scrub_legacy_text(content: &[u8], coverage: Coverage) -> Option<Vec<u8>> {
    let mut text = decode_windows_1252(content);
    if !is_text(&text) {
        return None;
    }

    for secret in declared::values() {
        if secret.is_ascii() {
            continue;
        }
        for encoding in LEGACY_ENCODINGS {
            let (bytes, _, _) = encoding.encode(&secret);
            text = text.replace(&decode_windows_1252(&bytes), MASK);
        }
    }

    let scrubbed = scrub_file_text(&text, coverage);
    let (bytes, _, _) = encoding_rs::WINDOWS_1252.encode(&scrubbed);
    Some(bytes.into_owned())
}

fn decode_windows_1252(bytes: &[u8]) -> String {
    let (text, _) = encoding_rs::WINDOWS_1252.decode_without_bom_handling(bytes);
    text.into_owned()
}

/// Writes `*` over each declared secret in UTF-8, UTF-16 or UTF-32.
///
/// This also covers text that does not decode because it is cut short or padded.
fn overwrite_secrets(content: &mut [u8]) {
    for secret in declared::values() {
        if secret.len() < MIN_OVERWRITTEN_LENGTH {
            continue;
        }

        let forms = [
            secret.as_bytes().to_vec(),
            ByteOrder::Little.encode_utf16(&secret),
            ByteOrder::Big.encode_utf16(&secret),
            ByteOrder::Little.encode_utf32(&secret),
            ByteOrder::Big.encode_utf32(&secret),
        ];
        for form in forms {
            overwrite_matches(content, &form);
        }
    }
}

fn overwrite_matches(content: &mut [u8], needle: &[u8]) {
    for start in 0..content.len() {
        if !content[start..].starts_with(needle) {
            continue;
        }

        // Zero bytes stay, so that UTF-16 and UTF-32 read as asterisks too.
        for byte in &mut content[start..start + needle.len()] {
            if *byte != 0 {
                *byte = b'*';
            }
        }
    }
}

/// Returns whether decoded content is text, whose length may change.
///
/// A PDF is not, even when it looks like text, because it holds offsets into its own bytes.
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
    fn decode_utf16(self, content: &[u8]) -> Option<String> {
        let encoding = match self {
            Self::Little => encoding_rs::UTF_16LE,
            Self::Big => encoding_rs::UTF_16BE,
        };
        let text = encoding.decode_without_bom_handling_and_without_replacement(content)?;
        is_text(&text).then(|| text.into_owned())
    }

    fn encode_utf16(self, text: &str) -> Vec<u8> {
        let to_bytes = match self {
            Self::Little => u16::to_le_bytes,
            Self::Big => u16::to_be_bytes,
        };
        text.encode_utf16().flat_map(to_bytes).collect()
    }

    fn encode_utf32(self, text: &str) -> Vec<u8> {
        let to_bytes = match self {
            Self::Little => u32::to_le_bytes,
            Self::Big => u32::to_be_bytes,
        };
        text.chars().map(u32::from).flat_map(to_bytes).collect()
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
                encoding_rs::WINDOWS_1252,
                "René;cedar-83-moss\r\n",
                "René;[secret]\r\n",
            ),
            (
                encoding_rs::WINDOWS_1251,
                "Иван;пароль-ёлки\n",
                "Иван;[secret]\n",
            ),
            (
                encoding_rs::SHIFT_JIS,
                "名前,合言葉は山と川,cedar-83-moss",
                "名前,[secret],[secret]",
            ),
        ];
        for (encoding, text, expected) in files {
            let scrubbed = scrub_file(&encoding.encode(text).0, Coverage::ALL);
            assert_eq!(
                scrubbed,
                *encoding.encode(expected).0,
                "{}",
                encoding.name()
            );
        }

        for order in [ByteOrder::Little, ByteOrder::Big] {
            for mark in ["", "\u{feff}"] {
                let scrubbed = scrub_file(
                    &order.encode_utf16(&format!("{mark}key\tcedar-83-moss")),
                    Coverage::ALL,
                );
                assert_eq!(
                    scrubbed,
                    order.encode_utf16(&format!("{mark}key\t[secret]"))
                );
            }
        }
    }

    #[test]
    fn a_secret_in_text_that_does_not_decode_is_overwritten() {
        let _secret = Secret::new("larch-19-fern");
        let utf_32 = |text: &str| ByteOrder::Little.encode_utf32(text);
        let cut = |text: &str| [ByteOrder::Little.encode_utf16(text), vec![b'\n']].concat();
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
