//! The evidence that a repair works.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::diagnostic::counted;
use crate::secret::PlainData;

/// The results of the trials that proved a change.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Proof {
    /// The number of trials of the new route, each in a fresh context. All of them passed.
    pub passed: usize,

    /// The number of the contract's cases that the trials covered.
    pub cases: usize,

    /// The number of trials of the old route, which ran between and after those of the new route.
    /// All of them failed.
    pub old_failures: usize,

    /// The value of each output, before and after the change.
    pub readings: Vec<OutputComparison>,

    /// Whether the trials were a model's attempts with changed instructions, instead of replays of
    /// a route.
    pub of_text: bool,

    /// The model's reasons for its changes to the instructions.
    #[serde(default)]
    pub reasons: Vec<String>,

    /// What showed the old instructions to be out of date.
    #[serde(default)]
    pub old_decay: Vec<String>,

    /// The scripts that the change edits, and that no trial has run. Only a person may accept it.
    #[serde(default)]
    pub unrun_scripts: Vec<String>,

    /// Whether the change is to the source of a Playwright test or script, instead of a route.
    #[serde(default)]
    pub of_test: bool,

    /// Whether an external agent submitted the route over MCP.
    pub was_submitted: bool,

    /// What an optimisation improved.
    pub gains: Vec<Gain>,

    /// Other skills that use the changed route, and passed with it.
    pub also_proven: Vec<String>,

    /// The skill for which the same change was found, and whose proof has tried the old route.
    #[serde(default)]
    pub shared_with: Option<String>,

    /// The other environments in which the change has passed.
    #[serde(default)]
    pub also_passes_on: Vec<String>,

    /// The other environments in which it has not, or could not be tried.
    #[serde(default)]
    pub fails_on: Vec<String>,

    /// The id of the evidence folder that has the pictures of the changed elements.
    #[serde(default)]
    pub evidence: Option<String>,

    /// What a reviewer should know, such as what was not proven.
    pub caveats: Vec<String>,
}

impl PlainData for Proof {}

impl Proof {
    /// Describes the trials: one sentence for the new version, and one for the old if it was tried.
    pub fn sentences(&self) -> Vec<String> {
        let mut sentences = vec![self.describe_new_version()];
        if self.old_failures > 0 {
            sentences.push(self.describe_old_version());
        } else if !self.old_decay.is_empty() {
            let signs = self.old_decay.join(", and ");
            sentences.push(format!("The old text passed too, but {signs}."));
        }
        if !self.unrun_scripts.is_empty() {
            sentences.push(format!(
                "The change to {} was not run, so it is not proven. Read it before you take it.",
                self.unrun_scripts.join(" and ")
            ));
        }
        sentences
    }

    fn describe_new_version(&self) -> String {
        let passed = self.passed;
        let cases = counted(self.cases, "case");
        if passed == 0 {
            return "No attempt was made with the new text.".to_owned();
        }
        if self.of_text {
            return format!("With the new text, a model passed {passed} attempts over {cases}.");
        }
        if self.of_test {
            return format!(
                "The new source passed {passed} of {passed} runs, in a copy of the project."
            );
        }
        format!(
            "The new route passed {passed} of {passed} trials over {cases}, \
             each in a fresh context."
        )
    }

    fn describe_old_version(&self) -> String {
        if self.of_text {
            return "With the old text, it failed.".to_owned();
        }
        let failures = self.old_failures;
        if self.of_test {
            return format!(
                "The old source failed {failures} of {failures} runs, \
                 which came between and after those of the new source."
            );
        }
        format!(
            "The old route failed {failures} of {failures} trials, \
             which ran between and after those of the new route."
        )
    }
}

/// A measurement of the old version and the new one, such as the median time.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Gain {
    /// What was measured.
    pub what: String,

    pub before: String,
    pub after: String,
}

/// The value of one output for the contract's own inputs, before and after a repair.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "Reading")]
pub struct OutputComparison {
    /// The output's name.
    pub output: String,

    /// The value in the last run that passed.
    pub before: Option<String>,

    /// The value with the repair.
    pub after: String,
}
