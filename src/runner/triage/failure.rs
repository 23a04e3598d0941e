//! A fault with its cause, and the report that tells a person about it.

use indexmap::IndexMap;
use sha2::{Digest, Sha256};

use super::rules::{Evidence, Finding, triage};
use crate::browser::BrowserError;
use crate::diagnostic::{Diagnostic, quoted};
use crate::locator::syntax::Target;
use crate::outcome::Cause;
use crate::runner::fault::Fault;
use crate::secret::scrub;
use crate::skills::{PlannedStep, Skill};
use crate::template::{Expr, Template};

const SIGNATURE_BYTES: usize = 8;

/// Why an attempt failed.
#[derive(Clone, Debug)]
pub struct Failure {
    pub cause: Cause,

    /// The number of the step that failed, if one did.
    pub step: Option<usize>,

    /// The report in one line.
    pub message: String,

    pub report: Diagnostic,

    /// The controls of the page that it failed on, and the keys of the last response.
    pub controls: Vec<String>,
}

impl Failure {
    /// Returns the failure for a fault that needs no evidence to explain it.
    pub fn from_fault(skill: &Skill, fault: &Fault) -> Self {
        let finding = triage(fault, &Evidence::default());
        Self::new(skill, fault, &finding, None, &fault.to_string())
    }

    /// Returns a failure whose cause is already known.
    pub fn with_cause(skill: &Skill, cause: Cause, message: String) -> Self {
        Self {
            cause,
            step: None,
            report: headline(skill, cause).note("because", &message),
            message,
            controls: Vec::new(),
        }
    }

    /// Writes the report of a fault, which `label` describes.
    pub(super) fn new(
        skill: &Skill,
        fault: &Fault,
        finding: &Finding,
        failed_step: Option<&PlannedStep>,
        label: &str,
    ) -> Self {
        let (report, message) = match fault {
            // These two come with a report of their own.
            Fault::Config(error) | Fault::Browser(BrowserError::Start(error)) => {
                let mut report = error.clone();
                if let Some(planned) = failed_step {
                    report = report.or_at(&planned.place);
                }
                let message = report.to_string();
                (report, message)
            }
            _ => report_and_message(skill, fault, finding, failed_step, label),
        };

        Self {
            cause: finding.cause,
            step: failed_step.map(|planned| planned.number),
            message,
            report,
            controls: Vec::new(),
        }
    }

    /// Notes that a step which looks for a caller's input may fail because there is no such thing.
    pub fn note_input_may_not_exist(&mut self, skill: &Skill, inputs: &IndexMap<String, String>) {
        if self.cause != Cause::Drift {
            return;
        }

        let input_in_target = skill
            .steps
            .iter()
            .filter(|planned| Some(planned.number) == self.step && planned.owner.id == skill.id())
            .filter_map(|planned| planned.step.action.target())
            .flat_map(Target::templates)
            .flat_map(Template::expressions)
            .find_map(|value| match value {
                Expr::Name(name) => inputs.get_key_value(name),
                _ => None,
            });
        let Some((name, value)) = input_in_target else {
            return;
        };

        let note = format!(
            "the site may just have nothing for {name} = {}, which a check would tell",
            quoted(value)
        );
        self.message += &format!("; {note}");
        self.report.notes.push(("note".into(), note));
    }

    /// Returns a hash that is the same for repeats of this failure, in the case with this index.
    pub fn signature(&self, skill: &Skill, case_index: usize) -> String {
        // Digits are left out, because counts and dates change while a page stays the same.
        let controls = scrub(self.controls.join("\n")).replace(char::is_numeric, "");
        let facts = format!(
            "{} {case_index} {:?} {:?} {controls}",
            skill.hash, self.cause, self.step
        );
        hex::encode(&Sha256::digest(facts)[..SIGNATURE_BYTES])
    }
}

pub fn headline(skill: &Skill, cause: Cause) -> Diagnostic {
    Diagnostic::new(format!("{}: {}", skill.id(), cause.headline()))
}

/// Returns a report that points at the failed step or expectation, and the same in one line.
fn report_and_message(
    skill: &Skill,
    fault: &Fault,
    finding: &Finding,
    failed_step: Option<&PlannedStep>,
    label: &str,
) -> (Diagnostic, String) {
    // These two faults say little by themselves, so their explanation takes the label's place.
    let explanation = finding.explanation.as_deref();
    let label = match fault {
        Fault::BadResponse | Fault::Loading => explanation.unwrap_or(label),
        _ => label,
    };

    let mut report = headline(skill, finding.cause);
    let mut message = label.to_owned();
    if let Fault::Unmet { span, .. } = fault
        && let Some(source) = &skill.files.contract_source
    {
        report = report.at(&source.at(span), label);
    } else if let Some(planned) = failed_step {
        report = report.at(&planned.place, label);
        message = format!("step {} ({}): {label}", planned.number, planned.step);
    } else {
        report = report.note("because", label);
    }

    if let Some(explanation) = explanation
        && explanation != label
    {
        report.notes.push(("because".into(), explanation.into()));
        message = format!("{explanation}; {message}");
    }

    if let Fault::Ambiguous { first, .. } = fault {
        message += &format!(": {}", first.join(", "));
        for element in first {
            report.notes.push(("match".into(), element.clone()));
        }
    }
    (report, message)
}
