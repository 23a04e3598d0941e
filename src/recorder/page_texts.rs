//! Picks the texts on the last page that could show that a recorded job was done.

use crate::secret::scrub;

/// The prominent texts of the page at three moments of a recording.
#[derive(Default)]
pub struct PageTexts {
    /// What the first page showed before the person did anything.
    pub initial: Vec<String>,

    pub before_last_step: Vec<String>,
    pub latest: Vec<String>,
}

impl PageTexts {
    /// Notes that a step has been taken on the page that was read last.
    pub fn note_step(&mut self) {
        self.before_last_step.clone_from(&self.latest);
    }

    /// Returns the texts that a contract could expect. Those that the last step brought come first.
    ///
    /// `step_count` includes the `open` that every recording starts with.
    pub fn into_candidates(self, step_count: usize) -> Vec<String> {
        let mut texts = self.latest;

        // A text that the first page shows would be there whether or not the job was done.
        if step_count != 1 {
            texts.retain(|text| !self.initial.iter().any(|initial| initial.contains(text)));
        }

        // A text that scrubbing changes holds a secret.
        texts.retain(|text| *scrub(text) == *text);

        texts.sort_by_key(|text| self.before_last_step.contains(text));
        texts
    }
}
