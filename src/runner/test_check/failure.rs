//! Writes the report of a test that has not passed.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::{Regex, RegexSet};

use super::watcher::SeenFailure;
use crate::diagnostic::{Diagnostic, SourceSpan, shortened};
use crate::outcome::Cause;
use crate::playwright::{Position, SourceFiles, TestError, TestResult, variables_read_in};
use crate::process::is_inherited;
use crate::runner::triage::failure::{Failure, headline};
use crate::secret::scrub;
use crate::skills::{Skill, SuiteTest};

const MAX_DETAIL_LINES: usize = 8;
const MAX_LINE_CHARS: usize = 200;

/// How a runner reports an argument or a key that has no value.
static MISSING_VALUE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"expected \w+, got undefined|KeyError").expect("a fixed pattern"));

/// What a runner's words say about the cause. The first pattern that matches decides.
const CAUSES_BY_WORDS: [(&str, Cause); 6] = [
    (
        r"(?i)browser_?type\.(launch|connect)|Executable doesn't exist|Browser closed|Page crashed",
        Cause::Browser,
    ),
    (
        r"^(\w+: )?(Cannot find (module|package)|(Reference|Syntax|Name|Import|ModuleNotFound)Error)|fixture '\w+' not found|FixtureLookupError",
        Cause::Config,
    ),
    (
        r"ERR_INTERNET_DISCONNECTED|ERR_PROXY_|ERR_NETWORK_CHANGED",
        Cause::Offline,
    ),
    (
        r"net::ERR_|NS_ERROR_|ECONN|ENOTFOUND|Could not connect|(?i)page\.goto: (Test )?timeout",
        Cause::SiteDown,
    ),
    (
        r"element\(s\) not found|strict mode violation|(?i)(locator|page|frame)\.\w+: (Test )?timeout",
        Cause::Drift,
    ),
    (
        r"^(\w+: )?(KeyError|TypeError|AttributeError)",
        Cause::Config,
    ),
];

static WORDS: LazyLock<RegexSet> = LazyLock::new(|| {
    RegexSet::new(CAUSES_BY_WORDS.map(|(pattern, _)| pattern)).expect("fixed patterns")
});

pub struct FailureWriter<'a> {
    skill: &'a Skill,
    test: &'a SuiteTest,
    files: SourceFiles,
}

impl<'a> FailureWriter<'a> {
    pub fn new(skill: &'a Skill, test: &'a SuiteTest) -> Self {
        Self {
            skill,
            test,
            files: SourceFiles::new(&test.dir, &test.relative_dir),
        }
    }

    pub fn skipped(&mut self, result: &TestResult) -> Diagnostic {
        let mut error = Diagnostic::new(format!(
            "{} was skipped, so it says nothing of the site",
            self.skill.id()
        ))
        .help("let the test run, or leave it out with `playwright.grep`");
        if let Some(reason) = result.errors.iter().flat_map(TestError::lines).next() {
            error = error.note("because", shortened(&scrub(reason), MAX_LINE_CHARS));
        }

        match self
            .files
            .line(&self.test.listed.file, self.test.listed.line)
        {
            Some(place) => error.at(&place, ""),
            None => error,
        }
    }

    pub fn hung(&self) -> Failure {
        let message = format!(
            "the test did not end within {}",
            self.skill.contract().timeout()
        );
        Failure::with_cause(self.skill, Cause::SiteDown, message)
    }

    /// Returns the failure of a test that did not run, because `other` failed before it.
    pub fn blocked_by(&mut self, other: &TestResult) -> Failure {
        let mut tests = self.test.all_tests.iter();
        let title = tests
            .find(|test| test.key == other.key)
            .map_or(&other.key, |test| &test.title);
        let note = format!("it did not run, because `{title}` must run before it and failed");

        let mut failure = self.failed(other, None);
        failure.message = format!("{note}; {}", failure.message);
        failure.report.notes.insert(0, ("because".to_owned(), note));
        failure
    }

