//! What every format of export shares.

use crate::skills::Skill;

/// A skill in another format.
pub struct Export<T> {
    pub content: T,

    /// Descriptions, for the user, of what the format could not carry over.
    pub left_out: Vec<String>,
}

/// Returns the skill's goal, or its id if it has none.
pub fn goal_or_id(skill: &Skill) -> &str {
    let goal = &skill.contract().goal;
    if goal.trim().is_empty() {
        skill.id()
    } else {
        goal
    }
}
