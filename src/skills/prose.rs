//! A step as a sentence, for a person or an agent that has no skillkeeper.

use super::{Action, Direction, FileKind, Gesture, Step};
use crate::locator::syntax::Target;
use crate::locator::syntax::{Filter, Part};

impl Step {
    pub fn in_words(&self) -> String {
        let sentence = match &self.action {
            Action::Open(address) => format!("Open `{address}`"),
            Action::Go(Direction::Reload) => "Reload the page".into(),
            Action::Go(direction) => format!("Go {}", format!("{direction:?}").to_lowercase()),
            Action::Point(gesture, target) => {
                let verb = match gesture {
                    Gesture::Click => "Click",
                    Gesture::DoubleClick => "Double-click",
                    Gesture::Hover => "Point at",
                    Gesture::Check => "Turn on",
                    Gesture::Uncheck => "Turn off",
                };
                format!("{verb} {}", named(target))
            }
            Action::Fill(target, value) => format!("Fill {} with `{value}`", named(target)),
            Action::Type(text) => format!("Type `{text}`"),
            Action::Press(chord) => format!("Press {chord}"),
            Action::Select(target, option) => format!("Choose `{option}` in {}", named(target)),
            Action::Upload(target, file) => format!("Give the file `{file}` to {}", named(target)),
            Action::Drag(from, to) => format!("Drag {} onto {}", named(from), named(to)),
            Action::Scroll(target) => format!("Scroll {} to its end", named(target)),
            Action::Wait { target, gone } => {
                format!(
                    "Wait until {} {}",
                    named(target),
                    if *gone { "is gone" } else { "shows" }
                )
            }
            Action::Read(read) => {
                let part = read
                    .pattern
                    .as_ref()
                    .map(|pattern| format!("the part that matches `{pattern}` of "))
                    .unwrap_or_default();
                let attribute = read
                    .attribute
                    .as_ref()
                    .map(|name| format!("the attribute `{name}` of "))
                    .unwrap_or_default();
                let list = if read.all {
                    ", as a list of every match"
                } else {
                    ""
                };
                format!(
                    "Read {part}{attribute}{} into `{}`{list}",
                    named(&read.target),
                    read.output
                )
            }
            Action::Download { target, .. } => format!("Click {} and keep the file", named(target)),
            Action::Capture {
                kind: FileKind::Screenshot,
                name,
                ..
            } => {
                format!("Keep a screenshot as `{name}`")
            }
            Action::Capture {
                kind: FileKind::Pdf,
                name,
                ..
            } => {
                format!("Print the page to the PDF `{name}`")
            }
            Action::Request(_) => format!("With the browser's cookies, send `{}`", self.describe()),
            Action::Eval { .. } | Action::Use { .. } => format!("Run `{}`", self.describe()),
        };
        let remarks = [
            (self.accept_dialog, ", and accept the dialog"),
            (self.optional, ", if it is there"),
            (
                self.irreversible,
                ". This cannot be taken back, so ask the user first",
            ),
        ];
        remarks
            .into_iter()
            .filter(|(applies, _)| *applies)
            .fold(sentence, |sentence, (_, remark)| sentence + remark)
            + "."
    }
}

fn named(target: &Target) -> String {
    let part = |part: &Part| {
        let what = match (part.kind.as_str(), &part.name) {
            (kind, Some(name)) if part.is_selector() => {
                format!("the element with the {kind} `{}`", name.template())
            }
            (kind @ ("label" | "placeholder" | "title" | "name"), Some(name)) => {
                format!("the element with the {kind} {name}")
            }
            (kind, Some(name)) => format!("the {kind} {name}"),
            (kind, None) => format!("the {kind}"),
        };
        let filters = part.filters.iter().map(|(filter, words)| match filter {
            Filter::Has | Filter::Holds => format!(" that {} {words}", filter.word()),
            filter => format!(" {} {words}", filter.word()),
        });
        what + &filters
            .chain(part.nth.map(|nth| format!(" (match {nth})")))
            .collect::<String>()
    };
    target
        .parts
        .iter()
        .rev()
        .map(part)
        .collect::<Vec<_>>()
        .join(" in ")
}
