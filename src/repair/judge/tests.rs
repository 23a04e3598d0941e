//! Tables of an old step and a new one, with the judge's ruling on the pair.

use serde_json::json;

use super::{Judge, Ruling};
use crate::browser::{Element, PageSnapshot};
use crate::repair::baseline::{BaselineView, RecordedStep};
use crate::repair::candidate::unedited_steps;
use crate::repair::fixtures::{
    button, field, in_row, labelled, list, observation, page, recorded, scope, skill, text,
};
use crate::runner::StepObservation;

/// Returns the ruling on a changed step, as its witness or as the kind of its objection.
fn ruling(route: &str, old: RecordedStep, new: StepObservation, after: &PageSnapshot) -> String {
    let skill = skill(route);
    let mut steps = unedited_steps(&skill);
    steps[0].changed = true;

    let judge = Judge {
        skill: &skill,
        baseline: &BaselineView::of([old]),
        scope: &scope(),
        steps: &steps,
        observed: &[new],
        page: Some(after),
        reply_value: None,
        approved: &[],
    };
    match judge.judge_step(0) {
        Ok(Ruling::Accepted(witness)) => format!("{witness:?}"),
        Ok(Ruling::Pending(_)) => "pending".to_owned(),
        Err(objection) => <&str>::from(&objection).to_owned(),
    }
}

/// Returns the ruling on a read of each page's first element.
fn ruling_on_read(route: &str, old_page: &PageSnapshot, new_page: &PageSnapshot) -> String {
    let read = |page: &PageSnapshot| StepObservation {
        value: Some(json!(page.element(0).text)),
        ..observation(page, 0, &[])
    };
    let old = RecordedStep {
        observation: read(old_page),
        ..RecordedStep::default()
    };
    ruling(route, old, read(new_page), new_page)
}

#[test]
fn a_press_is_witnessed_by_its_request_or_its_whole_name() {
    const SAVE: &str = "POST /notes do=save";
    let old_page = page([button("Save")]);

    for (name, sent, expected) in [
        ("Keep", &[SAVE][..], r#"SameRequest("POST /notes")"#),
        ("Save", &["POST /memos"], "SameName"),
        ("Keep", &["POST /memos"], "no_witness"),
        ("Keep", &[], "no_effect"),
        ("Save", &[], "no_effect"),
    ] {
        let new_page = page([button(name)]);
        let old = recorded(&old_page, 0, &[SAVE]);
        let new = observation(&new_page, 0, sent);
        assert_eq!(
            ruling("- click: button", old, new, &new_page),
            expected,
            "{name} {sent:?}"
        );
    }
}

#[test]
fn a_press_that_asks_for_another_record_is_contradicted() {
    let old = recorded(&page([button("Details")]), 0, &["GET /orders?id=4"]);
    let new_page = page([button("Show")]);
    let new = observation(&new_page, 0, &["GET /orders?id=5"]);
    assert_eq!(
        ruling("- click: button", old, new, &new_page),
        "other_constant"
    );
}

#[test]
fn a_new_notice_of_an_outage_outweighs_the_same_request() {
    let old = recorded(&page([button("Verify")]), 0, &["POST /verify"]);
    let new = observation(&page([button("Check")]), 0, &["POST /verify"]);
    let after = page([text("Verification is temporarily unavailable")]);
    assert_eq!(ruling("- click: button", old, new, &after), "new_notice");
}

#[test]
fn a_field_keeps_its_name_or_waits_for_its_value_to_be_sent() {
    let route = "- fill: textbox\n  with: Ada";
    let old_page = page([field("Guest", "guest"), field("Company", "company")]);

    for (new_field, expected) in [
        (field("Guest", "person"), "SameName"),
        (field("Your name", "guest"), r#"SameMarkup("name")"#),
        (field("Your name", "person"), "pending"),
        (field("Company", "company"), "other_field"),
    ] {
        let new_page = page([new_field]);
        let new = observation(&new_page, 0, &[]);
        assert_eq!(
            ruling(route, recorded(&old_page, 0, &[]), new, &new_page),
            expected
        );
    }
}

#[test]
fn a_list_with_another_label_is_known_by_its_name_in_the_form() {
    let options = [("Next day", "s1"), ("Standard", "s2")];
    let old = recorded(&page([list("Delivery", "speed", &options)]), 0, &[]);
    let new_page = page([list("Shipping", "speed", &options)]);
    let new = observation(&new_page, 0, &[]);

    let route = "- select: combobox\n  with: Next day";
    assert_eq!(ruling(route, old, new, &new_page), "SameName");
}

#[test]
fn a_read_is_witnessed_by_its_label_or_by_a_distinctive_value() {
    let route = "- read: paragraph\n  as: value";

    for (old, new, expected) in [
        (("Price", "$12.00"), ("Price", "$14.00"), "SameLabel"),
        (("Price", "$12.00"), ("Cost", "$12.00"), "SameValue"),
        (("Price", "$12.00"), ("Cost", "$14.00"), "other_label"),
        (("Price", "$12.00"), ("Price", "€11.00"), "other_unit"),
        (("Failed", "0"), ("Workers", "0"), "common_value"),
        (
            ("Price", "$12.00"),
            ("Deposit", "$12.00"),
            "label_of_other_value",
        ),
    ] {
        let old_page = page([labelled(old.0, old.1), labelled("Deposit", "$50.00")]);
        let new_page = page([labelled(new.0, new.1)]);
        assert_eq!(
            ruling_on_read(route, &old_page, &new_page),
            expected,
            "{old:?} {new:?}"
        );
    }
}

#[test]
fn a_read_stays_in_the_row_that_an_input_names() {
    let route = "- read: row holds \"{{ name }}\" >> cell\n  as: balance";
    let balance = |person: &str| -> Element { in_row(person, labelled("Balance", "$31.50")) };
    let old_page = page([balance("Ada")]);

    for (person, expected) in [
        ("Ada", "SameLabel"),
        ("Ada Junior", "other_row"),
        ("Kim", "other_row"),
    ] {
        let new_page = page([balance(person)]);
        assert_eq!(
            ruling_on_read(route, &old_page, &new_page),
            expected,
            "{person}"
        );
    }
}
