//! Writes calls as source, in the language and the style of the code around them.

use itertools::Itertools;

use super::text_edit::not_editable;
use crate::locator::syntax::{TargetPart, TextMatcher};
use crate::playwright::{
    Argument, Invocation, Language, MethodCall, SourceFile, Variable, enclosing_function, links_of,
};
use crate::repair::FormatError;
use crate::template::{Expr, Template, TemplatePart};

/// The builders that are attributes in Python, and take no parentheses.
const PYTHON_PROPERTIES: [&str; 3] = ["contentFrame", "first", "page"];

/// Writes code for one place in a file.
pub struct CodeWriter<'a> {
    file: &'a SourceFile,
    quote: char,

    /// Whether braces have spaces inside them, as in `{ name }`.
    pads_braces: bool,

    /// The variables whose expressions may be written here.
    variables: Vec<&'a Variable>,
}

impl<'a> CodeWriter<'a> {
    /// Creates a writer for code at `call`. Of the step's `variables`, it uses those of that function.
    pub fn at(call: &MethodCall<'a>, variables: &'a [Variable]) -> Self {
        let file = call.file;
        let is_in_scope = |variable: &&Variable| {
            if variable.site.file != file.path {
                return false;
            }
            let other = file.call_of(&variable.site);
            other.is_some_and(|other| {
                enclosing_function(other.node) == enclosing_function(call.node)
            })
        };

        let own_text = file.text(call.node);
        let whole = &file.source.text;
        let usual_quote = if whole.matches("('").count() > whole.matches("(\"").count() {
            '\''
        } else {
            '"'
        };
        Self {
            file,
            quote: own_text
                .chars()
                .find(|character| matches!(character, '\'' | '"'))
                .unwrap_or(usual_quote),
            pads_braces: !whole.contains(", {name") && !whole.contains(", {exact"),
            variables: variables.iter().filter(is_in_scope).collect(),
        }
    }

    fn is_python(&self) -> bool {
        self.file.language == Language::Python
    }

    /// Returns the calls that build a locator for these parts, joined by dots.
    pub fn links(&self, parts: &[TargetPart]) -> Result<String, FormatError> {
        let links = links_of(parts)
            .ok_or_else(|| not_editable(self.file, "Playwright has no such locator"))?;
        let written: Vec<String> = links.iter().map(|link| self.call(link)).try_collect()?;
        Ok(written.join("."))
    }

    /// Returns a call that takes no arguments.
    pub fn bare_call(&self, method: &str) -> String {
        let name = self.file.spell(method);
        if self.is_python() && PYTHON_PROPERTIES.contains(&method) {
            return name;
        }
        format!("{name}()")
    }

    pub fn call(&self, invocation: &Invocation) -> Result<String, FormatError> {
        let mut arguments: Vec<String> = invocation
            .arguments
            .iter()
            .map(|argument| self.argument(argument))
            .try_collect()?;

        let mut options = Vec::new();
        for (name, value) in &invocation.options {
            let name = self.file.spell(name);
            let value = self.argument(value)?;
            options.push(if self.is_python() {
                format!("{name}={value}")
            } else if name == value {
                name
            } else {
                format!("{name}: {value}")
            });
        }

        if self.is_python() || options.is_empty() {
            arguments.extend(options);
        } else {
            let padding = if self.pads_braces { " " } else { "" };
            arguments.push(format!("{{{padding}{}{padding}}}", options.join(", ")));
        }
        if arguments.is_empty() {
            return Ok(self.bare_call(invocation.method));
        }
        Ok(format!(
            "{}({})",
            self.file.spell(invocation.method),
            arguments.join(", ")
        ))
    }

    /// Returns the call that has Playwright click an overlay away whenever it shows.
    pub fn overlay_handler(&self, locator: &str) -> String {
        if self.is_python() {
            format!("add_locator_handler({locator}, lambda overlay: overlay.click())")
        } else {
            format!("addLocatorHandler({locator}, (overlay) => overlay.click())")
        }
    }

