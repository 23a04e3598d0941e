//! Recognises a failure that is the site's own bug. That is not drift, and going around it would
//! hide an outage.

use super::situation::Situation;
use crate::diagnostic::quoted;
use crate::http::FIRST_ERROR_STATUS;
use crate::skills::Action;

/// A control that is there, and that leads to an error.
pub struct SiteBug {
    pub description: String,

    /// Whether it is the control of an old step, as that was written.
    pub is_in_old_route: bool,
}

impl SiteBug {
    pub fn find(situation: &Situation) -> Option<Self> {
        let last = situation.last_action()?;
        if matches!(last.action(), Action::Open(_) | Action::Request(_)) {
            return None;
        }

        let mut exceptions = situation.failure.exceptions.iter();
        let exception = exceptions.find(|(action, _)| Some(*action) == last.observed.action);
        let old_status = last.old.and_then(|old| old.observation.status);

        let symptom = if let Some(status @ FIRST_ERROR_STATUS..) = last.observed.status
            && old_status != Some(status)
        {
            format!("leads to a page that answers {status}")
        } else if let Some((_, exception)) = exception
            && last.has_lost_effect
        {
            format!("does nothing but throw {}", quoted(exception))
        } else {
            return None;
        };

        let step = last.step.step();
        Some(Self {
            description: format!(
                "`{step}` is there and {symptom}, which looks like the site's own bug"
            ),
            is_in_old_route: !last.step.changed && !situation.failure.has_diverged,
        })
    }
}
