//! Reads HTML that no browser has drawn: a reply to a `request` step, or an email.

use html5gum::{DefaultEmitter, Token, Tokenizer};

/// The elements whose content is not shown.
const UNSHOWN: [&str; 4] = ["script", "style", "template", "noscript"];

/// The elements that do not separate the words around them.
const INLINE: [&str; 14] = [
    "a", "abbr", "b", "bdi", "code", "em", "font", "i", "mark", "small", "span", "strong", "sup",
    "u",
];

/// The elements that have no end tag.
const VOID: [&str; 8] = ["br", "col", "hr", "img", "input", "link", "meta", "source"];

/// Returns the text that a person would see, as far as the markup alone tells.
pub fn text_of_html(html: &str) -> String {
    let mut text = String::new();

    // The name of the outermost hidden element, and how many with that name are open.
    let mut hidden: Option<(String, usize)> = None;

    for token in tokens(html) {
        match (token, &mut hidden) {
            (Token::String(content), None) => text += &String::from_utf8_lossy(&content),
            (Token::StartTag(tag), None) => {
                let name = String::from_utf8_lossy(&tag.name).into_owned();
                let is_hidden = tag.attributes.contains_key(b"hidden".as_slice())
                    && !VOID.contains(&name.as_str());
                text += separator(&tag.name);
                if is_hidden || UNSHOWN.contains(&name.as_str()) {
                    hidden = Some((name, 1));
                }
            }
            (Token::EndTag(tag), None) => text += separator(&tag.name),
            (Token::StartTag(tag), Some((name, depth)))
                if name.as_bytes() == tag.name.as_slice() =>
            {
                *depth += 1
            }
            (Token::EndTag(tag), Some((name, depth))) if name.as_bytes() == tag.name.as_slice() => {
                *depth -= 1
            }
            _ => {}
        }
        hidden.take_if(|(_, depth)| *depth == 0);
    }
    text
}

/// Returns the address of each link.
pub fn links_in(html: &str) -> Vec<String> {
    let mut links = Vec::new();
    for token in tokens(html) {
        if let Token::StartTag(tag) = token
            && tag.name.as_slice() == b"a"
            && let Some(address) = tag.attributes.get(b"href".as_slice())
        {
            links.push(String::from_utf8_lossy(address).into_owned());
        }
    }
    links
}

fn tokens(html: &str) -> impl Iterator<Item = Token> {
    let mut emitter = DefaultEmitter::default();
    emitter.naively_switch_states(true);
    Tokenizer::new_with_emitter(html, emitter).flatten()
}

fn separator(tag_name: &[u8]) -> &'static str {
    let is_inline = INLINE.iter().any(|name| name.as_bytes() == tag_name);
    if is_inline { "" } else { " " }
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;

    #[test]
    fn only_what_is_shown_is_text() {
        let html = "<h1>Fish &amp; <b>ch</b>ips</h1><script>say('<p>Up</p>')</script><!-- note -->\
            <div hidden><div>Error</div>Retry</div><input hidden><p title=Tip>Open";
        assert_eq!(
            text_of_html(html).split_whitespace().join(" "),
            "Fish & chips Open"
        );
    }
}