    /// Returns the failure of a test that ran. `seen` is what its page showed, if it was observed.
    pub fn failed(&mut self, result: &TestResult, seen: Option<&SeenFailure>) -> Failure {
        // After a timeout, the first error says only that. The second says what was awaited.
        let error = result
            .errors
            .iter()
            .find(|error| error.position.is_some())
            .or(result.errors.first());
        let lines = error.map(|error| error.lines()).unwrap_or_default();
        let lines = lines
            .iter()
            .map(|line| shortened(&scrub(line), MAX_LINE_CHARS))
            .collect_vec();
        let words = lines.join("\n");
        let lacking_variable = self.lacking_variable(&words);
        let cause = match lacking_variable {
            Some(_) => Cause::Config,
            None => cause_of(&words, seen),
        };

        let own_label = seen.and_then(|seen| seen.label.clone());
        let details = if own_label.is_some() {
            &[]
        } else {
            lines.get(1..).unwrap_or_default()
        };
        let label = own_label.or(lines.first().cloned());
        let label = label.unwrap_or_else(|| "it passed, and is expected to fail".to_owned());

        let position = seen
            .and_then(|seen| seen.position.as_ref())
            .or(error.and_then(|error| error.position.as_ref()));
        let mut report = headline(self.skill, cause);
        let mut message = summary(&label, details);
        match self.place_of(position) {
            Some((place, line)) => {
                message = format!("{}:{line}: {message}", place.source.path);
                report = report.at(&place, label);
            }
            None => report = report.note("because", label),
        }

        if let Some(explanation) = seen.and_then(|seen| seen.explanation.as_ref()) {
            message = format!("{explanation}; {message}");
            report = report.note("because", explanation);
        }
        if let Some(name) = lacking_variable {
            report = report.help(format!(
                "the tests read {name}, which must be listed under `secrets` or `playwright.env` in check.yaml"
            ));
        }
        if !details.is_empty() {
            report = report.note("details", details.iter().take(MAX_DETAIL_LINES).join("\n"));
        }

        Failure {
            cause,
            step: seen.and_then(|seen| seen.step),
            message,
            report,
            controls: seen.map(|seen| seen.controls.clone()).unwrap_or_default(),
        }
    }

    /// If an error is about a missing value, returns a variable that the tests read and do not get.
    fn lacking_variable(&self, words: &str) -> Option<String> {
        if !MISSING_VALUE.is_match(words) {
            return None;
        }

        let contract = &self.skill.files.contract_source.as_ref()?.text;
        let mut names = variables_read_in(&self.test.dir);
        names.retain(|name| !contract.contains(name) && !is_inherited(name));

        // Python's error names the variable. Any other key is not one.
        if words.contains("KeyError") {
            names.retain(|name| words.contains(name));
        }
        (!names.is_empty()).then(|| names.iter().join(" and "))
    }

    /// Returns the line at a position, or else the one that declares the test, and its number.
    fn place_of(&mut self, position: Option<&Position>) -> Option<(SourceSpan, usize)> {
        let listed = &self.test.listed;
        let reported = position.map(|position| (&position.file, position.line));
        let mut places = reported.into_iter().chain([(&listed.file, listed.line)]);
        places.find_map(|(file, line)| Some((self.files.line(file, line)?, line)))
    }
}

/// Returns an error in one line: its label, and what was expected and received.
fn summary(label: &str, details: &[String]) -> String {
    let is_value = |line: &&String| {
        ["Expected", "Received", "Actual"]
            .iter()
            .any(|word| line.starts_with(word))
    };
    let values = details.iter().filter(is_value).map(String::as_str);
    [label].into_iter().chain(values).join("; ")
}

/// The page is better evidence than the runner's words, unless those point at our own side.
fn cause_of(words: &str, seen: Option<&SeenFailure>) -> Cause {
    let index = WORDS.matches(words).into_iter().next();
    let by_words = index.map(|index| CAUSES_BY_WORDS[index].1);

    // An error of a type or a key may come from what the page says, if the test has seen one.
    let may_come_from_page = index == Some(CAUSES_BY_WORDS.len() - 1);
    match (seen, by_words) {
        (Some(seen), Some(cause @ (Cause::Browser | Cause::Config | Cause::Offline)))
            if !may_come_from_page && seen.explanation.is_none() =>
        {
            cause
        }
        (Some(seen), _) => seen.cause,
        (None, cause) => cause.unwrap_or(Cause::WrongResult),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_runners_words_tell_our_trouble_from_the_sites() {
        for (words, expected) in [
            (
                "Error: browserType.launch: Executable doesn't exist at /x",
                Cause::Browser,
            ),
            (
                "Error: BrowserType.launch: Failed to launch",
                Cause::Browser,
            ),
            ("ReferenceError: shop is not defined", Cause::Config),
            (
                "ModuleNotFoundError: No module named 'faker'",
                Cause::Config,
            ),
            ("KeyError: 'SITE_URL'", Cause::Config),
            (
                "Error: page.goto: net::ERR_CONNECTION_REFUSED at http://shop.test/",
                Cause::SiteDown,
            ),
            (
                "Error: page.goto: net::ERR_INTERNET_DISCONNECTED",
                Cause::Offline,
            ),
            (
                "TimeoutError: locator.click: Timeout 3000ms exceeded.",
                Cause::Drift,
            ),
            (
                "Error: expect(locator).toBeVisible() failed\nError: element(s) not found",
                Cause::Drift,
            ),
            (
                "Error: expect(locator).toHaveText(expected) failed\nReceived: \"0\"",
                Cause::WrongResult,
            ),
        ] {
            assert_eq!(cause_of(words, None), expected, "{words}");
        }
    }
}
