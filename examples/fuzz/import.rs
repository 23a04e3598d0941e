//! The importers of other tools' files.

use std::fs;

use skillkeeper::internals::{Origin, SkillIndex, find};

pub fn what_is_imported_loads_as_a_draft(text: &str) {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("brought");
    fs::write(&file, text).unwrap();

    let origin = futures::executor::block_on(Origin::open(file.to_str().unwrap())).unwrap();
    let Ok(imports) = find(&origin) else {
        return;
    };

    for import in imports.into_iter().flatten() {
        for name in import.id.split('/') {
            assert!(!name.is_empty() && !name.starts_with('.'), "{}", import.id);
        }

        let skill = import
            .load_draft(&SkillIndex::default())
            .unwrap_or_else(|error| panic!("{error}"));

        // The review may find a flaw, but must not panic.
        import.safety_concern(&skill);
    }
}
