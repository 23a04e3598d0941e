//! Judges a button that only arranges a form, as one does that moves an entry between two lists.
//!
//! Its change to the page may be too small to compare, but the form's write shows what it did.

use super::taken_step::TakenStep;
use super::witness::Witness;
use crate::repair::requests::Comparison;
use crate::runner::Signature;

impl TakenStep<'_> {
    /// Returns whether neither step has sent anything, one name holds the other, and the next step
    /// used to write.
    pub fn may_prepare_next_write(&self) -> bool {
        self.next_old_write().is_some()
            && !self.old_step_reached_site()
            && !self.has_reached_site()
            && self.has_like_name()
    }

    /// Returns a witness if that write has since been sent again, and lacks none of its values.
    pub fn repeated_next_write(&self) -> Option<Witness> {
        let old = self.next_old_write()?;
        let is_repeat = |new: &&Signature| {
            let mut filled = old
                .parameters
                .iter()
                .filter(|parameter| !parameter.text.is_empty());
            self.comparer().compare(old, new) == Comparison::Same
                && filled
                    .all(|parameter| new.parameters.iter().any(|sent| sent.key == parameter.key))
        };
        self.sent()
            .iter()
            .any(is_repeat)
            .then(|| Witness::SameRequest(old.endpoint()))
    }

    fn next_old_write(&self) -> Option<&Signature> {
        let mut sent = self.next_recorded()?.observation.signatures.iter();
        sent.find(|request| {
            request.may_write && !request.is_background && !request.parameters.is_empty()
        })
    }
}
