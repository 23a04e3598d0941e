//! Tries a new route with other inputs and on another date than those that it was learned with.

use std::sync::Arc;

use indexmap::IndexMap;
use itertools::Itertools;

use crate::agent::KnownDates;
use crate::diagnostic::quoted;
use crate::locator::syntax::Target;
use crate::outcome::Outputs;
use crate::repair::candidate::unedited_steps;
use crate::repair::job::Job;
use crate::repair::rejection::Rejection;
use crate::repair::trials::{SkillUnderTest, StepFailure, TrialMode, TrialOutcome};
use crate::runner::{Fault, job_case};
use crate::skills::{Case, Expectation, OutputRule, Skill, SkillSources};
use crate::template::{Expr, Template, days_from_today};

/// The case of a variant that is tried. Case 0 is the contract's own.
const VARIANT_CASE: usize = 1;

/// What the further trials of a route have shown.
#[derive(Default)]
pub struct Generality {
    /// The number of trials, each of which is a case and has passed.
    pub passed: usize,

    pub caveats: Vec<String>,

    /// Why the route stopped on another date, for the teacher. The site may simply not offer that day yet.
    pub failure_on_other_date: Option<String>,
}

/// Tries each of the request's further inputs, and then a later date if the route has any date.
///
/// `own_outputs` are those of the contract's own case.
pub async fn try_other_runs(
    job: &Job<'_>,
    new: &Skill,
    own_outputs: &Outputs,
) -> Result<Generality, Rejection> {
    let mut generality = Generality::default();

    for inputs in &job.request.other_inputs {
        let shown = describe_inputs(inputs);
        job.report_progress(&format!("proving: with {shown}"));

        let case = Case {
            inputs: job_case(new, inputs).map_err(Fault::from)?.inputs,
            ..Case::default()
        };
        let variant = with_only_case(new, case);
        match run_variant(job, &variant).await? {
            TrialOutcome::Passed(pass)
                if !own_outputs.is_empty() && pass.outputs == *own_outputs =>
            {
                let caveat =
                    format!("With {shown}, it gives the same outputs as with its own inputs.");
                generality.caveats.push(caveat);
            }
            TrialOutcome::Passed(_) => {}
            outcome => return Err(failure_with(format!("with {shown}"), &outcome)),
        }
        generality.passed += 1;
    }

    let contract = new.contract();
    if !contract.inputs.is_empty() && contract.all_cases().len() == 1 && generality.passed == 0 {
        let caveat = "It was proven with one set of inputs, so its generality is unproven. \
                      `learn --also`, or a `cases` entry in check.yaml, would prove it with another.";
        generality.caveats.push(caveat.to_owned());
    }

    try_other_date(job, new, &mut generality).await?;
    Ok(generality)
}

async fn try_other_date(
    job: &Job<'_>,
    new: &Skill,
    generality: &mut Generality,
) -> Result<(), Rejection> {
    let contract = new.contract();
    let step_templates = new
        .steps
        .iter()
        .flat_map(|planned| planned.step.action.templates());
    let route_dates: Vec<Expr> = step_templates
        .flat_map(|template| dates_in(&template, new))
        .collect();
    if route_dates.is_empty() {
        if KnownDates::is_relative_in(&contract.goal) {
            let caveat = "The goal names a day, and the route has no date, so it relies on the site \
                          to know which day that is. It could not be tried on another date.";
            generality.caveats.push(caveat.to_owned());
        }
        return Ok(());
    }

    if new
        .steps
        .iter()
        .filter_map(|planned| planned.step.action.target())
        .any(picks_day_of_any_month)
    {
        let caveat = "It picks a day by its number alone, and would pick the wrong month's if the \
                      calendar opened on another. Have the contract expect the date on the last page.";
        generality.caveats.push(caveat.to_owned());
    }

    // A weekday stays the same date for up to a week.
    let has_weekday = route_dates.iter().any(|date| matches!(date, Expr::Next(_)));
    let (days_ahead, when) = if has_weekday {
        (7, "a week later")
    } else {
        (1, "a day later")
    };
    job.report_progress(&format!("proving: with the dates of {when}"));

    let variant = with_only_case(
        new,
        Case {
            days_ahead,
            ..Case::default()
        },
    );
    let outcome = run_variant(job, &variant).await?;
    if matches!(outcome, TrialOutcome::Passed(_)) {
        generality.passed += 1;
        return Ok(());
    }

    let failure = failure_with(format!("with the dates of {when}"), &outcome);
    if shows_wrong_date(&outcome, &variant, &route_dates) {
        return Err(failure);
    }
    generality.caveats.push(format!(
        "It is not proven on another date: {failure}. The site may not offer that day yet."
    ));
    generality.failure_on_other_date = Some(failure.to_finding());
    Ok(())
}

