//! Measures every figure in `docs/reference/performance.md`.
//!
//! `cargo bench --bench performance -- checks idle` runs only those parts.

mod checks;
mod daemon;
mod django;
mod history;
mod measure;
mod one_cause;
mod repair;
mod shop;
mod suite;
#[allow(dead_code, unused_imports, reason = "the tests use the rest")]
#[path = "../../tests/it/support/mod.rs"]
mod support;
mod workers;

const PARTS: [(&str, fn()); 12] = [
    ("checks", checks::against_peers),
    ("application", checks::on_a_real_application),
    ("memory", checks::memory),
    ("suite", suite::against_playwright_alone),
    ("request", checks::one_request),
    ("idle", daemon::idle),
    ("burst", daemon::burst),
    ("record", history::at_a_million_runs),
    ("large", repair::on_a_large_page),
    ("repair", repair::of_one_button),
    ("cause", one_cause::under_many_skills),
    ("workers", workers::throughput),
];

fn main() {
    // Cargo passes flags of its own, such as `--bench`.
    let requested: Vec<String> = std::env::args()
        .skip(1)
        .filter(|argument| !argument.starts_with('-'))
        .collect();

    let known_names = PARTS.map(|(name, _)| name);
    for name in &requested {
        assert!(
            known_names.contains(&name.as_str()),
            "the parts are {known_names:?}"
        );
    }

    for (name, measure_part) in PARTS {
        if requested.is_empty() || requested.iter().any(|argument| argument == name) {
            println!("\n# {name}");
            measure_part();
        }
    }
}
