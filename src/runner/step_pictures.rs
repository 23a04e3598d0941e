//! The picture and the outline of each step of a traced attempt. They are saved only if it fails.
//!
//! A page is pictured just before the next action. So the steps that only look at it are not held
//! up, and a message that shows for a moment is not missed because of us.

use std::collections::VecDeque;
use std::time::Duration;

use super::evidence::{EvidenceWriter, masked_screenshot};
use super::fault::Fault;
use super::site_client::SiteClient;
use crate::outcome::TracedStep;
use crate::outcome::evidence_files::{BLANK_SCREENSHOT, FAILURE_OUTLINE, FAILURE_SCREENSHOT};
use crate::secret::scrub_also;
use crate::skills::Skill;

/// Only the latest pictures are kept.
const MAX_PICTURES: usize = 50;

/// After a picture that took longer than this, no more are taken. They would use up the run's time.
const MAX_CAPTURE_TIME: Duration = Duration::from_secs(3);

#[derive(Default)]
pub struct StepPictures {
    pictures: VecDeque<Picture>,

    /// How many steps had been taken at the latest picture.
    pictured_steps: usize,

    is_too_slow: bool,
}

struct Picture {
    /// The positions in the trace of the steps that left the page like this.
    steps: std::ops::Range<usize>,

    screenshot: Vec<u8>,
    outline: String,
}

impl StepPictures {
    /// Pictures the page as the first `step_count` steps have left it.
    pub async fn take(&mut self, client: &SiteClient, skill: &Skill, step_count: usize) {
        let steps = std::mem::replace(&mut self.pictured_steps, step_count)..step_count;
        if steps.is_empty() || self.is_too_slow {
            return;
        }
        let Some(page) = &client.page else {
            return;
        };

        let started = tokio::time::Instant::now();
        if let Some(screenshot) = masked_screenshot(client, skill).await
            && let Ok(outline) = page.outline().await
        {
            if self.pictures.len() == MAX_PICTURES {
                self.pictures.pop_front();
            }
            self.pictures.push_back(Picture {
                steps,
                screenshot,
                outline,
            });
        }
        self.is_too_slow = started.elapsed() > MAX_CAPTURE_TIME;
    }

    /// Saves the pictures, and names them in the steps. The last steps have the page of the failure.
    pub fn save(
        self,
        evidence: &mut EvidenceWriter<'_>,
        traced: &mut [TracedStep],
        cookies: &[String],
    ) -> Result<(), Fault> {
        let saved_as = |names: &[&str]| {
            let mut saved = evidence.saved.iter();
            saved
                .find(|file| names.iter().any(|name| file.ends_with(name)))
                .cloned()
        };
        for step in &mut traced[self.pictured_steps..] {
            step.details.picture = saved_as(&[FAILURE_SCREENSHOT, BLANK_SCREENSHOT]);
            step.details.snapshot = saved_as(&[FAILURE_OUTLINE]);
        }

        for picture in self.pictures {
            let name = format!("step-{:03}", picture.steps.start + 1);
            evidence.save_file(&format!("{name}.png"), &picture.screenshot)?;
            let picture_name = evidence.saved.last().cloned();
            evidence.save_file(
                &format!("{name}.txt"),
                scrub_also(&picture.outline, cookies).as_bytes(),
            )?;

            for step in &mut traced[picture.steps] {
                step.details.picture.clone_from(&picture_name);
                step.details.snapshot = evidence.saved.last().cloned();
            }
        }
        Ok(())
    }
}