fn picks_day_of_any_month(target: &Target) -> bool {
    let mut dates = target
        .templates()
        .flat_map(Template::expressions)
        .peekable();
    let is_bare_day = |expr: &Expr| matches!(expr, Expr::Date(_, format) if matches!(format.as_str(), "%d" | "%-d" | "%e"));
    dates.peek().is_some() && dates.all(is_bare_day)
}

/// Returns whether every step worked, and the page still lacks a date that the route asked for.
fn shows_wrong_date(outcome: &TrialOutcome, variant: &Skill, route_dates: &[Expr]) -> bool {
    let TrialOutcome::Stuck(stuck) = outcome else {
        return false;
    };
    let StepFailure::Contract(Fault::Unmet { span, .. }) = &stuck.failure else {
        return false;
    };

    let unmet = variant
        .contract()
        .expect
        .iter()
        .filter(|expectation| expectation.span == *span);
    unmet
        .flat_map(|expectation| expectation.templates())
        .flat_map(|template| dates_in(template, variant))
        .any(|date| route_dates.contains(&date))
}

/// Returns the dates that a template counts from today, itself or through an input.
fn dates_in(template: &Template, skill: &Skill) -> Vec<Expr> {
    let inputs = &skill.contract().inputs;
    let mut dates = Vec::new();

    for expr in template.expressions() {
        let unformatted = match expr {
            Expr::Date(date, _) => date,
            other => other,
        };
        match unformatted {
            Expr::Next(_) | Expr::InDays(_) => dates.push(unformatted.clone()),
            Expr::Name(name) if days_from_today(name).is_some() => dates.push(unformatted.clone()),
            Expr::Name(name) => {
                // An input can refer only to those above it, so this ends.
                dates.extend(
                    inputs
                        .get(name)
                        .into_iter()
                        .flat_map(|input| dates_in(input, skill)),
                );
            }
            _ => {}
        }
    }
    dates
}

/// Returns the skill with one further case, and without the rules that pin the values of its own.
fn with_only_case(skill: &Skill, case: Case) -> Skill {
    let mut contract = skill.contract().clone();
    for expectation in &mut contract.expect {
        if let Expectation::Output(_, rules) = &mut expectation.value {
            rules.retain(|rule| {
                let pins_value = matches!(rule, OutputRule::Equals(_) | OutputRule::Contains(_));
                !(pins_value && rule.template().is_literal())
            });
        }
    }
    contract.cases = vec![case];
    contract.holdout.clear();

    skill.with_files(SkillSources {
        contract: Arc::new(contract),
        ..SkillSources::clone(&skill.files)
    })
}

async fn run_variant(job: &Job<'_>, variant: &Skill) -> Result<TrialOutcome, Rejection> {
    let under_test = SkillUnderTest::without_baseline(variant);
    let steps = unedited_steps(variant);
    job.runner
        .run(under_test, VARIANT_CASE, &steps, TrialMode::Preview)
        .await
}

fn failure_with(how: String, outcome: &TrialOutcome) -> Rejection {
    Rejection::NotGeneral {
        how,
        message: outcome.message(),
        finding: outcome.message_for_model(),
    }
}

fn describe_inputs(inputs: &IndexMap<String, String>) -> String {
    inputs
        .iter()
        .map(|(name, value)| format!("{name} {}", quoted(value)))
        .join(", ")
}
