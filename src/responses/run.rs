//! One run with its trace, as `show` prints it.

use schemars::JsonSchema;
use serde::Serialize;

use crate::outcome::{Run, TracedStep};
use crate::records::RunRecord;

/// A run with the steps that it took and the evidence that it left.
#[derive(Serialize, JsonSchema)]
pub struct RunDetail {
    #[serde(flatten)]
    pub run: Run,
    /// The failure, shown at the line of the user's file.
    pub report: Option<String>,
    pub steps: Vec<TracedStep>,
    pub page: Option<String>,
    pub console_errors: Vec<String>,
    pub failed_requests: Vec<String>,
    /// The names of the files in the run's evidence folder.
    pub files: Vec<String>,
}

impl From<RunRecord> for RunDetail {
    fn from(record: RunRecord) -> Self {
        let run = record.run;
        let trace = record.trace.into_inner();
        Self {
            report: trace
                .report
                .map(|report| report.render_plain(run.verdict.name())),
            run,
            steps: trace.steps,
            page: trace.page,
            console_errors: trace.console_errors,
            failed_requests: trace.failed_requests,
            files: trace.files,
        }
    }
}
