//! The edits that are written for one call, and those that are refused.

use std::path::Path;
use std::sync::Arc;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};
use tempfile::TempDir;

use super::assertions::check_same_demands;
use super::code::CodeWriter;
use super::retarget::retarget;
use super::statements;
use super::text_edit::{TextEdit, apply};
use crate::diagnostic::Source;
use crate::playwright::{Language, RecordedCall, SourceFile, SourceFiles, translate};
use crate::repair::Side;
use crate::skills::{Action, Gesture, Step};
use crate::template::Template;

/// One source file, and the click that it has made.
struct Recorded {
    files: SourceFiles,
    click: RecordedCall,
    _folder: TempDir,
}

impl Recorded {
    /// `links` has the method and the arguments of each call that built the clicked locator.
    fn new(name: &str, text: &str, links: Value) -> Self {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join(name), text).unwrap();
        let mut files = SourceFiles::new(folder.path(), Path::new("e2e"));
        let file = files.get(Path::new(name)).unwrap();

        let links: Vec<(String, Value)> = serde_json::from_value(links).unwrap();
        let describe = |(method, arguments): &(String, Value)| json!({"method": method, "arguments": arguments, "position": position_of(&file, method)});
        let call = json!({
            "method": "click",
            "arguments": [],
            "position": position_of(&file, "click"),
            "links": links.iter().map(describe).collect::<Value>(),
            "browser": "",
        });
        Self {
            click: translate(&serde_json::from_value(call).unwrap(), &mut files),
            files,
            _folder: folder,
        }
    }
}

/// Returns the position of a method's first call, as that language's hooks report it.
fn position_of(file: &SourceFile, method: &str) -> Value {
    let call = file
        .calls()
        .find(|call| call.method() == file.spell(method))
        .unwrap();
    let start = call.name.start_position();
    let line = file.source.text.lines().nth(start.row).unwrap();
    let column = match file.language {
        Language::JavaScript => line[..start.column].encode_utf16().count() + 1,
        Language::Python => call.node.end_position().column,
    };
    json!({"file": file.path, "line": start.row + 1, "column": column})
}

fn text_after(edit: &TextEdit) -> String {
    apply(&edit.file, &[edit]).unwrap()
}

fn parse(name: &str, text: &str) -> Arc<SourceFile> {
    Arc::new(SourceFile::parse(Path::new(name), Source::new(name, text)).unwrap())
}

#[test]
fn a_new_target_replaces_only_what_differs() {
    for (name, old, links, target, expected) in [
        (
            "a.ts",
            "/* 🔍 é */ await page.getByRole('button', {name: 'Save'}).click();",
            json!([["getByRole", ["button", {"name": "Save"}]]]),
            r#"button "Don't wait""#,
            r"/* 🔍 é */ await page.getByRole('button', {name: 'Don\'t wait', exact: true}).click();",
        ),
        (
            "a.js",
            "const SAVE = \"#save\";\r\nawait page.locator(SAVE).click({ timeout: 9 });\r\n",
            json!([["locator", ["#save"]]]),
            r##"css "#store""##,
            "const SAVE = \"#store\";\r\nawait page.locator(SAVE).click({ timeout: 9 });\r\n",
        ),
        (
            "a.js",
            "await page.getByRole('row').filter({ hasText: user.name }).locator('.edit').click();",
            json!([["getByRole", ["row"]], ["filter", [{"hasText": "Ada"}]], ["locator", [".edit"]]]),
            r#"row has "{{ name }}" >> testid "edit""#,
            "await page.getByRole('row').filter({ hasText: user.name }).getByTestId('edit').click();",
        ),
        (
            "a.py",
            "page.locator(\"#save\").click()\n",
            json!([["locator", ["#save"]]]),
            r#"button "Save""#,
            "page.get_by_role(\"button\", name=\"Save\", exact=True).click()\n",
        ),
    ] {
        let mut recorded = Recorded::new(name, old, links);
        let target = target.parse().unwrap();
        let retargeting = retarget(&recorded.click, &target, &mut recorded.files).unwrap();
        assert_eq!(text_after(&retargeting.edit), expected);
    }
}

#[test]
fn a_new_statement_looks_like_its_neighbour() {
    let step = Step::from(Action::Point(
        Gesture::Click,
        r#"testid "menu""#.parse().unwrap(),
    ));
    for (name, old, added) in [
        (
            "a.js",
            "\tawait this.page.locator('#save').click()\r\n",
            "\tawait this.page.getByTestId('menu').click()\r\n",
        ),
        (
            "a.py",
            "await tab.locator(\"#save\").click()  # saves\n",
            "await tab.get_by_test_id(\"menu\").click()\n",
        ),
    ] {
        let mut recorded = Recorded::new(name, old, json!([["locator", ["#save"]]]));
        let edit = statements::insert(&step, Side::Before, &recorded.click, &mut recorded.files);
        assert_eq!(text_after(&edit.unwrap()), format!("{added}{old}"));
    }
}

#[test]
fn a_statement_that_does_more_than_its_step_is_not_removed() {
    for (text, is_removed) in [
        ("await page.locator('#save').click();\n", true),
        ("if (isNew) await page.locator('#save').click();\n", false),
        ("await page.locator('#save').click(); count++;\n", false),
        (
            "await Promise.all([saved, page.locator('#save').click()]);\n",
            false,
        ),
    ] {
        let mut recorded = Recorded::new("a.js", text, json!([["locator", ["#save"]]]));
        let edit = statements::remove(&recorded.click, &mut recorded.files);
        assert_eq!(edit.is_ok(), is_removed, "{text}");
    }
}

#[test]
fn an_edit_may_not_change_what_a_file_demands() {
    let old = "test('a', async () => {
        await save.click({ timeout: 5 });
        await expect(page.locator('#sum')).not.toHaveText('0');
    });";
    for (from, to, is_allowed) in [
        ("#sum", "#total", true),
        ("save.", "store.", true),
        ("'0'", "'1'", false),
        (".not", "", false),
        ("toHaveText", "toContainText", false),
        ("await expect", "// await expect", false),
        ("timeout: 5", "timeout: 50", false),
        ("timeout: 5", "timeout: 5, force: true", false),
        ("test(", "test.fixme(", false),
        ("save.click(", "save.click((", false),
    ] {
        let result =
            check_same_demands(&parse("a.ts", old), &parse("a.ts", &old.replace(from, to)));
        assert_eq!(result.is_ok(), is_allowed, "{to}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn a_sites_text_stays_one_string(text in r#"['"`\\${}\n\r\u{2028}();# a]{0,12}"#) {
        for (name, source) in [("a.ts", "page.locator('a')"), ("a.py", "page.locator(\"a\")")] {
            let file = parse(name, source);
            let call = file.calls().next().unwrap();
            let literal = CodeWriter::at(&call, &[]).text(&Template::literal(&text)).unwrap();

            let edited = parse(name, &format!("page.locator({literal})"));
            let argument = edited.calls().next().unwrap().argument(0).unwrap();
            prop_assert!(!edited.has_error());
            prop_assert_eq!((argument.kind(), edited.text(argument)), ("string", literal.as_str()));
        }
    }
}
