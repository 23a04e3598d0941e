//! One thing that must be true when the job is done.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::template::Pattern;
use crate::template::Template;

#[derive(Clone, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(try_from = "ExpectationFile")]
#[schemars(with = "ExpectationFile")]
pub enum Expectation {
    See(Template),
    Absent(Template),
    Url(Template),
    /// With no rule, the output must only be there and not be empty.
    Output(String, Vec<OutputRule>),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum OutputRule {
    Matches(Pattern),
    Equals(Template),
    Contains(Template),
    Min(Template),
    Max(Template),
}

/// One of `see`, `absent`, `url` and `output`.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Expectation")]
struct ExpectationFile {
    /// In the visible text, or a visible field's value, of the final page or its frames.
    see: Option<Template>,
    /// Not there, once the rest holds and the page has settled.
    absent: Option<Template>,
    /// The final URL contains this.
    url: Option<Template>,
    /// The output that the other keys are about.
    output: Option<String>,
    matches: Option<Pattern>,
    /// Exactly this.
    equals: Option<Template>,
    /// Holds this text. For a list, has this member.
    contains: Option<Template>,
    /// The number in it is at least this.
    min: Option<Template>,
    /// The number in it is at most this.
    max: Option<Template>,
}

impl TryFrom<ExpectationFile> for Expectation {
    type Error = String;

    fn try_from(file: ExpectationFile) -> Result<Self, String> {
        let bounds = [&file.min, &file.max].into_iter().flatten();
        if let Some(bound) = bounds
            .filter(|bound| bound.is_literal())
            .find(|bound| bound.to_string().parse::<f64>().is_err())
        {
            return Err(format!("`{bound}` is not a number: write it as in 1200.5"));
        }
        let rules = [
            file.matches.map(OutputRule::Matches),
            file.equals.map(OutputRule::Equals),
            file.contains.map(OutputRule::Contains),
            file.min.map(OutputRule::Min),
            file.max.map(OutputRule::Max),
        ];
        let rules: Vec<OutputRule> = rules.into_iter().flatten().collect();
        let text = match (file.see, file.absent, file.url, file.output) {
            (None, None, None, Some(output)) => return Ok(Self::Output(output, rules)),
            _ if !rules.is_empty() => {
                return Err("a rule such as `equals` goes under `- output: NAME`".into());
            }
            (Some(text), None, None, None) => Self::See(text),
            (None, Some(text), None, None) => Self::Absent(text),
            (None, None, Some(text), None) => Self::Url(text),
            _ => {
                return Err(
                    "write one of `see`, `absent`, `url` and `output` after each `- `".into(),
                );
            }
        };
        match text
            .templates()
            .iter()
            .any(|text| text.outline("x").trim().is_empty())
        {
            true => Err("this expects no text: write some, in quotes if it starts with #".into()),
            false => Ok(text),
        }
    }
}

impl Expectation {
    pub fn templates(&self) -> Vec<&Template> {
        match self {
            Self::See(text) | Self::Absent(text) | Self::Url(text) => vec![text],
            Self::Output(_, rules) => rules.iter().map(OutputRule::template).collect(),
        }
    }

    pub fn is_about_the_page(&self) -> bool {
        !matches!(self, Self::Output(..))
    }
}

impl OutputRule {
    pub fn name(&self) -> &'static str {
        match self {
            Self::Matches(_) => "matches",
            Self::Equals(_) => "equals",
            Self::Contains(_) => "contains",
            Self::Min(_) => "min",
            Self::Max(_) => "max",
        }
    }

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
