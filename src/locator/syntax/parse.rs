//! The grammar of targets.

use std::str::FromStr;

use super::{Filter, Part, Target, Words, roles};
use crate::diagnostic::Diagnostic;
use crate::template::Pattern;
use crate::template::Template;

const EXAMPLE: &str =
    r#"a target looks like: button "Sign in", or row has "Anvil" >> cell under "Price""#;
const FILTERS: [Filter; 4] = [Filter::Has, Filter::Holds, Filter::Under, Filter::Near];

impl FromStr for Target {
    type Err = Diagnostic;

    fn from_str(text: &str) -> Result<Self, Diagnostic> {
        let mut reader = Reader(text);
        let mut parts = vec![reader.part()?];
        while reader.skip(">>") {
            parts.push(reader.part()?);
        }
        match reader.0.trim() {
            "" => Ok(Self { parts }),
            rest => Err(Diagnostic::new(format!("`{rest}` does not belong in this target"))
                .help("put a name in quotes; after it come `has`, `holds`, `under` or `near`, then `nth`, then `>>`")),
        }
    }
}

struct Reader<'a>(&'a str);

impl<'a> Reader<'a> {
    fn part(&mut self) -> Result<Part, Diagnostic> {
        let kind = self.word().to_ascii_lowercase();
        let known = || roles::all().chain(roles::KEYWORDS);
        if kind.is_empty() {
            return Err(Diagnostic::new(
                "a target starts with a role, or a word such as `text` or `css`",
            )
            .help(EXAMPLE));
        } else if !known().any(|known| known == kind) {
            let error = Diagnostic::new(format!("`{kind}` is neither a role nor a kind of target"));
            return Err(error.suggest(&kind, known()).help(EXAMPLE));
        }
        let mut part = Part {
            name: self.words()?,
            ..Part::bare(&kind)
        };
        match (&part.name, kind.as_str()) {
            (Some(Words::Whole(_)), _) => {}
            (_, "css" | "xpath") => return Err(needs_words(&kind)),
            (None, _) if !part.is_role() => return Err(needs_words(&kind)),
            _ => {}
        }
        while let Some(filter) = FILTERS.into_iter().find(|filter| self.skip(filter.word())) {
            part.filters.push((
                filter,
                self.words()?.ok_or_else(|| needs_words(filter.word()))?,
            ));
        }
        if self.skip("nth") {
            let nth = self.word().parse().ok().filter(|&nth| nth > 0);
            part.nth = Some(nth.ok_or_else(|| {
                Diagnostic::new("`nth` needs a number from 1").help("write `nth 2`")
            })?);
        }
        Ok(part)
    }

    fn skip(&mut self, token: &str) -> bool {
        self.0
            .trim_start()
            .strip_prefix(token)
            .map(|rest| self.0 = rest)
            .is_some()
    }

    fn word(&mut self) -> &'a str {
        let text = self.0.trim_start();
        let (word, rest) = text.split_at(
            text.find(|c: char| !c.is_alphanumeric())
                .unwrap_or(text.len()),
        );
        self.0 = rest;
        word
    }

    fn words(&mut self) -> Result<Option<Words>, Diagnostic> {
        let Some(mark) = ["\"", "'", "/"].into_iter().find(|mark| self.skip(mark)) else {
            return Ok(None);
        };
        let template: Template = self.until(mark)?.parse().map_err(Diagnostic::new)?;
        if mark != "/" {
            return Ok(Some(Words::Whole(template)));
        }
        Pattern::check(&template).map_err(Diagnostic::new)?;
        let ignore_case = self.0.strip_prefix('i').map(|rest| self.0 = rest).is_some();
        Ok(Some(Words::Pattern {
            source: template,
            ignore_case,
        }))
    }

    /// Reads to the closing mark. A template may hold the mark, and so may a pattern's `[…]`.
    fn until(&mut self, mark: &str) -> Result<String, Diagnostic> {
        let (mut text, mut in_class, is_pattern) = (String::new(), false, mark == "/");
        loop {
            if !in_class && let Some(rest) = self.0.strip_prefix(mark) {
                self.0 = rest;
                return Ok(text);
            }
            let mut letters = self.0.chars();
            let (skipped, taken) = match (letters.next(), letters.next()) {
                (None, _) => {
                    return Err(Diagnostic::new(format!("a {mark} is never closed")).help(
                        "close it; if the target holds ` #`, put all of it in single quotes",
                    ));
                }
                (Some('{'), Some('{')) => (0, self.0.find("}}").map_or(2, |end| end + 2)),
                (Some('\\'), Some(next)) if is_pattern => (0, 1 + next.len_utf8()),
                (Some('\\'), Some(next)) if next == '\\' || mark.starts_with(next) => (1, 2),
                (Some(letter), _) => {
                    in_class = is_pattern && (letter == '[' || (in_class && letter != ']'));
                    (0, letter.len_utf8())
                }
            };
            text.push_str(&self.0[skipped..taken]);
            self.0 = &self.0[taken..];
        }
    }
}

fn needs_words(word: &str) -> Diagnostic {
    Diagnostic::new(format!("`{word}` needs text in quotes")).help(format!("write {word} \"…\""))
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
            let target = Target::from(Part::named("link", Template::literal(&name)));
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
