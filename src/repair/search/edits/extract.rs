//! The value is where it was, and now stands among other words.

use super::{Amendment, Edit, Scene};
use crate::diagnostic::quoted;
use crate::repair::draft::Change;
use crate::repair::reading::pick_out;
use crate::skills::{Action, Read};

pub struct Extract;

#[async_trait::async_trait]
impl Edit for Extract {
    async fn suggest(&self, scene: &Scene<'_>) -> Option<Vec<Amendment>> {
        let amendments = scene
            .links
            .iter()
            .zip(&scene.seen)
            .filter_map(|(link, seen)| {
                let Action::Read(read @ Read { pattern: None, .. }) = &link.step().action else {
                    return None;
                };
                let (was, text) = (
                    scene
                        .trial
                        .memory
                        .of_step(link.origin)?
                        .value
                        .as_ref()?
                        .as_str()?,
                    seen.value.as_ref()?.as_str()?,
                );
                // New words beside a new number may change what it means, as "from" or "a month" would.
                let (pattern, _) = pick_out(was, text).filter(|(_, value)| value == was)?;
                let step = link.step().doing(Action::Read(Read {
                    pattern: Some(pattern),
                    ..read.clone()
                }));
                Some(Amendment::new(
                    1.0,
                    format!(
                        "`{}` now stands among other words: {}.",
                        read.output,
                        quoted(text)
                    ),
                    [Change::Replace(link.origin?, step)],
                ))
            });
        Some(amendments.collect())
    }
}
