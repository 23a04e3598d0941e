//! Rules about the repository itself.

mod paths;
mod rings;

use std::fs;
use std::path::Path;
use std::process::Command;

use regex::Regex;
use serde_json::Value;
use walkdir::WalkDir;

use self::rings::Sources;
use crate::support::{Workspace, assert_is_agent_skill};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

fn read_project_file(name: &str) -> String {
    fs::read_to_string(Path::new(ROOT).join(name)).unwrap()
}

/// Reads every Rust file under `src/`.
fn sources() -> Sources {
    let folder = Path::new(ROOT).join("src");
    let mut sources = Sources::new();
    for entry in WalkDir::new(&folder) {
        let path = entry.unwrap().into_path();
        let name = path.strip_prefix(&folder).unwrap().to_str().unwrap();
        if name.ends_with(".rs") {
            sources.insert(name.to_owned(), fs::read_to_string(&path).unwrap());
        }
    }
    sources
}

/// Returns the modules in each row of the architecture page's table, from the top row down.
fn layers() -> Vec<Vec<String>> {
    let page = read_project_file("docs/architecture.md");
    let first_cell = Regex::new(r"(?m)^\| (`[^|]*)\|").unwrap();
    let module_name = Regex::new(r"`(\w+)`").unwrap();

    let mut layers = Vec::new();
    for cell in first_cell.captures_iter(&page) {
        let names = module_name.captures_iter(&cell[1]);
        layers.push(names.map(|name| name[1].to_owned()).collect());
    }
    layers
}

#[test]
fn a_module_imports_only_from_rows_below_its_own() {
    let layers = layers();
    let row_of = |module: &str| {
        layers
            .iter()
            .position(|layer| layer.iter().any(|name| name == module))
            .unwrap_or_else(|| panic!("{module} is not in the table in docs/architecture.md"))
    };

    for (file, text) in sources() {
        let module = file.split(['/', '.']).next().unwrap();
        if module == "lib" || module == "main" {
            continue;
        }

        // The rule also holds for tests, links in comments, and paths in attributes.
        for path in paths::paths_in(&paths::all_tokens(&text)) {
            if let ["crate", imported, ..] = path.segments[..]
                && imported != module
            {
                assert!(
                    row_of(imported) > row_of(module),
                    "src/{file} imports {imported}"
                );
            }
        }
    }
}

#[test]
fn no_ring_of_files_imports_each_other() {
    let sources = sources();
    let rings = rings::find_rings(&sources);
    assert!(
        rings.is_empty(),
        "these files in src/ import each other; move what they share into its own file: {rings:#?}"
    );
}

#[test]
fn the_published_schemas_are_current_and_accept_our_own_files() {
    let kinds_and_examples = [
        ("check", Some("skills/demo/add-to-cart/check.yaml")),
        ("route", Some("skills/demo/stock-level/route.yaml")),
        ("schedule", Some("schedules/daily.yaml")),
        ("policy", Some("healing/policy.yaml")),
        ("channels", Some("alerts/channels.yaml")),
        ("skillkeeper", None),
        ("profile", None),
    ];

    for (kind, example) in kinds_and_examples {
        let schema = Workspace::new().run_text(&["schema", kind]).stdout;
        let published = read_project_file(&format!("docs/schemas/{kind}.json"));
        assert!(published == schema, "run `make schemas`");

        if let Some(example) = example {
            let schema: Value = serde_json::from_str(&schema).unwrap();
            let example: Value = serde_saphyr::from_str(&read_project_file(example)).unwrap();
            jsonschema::validate(&schema, &example).unwrap();
        }
    }
}

#[test]
fn the_program_describes_itself_to_agents_shells_and_man() {
    let workspace = Workspace::new();

    let guide = workspace.run_text(&["guide"]).stdout;
    workspace.write("skillkeeper/SKILL.md", &guide);
    assert_is_agent_skill(&workspace.root.join("skillkeeper"));
    assert_is_agent_skill(&Path::new(ROOT).join("skills/demo/find-price"));

    let completions = workspace.run_text(&["completions", "bash"]).stdout;
    workspace.write("completions", &completions);
    let script = "source completions; COMP_WORDS=(skillkeeper exp); COMP_CWORD=1; \
        _skillkeeper skillkeeper exp skillkeeper; echo ${COMPREPLY[@]}";
    let completed = Command::new("bash")
        .args(["-c", script])
        .current_dir(&workspace.root)
        .output()
        .unwrap();
    assert_eq!(String::from_utf8_lossy(&completed.stdout), "export\n");

    let manual = workspace.run_text(&["manual"]).stdout;
    assert!(manual.contains(".TH skillkeeper 1"));
    let written = workspace.run_text(&["manual", "--to", "workspace/man"]);
    assert_eq!(written.code, 0);
    let heal_page = workspace.read("man/skillkeeper-heal.1");
    assert!(heal_page.contains(r"\-\-propose"));
}

#[test]
fn the_alert_rules_and_the_dashboard_use_only_metrics_that_we_publish() {
    let publisher = read_project_file("src/web/monitor.rs");
    let rules = read_project_file("deploy/prometheus/rules.yaml");
    let users = rules + &read_project_file("deploy/grafana.json");

    let metric_name = Regex::new(r"skillkeeper_\w+").unwrap();
    assert!(metric_name.is_match(&users));
    for used in metric_name.find_iter(&users) {
        let name = used.as_str().trim_end_matches("_bucket");
        assert!(publisher.contains(&format!("\"{name}\"")), "{name}");
    }
}
