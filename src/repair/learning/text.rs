//! The loop for a skill in agent mode, where what changes is the text that the doer follows.

use std::cmp::Ordering;

use super::coach::Coach;
use super::notes::Notes;
use super::route_learner::{Round, RouteLearner};
use super::score::{Rank, text_graduates};
use crate::clock::{self, brief};
use crate::outcome::{Aim, Gain, Iteration, Objective, Proof, Repair};
use crate::repair::lab::Rejection;

impl RouteLearner<'_> {
    pub(super) async fn learn_text(&self, mut coach: Coach) -> Result<Repair, Rejection> {
        let (aim, files) = (self.job.aim, &self.job.patient.skill.files);
        // The attempt with the old text, and whether each attempt with the current one has beaten it.
        let (mut old, mut verdicts) = (None::<Iteration>, Vec::new());
        loop {
            let mut round = self.begin(&coach).await?;
            let (is_new, passed) = (
                coach.notes != Notes::of(files),
                round.sitting.failure.is_none(),
            );
            if passed {
                round.passes("the contract held".into());
            }
            if !is_new {
                old = Some(round.row.clone());
            }
            let rank = Rank {
                passed,
                score: round.row.score,
                share: share(&round.row, old.as_ref(), aim),
            };
            if passed && !is_new && aim == Aim::Repair {
                self.record(round.row, &round.sitting);
                return Err(Rejection::outright(
                    "the old text passes again, so there is nothing to repair",
                ));
            }
            let is_good = is_new
                && passed
                && (aim == Aim::Repair || rank.against(Rank::OLD, aim) == Ordering::Greater);
            if is_good || !verdicts.is_empty() {
                verdicts.push(is_good);
                match text_graduates(&verdicts).or(round.sitting.halt.as_ref().map(|_| false)) {
                    Some(true) => {
                        return self.graduate_text(round, &coach.notes, old.as_ref()).await;
                    }
                    Some(false) => verdicts.clear(),
                    None => {
                        self.record(round.row, &round.sitting);
                        coach.hypothesis = Some("An unchanged repeat.".into());
                        continue;
                    }
                }
            }
            let order = coach.weigh(rank, clock::today());
            if let Some(stopped) = self.end(round, order, &mut coach).await? {
                return Err(self.gave_up(&stopped));
            }
        }
    }

    /// The other cases get one attempt each. The doer would see a holdout's inputs, so none is run.
    async fn graduate_text(
        &self,
        round: Round,
        notes: &Notes,
        old: Option<&Iteration>,
    ) -> Result<Repair, Rejection> {
        let (skill, new) = (self.job.patient.skill, round.row.clone());
        self.record(round.row, &round.sitting);
        let cases = skill.contract().checked_cases().len();
        for case in (0..cases).filter(|case| *case != self.job.case) {
            (self.lab.progress)(&format!("proving: case {case}"));
            let sitting = self.sit(notes, case).await?;
            sitting.halt.map_or(Ok(()), Err)?;
            sitting.failure.map_or(Ok(()), |why| {
                Err(format!("the new text failed in case {case}: {why}"))
            })?;
        }
        let mut proof = Proof {
            of_text: true,
            passed: cases + 1,
            cases,
            ..Proof::default()
        };
        proof.old_failures = usize::from(old.is_some_and(|old| !old.passed));
        proof.caveats.extend(
            (!skill.contract().holdout.is_empty())
                .then(|| "No holdout was run, as a model would have seen it.".into()),
        );
        if let Some(old) = old.filter(|old| old.passed) {
            let gain = |what: &str, of: fn(&Iteration) -> String| Gain {
                what: what.into(),
                before: of(old),
                after: of(&new),
            };
            let time = |it: &Iteration| brief(std::time::Duration::from_millis(it.duration_ms));
            proof.gains = vec![gain("turns", |it| it.turns.to_string()), gain("time", time)];
        }
        self.reviewed(self.offering(notes.changes(&skill.files), &proof))
            .await
    }
}

fn share(new: &Iteration, old: Option<&Iteration>, aim: Aim) -> f64 {
    match (old, aim) {
        (Some(old), Aim::Optimize(Objective::Latency)) => {
            new.duration_ms as f64 / old.duration_ms as f64
        }
        (Some(old), Aim::Optimize(_)) => new.turns as f64 / old.turns as f64,
        _ => 1.0,
    }
}
