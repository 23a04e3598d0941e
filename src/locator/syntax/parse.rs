//! Parses targets.
//!
//! ```text
//! target  = part (">>" part)*
//! part    = kind matcher? (filter matcher)* ("nth" number)?
//! filter  = "has" | "holds" | "under" | "near"
//! matcher = "text" | 'text' | /pattern/ | /pattern/i
//! ```

use std::str::FromStr;

use strum::VariantArray;

use super::kinds;
use super::target::{Filter, Target, TargetPart, TextMatcher};
use crate::diagnostic::Diagnostic;
use crate::template::{Pattern, Template};

const EXAMPLE_HELP: &str =
    r#"a target looks like: button "Sign in", or row has "Anvil" >> cell under "Price""#;
const ORDER_HELP: &str = "put a name in quotes; after it come `has`, `holds`, `under` or `near`, \
                          then `nth`, then `>>`";

impl FromStr for Target {
    type Err = Diagnostic;

    fn from_str(text: &str) -> Result<Self, Diagnostic> {
        let mut parser = Parser { rest: text };
        let mut parts = vec![parser.part()?];
        while parser.eat_token(">>") {
            parts.push(parser.part()?);
        }

        let left_over = parser.rest.trim();
        if !left_over.is_empty() {
            let error = Diagnostic::new(format!("`{left_over}` does not belong in this target"));
            return Err(error.help(ORDER_HELP));
        }
        Ok(Self { parts })
    }
}

struct Parser<'a> {
    /// The text that has not been read yet.
    rest: &'a str,
}

impl<'a> Parser<'a> {
    fn part(&mut self) -> Result<TargetPart, Diagnostic> {
        let mut part = TargetPart::bare(&self.kind()?);

        part.name = self.matcher()?;
        if !has_the_name_that_its_kind_needs(&part) {
            return Err(needs_quoted_text(&part.kind));
        }

        while let Some(filter) = self.filter() {
            let Some(matcher) = self.matcher()? else {
                return Err(needs_quoted_text(filter.keyword()));
            };
            part.filters.push((filter, matcher));
        }

        if self.eat_token("nth") {
            part.nth = Some(self.position()?);
        }
        Ok(part)
    }

    fn kind(&mut self) -> Result<String, Diagnostic> {
        let kind = self.word().to_ascii_lowercase();

        if kind.is_empty() {
            let title = "a target starts with a role, or a word such as `text` or `css`";
            return Err(Diagnostic::new(title).help(EXAMPLE_HELP));
        }
        if !kinds::all().any(|known| known == kind) {
            let error = Diagnostic::new(format!("`{kind}` is neither a role nor a kind of target"));
            return Err(error.suggest(&kind, kinds::all()).help(EXAMPLE_HELP));
        }
        Ok(kind)
    }

    fn filter(&mut self) -> Option<Filter> {
        self.rest = self.rest.trim_start();
        let filter = *Filter::VARIANTS
            .iter()
            .find(|filter| self.rest.starts_with(filter.keyword()))?;
        self.advance(filter.keyword().len());
        Some(filter)
    }

    /// Reads the number after `nth`.
    fn position(&mut self) -> Result<usize, Diagnostic> {
        match self.word().parse() {
            Ok(position) if position > 0 => Ok(position),
            _ => Err(Diagnostic::new("`nth` needs a number from 1").help("write `nth 2`")),
        }
    }

    /// Reads quoted text or a pattern, if one comes next.
    fn matcher(&mut self) -> Result<Option<TextMatcher>, Diagnostic> {
        for quote in ["\"", "'"] {
            if self.eat_token(quote) {
                let text = Template::parse(&self.quoted_text(quote)?)?;
                return Ok(Some(TextMatcher::Quoted(text)));
            }
        }
        if !self.eat_token("/") {
            return Ok(None);
        }

        let source = Template::parse(&self.pattern_source()?)?;
        Pattern::check(&source)?;
        let ignore_case = self.eat("i");
        Ok(Some(TextMatcher::Pattern {
            source,
            ignore_case,
        }))
    }

    /// Reads up to and including the closing quote. A backslash escapes that quote or another
    /// backslash, and a quote inside `{{ … }}` needs no escape.
    fn quoted_text(&mut self, quote: &str) -> Result<String, Diagnostic> {
        let escaped_quote = format!("\\{quote}");
        let mut text = String::new();

        while !self.eat(quote) {
            if let Some(expression) = self.template_expression() {
                text.push_str(expression);
            } else if self.eat(&escaped_quote) {
                text.push_str(quote);
            } else if self.eat(r"\\") {
                text.push('\\');
            } else {
                text.push(self.next_char().ok_or_else(|| never_closed(quote))?);
            }
        }
        Ok(text)
    }

