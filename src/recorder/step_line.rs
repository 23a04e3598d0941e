//! Reads a step that a person has typed on one line.

use std::sync::LazyLock;

use regex::Regex;

use crate::diagnostic::{Diagnostic, Source};
use crate::skills::{Route, Step};

/// The comma before a further key, as in `, with: `.
static BEFORE_KEY: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r",\s*([a-z_]+:\s)").expect("a fixed pattern"));

/// Parses a line such as `fill: label "Town", with: Leeds`.
pub fn parse_step(line: &str) -> Result<Step, Diagnostic> {
    let line = line.trim_start_matches("- ");
    if !line.contains(':') {
        let error = Diagnostic::new("this is neither a step nor a command");
        return Err(error.help("write a step as in `click: button \"Save\"`, or type `help`"));
    }

    // Between braces, YAML wants quotes around a value that has a comma or a template in it.
    let between_braces = format!("{{{line}}}");
    let on_several_lines = BEFORE_KEY.replace_all(line, "\n  $1");
    parse_yaml(&between_braces).or_else(|_| parse_yaml(&on_several_lines))
}

fn parse_yaml(step: &str) -> Result<Step, Diagnostic> {
    let mut route = Route::parse(Source::new("step", format!("steps:\n- {step}")))?;
    Ok(route.steps.remove(0).step)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_needs_no_quotes_that_it_would_not_need_in_a_file() {
        for (line, value) in [
            (r#"fill: label "What", with: Milk"#, "Milk"),
            (r#"fill: label "What", with: Milk, eggs"#, "Milk, eggs"),
            (r#"fill: label "Who, what", with: Milk"#, "Milk"),
            (r#"fill: label "What", with: "a, b: c""#, "a, b: c"),
            (
                r#"fill: label "What", with: Note {{ run.id }}"#,
                "Note {{ run.id }}",
            ),
        ] {
            let step = parse_step(line).unwrap();
            assert_eq!(step.action.value().unwrap().to_string(), value);
        }
    }

    #[test]
    fn a_line_without_a_colon_gets_an_example() {
        let error = parse_step(r#"click button "Save""#).unwrap_err();
        assert!(error.to_string().contains("click: button"), "{error}");
    }
}
