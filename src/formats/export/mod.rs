//! A skill in a form that needs no skillkeeper. Each form also says what it could not carry over.

mod agent_skill;
mod playwright;

pub use agent_skill::as_agent_skill;
pub use playwright::as_playwright_test;

pub struct Export<T> {
    pub content: T,
    pub left_out: Vec<String>,
}
