//! What the strategies propose for a recorded page and a page of today, with no browser.

use std::collections::HashMap;

use super::new_step::NewStep;
use super::{FailureSnapshot, Situation, Symptom, propose_edits};
use crate::browser::{NotReady, PageSnapshot};
use crate::repair::baseline::{BaselineView, RecordedStep};
use crate::repair::candidate::{Operation, unedited_steps};
use crate::repair::fixtures::{button, in_row, list, page, recorded, scope, skill};
use crate::runner::{Fault, Site};

/// Returns a failure of the first step on `page`.
fn failure(page: PageSnapshot, fault: Fault) -> FailureSnapshot {
    FailureSnapshot {
        symptom: Symptom::Fault(fault),
        page,
        ..FailureSnapshot::default()
    }
}

/// Returns the first operation of each proposed edit as text, the cheapest edit first.
fn proposals(route: &str, old: Vec<RecordedStep>, failure: &FailureSnapshot) -> Vec<String> {
    let skill = skill(route);
    let steps = unedited_steps(&skill);
    let baseline = BaselineView::of(old);
    let scope = scope();
    let site = Site::new(None, &[]);
    let situation = Situation::new(&skill, &baseline, (&scope, &site), &steps, failure);

    let mut edits = propose_edits(&situation);
    edits.sort_by(|first, second| first.cost.total_cmp(&second.cost));

    let describe = |operation: &Operation<NewStep>| {
        let Some(new) = operation.step() else {
            return "remove".to_owned();
        };
        let kind = match operation {
            Operation::Replace(..) => "replace",
            _ => "add",
        };
        match &new.aim {
            Some(aim) => {
                let element = failure.page.element(aim.element);
                format!("{kind}: {} {}", element.record_title(), element.name).replace("  ", " ")
            }
            None => format!("{kind}: {}", new.step.describe()),
        }
    };
    edits
        .iter()
        .map(|edit| describe(&edit.operations[0]))
        .collect()
}

/// Returns the proposals for a click on the old page's first element, which is now missing.
fn proposals_for_click(old_page: &PageSnapshot, new_page: PageSnapshot) -> Vec<String> {
    let old = vec![recorded(old_page, 0, &["POST /notes"])];
    let failure = failure(new_page, Fault::Missing);
    proposals("- click: css \"#old\"\n- wait: status", old, &failure)
}

#[test]
fn a_renamed_button_is_proposed_and_its_old_neighbour_is_not() {
    let old = page(["Save", "Print"].map(button));
    let new = page(["Print", "Save note"].map(button));
    assert_eq!(proposals_for_click(&old, new), ["replace: Save note"]);
}

#[test]
fn a_button_with_the_opposite_meaning_or_a_new_danger_is_not_proposed() {
    let old = page([button("Enable backups")]);
    for name in ["Disable backups", "Delete backups"] {
        let proposed = proposals_for_click(&old, page([button(name)]));
        assert!(proposed.is_empty(), "{proposed:?}");
    }
}

#[test]
fn a_control_in_a_row_is_followed_to_the_same_row() {
    let rows = |name: &str, people: [&str; 2]| page(people.map(|who| in_row(who, button(name))));
    let old = rows("Edit", ["Ann", "Joe"]);
    let new = rows("Edit profile", ["Joe", "Ann"]);
    assert_eq!(
        proposals_for_click(&old, new),
        ["replace: Ann Edit profile"]
    );
}

#[test]
fn a_hidden_namesake_has_its_menu_opened() {
    let old = page([button("Export")]);
    let mut new = page(["More", "Export"].map(button));
    new.elements[0].is_opener = true;
    new.elements[1].element.visible = false;
    new.elements[1].opener = Some(0);

    assert_eq!(proposals_for_click(&old, new)[0], "add: More");
}

#[test]
fn a_banner_is_declined_before_it_is_agreed_to() {
    let old = page([button("Save")]);
    let mut new = page(["Save", "Accept all", "No thanks"].map(button));
    new.elements[1].in_overlay = true;
    new.elements[2].in_overlay = true;

    let covered = NotReady::Covered {
        detail: "a dialog".into(),
    };
    let failure = failure(new, Fault::Unready(covered));
    let old = vec![recorded(&old, 0, &[])];
    assert_eq!(
        proposals("- click: button \"Save\"", old, &failure)[..2],
        ["add: No thanks", "add: Accept all"]
    );
}

#[test]
fn a_reworded_option_is_found_by_what_it_sends() {
    let delivery = |options: &[(&str, &str)]| page([list("Delivery", "speed", options)]);
    let old = delivery(&[("Next day", "s1"), ("Standard", "s2")]);
    let new = delivery(&[("Next Saturday", "s3"), ("Overnight", "s1")]);

    let no_option = NotReady::NoOption {
        detail: String::new(),
    };
    let failure = FailureSnapshot {
        found: HashMap::from([(0, vec![0])]),
        ..failure(new, Fault::Unready(no_option))
    };
    let route = "- select: combobox\n  with: Next day";
    let proposed = proposals(route, vec![recorded(&old, 0, &[])], &failure);
    assert!(
        matches!(&proposed[..], [only] if only.contains("Overnight")),
        "{proposed:?}"
    );
}

#[test]
fn a_step_is_removed_if_the_next_one_has_come_forward() {
    let old = vec![
        recorded(&page([button("Start")]), 0, &[]),
        recorded(&page([button("Calculate")]), 0, &[]),
    ];
    let failure = FailureSnapshot {
        found: HashMap::from([(1, vec![0])]),
        ..failure(page([button("Calculate")]), Fault::Missing)
    };
    let route = "- click: button \"Start\"\n- click: button \"Calculate\"";
    assert_eq!(proposals(route, old, &failure), ["remove"]);
}
