//! Decides whether the scrubber can find every secret in a file.
//!
//! It can in plain text whose encoding it reads. It cannot in an archive, a spreadsheet, a PDF or a
//! picture, or in text in another encoding, such as EBCDIC.

use encoding_rs::Encoding;

use super::declared;

/// Text in an encoding that extends ASCII has one of these. In EBCDIC they are rare control codes.
const ASCII_SEPARATORS: &[u8] = b" \n,;";

/// The control characters that plain text may have: tab, the line and page breaks, and the escape
/// that starts a colour.
const TEXT_CONTROLS: &[u8] = b"\t\n\r\x0c\x1b";

/// Returns whether [`scrub_file`](super::scrub_file) can find every secret in `content`.
pub fn is_searchable(content: &[u8]) -> bool {
    is_searchable_for(content, &declared::values())
}

fn is_searchable_for(content: &[u8], secrets: &[String]) -> bool {
    if let Some((encoding, _)) = Encoding::for_bom(content) {
        let (text, had_errors) = encoding.decode_with_bom_removal(content);
        return !had_errors && is_plain_text(text.as_bytes());
    }
    if !is_plain_text(content) {
        return false;
    }
    if str::from_utf8(content).is_ok() {
        return true;
    }

    // The file does not say which code page it uses. Only ASCII is the same in all of them.
    let extends_ascii = content.iter().any(|byte| ASCII_SEPARATORS.contains(byte));
    extends_ascii && secrets.iter().all(|secret| secret.is_ascii())
}

/// Returns whether `content` is neither binary nor a PDF, which may encode its text in ASCII.
fn is_plain_text(content: &[u8]) -> bool {
    let is_binary = |byte: &u8| byte.is_ascii_control() && !TEXT_CONTROLS.contains(byte);
    !content.iter().any(is_binary) && !content.starts_with(b"%PDF-")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_plain_text_is_searchable() {
        let files: [(&str, &[u8], bool); 8] = [
            ("empty", b"", true),
            ("UTF-8", "René,7\n".as_bytes(), true),
            ("UTF-16", b"\xff\xfea\0,\0", true),
            ("CP850", b"Ren\x82,7\r\n", true),
            ("EBCDIC", b"\x92\x85\xa8\x6b\x40\xf7\x25", false),
            ("gzip", b"\x1f\x8b\x08 a,b", false),
            ("zip", b"PK\x03\x04 a,b", false),
            ("PDF", b"%PDF-1.7\n", false),
        ];
        for (kind, content, expected) in files {
            let secrets = ["walnut-77".to_owned()];
            assert_eq!(is_searchable_for(content, &secrets), expected, "{kind}");
        }
    }

    #[test]
    fn a_code_page_is_not_searchable_for_a_secret_outside_ascii() {
        let secrets = ["café-77".to_owned()];
        assert!(!is_searchable_for(b"key,caf\x82-77\n", &secrets));
        assert!(is_searchable_for("key,café-77\n".as_bytes(), &secrets));
    }
}
