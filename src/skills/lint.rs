//! What is valid, and still worth a warning.

use super::{Action, Expectation, Mode, Skill};
use crate::diagnostic::Diagnostic;

const LONGEST_GUIDE_LINES: usize = 500;
/// About 5,000 tokens.
const LONGEST_GUIDE_BYTES: usize = 20_000;

impl Skill {
    pub fn warnings(&self) -> Vec<Diagnostic> {
        let id = self.id();
        let draft = self
            .lacks()
            .map(|lack| Diagnostic::new(format!("{id} is a draft, and is never scheduled")).help(lack));
        let agent = (self.mode() == Mode::Agent && draft.is_none()).then(|| {
            Diagnostic::new(format!("{id} has no route or command, so it cannot run"))
                .help("write its route.yaml")
        });
        let guide = self.files.guide.as_ref().filter(|guide| {
            guide.text.len() > LONGEST_GUIDE_BYTES || guide.text.lines().count() > LONGEST_GUIDE_LINES
        });
        let long = guide.map(|guide| {
            Diagnostic::new(format!("{} is long for an agent to read", guide.path))
                .help("keep it under 500 lines and 5,000 tokens")
        });
        [draft, agent, self.expects_only_its_own_words(), long].into_iter().flatten().collect()
    }

    fn expects_only_its_own_words(&self) -> Option<Diagnostic> {
        let typed = |text: &str| {
            self.steps.iter().any(|planned| match &planned.step.action {
                Action::Fill(_, value) | Action::Type(value) => {
                    value.to_string().to_lowercase().contains(&text.to_lowercase())
                }
                _ => false,
            })
        };
        let expect = &self.contract().expect;
        let echoes = |expectation: &Expectation| matches!(expectation, Expectation::See(text) if typed(&text.to_string()));
        let place = self.files.contract_source.as_ref()?.at(&expect.first()?.span);
        expect.iter().all(|expectation| echoes(expectation)).then(|| {
            let warning = place.error(
                "this contract expects only what the route itself types, so it can pass on a broken site",
            );
            warning.help("also expect something that the site says in reply")
        })
    }
}
