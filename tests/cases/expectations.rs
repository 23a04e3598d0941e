//! Compares what an entry's command did with what the entry expects.

use std::ops::RangeInclusive;

use libtest_mimic::Failed;
use regex::Regex;
use serde_json::{Map, Value};

use crate::case::Case;
use crate::run::{Outcome, SECRET};
use crate::support::{CommandOutput, Workspace, model};

const AT_LEAST_ONE: RangeInclusive<usize> = 1..=usize::MAX;
const EXACTLY_ONE: RangeInclusive<usize> = 1..=1;
const NONE: RangeInclusive<usize> = 0..=0;

/// Fails at the first expectation that does not hold.
pub fn verify(case: &Case, outcome: &Outcome) -> Result<(), Failed> {
    let model_requests = &outcome.model_requests;

    // With a model, the doer's last prompt usually shows why the result is not the expected one.
    let with_last_prompt = |failure: Failed| {
        let message = failure.message().unwrap_or_default();
        Failed::from(format!("{message}\n{}", last_doer_prompt(model_requests)))
    };
    verify_output(case, &outcome.output).map_err(with_last_prompt)?;
    verify_files(case, outcome).map_err(with_last_prompt)?;
    expect_matches(AT_LEAST_ONE, &case.sent_to_model, model_requests).map_err(with_last_prompt)?;
    expect_matches(NONE, &case.never_sent_to_model, model_requests)?;

    expect_matches(AT_LEAST_ONE, &case.requested, &outcome.site_requests)?;
    expect_matches(EXACTLY_ONE, &case.requested_once, &outcome.site_requests)?;
    expect_matches(NONE, &case.never_requested, &outcome.site_requests)?;

    verify_state_files(case, &outcome.workspace)?;
    verify_no_secret_leaked(outcome)
}

fn verify_output(case: &Case, output: &CommandOutput) -> Result<(), Failed> {
    let json = output.json();
    let fail = |problem: &str| -> Result<(), Failed> {
        let code = output.code;
        Err(format!("{problem}\nThe command printed {json}, and exited with {code}").into())
    };

    for (key, expected) in expected_fields(case, &json) {
        let actual = json.pointer(&key).unwrap_or(&json[&key]);
        if *actual != expected {
            return fail(&format!("`{key}` is {actual}, and should be {expected}"));
        }
    }

    let message = json["message"].as_str().unwrap_or_default();
    let reason = json["reason"].as_str().unwrap_or_default();
    let explanation = format!("{message} {reason}");
    for text in &case.expected_in_message {
        if !explanation.contains(text) {
            return fail(&format!(
                "neither the message nor the reason contains `{text}`"
            ));
        }
    }

    if let Some(expected) = case.expected_exit_code
        && output.code != expected
    {
        return fail(&format!("the exit code should be {expected}"));
    }

    match expect_matches(AT_LEAST_ONE, &case.expected_in_output, &[json.to_string()]) {
        Ok(()) => Ok(()),
        Err(failure) => fail(failure.message().unwrap_or_default()),
    }
}

/// Returns the fields that the entry lists, and the default `result` or `verdict`.
fn expected_fields(case: &Case, output: &Value) -> Map<String, Value> {
    let mut fields = Map::new();

    let expects_failure = case.expected_fields.contains_key("cause");
    if !expects_failure {
        if output.get("result").is_some() {
            let result = if case.expects_repair() {
                "repaired"
            } else {
                "not_repaired"
            };
            fields.insert("result".into(), result.into());
        } else if output.get("verdict").is_some() {
            fields.insert("verdict".into(), "pass".into());
        }
    }

    fields.extend(case.expected_fields.clone());
    fields
}

fn verify_files(case: &Case, outcome: &Outcome) -> Result<(), Failed> {
    let workspace = &outcome.workspace;
    expect_file(
        workspace,
        "skills/job/check.yaml",
        &outcome.original_contract,
    )?;

    if !case.route.is_empty() {
        let steps = case.expected_route.as_ref().unwrap_or(&case.route);
        expect_file(
            workspace,
            "skills/job/route.yaml",
            &format!("steps:\n{steps}"),
        )?;
    }

    for (name, text) in &case.expected_files {
        expect_file(workspace, name, text)?;
    }
    Ok(())
}

fn verify_state_files(case: &Case, workspace: &Workspace) -> Result<(), Failed> {
    for text in &case.never_stored {
        expect_not_stored(workspace, text)?;
    }

    let paths: Vec<String> = workspace
        .state_files_with("")
        .iter()
        .map(|path| path.display().to_string())
        .collect();
    expect_matches(AT_LEAST_ONE, &case.stored_files, &paths)
}

fn verify_no_secret_leaked(outcome: &Outcome) -> Result<(), Failed> {
    let output = format!("{:?}", outcome.output);
    let prompts = format!("{:?}", outcome.model_requests);

    for secret in [SECRET, model::KEY] {
        expect_not_stored(&outcome.workspace, secret)?;
        if output.contains(secret) {
            return Err(format!("the secret {secret} is in {output}").into());
        }
        if prompts.contains(secret) {
            return Err(format!("the secret {secret} was sent to the model").into());
        }
    }
    Ok(())
}

fn expect_file(workspace: &Workspace, name: &str, expected: &str) -> Result<(), Failed> {
    let actual = workspace.read(name);
    if actual != expected {
        return Err(format!("{name} is\n{actual}\nand should be\n{expected}").into());
    }
    Ok(())
}

fn expect_not_stored(workspace: &Workspace, text: &str) -> Result<(), Failed> {
    let files = workspace.state_files_with(text);
    if !files.is_empty() {
        return Err(format!("{text} is in {files:?}").into());
    }
    Ok(())
}

/// Fails unless, for each pattern, the number of texts that match it is in `allowed`.
fn expect_matches(
    allowed: RangeInclusive<usize>,
    patterns: &[String],
    texts: &[String],
) -> Result<(), Failed> {
    for pattern in patterns {
        let regex = Regex::new(&format!("(?s){pattern}")).unwrap();
        let count = texts.iter().filter(|text| regex.is_match(text)).count();
        if !allowed.contains(&count) {
            return Err(format!("`{pattern}` has {count} matches").into());
        }
    }
    Ok(())
}

/// Returns the last request to the doer, from its goal up to the descriptions of its tools.
fn last_doer_prompt(requests: &[String]) -> &str {
    let Some(request) = requests.iter().rfind(|request| request.starts_with("doer")) else {
        return "";
    };
    let Some((_, from_goal)) = request.split_once("\nGoal: ") else {
        return "";
    };
    match from_goal.split_once("\nopen\nGoes to") {
        Some((prompt, _tools)) => prompt,
        None => from_goal,
    }
}
