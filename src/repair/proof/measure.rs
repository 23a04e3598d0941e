//! Measures whether a new route is better than the old one. The two take turns, because a live
//! site varies.

use std::time::Duration;

use itertools::Itertools;
use serde_json::Value;

use crate::clock::format_elapsed;
use crate::outcome::{Gain, Objective, Outputs};
use crate::repair::candidate::unedited_steps;
use crate::repair::job::Job;
use crate::repair::rejection::Rejection;
use crate::repair::trials::{SkillUnderTest, TrialMode, TrialOutcome};
use crate::skills::{Action, PlannedStep, Skill};

const TRIALS_FOR_TIMING: usize = 5;
const TRIALS_FOR_RELIABILITY: usize = 10;

/// The factor by which each further pass lowers the cost. It outweighs any change to the targets.
const COST_FACTOR_PER_PASS: f64 = 0.001;

/// How a new route compares with the old one.
pub struct Measurement {
    /// The new route's cost divided by the old one's, so lower is better.
    pub relative_cost: f64,

    pub gains: Vec<Gain>,
}

/// The outputs of the old route and of the new one, from two trials in a row.
#[derive(Clone)]
pub struct OutputPair {
    pub old: Outputs,
    pub new: Outputs,
}

/// The trials of one route.
struct Samples<'a> {
    under_test: SkillUnderTest<'a>,

    /// The duration of each trial that passed.
    durations: Vec<Duration>,
}

impl<'a> Samples<'a> {
    fn new(under_test: SkillUnderTest<'a>) -> Self {
        Self {
            under_test,
            durations: Vec::new(),
        }
    }

    /// Runs one more trial, and returns its outputs if it passes.
    async fn take(&mut self, job: &Job<'_>) -> Result<Option<Outputs>, Rejection> {
        let steps = unedited_steps(self.under_test.skill);
        let trial = job
            .runner
            .run_timed(self.under_test, 0, &steps, TrialMode::AsWritten);
        let (TrialOutcome::Passed(pass), duration) = trial.await? else {
            return Ok(None);
        };
        self.durations.push(duration);
        Ok(Some(pass.outputs))
    }

    fn passes(&self) -> usize {
        self.durations.len()
    }

    fn median_time(&self) -> Duration {
        let median = self.durations.iter().sorted().nth(self.passes() / 2);
        median.copied().unwrap_or_default()
    }

    fn step_count(&self) -> usize {
        self.under_test.skill.steps.len()
    }

    fn brittle_targets(&self) -> usize {
        brittle_targets(&self.under_test.skill.steps)
    }
}

/// Counts the parts of targets that depend on markup or on position.
pub fn brittle_targets(steps: &[PlannedStep]) -> usize {
    steps
        .iter()
        .filter_map(|planned| planned.step.action.target())
        .flat_map(|target| &target.parts)
        .filter(|part| matches!(part.kind.as_str(), "css" | "xpath") || part.nth.is_some())
        .count()
}

/// Compares `new_skill` with the job's skill. It is rejected if it passes less often, or gives
/// other outputs.
pub async fn measure(
    job: &Job<'_>,
    new_skill: &Skill,
    objective: Objective,
) -> Result<Measurement, Rejection> {
    let trials = match objective {
        Objective::Reliability => TRIALS_FOR_RELIABILITY,
        Objective::Latency | Objective::Turns => TRIALS_FOR_TIMING,
    };
    let mut old = Samples::new(job.under_test());
    let mut new = Samples::new(SkillUnderTest::without_baseline(new_skill));

    let mut pairs = Vec::new();
    for number in 1..=trials {
        job.report_progress(&format!(
            "measuring: the old route and the new, {number} of {trials}"
        ));
        let old_outputs = old.take(job).await?;
        let new_outputs = new.take(job).await?;
        if let (Some(old), Some(new)) = (old_outputs, new_outputs) {
            pairs.push(OutputPair { old, new });
        }
    }

    check_same_outputs(job.skill(), new_skill, &pairs)?;
    if new.passes() < old.passes() || new.passes() == 0 {
        return Err(Rejection::LessReliable {
            trials,
            old_passes: old.passes(),
            new_passes: new.passes(),
        });
    }

    let gain = |what: &str, figure: fn(&Samples) -> String| Gain {
        what: what.to_owned(),
        before: figure(&old),
        after: figure(&new),
    };
    let mut gains = vec![
        gain("median time", |samples| {
            format_elapsed(samples.median_time())
        }),
        gain("steps", |samples| samples.step_count().to_string()),
    ];
    if objective == Objective::Reliability {
        let passes = format!("passes in {trials} trials");
        let brittle = "targets by markup or position";
        gains.push(gain(&passes, |samples| samples.passes().to_string()));
        gains.push(gain(brittle, |samples| {
            samples.brittle_targets().to_string()
        }));
    }

    Ok(Measurement {
        relative_cost: relative_cost(&old, &new, objective),
        gains,
    })
}

fn relative_cost(old: &Samples, new: &Samples, objective: Objective) -> f64 {
    // Adding one keeps a count of zero from giving no ratio.
    let ratio = |old: usize, new: usize| (new + 1) as f64 / (old + 1) as f64;

    match objective {
        Objective::Latency => new.median_time().as_secs_f64() / old.median_time().as_secs_f64(),
        Objective::Turns => ratio(old.step_count(), new.step_count()),
        Objective::Reliability => {
            let extra_passes = (new.passes() - old.passes()) as i32;
            COST_FACTOR_PER_PASS.powi(extra_passes)
                * ratio(old.brittle_targets(), new.brittle_targets())
        }
    }
}

/// Rejects a new route that gives other outputs than the old one.
pub fn check_same_outputs(old: &Skill, new: &Skill, pairs: &[OutputPair]) -> Result<(), Rejection> {
    let Some(first) = pairs.first() else {
        return Ok(());
    };

    for name in first.old.keys() {
        let value = |outputs: &Outputs| outputs.get(name).map(plain_text).unwrap_or_default();
        let agrees = |pair: &OutputPair| value(&pair.old) == value(&pair.new);
        let Some(differing) = pairs.iter().find(|pair| !agrees(pair)) else {
            continue;
        };

        // A value that changes by itself cannot always be the same. It is then enough that the same
        // action reads it, or that the two routes agreed on it at least once.
        let varies = pairs
            .iter()
            .any(|pair| value(&pair.old) != value(&first.old));
        let has_same_action = action_giving(old, name) == action_giving(new, name);
        if varies && (has_same_action || pairs.iter().any(agrees)) {
            continue;
        }

        return Err(Rejection::OutputDiffers {
            output: name.clone(),
            old: value(&differing.old),
            new: value(&differing.new),
        });
    }
    Ok(())
}

/// Returns the last action of a skill that gives `output`.
fn action_giving<'a>(skill: &'a Skill, output: &str) -> Option<&'a Action> {
    let mut actions = skill.steps.iter().map(|planned| &planned.step.action);
    actions.rfind(|action| action.outputs().contains(&output))
}

/// Writes a value so that a number from an API equals the same number read from a page.
fn plain_text(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Array(items) => items.iter().map(plain_text).join(", "),
        other => other.to_string(),
    }
}
