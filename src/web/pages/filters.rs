//! What the templates cannot work out for themselves.

use std::time::Duration;

use minijinja::{Environment, Value};
use pulldown_cmark::{Event, HeadingLevel, Options, Parser, Tag, TagEnd};

use crate::clock::{Time, brief};
use crate::outcome::Cause;
use crate::template::escape;

pub fn add_to(templates: &mut Environment) {
    templates.add_filter("took", |milliseconds: u64| {
        brief(Duration::from_millis(milliseconds))
    });
    templates.add_filter("path", |id: &str| {
        id.split('/')
            .map(|part| escape::form("", part))
            .collect::<Vec<_>>()
            .join("/")
    });
    templates.add_filter("headline", |cause: &str| {
        serde_json::from_value(cause.into()).map_or("", Cause::headline)
    });
    templates.add_filter("until", |from: &str, to: &str| {
        let length = to
            .parse::<Time>()
            .ok()
            .zip(from.parse::<Time>().ok())
            .and_then(|(to, from)| (to - from).to_std().ok());
        length.map(brief).unwrap_or_default()
    });
    templates.add_filter("markdown", |text: &str| {
        Value::from_safe_string(markdown(text))
    });
}

/// A skill may come from a stranger. Its HTML is shown as text, it loads no picture, and it links only to the web.
fn markdown(text: &str) -> String {
    let is_web = |address: &str| address.starts_with("https://") || address.starts_with("http://");
    // They come under the page's own two levels.
    let lower = |level: HeadingLevel| {
        HeadingLevel::try_from((level as usize + 1).clamp(3, 6)).unwrap_or(HeadingLevel::H6)
    };
    let mut is_in_a_link = false;
    let events = Parser::new_ext(text, Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH)
        .filter_map(|event| match event {
            Event::Html(html) | Event::InlineHtml(html) => Some(Event::Text(html)),
            Event::Start(Tag::Image { .. }) | Event::End(TagEnd::Image) => None,
            Event::Start(Tag::Link { ref dest_url, .. }) => {
                is_in_a_link = is_web(dest_url);
                is_in_a_link.then_some(event)
            }
            Event::End(TagEnd::Link) => is_in_a_link.then_some(event),
            Event::Start(Tag::Heading { level, .. }) => Some(Event::Start(Tag::Heading {
                level: lower(level),
                id: None,
                classes: Vec::new(),
                attrs: Vec::new(),
            })),
            Event::End(TagEnd::Heading(level)) => Some(Event::End(TagEnd::Heading(lower(level)))),
            other => Some(other),
        });
    let mut html = String::new();
    pulldown_cmark::html::push_html(&mut html, events);
    html
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_strangers_markdown_runs_and_loads_nothing() {
        let html = super::markdown(
            "# Hi\n<script>x</script>\n\n[a](javascript:x) ![b](https://t.test/p.png) [c](https://c.test)",
        );
        assert_eq!(
            html,
            "<h3>Hi</h3>\n&lt;script&gt;x&lt;/script&gt;\n<p>a b <a href=\"https://c.test\">c</a></p>\n"
        );
    }
}
