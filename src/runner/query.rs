//! A target with its values put in, as the browser takes it.

use crate::browser::{Filter, QueryPart, Words as Query};
use crate::diagnostic::Diagnostic;
use crate::locator::syntax::Target;
use crate::locator::syntax::Words;
use crate::template::{Scope, escape};

pub fn query(target: &Target, scope: &Scope) -> Result<Vec<QueryPart>, Diagnostic> {
    let words = |words: &Words, kind: &str| {
        Ok::<_, Diagnostic>(match (words, kind) {
            (Words::Whole(text), "css") => Query::Whole {
                text: scope.render(text, escape::css)?,
            },
            (Words::Whole(text), "xpath") => Query::Whole {
                text: escape::close_xpath(&scope.render(text, escape::xpath)?),
            },
            (Words::Whole(text), _) => Query::Whole {
                text: scope.text(text)?,
            },
            (
                Words::Pattern {
                    source,
                    ignore_case,
                },
                _,
            ) => Query::Pattern {
                pattern: scope.render(source, escape::pattern)?,
                ignore_case: *ignore_case,
            },
        })
    };
    let parts = target.parts.iter().map(|part| {
        let filters = part.filters.iter().map(|(filter, text)| {
            Ok(Filter {
                kind: filter.word(),
                words: words(text, "")?,
            })
        });
        Ok(QueryPart {
            kind: part.kind.clone(),
            name: part
                .name
                .as_ref()
                .map(|name| words(name, &part.kind))
                .transpose()?,
            filters: filters.collect::<Result<_, Diagnostic>>()?,
            nth: part.nth,
            hidden_file_inputs: false,
        })
    });
    parts.collect()
}
