//! Puts the whole test file together.

use itertools::Itertools;
use minijinja::value::Serde;
use serde_json::json;

use super::assertions::{TypedText, assertions};
use super::expressions::{Escape, ExpressionWriter};
use super::helpers::append_used_helpers;
use super::javascript::{member, object, quote};
use super::steps::StepWriter;
use crate::diagnostic::{Diagnostic, one_line};
use crate::formats::export::exported::{Export, goal_or_id};
use crate::skills::{Action, Case, Contract, Expectation, Mode, PlannedStep, Skill};
use crate::template::{Expr, document_environment};

/// Returns the source of a Playwright test that follows the skill's route and checks its contract.
pub fn as_playwright_test(skill: &Skill) -> Result<Export<String>, Diagnostic> {
    if skill.mode() != Mode::Route {
        let error = Diagnostic::new(format!("{} has no route to write as a test", skill.id()));
        return Err(error.help("`skillkeeper learn` finds one, and `--as skill` needs none"));
    }

    // The parts are written in the order in which they run, because a name means an output only
    // once the step that gives it has been written.
    let contract = skill.contract();
    let cases = contract.checked_cases();
    let mut writer = ExpressionWriter {
        inputs: contract.inputs.keys().map(String::as_str).collect(),
        ..ExpressionWriter::default()
    };
    let options = test_options(&mut writer, contract);
    let headers = header_arguments(&mut writer, contract);
    let inputs: Vec<_> = cases
        .iter()
        .map(|case| input_assignments(&mut writer, case))
        .collect();

    // A test that stops before an irreversible step never reaches the reads that end the route.
    let mut step_writer = StepWriter::new(skill);
    let stops_early = skill
        .steps
        .iter()
        .any(|planned| step_writer.stops_at(planned));
    let (steps, last_reads) = if stops_early {
        (&skill.steps[..], &[][..])
    } else {
        split_last_reads(&skill.steps)
    };
    let steps = step_writer.write(&mut writer, steps);
    let last_reads = step_writer.write(&mut writer, last_reads);

    // Such a test also has only the filled form to show, so typed text counts there.
    let watches_typing =
        !stops_early && skill.steps.iter().any(types_text) && cases.iter().any(expects_text);
    let typed_text = if watches_typing {
        TypedText::CountsIfSent
    } else {
        TypedText::Counts
    };

    let mut tests = Vec::new();
    for (index, (case, inputs)) in cases.iter().zip(inputs).enumerate() {
        tests.push(json!({
            "title": quote(&test_title(skill, index)),
            "inputs": inputs,
            "settles": expects_absence(case),
            "assertions": assertions(&mut writer, contract, case, typed_text),
        }));
    }
    let cleanup = step_writer.write(&mut writer, &skill.cleanup);

    leave_out_unsupported_settings(&mut writer, skill);
    if skill.needs_browser() && !step_writer.follows_tabs {
        writer.leave_out(
            "following a new tab: if a step opens one, \
             go on with `await page.waitForEvent(\"popup\")`",
        );
    }
    let left_out: Vec<String> = writer.left_out.iter().map(|item| one_line(item)).collect();

    let context = json!({
        "skill": one_line(skill.id()),
        "left_out": left_out,
        "options": options,
        "timeout": contract.timeout().0.as_millis() as u64,
        "step_timeout": contract.step_timeout().0.as_millis() as u64,
        "locale": quote(contract.locale.as_deref().unwrap_or("en")),
        "headers": headers,
        "steps": steps,
        "last_reads": last_reads,
        "cleanup": cleanup,
        "watches_typing": watches_typing,
        "follows_tabs": step_writer.follows_tabs,
        "reads_mail": skill.reads_mail(),
        "tests": tests,
    });
    let code = document_environment()
        .render_str(include_str!("test.js.j2"), Serde(&context))
        .expect("the built-in template renders");
    Ok(Export {
        content: append_used_helpers(code),
        left_out,
    })
}