    /// Reads up to and including the closing slash. Escapes are kept as they are written. A slash
    /// inside `[…]` or `{{ … }}` does not close the pattern.
    fn pattern_source(&mut self) -> Result<String, Diagnostic> {
        let mut source = String::new();
        let mut in_class = false;

        loop {
            if let Some(expression) = self.template_expression() {
                source.push_str(expression);
                continue;
            }

            let character = self.next_char().ok_or_else(|| never_closed("/"))?;
            if character == '/' && !in_class {
                return Ok(source);
            }

            source.push(character);
            match character {
                '[' => in_class = true,
                ']' => in_class = false,
                '\\' => source.push(self.next_char().ok_or_else(|| never_closed("/"))?),
                _ => {}
            }
        }
    }

    /// Reads a whole `{{ … }}` if one comes next, or just the `{{` if it is never closed.
    fn template_expression(&mut self) -> Option<&'a str> {
        if !self.rest.starts_with("{{") {
            return None;
        }

        let length = match self.rest.find("}}") {
            Some(close) => close + "}}".len(),
            None => "{{".len(),
        };
        Some(self.advance(length))
    }

    /// Skips white space, and reads the letters and digits that follow. There may be none.
    fn word(&mut self) -> &'a str {
        self.rest = self.rest.trim_start();
        let end = self
            .rest
            .find(|character: char| !character.is_alphanumeric());
        self.advance(end.unwrap_or(self.rest.len()))
    }

    /// Consumes `token` if it comes next after any white space.
    fn eat_token(&mut self, token: &str) -> bool {
        self.rest = self.rest.trim_start();
        self.eat(token)
    }

    /// Consumes `prefix` if it comes next.
    fn eat(&mut self, prefix: &str) -> bool {
        let Some(rest) = self.rest.strip_prefix(prefix) else {
            return false;
        };
        self.rest = rest;
        true
    }

    fn next_char(&mut self) -> Option<char> {
        let character = self.rest.chars().next()?;
        self.advance(character.len_utf8());
        Some(character)
    }

    /// Consumes and returns the next `length` bytes.
    fn advance(&mut self, length: usize) -> &'a str {
        let (consumed, rest) = self.rest.split_at(length);
        self.rest = rest;
        consumed
    }
}

/// Only a role can go without a name, and a CSS or XPath selector cannot be a pattern.
fn has_the_name_that_its_kind_needs(part: &TargetPart) -> bool {
    match &part.name {
        None => part.is_role(),
        Some(TextMatcher::Quoted(_)) => true,
        Some(TextMatcher::Pattern { .. }) => !matches!(part.kind.as_str(), "css" | "xpath"),
    }
}

fn needs_quoted_text(keyword: &str) -> Diagnostic {
    let error = Diagnostic::new(format!("`{keyword}` needs text in quotes"));
    error.help(format!("write {keyword} \"…\""))
}

fn never_closed(delimiter: &str) -> Diagnostic {
    let error = Diagnostic::new(format!("a {delimiter} is never closed"));
    error.help("close it; if the target holds ` #`, put all of it in single quotes")
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn every_form_prints_as_it_parses() {
        for text in [
            "searchbox",
            r#"row has "{{ order }}" >> cell under "Status" nth 2"#,
            r#"link "a >> b nth 2" near /^\d+ [/x]\/$/i"#,
            r#"button "12\" pan \\ lid""#,
            r#"cell "{{ next("saturday") }}""#,
        ] {
            assert_eq!(text.parse::<Target>().unwrap().to_string(), text);
        }
    }

    #[test]
    fn a_mistake_gets_its_remedy() {
        for (text, remedy) in [
            (r#"buton "Go""#, "did you mean `button`?"),
            ("button Go", "put a name in quotes"),
            ("#go", "a target looks like"),
            (r#"button "Go"#, "never closed"),
            ("css", "write css"),
            ("link nth 0", "from 1"),
            ("link /(/", "not a regular expression"),
        ] {
            let error = text.parse::<Target>().unwrap_err().to_string();
            assert!(error.contains(remedy), "{text}: {error}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn any_name_survives_being_written(name in r#"[a-cé "'\\/{}>]{0,12}"#) {
            let target = Target::from(TargetPart::named("link", Template::literal(&name)));
            prop_assert_eq!(target.to_string().parse::<Target>().unwrap(), target);
        }

        #[test]
        fn what_parses_prints_the_same_target(text in r#"(link|text|has|nth|>>|[ "'/\\{}\[\]é2i]){0,10}"#) {
            if let Ok(target) = text.parse::<Target>() {
                prop_assert_eq!(target.to_string().parse::<Target>().unwrap(), target);
            }
        }
    }
}
