//! The whole file, with those helpers that it calls.

use minijinja::value::Serde;
use regex::Regex;
use serde_json::json;

use super::values::{Place, Writer, member, object, quote};
use crate::diagnostic::{Diagnostic, one_line};
use crate::formats::export::Export;
use crate::skills::{Action, Case, Contract, Expectation, Irreversible, Mode, Planned, Skill};
use crate::template::{Expr, Template, documents};

const HELPERS: &str = include_str!("helpers.mjs");

pub fn as_playwright_test(skill: &Skill) -> Result<Export<String>, Diagnostic> {
    if skill.mode() != Mode::Route {
        let error = Diagnostic::new(format!("{} has no route to write as a test", skill.id()));
        return Err(error.help("`skillkeeper learn` finds one, and `--as skill` needs none"));
    }
    let (contract, commits) = (
        skill.contract(),
        skill.contract().irreversible == Irreversible::Allow,
    );
    let mut writer = Writer {
        inputs: contract.inputs.keys().map(String::as_str).collect(),
        ..Writer::default()
    };
    let (options, headers) = (
        options(contract, &mut writer),
        headers(contract, &mut writer),
    );
    let cases = contract.checked_cases();
    let inputs: Vec<Vec<String>> = cases
        .iter()
        .map(|case| {
            case.inputs
                .iter()
                .map(|(name, value)| {
                    format!("{} = {};", member("inputs", name), writer.text(value))
                })
                .collect()
        })
        .collect();

    // The reads that end a route are taken again while the contract is awaited.
    let stops_early = !commits && skill.steps.iter().any(|planned| planned.step.irreversible);
    // A preview has only the filled form to show, so typed text counts there.
    let types =
        |planned: &Planned| matches!(planned.step.action, Action::Fill(..) | Action::Type(_));
    let expects_text = |case: &Case| {
        case.expect
            .iter()
            .any(|it| matches!(**it, Expectation::See(_)))
    };
    writer.watches_typing =
        !stops_early && skill.steps.iter().any(types) && cases.iter().any(expects_text);
    let is_own_read = |planned: &&Planned| {
        matches!(planned.step.action, Action::Read(_)) && planned.bindings.is_none()
    };
    let reads = skill.steps.iter().rev().take_while(is_own_read).count();
    let (first, last_reads) = skill
        .steps
        .split_at(skill.steps.len() - if stops_early { 0 } else { reads });
    let (steps, last_reads) = (
        writer.steps(first, commits),
        writer.steps(last_reads, commits),
    );
    let goal = one_line(if contract.goal.trim().is_empty() {
        skill.id()
    } else {
        &contract.goal
    });
    let tests = cases.iter().zip(inputs).enumerate().map(|(number, (case, inputs))| {
        let title = if number == 0 { goal.clone() } else { format!("{goal} (case {number})") };
        json!({"title": quote(&title), "inputs": inputs, "settles": case.expect.iter().any(|it| matches!(**it, Expectation::Absent(_))), "assertions": writer.assertions(contract, case)})
    });
    let tests: Vec<_> = tests.collect();
    let cleanup = writer.steps(&skill.cleanup, commits);

    let lost = [
        (
            !contract.holdout.is_empty(),
            "`holdout`, which only the proof of a repair runs",
        ),
        (
            contract.proxy.is_some(),
            "`proxy`: set it in Playwright's configuration",
        ),
        (contract.slow_after.is_some(), "`slow_after`"),
        (
            !skill.cleanup.is_empty(),
            "`cleanup` after a failure, where it could remove another record",
        ),
        (
            !contract.headers.is_empty(),
            "keeping `headers` from a host that the site redirects to",
        ),
        (
            skill.needs_browser(),
            "following a new tab: if a step opens one, go on with `await page.waitForEvent(\"popup\")`",
        ),
    ];
    writer.left_out.extend(
        lost.into_iter()
            .filter(|(applies, _)| *applies)
            .map(|(_, what)| what.to_owned()),
    );
    let left_out: Vec<String> = writer.left_out.iter().map(|what| one_line(what)).collect();
    let values = json!({
        "skill": one_line(skill.id()),
        "left_out": left_out,
        "options": options,
        "timeout": contract.timeout().0.as_millis() as u64,
        "step_timeout": contract.step_timeout().0.as_millis() as u64,
        "headers": headers,
        "steps": steps,
        "last_reads": last_reads,
        "cleanup": cleanup,
        "watches_typing": writer.watches_typing,
        "tests": tests,
    });
    let code = documents()
        .render_str(include_str!("test.js.j2"), Serde(&values))
        .expect("the built-in template renders");
    Ok(Export {
        content: with_helpers(code),
        left_out,
    })
}

fn options(contract: &Contract, writer: &mut Writer) -> Vec<(&'static str, String)> {
    let size = [
        ("width", contract.viewport.0.to_string()),
        ("height", contract.viewport.1.to_string()),
    ];
    let session = contract.session.as_deref();
    writer.left_out.extend(session.map(|name| {
        format!("the session: run `skillkeeper sessions export {name} > {name}.json`")
    }));
    let names_an_input = |site: &Template| site.values().any(|it| matches!(it, Expr::Name(_)));
    let site = contract.site.as_deref();
    writer.left_out.extend(
        site.filter(|site| names_an_input(site))
            .map(|_| "`site`, which names an input: set `baseURL`".into()),
    );
    let options = [
        (
            "baseURL",
            site.filter(|site| !names_an_input(site))
                .map(|site| format!("base({})", writer.within(site, Place::Address))),
        ),
        ("viewport", Some(object(size))),
        ("locale", contract.locale.as_deref().map(quote)),
        (
            "timezoneId",
            contract.timezone.map(|zone| quote(zone.0.name())),
        ),
        (
            "storageState",
            session.map(|name| quote(&format!("{name}.json"))),
        ),
    ];
    options
        .into_iter()
        .filter_map(|(key, value)| Some((key, value?)))
        .collect()
}

/// The arguments of `addHeaders`, less the page.
fn headers(contract: &Contract, writer: &mut Writer) -> Option<String> {
    let hosts: Vec<String> = contract
        .site
        .iter()
        .chain(&contract.hosts)
        .map(|host| writer.text(host))
        .collect();
    let headers = object(
        contract
            .headers
            .iter()
            .map(|(name, value)| (name, writer.text(value))),
    );
    (!contract.headers.is_empty()).then(|| format!("[{}], {headers}", hosts.join(", ")))
}

/// Each helper is one paragraph of its file, and uses only those below it.
fn with_helpers(code: String) -> String {
    let name = Regex::new(r"(?m)^export (?:async function|function|const) (\w+)")
        .expect("a fixed pattern");
    HELPERS.split("\n\n").fold(code, |code, helper| {
        let used = name
            .captures(helper)
            .and_then(|found| Regex::new(&format!(r"[^.\w]{}[(.]", &found[1])).ok());
        match used.is_some_and(|used| used.is_match(&code)) {
            true => format!("{code}\n{}\n", helper.trim().replacen("export ", "", 1)),
            false => code,
        }
    })
}
