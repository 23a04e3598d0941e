//! The kinds of edit. To add one, write a file here with an [`Edit`], and list it in [`EDITS`].
//!
//! An edit does one small thing. It need not mend the route by itself: opening a menu is one edit, and
//! finding the renamed link inside it is the next.

mod address;
mod advance;
mod choose;
mod confirm;
mod drop;
mod extract;
mod gesture;
mod merge;
mod pointer;
mod reorder;
mod require;
mod reread;
mod retarget;
mod reveal;
mod uncover;

use super::scene::Scene;
use crate::repair::draft::Amendment;

#[async_trait::async_trait]
pub trait Edit: Sync {
    /// Gives nothing where this kind of edit does not apply.
    async fn suggest(&self, scene: &Scene<'_>) -> Option<Vec<Amendment>>;
}

pub const EDITS: [&dyn Edit; 19] = [
    &retarget::Retarget,
    &reread::Reread,
    &extract::Extract,
    &choose::ListToChoices,
    &choose::ChoiceToList,
    &reveal::Reveal,
    &uncover::Uncover,
    &confirm::AcceptDialog,
    &confirm::ConfirmInPage,
    &require::TickRequired,
    &gesture::PressToClick,
    &gesture::ClickToDoubleClick,
    &advance::Advance,
    &drop::Drop,
    &reorder::Reorder,
    &merge::MergeFields,
    &merge::SplitField,
    &address::MovedAddress,
    &pointer::MovedField,
];
