//! What a contract needs in order to judge an agent, of which only the answer can be seen.

use crate::diagnostic::Diagnostic;
use crate::skills::contract::{Expectation, OutputRule};
use crate::skills::skill::Skill;
use crate::template::{Expr, Template, TemplatePart};

impl Skill {
    /// Refuses a skill that an agent could pass without doing the job, or could never pass.
    pub fn ensure_agent_can_be_judged(&self) -> Result<(), Diagnostic> {
        let contract = self.contract();
        let id = self.id();

        if self.files.guide.is_none() {
            let error = Diagnostic::new(format!("{id} has no SKILL.md for its agent to follow"));
            return Err(error.help(format!(
                "write skills/{id}/SKILL.md, or choose `agent: {{preset: doer}}` in its check.yaml"
            )));
        }

        let mut expectations = contract.located_expectations();
        if let Some(on_page) = expectations.find(|expectation| expectation.is_about_the_page()) {
            let error = Diagnostic::new("an agent's page cannot be seen, so this cannot be judged")
                .help("expect an `output` instead, or choose `agent: {preset: doer}`");
            return Err(self.locate_in_contract(&on_page.span, error));
        }

        let cases = contract.checked_cases();
        let mut checked = cases.iter().flat_map(|case| &case.expect);
        if !checked.any(|expectation| pins_a_value(expectation)) {
            let error = Diagnostic::new("no value is pinned, so an agent could pass with a guess")
                .help("add `equals: VALUE` to an output that only the site can give");
            let span = contract
                .expect
                .first()
                .map_or(0..0, |first| first.span.clone());
            return Err(self.locate_in_contract(&span, error));
        }
        Ok(())
    }
}

fn pins_a_value(expectation: &Expectation) -> bool {
    let Expectation::Output(_, rules) = expectation else {
        return false;
    };
    rules
        .iter()
        .any(|rule| matches!(rule, OutputRule::Equals(value) if is_unknown_to_agent(value)))
}

/// The agent is told the inputs and the date, so a value that is made of those proves nothing.
fn is_unknown_to_agent(value: &Template) -> bool {
    value.parts().iter().any(|part| match part {
        TemplatePart::Text(text) => text.contains(char::is_alphanumeric),
        TemplatePart::Value(expr) => matches!(expr, Expr::Env(_)),
    })
}