    fn argument(&self, argument: &Argument) -> Result<String, FormatError> {
        match argument {
            Argument::Text(text) => self.matcher(text),
            Argument::Index(index) => Ok(index.to_string()),
            Argument::True => Ok(if self.is_python() { "True" } else { "true" }.to_owned()),
        }
    }

    pub fn matcher(&self, matcher: &TextMatcher) -> Result<String, FormatError> {
        let TextMatcher::Pattern {
            source,
            ignore_case,
        } = matcher
        else {
            return self.text(matcher.template());
        };

        if self.is_python() {
            if !self
                .file
                .source
                .text
                .lines()
                .any(|line| line.trim() == "import re")
            {
                return Err(not_editable(self.file, "the new locator needs `import re`"));
            }
            let flags = if *ignore_case { ", re.IGNORECASE" } else { "" };
            return Ok(format!("re.compile({}{flags})", self.text(source)?));
        }

        let fixed = source.with_placeholder("");
        let flags = if *ignore_case { "i" } else { "" };
        if source.is_literal()
            && !fixed.contains(['/', '\n', '\r', '\u{2028}', '\u{2029}'])
            && !fixed.starts_with('*')
        {
            return Ok(format!("/{fixed}/{flags}"));
        }
        let flags = Some(flags)
            .filter(|flags| !flags.is_empty())
            .map(|flags| format!(", {0}{flags}{0}", self.quote));
        Ok(format!(
            "new RegExp({}{})",
            self.text(source)?,
            flags.unwrap_or_default()
        ))
    }

    /// Returns an expression for a text. Its variables stay variables.
    pub fn text(&self, template: &Template) -> Result<String, FormatError> {
        if let [TemplatePart::Value(variable)] = template.parts() {
            return Ok(self.expression_of(variable)?.to_owned());
        }

        let mut body = String::new();
        let quote = if template.is_literal() || self.is_python() {
            self.quote
        } else {
            '`'
        };
        for part in template.parts() {
            match part {
                TemplatePart::Text(fixed) if template.is_literal() => body += &escape(fixed, quote),
                TemplatePart::Text(fixed) if self.is_python() => {
                    body += &escape(fixed, quote).replace('{', "{{").replace('}', "}}");
                }
                TemplatePart::Text(fixed) => body += &escape(fixed, quote).replace("${", r"\${"),
                TemplatePart::Value(variable) if self.is_python() => {
                    // Before Python 3.12, an expression cannot hold its string's own quote.
                    let other_quote = if quote == '"' { "'" } else { "\"" };
                    body += &format!(
                        "{{{}}}",
                        self.expression_of(variable)?.replace(quote, other_quote)
                    );
                }
                TemplatePart::Value(variable) => {
                    body += &format!("${{{}}}", self.expression_of(variable)?)
                }
            }
        }

        let prefix = if self.is_python() && !template.is_literal() {
            "f"
        } else {
            ""
        };
        Ok(format!("{prefix}{quote}{body}{quote}"))
    }

    fn expression_of(&self, wanted: &Expr) -> Result<&'a str, FormatError> {
        let mut variables = self.variables.iter();
        let variable =
            variables.find(|variable| matches!(wanted, Expr::Name(name) if *name == variable.name));
        let variable = variable.ok_or_else(|| {
            not_editable(
                self.file,
                "the change needs a value that this function lacks",
            )
        })?;
        Ok(&variable.expression)
    }
}

/// Escapes a text from a site so that it stays text, in either language.
fn escape(text: &str, quote: char) -> String {
    let mut escaped = String::new();
    for character in text.chars() {
        let is_invisible = character.is_control()
            || matches!(character, '\u{200b}'..='\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{e000}'..='\u{f8ff}');
        if is_invisible {
            escaped += &format!("\\u{:04x}", u32::from(character));
        } else if character == quote || character == '\\' {
            escaped.extend(['\\', character]);
        } else {
            escaped.push(character);
        }
    }
    escaped
}
