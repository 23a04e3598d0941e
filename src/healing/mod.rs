mod budget;
pub use budget::Budget;
use crate::{runner::{Baseline, Rig}, skills::Skill, outcome::*};
#[derive(Clone, Copy)]
pub struct Patient<'a> { pub skill: &'a Skill, pub baseline: Option<&'a Baseline> }
pub struct Job<'a> { pub rig: &'a Rig, pub patient: Patient<'a>, pub others: Vec<Patient<'a>>, pub failure: &'a Run, pub known: Vec<Repair>, pub budget: &'a Budget, pub progress: &'a (dyn Fn(&str) + Sync) }
pub async fn repair(_: Job<'_>) -> Healing { Healing { result: Healed::Healthy, trials: 0 } }
