//! Adds the functions of `helpers.mjs` that a test calls to the end of its file.

use regex::Regex;

/// Each helper is one paragraph of this file, and uses only those below it.
const HELPERS: &str = include_str!("helpers.mjs");

/// Returns `code` followed by the helpers that it uses, directly or through other helpers.
pub fn append_used_helpers(mut code: String) -> String {
    let declaration = Regex::new(r"(?m)^export (?:async function|function|const) (\w+)")
        .expect("a fixed pattern");

    for helper in HELPERS.split("\n\n") {
        if let Some(found) = declaration.captures(helper)
            && uses(&code, &found[1])
        {
            let definition = helper.trim().replacen("export ", "", 1);
            code.push_str(&format!("\n{definition}\n"));
        }
    }
    code
}

/// Returns whether `code` calls the helper `name`, or reads a property of it.
fn uses(code: &str, name: &str) -> bool {
    let usage = Regex::new(&format!(r"[^.\w]{name}[(.\]]")).expect("a name is only letters");
    usage.is_match(code)
}
