//! The editor of Playwright tests' source.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};
use skillkeeper::internals::editor::{self, TextEdit};
use skillkeeper::internals::{
    Action, Gesture, RecordedCall, Side, Source, SourceFile, SourceFiles, Step, Target, TargetPart,
    Template, translate,
};

const FILE_NAMES: [&str; 3] = ["test.js", "test.ts", "test.py"];

/// The calls that the editor may write besides those that an edit is about.
const OPTIONAL_CALLS: [&str; 2] = ["page", "compile"];

/// The input's first line is a text from a site. The other lines are a test that clicks on a text.
pub fn an_edited_test_makes_the_calls_that_it_should(input: &str) {
    let Some((site_text, code)) = input.split_once('\n') else {
        return;
    };
    let target = Target {
        parts: vec![TargetPart::named("text", Template::literal(site_text))],
    };

    for name in FILE_NAMES {
        let path = Path::new(name);
        let file = SourceFile::parse(path, Source::new(name, code)).unwrap();
        if file.has_error() {
            continue;
        }

        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join(name), code).unwrap();
        let mut files = SourceFiles::new(folder.path(), Path::new(""));
        if let Some(click) = record_click(&file, &mut files) {
            try_each_edit(&click, &target, &mut files);
        }
    }
}

/// Returns what a baseline would keep of the file's first `getByText(…).click()`.
fn record_click(file: &SourceFile, files: &mut SourceFiles) -> Option<RecordedCall> {
    let link = json!({
        "method": "getByText",
        "arguments": ["Save"],
        "position": position_of(file, "getByText")?,
    });
    let call = json!({
        "method": "click",
        "arguments": [],
        "position": position_of(file, "click")?,
        "links": [link],
        "browser": "",
    });
    Some(translate(&serde_json::from_value(call).unwrap(), files))
}

/// Returns the position of a method's call, if the file has exactly one.
fn position_of(file: &SourceFile, method: &str) -> Option<Value> {
    let name = file.spell(method);
    let calls: Vec<_> = file.calls().filter(|call| call.method() == name).collect();
    let [call] = calls[..] else {
        return None;
    };

    let start = call.name.start_position();
    Some(json!({"file": file.path, "line": start.row + 1, "column": start.column + 1}))
}

fn try_each_edit(click: &RecordedCall, target: &Target, files: &mut SourceFiles) {
    if let Ok(retargeting) = editor::retarget(click, target, files)
        && let Some((old, new)) = calls_before_and_after(&retargeting.edit)
    {
        assert!(new.len() <= old.len(), "{old:?} became {new:?}");
        assert_eq!(count(&new, "click"), count(&old, "click"));
    }

    let hover = Step::from(Action::Point(Gesture::Hover, target.clone()));
    for side in [Side::Before, Side::After] {
        if let Ok(edit) = editor::insert(&hover, side, click, files)
            && let Some((old, new)) = calls_before_and_after(&edit)
        {
            assert!(count(&new, "hover") > count(&old, "hover"));
            assert!(
                old.iter()
                    .all(|name| count(&new, name) >= count(&old, name))
            );
        }
    }

    if let Ok(edit) = editor::remove(click, files)
        && let Some((old, new)) = calls_before_and_after(&edit)
    {
        assert!(count(&new, "click") < count(&old, "click"));
    }
}

/// Returns the names of the methods that the file calls, unless the edit would be refused.
fn calls_before_and_after(edit: &TextEdit) -> Option<(Vec<String>, Vec<String>)> {
    let old = &edit.file;
    let text = editor::apply(old, &[edit]).unwrap();
    let new = SourceFile::parse(&old.path, Source::new(&old.source.path, text)).unwrap();
    editor::check_same_demands(old, &new).ok()?;

    Some((method_names(old), method_names(&new)))
}

fn method_names(file: &SourceFile) -> Vec<String> {
    let names = file.calls().map(|call| call.method().to_owned());
    names
        .filter(|name| !OPTIONAL_CALLS.contains(&name.as_str()))
        .collect()
}

fn count(names: &[String], wanted: &str) -> usize {
    names.iter().filter(|name| *name == wanted).count()
}
