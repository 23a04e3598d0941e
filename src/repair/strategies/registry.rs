//! The list of all strategies.

use super::new_step::ProposedEdit;
use super::situation::Situation;
use super::{
    advance, choose, confirm, explored, extract, fields, gesture, known_repairs, moved_api,
    moved_field, moved_url, remove, reorder, required, reread, retarget, reveal, uncover,
};

/// Returns the edits that may get past a failure, or `None` if the strategy does not apply.
///
/// An edit does one small thing, and need not repair the route by itself. Opening a menu is one
/// edit, and finding the renamed link inside it is the next.
type Strategy = fn(&Situation) -> Option<Vec<ProposedEdit>>;

/// Of two edits with the same cost, that of the earlier strategy is tried first.
const STRATEGIES: &[Strategy] = &[
    known_repairs::repeat,
    retarget::retarget,
    reread::reread,
    extract::add_patterns,
    choose::reworded_option,
    choose::reworded_drawn_option,
    choose::list_to_choices,
    choose::choice_to_list,
    reveal::open_hiding_place,
    reveal::hover_over_record,
    reveal::retarget_opener,
    uncover::dismiss_overlay,
    confirm::accept_dialog,
    confirm::press_confirmation,
    required::tick_required_boxes,
    gesture::enter_to_click,
    gesture::click_to_enter,
    gesture::click_to_double_click,
    advance::press_onward,
    remove::remove_steps,
    reorder::move_steps_up,
    fields::merge_fields,
    fields::split_field,
    moved_url::find_page,
    moved_api::find_endpoint,
    moved_field::find_fields,
];

/// The strategies that use the pages which the explorer has seen.
const EXPLORING_STRATEGIES: &[Strategy] = &[explored::follow_path, moved_url::find_page];

pub fn propose_edits(situation: &Situation) -> Vec<ProposedEdit> {
    apply(STRATEGIES, situation)
}

pub fn propose_edits_from_exploration(situation: &Situation) -> Vec<ProposedEdit> {
    apply(EXPLORING_STRATEGIES, situation)
}

fn apply(strategies: &[Strategy], situation: &Situation) -> Vec<ProposedEdit> {
    let proposals = strategies.iter().filter_map(|strategy| strategy(situation));
    proposals.flatten().collect()
}