/// Returns the options for `test.use`, each as a name and an expression.
fn test_options(writer: &mut ExpressionWriter, contract: &Contract) -> Vec<(&'static str, String)> {
    let session = contract.session.as_deref();
    if let Some(name) = session {
        writer.leave_out(format!(
            "the session: run `skillkeeper sessions export {name} > {name}.json`"
        ));
    }

    let mut options = Vec::new();
    if let Some(site) = contract.site.as_deref() {
        // The options are set once for the whole file, where no case's inputs exist.
        if site
            .expressions()
            .any(|value| matches!(value, Expr::Name(_)))
        {
            writer.leave_out("`site`, which names an input: set `baseURL`");
        } else {
            options.push((
                "baseURL",
                format!("base({})", writer.escaped(site, Escape::Url)),
            ));
        }
    }

    let width = contract.viewport.0.to_string();
    let height = contract.viewport.1.to_string();
    options.push(("viewport", object([("width", width), ("height", height)])));

    if let Some(locale) = contract.locale.as_deref() {
        options.push(("locale", quote(locale)));
    }
    if let Some(timezone) = contract.timezone {
        options.push(("timezoneId", quote(timezone.0.name())));
    }
    if let Some(name) = session {
        options.push(("storageState", quote(&format!("{name}.json"))));
    }
    options
}

/// Returns the arguments of the helper `addHeaders` that follow the page, if there are headers.
fn header_arguments(writer: &mut ExpressionWriter, contract: &Contract) -> Option<String> {
    let hosts = contract.site.iter().chain(&contract.hosts);
    let hosts = hosts.map(|host| writer.text(host)).join(", ");
    if contract.headers.is_empty() {
        return None;
    }

    let headers = contract
        .headers
        .iter()
        .map(|(name, value)| (name, writer.text(value)));
    Some(format!("[{hosts}], {}", object(headers)))
}

/// Returns the statements that set the inputs of one case.
fn input_assignments(writer: &mut ExpressionWriter, case: &Case) -> Vec<String> {
    let mut lines = Vec::new();
    for (name, value) in case.inputs.iter() {
        lines.push(format!(
            "{} = {};",
            member("inputs", name),
            writer.text(value)
        ));
    }
    lines
}

/// Splits off the reads that end a route, which are repeated while the contract is awaited.
fn split_last_reads(steps: &[PlannedStep]) -> (&[PlannedStep], &[PlannedStep]) {
    let is_own_read = |planned: &&PlannedStep| {
        let is_repeatable = match &planned.step.action {
            Action::Read(read) => read.list.next.is_none(),
            action => matches!(action, Action::Compute { .. }),
        };
        is_repeatable && planned.bindings.is_none() && planned.branch.is_none()
    };
    let read_count = steps.iter().rev().take_while(is_own_read).count();
    steps.split_at(steps.len() - read_count)
}

fn types_text(planned: &PlannedStep) -> bool {
    matches!(planned.step.action, Action::Fill(..) | Action::Type(_))
}

fn expects_text(case: &Case) -> bool {
    case.expect
        .iter()
        .any(|expectation| matches!(**expectation, Expectation::See(_)))
}

/// Returns whether the case expects a text to be absent, which is true too soon of a loading page.
fn expects_absence(case: &Case) -> bool {
    case.expect
        .iter()
        .any(|expectation| matches!(**expectation, Expectation::Absent(_)))
}

fn test_title(skill: &Skill, case_index: usize) -> String {
    let goal = one_line(goal_or_id(skill));
    if case_index == 0 {
        goal
    } else {
        format!("{goal} (case {case_index})")
    }
}

fn leave_out_unsupported_settings(writer: &mut ExpressionWriter, skill: &Skill) {
    let contract = skill.contract();
    if !contract.holdout.is_empty() {
        writer.leave_out("`holdout`, which only the proof of a repair runs");
    }
    if contract.proxy.is_some() {
        writer.leave_out("`proxy`: set it in Playwright's configuration");
    }
    if contract.slow_after.is_some() {
        writer.leave_out("`slow_after`");
    }
    if !skill.cleanup.is_empty() {
        writer.leave_out("`cleanup` after a failure, where it could remove another record");
    }
    if !contract.headers.is_empty() {
        writer.leave_out("keeping `headers` from a host that the site redirects to");
    }
    if contract.client_certificate.is_some() {
        writer.leave_out(
            "`client_certificate`: set `clientCertificates` in Playwright's configuration",
        );
    }
}
