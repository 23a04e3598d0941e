//! Every figure in docs/performance.md. `cargo bench --bench performance -- checks idle` runs only those parts.

mod checks;
mod daemon;
mod measure;
mod record;
mod repair;
mod shop;
#[allow(dead_code, unused_imports, reason = "the tests use the rest")]
#[path = "../../tests/it/support/mod.rs"]
mod support;
mod workers;

const PARTS: [(&str, fn()); 9] = [
    ("checks", checks::against_peers),
    ("memory", checks::memory),
    ("request", checks::one_request),
    ("idle", daemon::idle),
    ("burst", daemon::burst),
    ("record", record::at_a_million_runs),
    ("large", repair::on_a_large_page),
    ("repair", repair::of_one_button),
    ("workers", workers::on_a_slow_site),
];

fn main() {
    let wanted: Vec<String> = std::env::args()
        .skip(1)
        .filter(|word| !word.starts_with('-'))
        .collect();
    for word in &wanted {
        assert!(
            PARTS.iter().any(|(name, _)| name == word),
            "the parts are {:?}",
            PARTS.map(|(name, _)| name)
        );
    }
    for (name, part) in PARTS {
        if wanted.is_empty() || wanted.iter().any(|word| word == name) {
            println!("\n# {name}");
            part();
        }
    }
}
