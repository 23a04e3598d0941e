//! Renders a skill's Markdown safely, since the skill may come from a stranger.

use pulldown_cmark::{Event, HeadingLevel, Options, Parser, Tag, TagEnd};

/// Returns Markdown as HTML that runs and loads nothing.
///
/// Raw HTML is shown as text. Images, and links that do not lead to the web, keep only their text.
pub fn to_safe_html(markdown: &str) -> String {
    let options = Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH;

    let mut events = Vec::new();
    let mut keeps_link = false;
    for event in Parser::new_ext(markdown, options) {
        match event {
            Event::Html(html) | Event::InlineHtml(html) => events.push(Event::Text(html)),

            Event::Start(Tag::Image { .. }) | Event::End(TagEnd::Image) => {}

            Event::Start(Tag::Link { ref dest_url, .. }) => {
                keeps_link = dest_url.starts_with("https://") || dest_url.starts_with("http://");
                if keeps_link {
                    events.push(event);
                }
            }
            Event::End(TagEnd::Link) if !keeps_link => {}

            Event::Start(Tag::Heading { level, .. }) => events.push(Event::Start(Tag::Heading {
                level: demote(level),
                id: None,
                classes: Vec::new(),
                attrs: Vec::new(),
            })),
            Event::End(TagEnd::Heading(level)) => {
                events.push(Event::End(TagEnd::Heading(demote(level))));
            }

            other => events.push(other),
        }
    }

    let mut html = String::new();
    pulldown_cmark::html::push_html(&mut html, events.into_iter());
    html
}

/// Lowers a heading, so that it comes under the page's own `h1` and `h2`.
fn demote(level: HeadingLevel) -> HeadingLevel {
    match level {
        HeadingLevel::H1 | HeadingLevel::H2 => HeadingLevel::H3,
        HeadingLevel::H3 => HeadingLevel::H4,
        HeadingLevel::H4 => HeadingLevel::H5,
        HeadingLevel::H5 | HeadingLevel::H6 => HeadingLevel::H6,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_strangers_markdown_runs_and_loads_nothing() {
        let html = to_safe_html(
            "# Hi\n<script>x</script>\n\n[a](javascript:x) ![b](https://t.test/p.png) [c](https://c.test)",
        );
        assert_eq!(
            html,
            "<h3>Hi</h3>\n&lt;script&gt;x&lt;/script&gt;\n<p>a b <a href=\"https://c.test\">c</a></p>\n"
        );
    }
}
