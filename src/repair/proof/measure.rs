//! Whether a new route is better than the old. They are run in turn, as a live site varies.

use std::time::Duration;

use serde_json::Value;

use crate::clock::brief;
use crate::diagnostic::quoted;
use crate::outcome::{Gain, Objective, Outputs};
use crate::repair::Patient;
use crate::repair::draft::Draft;
use crate::repair::lab::{Rejection, TrialRunner};
use crate::repair::trial::{Ending, Pace};
use crate::skills::Skill;

const TIMED_TRIALS: usize = 5;
const COUNTED_TRIALS: usize = 10;

pub struct Measured {
    /// The new route's cost as a share of the old one's, so lower is better.
    pub share: f64,
    pub gains: Vec<Gain>,
}

#[derive(Default)]
struct Record {
    /// Of the trials that passed.
    times: Vec<Duration>,
}

pub async fn measure(
    lab: &TrialRunner<'_>,
    old: Patient<'_>,
    new: &Skill,
    objective: Objective,
) -> Result<Measured, Rejection> {
    let trials = if objective == Objective::Reliability {
        COUNTED_TRIALS
    } else {
        TIMED_TRIALS
    };
    let (mut records, mut pairs) = ([Record::default(), Record::default()], Vec::new());
    for number in 1..=trials {
        (lab.progress)(&format!(
            "measuring: the old route and the new, {number} of {trials}"
        ));
        let mut outputs = Vec::new();
        for (patient, record) in [
            old,
            Patient {
                skill: new,
                baseline: None,
            },
        ]
        .into_iter()
        .zip(&mut records)
        {
            if let (Ending::Passed(read), time) = lab
                .timed(
                    patient,
                    0,
                    &Draft::default().links(patient.skill),
                    Pace::AsWritten,
                )
                .await?
            {
                record.times.push(time);
                outputs.push(read);
            }
        }
        pairs.extend(<[Outputs; 2]>::try_from(outputs).map(|[before, after]| (before, after)));
    }
    same_outputs(old.skill, new, &pairs)?;
    let passes = records.each_ref().map(|record| record.times.len());
    if passes[1] < passes[0] || passes[1] == 0 {
        return Err(format!(
            "the new route passed {} of {trials} trials, and the old one {}",
            passes[1], passes[0]
        )
        .into());
    }
    let times = records.map(Record::median);
    let [steps, brittle] = [|skill: &Skill| skill.steps.len(), brittle_targets]
        .map(|count| [count(old.skill), count(new)]);
    let ratio = |[before, after]: [usize; 2]| (after + 1) as f64 / (before + 1) as f64;
    let gain = |what: &str, [before, after]: [String; 2]| Gain {
        what: what.into(),
        before,
        after,
    };
    let mut gains = vec![
        gain("median time", times.map(brief)),
        gain("steps", steps.map(|count| count.to_string())),
    ];
    if objective == Objective::Reliability {
        gains.push(gain(
            &format!("passes in {trials} trials"),
            passes.map(|count| count.to_string()),
        ));
        gains.push(gain(
            "targets by markup or position",
            brittle.map(|count| count.to_string()),
        ));
    }
    let share = match objective {
        Objective::Latency => times[1].as_secs_f64() / times[0].as_secs_f64(),
        Objective::Turns => ratio(steps),
        // One more pass outweighs any change to the targets.
        Objective::Reliability => 0.001f64.powi((passes[1] - passes[0]) as i32) * ratio(brittle),
    };
    Ok(Measured { share, gains })
}

impl Record {
    fn median(mut self) -> Duration {
        self.times.sort();
        self.times
            .get(self.times.len() / 2)
            .copied()
            .unwrap_or_default()
    }
}

fn brittle_targets(skill: &Skill) -> usize {
    let parts = skill
        .steps
        .iter()
        .filter_map(|planned| planned.step.action.target())
        .flat_map(|target| &target.parts);
    parts
        .filter(|part| matches!(part.kind.as_str(), "css" | "xpath") || part.nth.is_some())
        .count()
}

/// Each pair is the outputs of the old route and the new, one run after the other.
///
/// A value that changes by itself cannot always be the same. Then the step must be, or the value at least once.
pub fn same_outputs(old: &Skill, new: &Skill, pairs: &[(Outputs, Outputs)]) -> Result<(), String> {
    fn text(value: &Value) -> String {
        match value {
            Value::String(text) => text.clone(),
            Value::Array(items) => items.iter().map(text).collect::<Vec<_>>().join(", "),
            other => other.to_string(),
        }
    }
    for name in pairs.iter().take(1).flat_map(|(before, _)| before.keys()) {
        let of = |outputs: &Outputs| outputs.get(name).map(text).unwrap_or_default();
        let step_of = |skill: &'_ Skill| {
            skill
                .steps
                .iter()
                .rfind(|planned| planned.step.action.outputs().contains(&name.as_str()))
                .map(|it| it.step.action.clone())
        };
        let varies = pairs
            .iter()
            .any(|(before, _)| of(before) != of(&pairs[0].0));
        let is_excused = varies
            && (step_of(old) == step_of(new)
                || pairs.iter().any(|(before, after)| of(before) == of(after)));
        if let Some((before, after)) = pairs
            .iter()
            .find(|(before, after)| of(before) != of(after) && !is_excused)
        {
            return Err(format!(
                "`{name}` would be {}, where the old route gives {}",
                quoted(&of(after)),
                quoted(&of(before))
            ));
        }
    }
    Ok(())
}
