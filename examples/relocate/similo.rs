//! Elements as the Similo data set records them.

use serde::Deserialize;
use skillkeeper::internals::Element;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct SimiloElement {
    tag: String,
    id: String,
    name: String,
    class: String,
    href: String,
    alt: String,
    text: String,
    near: Vec<String>,
    is_button: bool,
    xpath: String,
    idxpath: String,
    x: i32,
    y: i32,
    width: i32,
    height: i32,
}

impl From<&SimiloElement> for Element {
    fn from(record: &SimiloElement) -> Self {
        let tag = record.tag.to_lowercase();
        let role = if record.is_button {
            "button".to_owned()
        } else {
            tag.clone()
        };

        let attributes = [
            ("id", &record.id),
            ("name", &record.name),
            ("href", &record.href),
            ("alt", &record.alt),
        ];
        let attributes = attributes
            .into_iter()
            .filter(|(_, value)| !value.is_empty())
            .map(|(name, value)| (name.to_owned(), value.clone()))
            .collect();

        Self {
            role,
            tag,
            text: record.text.clone(),
            attributes,
            classes: record.class.split_whitespace().map(String::from).collect(),
            near: record.near.clone(),
            path: record.xpath.clone(),
            anchored_path: record.idxpath.clone(),
            place: [record.x, record.y, record.width, record.height],
            visible: true,
            ..Self::default()
        }
    }
}
