//! Rules about the repository itself.

use std::fs;
use std::path::Path;

use regex::Regex;

use crate::support::Workspace;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// The rows of the map in the architecture page, from the top.
fn rows() -> Vec<Vec<String>> {
    let page = fs::read_to_string(Path::new(ROOT).join("docs/architecture.md")).unwrap();
    let (row, name) = (Regex::new(r"(?m)^\| (`[^|]*)\|").unwrap(), Regex::new(r"`(\w+)`").unwrap());
    row.captures_iter(&page)
        .map(|row| name.captures_iter(&row[1]).map(|name| name[1].to_owned()).collect())
        .collect()
}

#[test]
fn a_module_imports_only_from_rows_below_its_own() {
    let (rows, import) = (rows(), Regex::new(r"crate::(\w+|\{[^}]*)").unwrap());
    let row_of = |module: &str| {
        rows.iter()
            .position(|row| row.iter().any(|name| name == module))
            .unwrap_or_else(|| panic!("{module} is not on the map"))
    };
    for entry in walkdir::WalkDir::new(Path::new(ROOT).join("src")).into_iter().flatten() {
        let path = entry.path().strip_prefix(ROOT).unwrap().to_str().unwrap();
        let Some(module) = path
            .strip_suffix(".rs")
            .and_then(|path| path.split('/').nth(1))
            .filter(|name| !["lib", "main"].contains(name))
        else {
            continue;
        };
        let text = fs::read_to_string(entry.path()).unwrap();
        for used in import
            .captures_iter(&text)
            .flat_map(|found| found.get(1).unwrap().as_str().trim_start_matches('{').split(", "))
        {
            assert!(used == module || row_of(used) > row_of(module), "{path} imports {used}");
        }
    }
}

#[test]
fn the_published_schemas_are_current_and_take_our_own_files() {
    let files = [
        ("check", "skills/demo/add-to-cart/check"),
        ("route", "skills/demo/stock-level/route"),
        ("schedule", "schedules/daily"),
        ("policy", "healing/policy"),
        ("channels", "alerts/channels"),
    ];
    for (kind, file) in files.into_iter().chain([("skillkeeper", ""), ("profile", "")]) {
        let schema = Workspace::new().type_in(&["schema", kind]).stdout;
        assert!(
            fs::read_to_string(format!("{ROOT}/docs/schemas/{kind}.json")).unwrap() == schema,
            "run `make schemas`"
        );
        if !file.is_empty() {
            let value: serde_json::Value =
                serde_saphyr::from_str(&fs::read_to_string(format!("{ROOT}/{file}.yaml")).unwrap()).unwrap();
            jsonschema::validate(&serde_json::from_str(&schema).unwrap(), &value).unwrap();
        }
    }
}

/// A YAML example that starts with a comment naming its file is written there, and the whole must be valid.
#[test]
fn the_examples_in_the_docs_are_valid() {
    let example = Regex::new(r"(?s)```yaml\n# (\S+\.yaml)\n(.*?)```").unwrap();
    for page in ["README.md", "docs/skills.md", "docs/operating.md", "docs/alerts.md", "docs/learning.md"] {
        let workspace = Workspace::new();
        workspace.type_in(&["init"]);
        let text = fs::read_to_string(Path::new(ROOT).join(page)).unwrap();
        assert!(
            example.captures_iter(&text).map(|found| workspace.write(&found[1], &found[2])).count() > 0,
            "{page} has no example"
        );
        let reply = workspace.type_in(&["validate"]);
        assert_eq!(reply.code, 0, "{page}: {}", reply.stderr);
    }
}
