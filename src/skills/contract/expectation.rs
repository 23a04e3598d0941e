//! An expectation: one thing that must be true when the job is done.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::template::{Pattern, Template};

// One item of `expect`. Its JSON Schema is that of `ExpectationFile`, which documents the variants.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(try_from = "ExpectationFile")]
#[schemars(with = "ExpectationFile")]
pub enum Expectation {
    See(Template),
    Absent(Template),
    Url(Template),

    /// The output with this name meets each rule. With no rules, it must only exist and not be
    /// empty.
    Output(String, Vec<OutputRule>),
}

/// A condition on the value of an output.
#[derive(Clone, Debug, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum OutputRule {
    Matches(Pattern),
    Equals(Template),
    Contains(Template),
    Min(Template),
    Max(Template),
}

impl Expectation {
    pub fn templates(&self) -> Vec<&Template> {
        match self {
            Self::See(text) | Self::Absent(text) | Self::Url(text) => vec![text],
            Self::Output(_, rules) => rules.iter().map(OutputRule::template).collect(),
        }
    }

    /// Returns whether the expectation is about the final page, and not about an output.
    pub fn is_about_the_page(&self) -> bool {
        !matches!(self, Self::Output(..))
    }
}

impl OutputRule {
    /// Returns the rule's key in a contract, such as `equals`.
    pub fn name(&self) -> &'static str {
        self.into()
    }

    /// Returns what the output is compared with.
    pub fn template(&self) -> &Template {
        match self {
            Self::Matches(Pattern(text))
            | Self::Equals(text)
            | Self::Contains(text)
            | Self::Min(text)
            | Self::Max(text) => text,
        }
    }
}

/// One of `see`, `absent`, `url` and `output`.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Expectation")]
struct ExpectationFile {
    /// Text that the final page or one of its frames shows, as text or as a visible field's value.
    see: Option<Template>,

    /// Text that is not shown, once the other expectations hold and the page has settled.
    absent: Option<Template>,

    /// The final URL contains this.
    url: Option<Template>,

    /// The output that the other keys are about.
    output: Option<String>,

    matches: Option<Pattern>,

    /// The output is exactly this.
    equals: Option<Template>,

    /// The output contains this text. If the output is a list, it has this member.
    contains: Option<Template>,

    /// The number in the output is at least this.
    min: Option<Template>,

    /// The number in the output is at most this.
    max: Option<Template>,
}

/// Why the keys of an item of `expect` make no expectation.
#[derive(Debug, thiserror::Error)]
pub enum ExpectationError {
    #[error("`{0}` is not a number: write it as in 1200.5")]
    BoundIsNotANumber(Template),

    #[error("a rule such as `equals` goes under `- output: NAME`")]
    RuleWithoutOutput,

    #[error("write one of `see`, `absent`, `url` and `output` after each `- `")]
    NotExactlyOneKind,

    #[error("this expects no text: write some, in quotes if it starts with #")]
    EmptyText,
}

impl TryFrom<ExpectationFile> for Expectation {
    type Error = ExpectationError;

    fn try_from(file: ExpectationFile) -> Result<Self, ExpectationError> {
        for bound in [&file.min, &file.max].into_iter().flatten() {
            // A bound with a template in it is not known until the run.
            if bound.is_literal() && bound.to_string().parse::<f64>().is_err() {
                return Err(ExpectationError::BoundIsNotANumber(bound.clone()));
            }
        }

        let mut rules = Vec::new();
        rules.extend(file.matches.map(OutputRule::Matches));
        rules.extend(file.equals.map(OutputRule::Equals));
        rules.extend(file.contains.map(OutputRule::Contains));
        rules.extend(file.min.map(OutputRule::Min));
        rules.extend(file.max.map(OutputRule::Max));

        match (file.see, file.absent, file.url, file.output) {
            (None, None, None, Some(output)) => Ok(Self::Output(output, rules)),
            _ if !rules.is_empty() => Err(ExpectationError::RuleWithoutOutput),
            (Some(text), None, None, None) => Ok(Self::See(not_blank(text)?)),
            (None, Some(text), None, None) => Ok(Self::Absent(not_blank(text)?)),
            (None, None, Some(text), None) => Ok(Self::Url(not_blank(text)?)),
            _ => Err(ExpectationError::NotExactlyOneKind),
        }
    }
}

fn not_blank(text: Template) -> Result<Template, ExpectationError> {
    if text.with_placeholder("x").trim().is_empty() {
        return Err(ExpectationError::EmptyText);
    }
    Ok(text)
}
