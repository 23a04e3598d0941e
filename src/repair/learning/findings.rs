//! Tells the teacher which expectations failed, and never what they expect.

use std::ops::Range;

use itertools::Itertools;
use serde_json::json;

use crate::diagnostic::quoted;
use crate::outcome::Outputs;
use crate::runner::{ContractTally, Decay};
use crate::skills::{Case, Expectation};

/// Returns a finding for each expectation that an attempt did not meet.
pub fn describe_unmet(case: &Case, tally: &ContractTally, outputs: &Outputs) -> Vec<String> {
    let total = case.expect.len();
    let mut findings = Vec::new();

    for (index, (expectation, is_met)) in case.expect.iter().zip(&tally.met).enumerate() {
        if !is_met {
            let description = describe_without_value(expectation, outputs);
            findings.push(format!(
                "Expectation {} of {total}: {description}",
                index + 1
            ));
        }
    }
    if tally.forbidden > 0 {
        findings.push("An output holds something that the contract forbids.".to_owned());
    }
    findings
}

/// Returns a finding for each sign that the guide is out of date.
pub fn describe_decay(decay: &Decay) -> impl Iterator<Item = String> {
    let signs = decay.signs().into_iter();
    signs.map(|sign| format!("The guide is out of date, and must be put right: {sign}."))
}

/// Returns the finding for an attempt that met every expectation, and still failed the contract.
pub fn describe_wrong_shape(outputs: &Outputs) -> String {
    format!(
        "The outputs do not have the shape that the contract asks for: {}",
        quoted(&json!(outputs).to_string())
    )
}

/// Returns the finding for a replay that did not meet the expectation at `span` of the contract.
pub fn describe_unmet_replay(case: &Case, span: &Range<usize>) -> String {
    let Some(unmet) = case
        .expect
        .iter()
        .find(|expectation| expectation.span == *span)
    else {
        return "the outputs do not fit the contract".to_owned();
    };
    match &unmet.value {
        Expectation::Output(name, _) => format!("the output `{name}` breaks its rule"),
        expectation => describe_without_value(expectation, &Outputs::default()),
    }
}

fn describe_without_value(expectation: &Expectation, outputs: &Outputs) -> String {
    match expectation {
        Expectation::See(_) => "The last page lacks a text that it should show.".to_owned(),
        Expectation::Absent(_) => "The last page shows a text that it should not.".to_owned(),
        Expectation::Url(_) => {
            "The last page is not at the address where the job should end.".to_owned()
        }
        Expectation::Output(name, rules) => {
            let Some(value) = outputs.get(name) else {
                return format!("The output `{name}` was not read.");
            };
            format!(
                "The output `{name}` was read as {}, which breaks its rule ({}).",
                quoted(&value.to_string()),
                rules.iter().map(|rule| rule.name()).join(", ")
            )
        }
    }
}
