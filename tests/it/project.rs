//! Rules about the repository itself.

use std::fs;
use std::path::Path;
use std::process::Command;

use regex::Regex;

use crate::support::{Workspace, assert_is_agent_skill};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// The rows of the map in the architecture page, from the top.
fn rows() -> Vec<Vec<String>> {
    let page = fs::read_to_string(Path::new(ROOT).join("docs/architecture.md")).unwrap();
    let (row, name) = (
        Regex::new(r"(?m)^\| (`[^|]*)\|").unwrap(),
        Regex::new(r"`(\w+)`").unwrap(),
    );
    row.captures_iter(&page)
        .map(|row| {
            name.captures_iter(&row[1])
                .map(|name| name[1].to_owned())
                .collect()
        })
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
    for entry in walkdir::WalkDir::new(Path::new(ROOT).join("src"))
        .into_iter()
        .flatten()
    {
        let path = entry.path().strip_prefix(ROOT).unwrap().to_str().unwrap();
        let Some(module) = path
            .strip_suffix(".rs")
            .and_then(|path| path.split('/').nth(1))
            .filter(|name| !["lib", "main"].contains(name))
        else {
            continue;
        };
        let text = fs::read_to_string(entry.path()).unwrap();
        for used in import.captures_iter(&text).flat_map(|found| {
            found
                .get(1)
                .unwrap()
                .as_str()
                .trim_start_matches('{')
                .split(", ")
        }) {
            assert!(
                used == module || row_of(used) > row_of(module),
                "{path} imports {used}"
            );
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
    for (kind, file) in files
        .into_iter()
        .chain([("skillkeeper", ""), ("profile", "")])
    {
        let schema = Workspace::new().type_in(&["schema", kind]).stdout;
        assert!(
            fs::read_to_string(format!("{ROOT}/docs/schemas/{kind}.json")).unwrap() == schema,
            "run `make schemas`"
        );
        if !file.is_empty() {
            let value: serde_json::Value =
                serde_saphyr::from_str(&fs::read_to_string(format!("{ROOT}/{file}.yaml")).unwrap())
                    .unwrap();
            jsonschema::validate(&serde_json::from_str(&schema).unwrap(), &value).unwrap();
        }
    }
}

#[test]
fn the_program_describes_itself_to_agents_shells_and_man() {
    let workspace = Workspace::new();
    workspace.write(
        "skillkeeper/SKILL.md",
        &workspace.type_in(&["guide"]).stdout,
    );
    assert_is_agent_skill(&workspace.root.join("skillkeeper"));
    assert_is_agent_skill(&Path::new(ROOT).join("skills/demo/find-price"));

    workspace.write(
        "completions",
        &workspace.type_in(&["completions", "bash"]).stdout,
    );
    let script = "source completions; COMP_WORDS=(skillkeeper exp); COMP_CWORD=1; _skillkeeper skillkeeper exp skillkeeper; echo ${COMPREPLY[@]}";
    let completed = Command::new("bash")
        .args(["-c", script])
        .current_dir(&workspace.root)
        .output()
        .unwrap();
    assert_eq!(String::from_utf8_lossy(&completed.stdout), "export\n");

    assert!(
        workspace
            .type_in(&["manual"])
            .stdout
            .contains(".TH skillkeeper 1")
    );
    assert_eq!(
        workspace.type_in(&["manual", "--to", "workspace/man"]).code,
        0
    );
    assert!(
        workspace
            .read("man/skillkeeper-heal.1")
            .contains(r"\-\-propose")
    );
}

#[test]
fn the_alert_rules_and_the_dashboard_use_only_metrics_that_we_publish() {
    let read = |name: &str| fs::read_to_string(Path::new(ROOT).join(name)).unwrap();
    let (published, used) = (
        read("src/web/monitor.rs"),
        read("deploy/prometheus/rules.yaml") + &read("deploy/grafana.json"),
    );
    let names: Vec<_> = Regex::new(r"skillkeeper_\w+")
        .unwrap()
        .find_iter(&used)
        .map(|name| name.as_str())
        .collect();
    assert!(!names.is_empty());
    for name in names {
        assert!(
            published.contains(&format!("\"{}\"", name.trim_end_matches("_bucket"))),
            "{name}"
        );
    }
}
