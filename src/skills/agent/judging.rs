//! What a contract needs in order to judge an agent, of which only the answer can be seen.

use crate::diagnostic::Diagnostic;
use crate::locator::control_words::{dangers_in_text, is_irreversible};
use crate::locator::similarity::mentions;
use crate::skills::contract::{Expectation, Irreversible, OutputRule};
use crate::skills::skill::Skill;
use crate::template::{Expr, Template, TemplatePart};

/// A shorter value is in any guide by chance.
const MIN_DISTINCTIVE_CHARS: usize = 3;

impl Skill {
    /// Refuses a skill that an agent could pass with a guess, could never pass, or could do harm with.
    pub fn ensure_agent_can_be_judged(&self) -> Result<(), Diagnostic> {
        let contract = self.contract();
        let id = self.id();

        if self.files.guide.is_none() {
            let error = Diagnostic::new(format!("{id} has no SKILL.md for its agent to follow"));
            return Err(error.help(format!(
                "write skills/{id}/SKILL.md, or choose `agent: {{preset: doer}}` in its check.yaml"
            )));
        }

        // With the doer, such a job stops at a preview. Its owner has not chosen to give that up.
        let is_allowed = contract.agent.is_some()
            || contract.supports_preview
            || contract.irreversible == Irreversible::Allow;
        if !is_allowed && is_irreversible(&dangers_in_text(&contract.goal)) {
            let title = format!(
                "{id} pays, sends or deletes, and the policy's agent cannot be stopped before that"
            );
            return Err(Diagnostic::new(title).help(
                "in its check.yaml, write `agent: {preset: doer}`, or `supports_preview: true` if its SKILL.md stops there",
            ));
        }

        let mut expectations = contract.located_expectations();
        if let Some(on_page) = expectations.find(|expectation| expectation.is_about_the_page()) {
            let error = Diagnostic::new("an agent's page cannot be seen, so this cannot be judged")
                .help("expect an `output` instead, or choose `agent: {preset: doer}`");
            return Err(self.locate_in_contract(&on_page.span, error));
        }

        let cases = contract.checked_cases();
        let mut checked = cases.iter().flat_map(|case| &case.expect);
        if !checked.any(|expectation| self.pins_a_value(expectation)) {
            let error = Diagnostic::new("no value is pinned, so an agent could pass with a guess")
                .help("add `equals: VALUE` to an output that only the site can give, and that SKILL.md does not");
            let span = contract
                .expect
                .first()
                .map_or(0..0, |first| first.span.clone());
            return Err(self.locate_in_contract(&span, error));
        }
        Ok(())
    }

    fn pins_a_value(&self, expectation: &Expectation) -> bool {
        let Expectation::Output(_, rules) = expectation else {
            return false;
        };
        rules.iter().any(|rule| {
            matches!(rule, OutputRule::Equals(value) if is_unknown_to_agent(value) && !self.gives_away(value))
        })
    }

    /// Returns whether the agent could copy a value from the goal or from an example in the guide.
    fn gives_away(&self, value: &Template) -> bool {
        let text = value.to_string();
        text.chars().count() >= MIN_DISTINCTIVE_CHARS
            && (self.files.guide_texts().names(&text) || mentions(&self.contract().goal, &text))
    }
}

/// The agent is told the inputs and the date, so a value that is made of those proves nothing.
fn is_unknown_to_agent(value: &Template) -> bool {
    value.parts().iter().any(|part| match part {
        TemplatePart::Text(text) => text.contains(char::is_alphanumeric),
        TemplatePart::Value(expr) => matches!(expr, Expr::Env(_)),
    })
}
