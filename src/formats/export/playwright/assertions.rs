//! A contract as assertions.

use super::values::{Place, Writer, member, quote};
use crate::skills::{Case, Contract, Expectation, OutputRule};

impl Writer<'_> {
    pub fn assertions(&mut self, contract: &Contract, case: &Case) -> Vec<String> {
        self.bindings = None;
        let mut lines: Vec<String> = case
            .expect
            .iter()
            .flat_map(|expectation| self.assertion(expectation))
            .collect();
        lines.extend(contract.forbid.iter().map(|forbidden| {
            let pattern = self.within(&forbidden.0, Place::Pattern);
            format!("for (const text of texts(Object.values(outputs))) expect(text).not.toMatch(pattern({pattern}));")
        }));
        if let Some(schema) = &contract.schema {
            self.left_out
                .insert("`schema`, but for the outputs that it requires".into());
            let required = schema["required"]
                .as_array()
                .into_iter()
                .flatten()
                .filter_map(|name| name.as_str());
            lines.extend(
                required.map(|name| format!("expect(outputs).toHaveProperty([{}]);", quote(name))),
            );
        }
        lines
    }

    fn assertion(&mut self, expectation: &Expectation) -> Vec<String> {
        match expectation {
            Expectation::See(text) => {
                let shown = if self.watches_typing {
                    "shownBySite(page, sent)"
                } else {
                    "shown(page)"
                };
                vec![format!(
                    "expect(await {shown}).toContain(fold({}));",
                    self.text(text)
                )]
            }
            Expectation::Absent(text) => {
                vec![format!(
                    "expect(await shown(page)).not.toContain(fold({}));",
                    self.text(text)
                )]
            }
            Expectation::Url(text) => {
                vec![format!(
                    "expect(addressOf(page, {0})).toContain({0});",
                    self.text(text)
                )]
            }
            Expectation::Output(name, rules) if rules.is_empty() => {
                vec![format!(
                    "expect(texts({}).join(\"\")).not.toBe(\"\");",
                    member("outputs", name)
                )]
            }
            Expectation::Output(name, rules) => rules
                .iter()
                .map(|rule| self.rule(&member("outputs", name), rule))
                .collect(),
        }
    }

    fn rule(&mut self, output: &str, rule: &OutputRule) -> String {
        let each = format!("for (const text of someTexts({output}))");
        match rule {
            OutputRule::Equals(text) => {
                format!("expect(texts({output})).toEqual([{}]);", self.text(text))
            }
            OutputRule::Contains(text) => {
                format!(
                    "expect(Array.isArray({output}) ? texts({output}) : texts({output})[0]).toContain({});",
                    self.text(text)
                )
            }
            OutputRule::Matches(it) => {
                format!(
                    "{each} expect(text).toMatch(pattern({}));",
                    self.within(&it.0, Place::Pattern)
                )
            }
            OutputRule::Min(least) => format!(
                "{each} expect(numberIn(text)).toBeGreaterThanOrEqual(numberIn({}));",
                self.text(least)
            ),
            OutputRule::Max(most) => {
                format!(
                    "{each} expect(numberIn(text)).toBeLessThanOrEqual(numberIn({}));",
                    self.text(most)
                )
            }
        }
    }
}
