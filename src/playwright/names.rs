//! Names each test of a suite, in a way that survives moved lines and moved files.

use itertools::Itertools;
use sha2::{Digest as _, Sha256};

use super::language::Language;
use crate::skills::{ListedTest, slug};

/// What may be added to a title, to tell tests apart.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Qualifier {
    Groups,
    File,
    Folder,
    Project,

    /// A hash of the title, for titles that differ only in signs or beyond the length of an id.
    Digest,
}

/// The first of these that tells all tests of one title apart is used.
const QUALIFIERS: [&[Qualifier]; 11] = {
    use Qualifier::{Digest, File, Folder, Groups, Project};
    [
        &[],
        &[Groups],
        &[File],
        &[Project],
        &[Groups, Project],
        &[File, Project],
        &[File, Groups],
        &[File, Groups, Project],
        &[Folder, File, Groups, Project],
        &[Digest],
        &[Digest, Project],
    ]
};

/// Returns the last part of the skill id of each test. No two are the same.
pub fn skill_names(tests: &[&ListedTest]) -> Vec<String> {
    let by_title = tests.iter().into_group_map_by(|test| name_with(test, &[]));

    let mut names: Vec<String> = Vec::new();
    for test in tests {
        let namesakes = &by_title[&name_with(test, &[])];
        let tells_apart = |qualifiers: &&[Qualifier]| {
            let mut names = namesakes.iter().map(|other| name_with(other, qualifiers));
            names.all_unique()
        };
        let qualifiers = QUALIFIERS.into_iter().find(tells_apart).unwrap_or_default();

        let name = name_with(test, qualifiers);
        let numbered = (2..).map(|number| format!("{name}-{number}"));
        let mut candidates = std::iter::once(name.clone()).chain(numbered);
        names.extend(candidates.find(|candidate| !names.contains(candidate)));
    }
    names
}

fn name_with(test: &ListedTest, qualifiers: &[Qualifier]) -> String {
    let mut parts = Vec::new();
    if qualifiers.contains(&Qualifier::Folder) {
        parts.extend(
            test.file
                .parent()
                .map(|folder| slug(&folder.to_string_lossy())),
        );
    }
    if qualifiers.contains(&Qualifier::File) {
        let name = test.file.file_name().unwrap_or_default().to_string_lossy();
        parts.push(words_of(test, name.split('.').next().unwrap_or_default()));
    }
    if qualifiers.contains(&Qualifier::Groups) {
        parts.extend(test.groups.iter().map(|group| words_of(test, group)));
    }

    let title = words_of(test, &test.title);
    parts.push(if title.is_empty() {
        "test".to_owned()
    } else {
        title
    });
    if qualifiers.contains(&Qualifier::Digest) {
        parts.push(format!("{:.4}", hex::encode(Sha256::digest(&test.title))));
    }
    if qualifiers.contains(&Qualifier::Project) {
        parts.push(slug(&test.project));
    }
    parts.iter().filter(|part| !part.is_empty()).join("-")
}

/// Returns a title in lower case with hyphens, without its tags or pytest's prefix.
fn words_of(test: &ListedTest, title: &str) -> String {
    let title = match Language::of_file(&test.file) {
        Some(Language::Python) => title.strip_prefix("test_").unwrap_or(title),
        _ => title,
    };
    slug(
        &title
            .split(' ')
            .filter(|word| !word.starts_with('@'))
            .join(" "),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Names tests that are written as `project|file|group|title`.
    fn names_of(tests: &[&str]) -> Vec<String> {
        let parse = |text: &&str| {
            let (project, file, group, title) = text.split('|').collect_tuple().unwrap();
            ListedTest {
                project: project.into(),
                file: file.into(),
                groups: vec![group.into()],
                title: title.into(),
                ..ListedTest::default()
            }
        };
        let tests: Vec<ListedTest> = tests.iter().map(parse).collect();
        skill_names(&tests.iter().collect_vec())
    }

    #[test]
    fn a_name_has_only_what_tells_it_from_the_others() {
        let cases: [(&[&str], &[&str]); 7] = [
            (
                &["web|a.spec.ts|Cart|Adds a Kettle! @smoke"],
                &["adds-a-kettle"],
            ),
            (&["chromium|test_a.py||test_buy[tin]"], &["buy-tin"]),
            (
                &["|a.spec.ts|Cart|opens", "|b.spec.ts|Help|opens"],
                &["cart-opens", "help-opens"],
            ),
            (
                &[
                    "|a.spec.ts||opens",
                    "|b.spec.ts||opens",
                    "|b.spec.ts||shuts",
                ],
                &["a-opens", "b-opens", "shuts"],
            ),
            (
                &["web|a.js|Cart|opens", "phone|a.js|Cart|opens"],
                &["opens-web", "opens-phone"],
            ),
            (&["|a.js||1 + 1", "|a.js||1 - 1"], &["1-1-72fc", "1-1-6910"]),
            (&["|a.js||../.."], &["test"]),
        ];
        for (tests, expected) in cases {
            assert_eq!(names_of(tests), expected);
        }
    }
}
