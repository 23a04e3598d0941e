//! Text from outside, made fit to show.

const LONGEST_QUOTE: usize = 160;

/// Replaces what a terminal would obey, or a reader be misled by, and keeps line breaks and tabs.
pub fn printable(text: &str) -> String {
    let reorders = |c| matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let unsafe_char = |c: char| (c.is_control() && !matches!(c, '\n' | '\t')) || reorders(c);
    text.replace("\r\n", "\n").replace(unsafe_char, "\u{fffd}")
}

pub fn one_line(text: &str) -> String {
    printable(&text.split_whitespace().collect::<Vec<_>>().join(" "))
}

/// A value inside a message. It is scrubbed before it is cut, as half a secret would not be found.
pub fn quoted(text: &str) -> String {
    format!(
        "\"{}\"",
        shortened(&one_line(&crate::secret::scrub(text)), LONGEST_QUOTE)
    )
}

pub fn shortened(text: &str, characters: usize) -> String {
    text.char_indices()
        .nth(characters)
        .map_or_else(|| text.to_owned(), |(end, _)| format!("{}…", &text[..end]))
}

/// A string without its quotes, and anything else as JSON.
pub fn text_of(value: &serde_json::Value) -> String {
    value
        .as_str()
        .map_or_else(|| value.to_string(), String::from)
}

/// Such as `1 skill` or `2 skills`.
pub fn counted(count: impl std::fmt::Display, noun: &str) -> String {
    let count = count.to_string();
    format!("{count} {noun}{}", if count == "1" { "" } else { "s" })
}

/// The known word that `word` is most likely a misspelling of.
pub fn nearest<'a>(word: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let likeness = |known: &str| strsim::jaro_winkler(&word.to_lowercase(), &known.to_lowercase());
    let scored = known.into_iter().map(|known| (likeness(known), known));
    scored
        .filter(|(score, _)| *score > 0.7)
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, known)| known)
}

/// The lines under `[name]` in one of our word lists, without comments.
pub fn word_list(file: &'static str, name: &str) -> impl Iterator<Item = &'static str> + use<> {
    let section = file
        .split_once(&format!("\n[{name}]\n"))
        .map_or("", |(_, rest)| rest);
    section
        .lines()
        .take_while(|line| !line.starts_with('['))
        .filter(|line| !line.is_empty() && !line.starts_with('#'))
}

/// The innermost cause, which is the one that says what happened.
pub fn root_cause(error: &(dyn std::error::Error + 'static)) -> String {
    std::iter::successors(Some(error), |error| error.source())
        .last()
        .unwrap_or(error)
        .to_string()
}
