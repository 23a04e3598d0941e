//! Finds a site's traps: calls that failed, and worked only after another step.

use super::tools::FailureKind;
use crate::skills::Step;

/// Collects the gotchas of one attempt, as lines for a guide.
///
/// The step that follows a failure may be a wrong guess. A remedy counts only once the call that
/// failed has worked after it.
#[derive(Default)]
pub struct GotchaTracker {
    /// The text and the kind of each failed call that has not worked since.
    unresolved: Vec<(String, FailureKind)>,

    /// The last step that acted on the page, if no call has failed since.
    last_step: Option<String>,

    lines: Vec<String>,
}

impl GotchaTracker {
    pub fn note_failure(&mut self, call_text: &str, kind: FailureKind) {
        self.last_step = None;

        // An element that is missing or ambiguous is the model's slip, and no trap of the site's.
        if !matches!(kind, FailureKind::Missing | FailureKind::Ambiguous) {
            self.unresolved.retain(|(text, _)| text != call_text);
            self.unresolved.push((call_text.to_owned(), kind));
        }
    }

    /// Notes that a call took a step that acted on the page.
    pub fn note_success(&mut self, call_text: &str, step: &Step) {
        let sentence = step.to_sentence();
        let remedy = self.last_step.replace(sentence.clone());

        let position = self
            .unresolved
            .iter()
            .position(|(text, _)| text == call_text);
        let Some(position) = position else {
            return;
        };
        let (_, kind) = self.unresolved.remove(position);

        if let Some(remedy) = remedy {
            self.lines.push(format!(
                "- This step failed at first ({kind}): {sentence} It worked after this one: {remedy}"
            ));
        }
    }

    pub fn into_lines(self) -> Vec<String> {
        self.lines
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::skills::{Action, Gesture};

    /// Returns the gotchas of clicks on buttons. A name that starts with `!` is a click that failed.
    fn gotchas_of(clicks: &[&str]) -> Vec<String> {
        let mut tracker = GotchaTracker::default();
        for name in clicks {
            if let Some(name) = name.strip_prefix('!') {
                tracker.note_failure(name, FailureKind::Covered);
            } else {
                let target = format!("button \"{name}\"").parse().unwrap();
                tracker.note_success(name, &Action::Point(Gesture::Click, target).into());
            }
        }
        tracker.into_lines()
    }

    #[test]
    fn the_remedy_is_the_step_after_which_the_call_worked() {
        let gotchas = gotchas_of(&["!Track", "Help", "Close", "Track"]);

        assert_eq!(gotchas.len(), 1);
        assert!(gotchas[0].contains("Close"), "{gotchas:?}");
        assert!(!gotchas[0].contains("Help"), "{gotchas:?}");
    }

    #[test]
    fn a_guess_and_a_simple_repeat_are_no_gotchas() {
        assert!(gotchas_of(&["!Track", "Help"]).is_empty());
        assert!(gotchas_of(&["Help", "!Track", "Track"]).is_empty());
    }
}
