//! The list of all strategies.

use super::snapshot::FailureSnapshot;
use super::strategy::Strategy;
use super::{
    advance, choose, confirm, extract, fields, gesture, moved_field, moved_url, remove, reorder,
    required, reread, retarget, reveal, uncover,
};
use crate::repair::candidate::Edit;

/// Of two edits with the same cost, that of the earlier strategy is tried first.
const STRATEGIES: &[&dyn Strategy] = &[
    &retarget::Retarget,
    &reread::Reread,
    &extract::Extract,
    &choose::ListToChoices,
    &choose::ChoiceToList,
    &reveal::Reveal,
    &uncover::Uncover,
    &confirm::AcceptDialog,
    &confirm::ConfirmInPage,
    &required::TickRequired,
    &gesture::PressToClick,
    &gesture::ClickToDoubleClick,
    &advance::Advance,
    &remove::RemoveSteps,
    &reorder::Reorder,
    &fields::MergeFields,
    &fields::SplitField,
    &moved_url::MovedUrl,
    &moved_field::MovedField,
];

/// Returns the edits of every strategy. There are none for a failure that is the site's own bug.
pub async fn propose_edits(failure: &FailureSnapshot<'_>) -> Vec<Edit> {
    if let Some(bug) = failure.site_bug() {
        failure.rule_out(bug);
        return Vec::new();
    }

    let mut edits = Vec::new();
    for strategy in STRATEGIES {
        edits.extend(strategy.propose(failure).await.unwrap_or_default());
    }
    edits
}
