//! Carries into a new recording what earlier passes have shown.
//!
//! One pass cannot tell a label from data, or a record's id from a token. Two passes can: what
//! differs between them is data.

use super::recording::{CaseRecording, StepObservation};
use crate::browser::Element;
use crate::locator::similarity::is_same_text;
use crate::runner::decay::latest_efforts;
use crate::secret::scrub;

/// Updates `new` with what the pass before it, of the same case, has recorded.
pub fn learn_from_earlier_pass(new: &mut CaseRecording, earlier: &CaseRecording) {
    new.efforts = latest_efforts(&earlier.efforts, &new.efforts);

    let run_ids = RunIds {
        new: &new.run_id,
        earlier: &earlier.run_id,
    };
    let steps = new.steps.iter_mut().zip(&earlier.steps);
    let cleanup = new.cleanup.iter_mut().zip(&earlier.cleanup);
    for (observation, before) in steps.chain(cleanup) {
        if *scrub(&observation.step) == before.step {
            learn_from_step(observation, before, run_ids);
        }
    }

    // A cleanup that now fails is repaired from the last one that worked.
    if new.cleanup.len() < earlier.cleanup.len() {
        let reached = new.cleanup.len();
        let not_reached = earlier.cleanup[reached..].iter();
        new.cleanup
            .extend(not_reached.map(|before| carried_over(before, run_ids)));
    }
}

#[derive(Clone, Copy)]
struct RunIds<'a> {
    new: &'a str,
    earlier: &'a str,
}

fn learn_from_step(new: &mut StepObservation, earlier: &StepObservation, run_ids: RunIds) {
    // A sign-in that a saved session makes needless is still needed on the day that it expires.
    if new.skipped {
        *new = StepObservation {
            skipped: true,
            ..carried_over(earlier, run_ids)
        };
        return;
    }

    let differs = |text_of: fn(&Element) -> &str| match (&new.element, &earlier.element) {
        (Some(now), Some(before)) => {
            let expected = text_of(before).replace(run_ids.earlier, run_ids.new);
            let actual = scrub(text_of(now));
            !is_same_text(&expected, &actual)
        }
        _ => false,
    };

    // Words that changed together with the page's structure were reworded, and are not data.
    let has_same_structure = new.surroundings.structure == earlier.surroundings.structure;
    let name_differs = has_same_structure && differs(Element::name_or_text);
    let caption_differs = has_same_structure && differs(|element| &element.caption);
    let record_differs = has_same_structure && differs(Element::record_title);
    new.record_is_data = earlier.record_is_data || record_differs;
    new.name_is_data = earlier.name_is_data || name_differs;
    new.caption_is_data = earlier.caption_is_data || caption_differs;

    for signature in new.signatures.iter_mut().chain(&mut new.destination) {
        let before = earlier.signatures.iter().chain(&earlier.destination);
        signature.learn_from(before);
    }
}

/// Returns an earlier observation as the new run would have made it.
fn carried_over(earlier: &StepObservation, run_ids: RunIds) -> StepObservation {
    let json = serde_json::to_string(earlier).expect("an observation is JSON");
    let with_new_id = json.replace(run_ids.earlier, run_ids.new);
    serde_json::from_str(&with_new_id).unwrap_or_else(|_| earlier.clone())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pass(structure: &str, caption: &str) -> CaseRecording {
        let mut observation = StepObservation {
            element: Some(Element {
                caption: caption.into(),
                ..Element::default()
            }),
            ..StepObservation::default()
        };
        observation.surroundings.structure = structure.into();
        CaseRecording {
            run_id: format!("run-{caption}"),
            steps: vec![observation],
            ..CaseRecording::default()
        }
    }

    #[test]
    fn a_caption_that_changes_on_an_unchanged_page_is_data_from_then_on() {
        let mut second = pass("a", "Grace");
        learn_from_earlier_pass(&mut second, &pass("a", "Ada"));
        assert!(second.steps[0].caption_is_data);

        let mut third = pass("a", "Grace");
        learn_from_earlier_pass(&mut third, &second);
        assert!(third.steps[0].caption_is_data);

        let mut redesigned = pass("b", "Cost");
        learn_from_earlier_pass(&mut redesigned, &pass("a", "Price"));
        assert!(!redesigned.steps[0].caption_is_data);
    }

    #[test]
    fn a_skipped_step_and_a_failed_cleanup_keep_what_was_last_seen() {
        let mut earlier = pass("a", "Name");
        earlier.cleanup = earlier.steps.clone();
        let mut new = CaseRecording {
            run_id: "run-2".into(),
            steps: vec![StepObservation {
                skipped: true,
                ..StepObservation::default()
            }],
            ..CaseRecording::default()
        };

        learn_from_earlier_pass(&mut new, &earlier);
        assert!(new.steps[0].skipped && new.steps[0].element.is_some());
        assert_eq!(new.cleanup.len(), 1);
    }
}
