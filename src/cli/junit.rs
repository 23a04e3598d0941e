//! Checks as JUnit XML, for CI systems.

use std::path::Path;
use std::time::Duration;

use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestRerun, TestSuite};

use crate::diagnostic::Diagnostic;
use crate::outcome::Verdict;
use crate::pipeline::Checked;

pub fn write(path: &Path, checks: &[Checked]) -> Result<(), Diagnostic> {
    let (mut report, mut suite) = (Report::new("skillkeeper"), TestSuite::new("skills"));
    suite.add_test_cases(checks.iter().map(case));
    report.add_test_suite(suite);
    let failed = |error: &dyn std::fmt::Display| {
        Diagnostic::new(format!("cannot write {}: {error}", path.display()))
    };
    std::fs::create_dir_all(path.parent().unwrap_or(path)).map_err(|error| failed(&error))?;
    let xml = report.to_string().map_err(|error| failed(&error))?;
    // XML allows these two nowhere. quick-junit has taken out the control characters.
    std::fs::write(path, xml.replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}"))
        .map_err(|error| failed(&error))
}

fn case(Checked { run, trace }: &Checked) -> TestCase {
    let message = run.message.as_deref().cloned().unwrap_or_default();
    let mut status = match run.verdict {
        Verdict::Pass | Verdict::Flaky => TestCaseStatus::success(),
        Verdict::Fail => TestCaseStatus::non_success(NonSuccessKind::Failure),
        Verdict::Error => TestCaseStatus::non_success(NonSuccessKind::Error),
    };
    if let Some((cause, report)) = run.cause.zip(trace.report.as_ref()) {
        status
            .set_type(cause.name())
            .set_message(message)
            .set_description(report.render(run.verdict.name(), false));
    } else if run.verdict == Verdict::Flaky {
        let mut first = TestRerun::new(NonSuccessKind::Failure);
        first.set_message(message);
        status.add_rerun(first);
    }
    let mut case = TestCase::new(run.skill.as_str(), status);
    case.set_classname("skills")
        .set_timestamp(run.started_at)
        .set_time(Duration::from_millis(run.duration_ms));
    case
}
