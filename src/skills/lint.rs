//! What is valid, and still worth a warning.

use super::{Action, Expectation, Skill};
use crate::diagnostic::Diagnostic;

impl Skill {
    pub fn warnings(&self) -> Vec<Diagnostic> {
        let id = self.id();
        let draft = self.lacks().map(|lack| {
            Diagnostic::new(format!("{id} is a draft, and is never scheduled")).help(lack)
        });
        let warnings = [draft, self.expects_only_its_own_words()]
            .into_iter()
            .flatten();
        warnings.chain(self.files.guide_warnings()).collect()
    }

    fn expects_only_its_own_words(&self) -> Option<Diagnostic> {
        let typed = |text: &str| {
            self.steps.iter().any(|planned| match &planned.step.action {
                Action::Fill(_, value) | Action::Type(value) => value
                    .to_string()
                    .to_lowercase()
                    .contains(&text.to_lowercase()),
                _ => false,
            })
        };
        let expect = &self.contract().expect;
        let echoes = |expectation: &Expectation| matches!(expectation, Expectation::See(text) if typed(&text.to_string()));
        let place = self
            .files
            .contract_source
            .as_ref()?
            .at(&expect.first()?.span);
        expect.iter().all(|expectation| echoes(expectation)).then(|| {
            let warning = place.error(
                "this contract expects only what the route itself types, so it can pass on a broken site",
            );
            warning.help("also expect something that the site says in reply")
        })
    }
}
