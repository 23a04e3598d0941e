//! The words of a pull request. Whatever came from a site stays text in them.

use minijinja::value::Serde;
use minijinja::{Value, context};

use crate::diagnostic::one_line;
use crate::outcome::{Repair, Run};
use crate::secret::{Scrubbed, scrub};
use crate::template::documents;

/// Starts the hidden line by which we know our own pull requests.
pub const MARK: &str = "<!-- skillkeeper repair ";
pub const WITHDRAWN: &str = "<!-- skillkeeper withdrawn -->";
/// GitHub refuses a body of more than 65,536 characters.
const LONGEST_BODY: usize = 60_000;

pub fn title(repair: &Repair) -> String {
    format!("Repair {}", one_line(&repair.skill))
}

pub fn mark(repair: &Repair) -> String {
    format!("{MARK}{} -->", repair.digest())
}

pub fn body(repair: &Repair, run: &Run) -> Scrubbed {
    let mut templates = documents();
    templates.add_filter("code", code);
    templates.add_filter("prose", prose);
    let values = context!(repair => Value::from(Serde(repair)), run => Value::from(Serde(run)));
    let text =
        templates.render_str(include_str!("description.md"), values).expect("the built-in template renders");
    let lines = text.split_inclusive('\n').scan(0, |length, line| {
        *length += line.len();
        (*length <= LONGEST_BODY).then_some(line)
    });
    scrub(format!("{}\n{}\n", lines.collect::<String>(), mark(repair)))
}

pub fn withdrawn(body: &str) -> String {
    format!("> **Withdrawn:** the skill passes again without this change.\n\n{body}\n{WITHDRAWN}\n")
}

fn code(text: &str) -> String {
    let longest_run = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let (fence, gap) =
        ("`".repeat(longest_run + 1), if longest_run > 0 || text.is_empty() { " " } else { "" });
    format!("{fence}{gap}{}{gap}{fence}", one_line(text))
}

/// A backslash stops Markdown. Only a zero-width space stops GitHub's mentions, references and links.
fn prose(text: &str) -> String {
    let escaped = one_line(text).chars().fold(String::new(), |mut escaped, c| {
        escaped.extend(r"\`*_[]<>&|~!$".contains(c).then_some('\\'));
        escaped.push(c);
        escaped.extend("@#".contains(c).then_some('\u{200b}'));
        escaped
    });
    escaped.replace("://", ":\u{200b}//").replace("www.", "www\u{200b}.").replace("GH-", "GH\u{200b}-")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::clock::Time;
    use crate::outcome::{Proof, Reading, StepChange};

    #[test]
    fn the_body_keeps_page_text_harmless() {
        let step = StepChange {
            before: Some(r#"click: button "Go""#.into()),
            after: Some(r#"click: button "` @ada #1""#.into()),
            why: r#"It is now button "<b>@ada</b> #1 [x](http://a.test)""#.into(),
        };
        let reading = Reading { output: "price".into(), before: Some("$1".into()), after: "$2".into() };
        let caveats = vec!["Step 9 is irreversible, and was not taken.".into()];
        let proof = Proof {
            passed: 6,
            cases: 2,
            old_failures: 3,
            readings: vec![reading],
            also_proven: vec!["shop/cart".into()],
            caveats,
        };
        let repair = Repair {
            skill: "shop/price".into(),
            changes: Vec::new(),
            steps: Scrubbed::new(&vec![step]),
            proof: Scrubbed::new(&proof),
        };
        let run =
            Run { message: Some(scrub("step 2: not found")), ..Run::blank("shop/price", Time::UNIX_EPOCH) };
        insta::assert_snapshot!(body(&repair, &run));
    }
}
