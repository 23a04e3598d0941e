//! Writes the results of checks as JUnit XML, for CI systems.

use std::fmt::Display;
use std::fs;
use std::path::Path;
use std::time::Duration;

use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestRerun, TestSuite};

use crate::diagnostic::Diagnostic;
use crate::outcome::Verdict;
use crate::records::RunRecord;

/// XML allows these nowhere. quick-junit removes control characters, but leaves these.
const FORBIDDEN_IN_XML: [char; 2] = ['\u{fffe}', '\u{ffff}'];
const REPLACEMENT_CHARACTER: &str = "\u{fffd}";

pub fn write_report(path: &Path, checks: &[RunRecord]) -> Result<(), Diagnostic> {
    let mut suite = TestSuite::new("skills");
    suite.add_test_cases(checks.iter().map(test_case));
    let mut report = Report::new("skillkeeper");
    report.add_test_suite(suite);

    let folder = path.parent().unwrap_or(path);
    fs::create_dir_all(folder).map_err(|error| cannot_write(path, error))?;

    let xml = report
        .to_string()
        .map_err(|error| cannot_write(path, error))?
        .replace(FORBIDDEN_IN_XML, REPLACEMENT_CHARACTER);
    fs::write(path, xml).map_err(|error| cannot_write(path, error))
}

fn cannot_write(path: &Path, error: impl Display) -> Diagnostic {
    Diagnostic::new(format!("cannot write {}: {error}", path.display()))
}

fn test_case(record: &RunRecord) -> TestCase {
    let run = &record.run;
    let mut case = TestCase::new(run.skill.as_str(), test_status(record));
    case.set_classname("skills")
        .set_timestamp(run.started_at)
        .set_time(Duration::from_millis(run.duration_ms));
    case
}

fn test_status(RunRecord { run, trace }: &RunRecord) -> TestCaseStatus {
    let message = run.message.as_deref().cloned().unwrap_or_default();
    let mut status = match run.verdict {
        Verdict::Pass | Verdict::Flaky => TestCaseStatus::success(),
        Verdict::Fail => TestCaseStatus::non_success(NonSuccessKind::Failure),
        Verdict::Error => TestCaseStatus::non_success(NonSuccessKind::Error),
    };

    if let Some(cause) = run.cause
        && let Some(report) = &trace.report
    {
        status
            .set_type(cause.name())
            .set_message(message)
            .set_description(report.render_plain(run.verdict.name()));
    } else if run.verdict == Verdict::Flaky {
        let mut first_attempt = TestRerun::new(NonSuccessKind::Failure);
        first_attempt.set_message(message);
        status.add_rerun(first_attempt);
    }
    status
}
