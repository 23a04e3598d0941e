//! Properties that our own parsers and editors must have, whatever their input.
//!
//! `scripts/fuzz` runs this program, and picks the property with the variable `FUZZ`.

#![no_main]

mod import;
mod source;
mod splice;
mod values;

use std::sync::LazyLock;

static PROPERTY: LazyLock<fn(&str)> = LazyLock::new(|| match std::env::var("FUZZ").as_deref() {
    Ok("target") => values::a_target_prints_as_it_parses,
    Ok("values") => values::a_value_or_file_is_read_or_explained,
    Ok("import") => import::what_is_imported_loads_as_a_draft,
    Ok("splice") => splice::an_edited_route_keeps_its_comments,
    Ok("source") => source::an_edited_test_makes_the_calls_that_it_should,
    _ => panic!("set FUZZ to target, values, import, splice or source"),
});

libfuzzer_sys::fuzz_target!(|text: &str| PROPERTY(text));

/// Formats an error, which must not panic.
fn assert_prints(error: impl ToString) {
    drop(error.to_string());
}
