//! Takes the secrets out of Playwright's trace, and leaves an archive that its viewer still opens.

use std::io::{self, Cursor, Read, Write};

use serde_json::Value;
use zip::write::SimpleFileOptions;
use zip::{ZipArchive, ZipWriter};

use crate::secret::{
    Coverage, MASK, is_credential_name, remember_tokens_in_json, scrub_also, scrub_data,
};

/// A trace that unpacks to more than this is not kept.
const MAX_UNPACKED_BYTES: u64 = 256 << 20;

/// The files of a trace that have one JSON event on each line.
const EVENT_FILES: [&str; 3] = [".trace", ".network", ".stacks"];

/// The lists of names and values in which every value may be a credential.
const PRIVATE_LISTS: [&str; 2] = ["cookies", "localStorage"];

const PRIVATE_HEADERS: [&str; 4] = [
    "authorization",
    "cookie",
    "proxy-authorization",
    "set-cookie",
];

/// A shorter value is a setting, and would turn up in other text by chance.
const MIN_CREDENTIAL_LENGTH: usize = 16;

/// Returns a trace without its secrets, or an error if it cannot be searched for them.
///
/// Files that are not text are left out, the filmstrip among them. The viewer draws each step from
/// the page's markup.
pub fn scrub_trace(archive: &[u8]) -> io::Result<Vec<u8>> {
    let files = text_files(archive)?;

    // Every file is read before any is written, since a cookie may be quoted before it is set.
    let mut credentials = Vec::new();
    let mut events_by_file = Vec::new();
    for (name, text) in &files {
        let mut events = None;
        if EVENT_FILES.iter().any(|ending| name.ends_with(ending)) {
            events = Some(read_events(text, &mut credentials)?);
        } else if let Ok(json) = serde_json::from_str(text) {
            remember_tokens_in_json("", &json);
        }
        events_by_file.push(events);
    }
    credentials.sort();
    credentials.dedup();

    let mut writer = ZipWriter::new(Cursor::new(Vec::new()));
    for ((name, text), events) in files.iter().zip(events_by_file) {
        writer.start_file(name, SimpleFileOptions::default())?;
        let Some(events) = events else {
            writer.write_all(scrub_also(text, &credentials).as_bytes())?;
            continue;
        };
        for event in events {
            writeln!(
                writer,
                "{}",
                scrub_event(event, Coverage::All(&credentials))
            )?;
        }
    }
    Ok(writer.finish()?.into_inner())
}

fn text_files(archive: &[u8]) -> io::Result<Vec<(String, String)>> {
    let mut archive = ZipArchive::new(Cursor::new(archive))?;
    if archive.decompressed_size() > Some(MAX_UNPACKED_BYTES.into()) {
        return Err(io::Error::other("it is too large"));
    }

    let mut files = Vec::new();
    for index in 0..archive.len() {
        let mut file = archive.by_index(index)?;
        let mut content = Vec::new();
        file.read_to_end(&mut content)?;
        if let Ok(text) = String::from_utf8(content)
            && !text.contains('\0')
        {
            files.push((file.name()?.to_string(), text));
        }
    }
    Ok(files)
}

fn read_events(text: &str, credentials: &mut Vec<String>) -> io::Result<Vec<Value>> {
    let mut events = Vec::new();
    for line in text.lines().filter(|line| !line.is_empty()) {
        let mut event: Value = serde_json::from_str(line)?;
        if event["type"] != "screencast-frame" {
            hide_credentials(&mut event, "", credentials);
            events.push(event);
        }
    }
    Ok(events)
}

/// Masks cookies, stored items and private headers, and adds their values to `found`.
///
/// `list` is the key of the list that `value` is in.
fn hide_credentials(value: &mut Value, list: &str, found: &mut Vec<String>) {
    match value {
        Value::Array(items) => {
            for item in items {
                hide_credentials(item, list, found);
            }
        }
        Value::Object(fields) => {
            let name = fields
                .get("name")
                .and_then(Value::as_str)
                .unwrap_or_default();
            let is_private = PRIVATE_LISTS.contains(&list)
                || PRIVATE_HEADERS.contains(&name.to_lowercase().as_str())
                || is_credential_name(name);

            for (key, field) in fields {
                match field {
                    Value::String(text) if key == "value" && is_private => {
                        let hidden = std::mem::replace(text, MASK.to_owned());
                        found.extend(
                            Some(hidden).filter(|text| text.len() >= MIN_CREDENTIAL_LENGTH),
                        );
                    }
                    // The body of a request that the runner has sent, in Base64.
                    Value::String(text) if key == "postData" => text.clear(),
                    _ => hide_credentials(field, key, found),
                }
            }
        }
        _ => {}
    }
}

/// Scrubs the texts of an event. Its keys and numbers are the viewer's own, and stay.
fn scrub_event(event: Value, coverage: Coverage) -> Value {
    match event {
        Value::Array(items) => items
            .into_iter()
            .map(|item| scrub_event(item, coverage))
            .collect(),
        Value::Object(fields) => {
            let scrub_field = |(key, field): (String, Value)| match &field {
                Value::String(_) if is_credential_name(&key) => {
                    let mut named = scrub_data(&serde_json::json!({&key: field}), coverage);
                    (key.clone(), named[&key].take())
                }
                _ => (key, scrub_event(field, coverage)),
            };
            Value::Object(fields.into_iter().map(scrub_field).collect())
        }
        Value::String(_) => scrub_data(&event, coverage),
        other => other,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const COOKIE: &str = "0c4f7a1d9e2b5c8f3a6d";

    fn archive_of(files: &[(&str, &[u8])]) -> Vec<u8> {
        let mut writer = ZipWriter::new(Cursor::new(Vec::new()));
        for (name, content) in files {
            writer
                .start_file(name, SimpleFileOptions::default())
                .unwrap();
            writer.write_all(content).unwrap();
        }
        writer.finish().unwrap().into_inner()
    }

    #[test]
    fn a_cookie_is_hidden_wherever_it_is_quoted_and_pictures_go() {
        let page = format!("<p>{COOKIE}</p>");
        let events = format!(
            "{}\n{}\n",
            serde_json::json!({"type": "screencast-frame"}),
            serde_json::json!({"cookies": [{"name": "visit", "value": COOKIE}], "time": 12.5}),
        );
        let archive = archive_of(&[
            ("resources/page.html", page.as_bytes()),
            ("resources/frame.jpeg", b"\xff\xd8\xff"),
            ("0.network", events.as_bytes()),
        ]);

        let files = text_files(&scrub_trace(&archive).unwrap()).unwrap();
        let [(_, page), (_, events)] = files.as_slice() else {
            panic!("{files:?}");
        };
        assert_eq!(page, "<p>[secret]</p>");
        assert_eq!(
            serde_json::from_str::<Value>(events).unwrap(),
            serde_json::json!({"cookies": [{"name": "visit", "value": MASK}], "time": 12.5})
        );
    }

    #[test]
    fn a_trace_that_cannot_be_read_is_refused() {
        assert!(scrub_trace(b"not an archive").is_err());
        assert!(scrub_trace(&archive_of(&[("0.trace", b"{\"cut")])).is_err());
    }
}
