//! Turns a target into the query that the browser takes, by filling in its templates.

use crate::browser::{self, QueryFilter, QueryPart};
use crate::diagnostic::Diagnostic;
use crate::locator::syntax::{Target, TextMatcher};
use crate::template::{Scope, escape};

/// Returns the browser query for a target, with the values of `scope` filled in.
pub fn to_query(target: &Target, scope: &Scope) -> Result<Vec<QueryPart>, Diagnostic> {
    let mut query = Vec::new();
    for part in &target.parts {
        let name = match &part.name {
            Some(name) => Some(render_name(name, &part.kind, scope)?),
            None => None,
        };

        let mut filters = Vec::new();
        for (filter, words) in &part.filters {
            filters.push(QueryFilter {
                kind: filter.keyword(),
                words: render_words(words, scope)?,
            });
        }

        query.push(QueryPart {
            kind: part.kind.clone(),
            name,
            filters,
            nth: part.nth,
            hidden_file_inputs: false,
        });
    }
    Ok(query)
}

/// Renders the name of a part. In a CSS or XPath selector, values are escaped for that language.
fn render_name(
    name: &TextMatcher,
    kind: &str,
    scope: &Scope,
) -> Result<browser::QueryText, Diagnostic> {
    let text = match (name, kind) {
        (TextMatcher::Quoted(selector), "css") => scope.render(selector, escape::css)?,
        (TextMatcher::Quoted(selector), "xpath") => {
            escape::finish_xpath(&scope.render(selector, escape::xpath)?)
        }
        _ => return render_words(name, scope),
    };
    Ok(browser::QueryText::Whole { text })
}

fn render_words(words: &TextMatcher, scope: &Scope) -> Result<browser::QueryText, Diagnostic> {
    match words {
        TextMatcher::Quoted(text) => Ok(browser::QueryText::Whole {
            text: scope.text(text)?,
        }),
        TextMatcher::Pattern {
            source,
            ignore_case,
        } => Ok(browser::QueryText::Pattern {
            pattern: scope.render(source, escape::pattern)?,
            ignore_case: *ignore_case,
        }),
    }
}
