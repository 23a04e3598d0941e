//! Writes a step as a sentence, for a person or for an agent that does not have skillkeeper.

use itertools::Itertools;

use super::action::{Action, CaptureKind, Direction, Gesture};
use super::definition::Step;
use super::details::{MailAction, ReadAction, TabChoice};
use crate::locator::syntax::{Target, TargetPart};

impl Step {
    /// Returns the step as an instruction, such as `Click the button "Save".`
    pub fn to_sentence(&self) -> String {
        let mut sentence = instruction(self);
        if self.accept_dialog {
            sentence += ", and accept the dialog";
        }
        if self.optional {
            sentence += ", if it is there";
        }
        if self.irreversible {
            sentence += ". This cannot be taken back, so ask the user first";
        }
        sentence + "."
    }
}

fn instruction(step: &Step) -> String {
    match &step.action {
        Action::Open(url) => format!("Open `{url}`"),
        Action::Go(Direction::Reload) => "Reload the page".into(),
        Action::Go(direction) => format!("Go {direction}"),
        Action::Point(gesture, target) => format!("{} {}", gesture_verb(*gesture), phrase(target)),
        Action::Fill(target, value) => format!("Fill {} with `{value}`", phrase(target)),
        Action::Type(text) => format!("Type `{text}`"),
        Action::Press(chord) => format!("Press {chord}"),
        Action::Select(target, option) => format!("Choose `{option}` in {}", phrase(target)),
        Action::Upload(target, file) => format!("Give the file `{file}` to {}", phrase(target)),
        Action::Drag(from, to) => format!("Drag {} onto {}", phrase(from), phrase(to)),
        Action::Scroll(target) => format!("Scroll {} to its end", phrase(target)),
        Action::Wait { target, gone } => {
            let condition = if *gone { "is gone" } else { "shows" };
            format!("Wait until {} {condition}", phrase(target))
        }
        Action::Read(read) => read_instruction(read),
        Action::Download { target, .. } => format!("Click {} and keep the file", phrase(target)),
        Action::Capture { kind, name, .. } => match kind {
            CaptureKind::Screenshot => format!("Keep a screenshot as `{name}`"),
            CaptureKind::Pdf => format!("Print the page to the PDF `{name}`"),
        },
        Action::Compute { formula, output } => {
            format!("Work out the Jinja expression `{formula}` into `{output}`")
        }
        Action::If(target) => format!(
            "Once the page has settled, see whether {} shows",
            phrase(target)
        ),
        Action::Mail(mail) => mail_instruction(mail),
        Action::Tab(TabChoice::Close) => "Close the tab".into(),
        Action::Tab(TabChoice::Matching(pattern)) => {
            format!("Switch to the tab whose address matches `{pattern}`")
        }
        Action::Request(_) => format!("With the browser's cookies, send `{}`", step.describe()),
        Action::Eval { .. } | Action::Use { .. } => format!("Run `{}`", step.describe()),
    }
}

fn gesture_verb(gesture: Gesture) -> &'static str {
    match gesture {
        Gesture::Click => "Click",
        Gesture::DoubleClick => "Double-click",
        Gesture::Hover => "Point at",
        Gesture::Check => "Turn on",
        Gesture::Uncheck => "Turn off",
    }
}

fn read_instruction(read: &ReadAction) -> String {
    let mut text = "Read ".to_owned();
    if let Some(pattern) = &read.pattern {
        text += &format!("the part that matches `{pattern}` of ");
    }
    if let Some(attribute) = &read.attribute {
        text += &format!("the attribute `{attribute}` of ");
    }
    text += &format!("{} into `{}`", phrase(&read.target), read.output);
    if read.all {
        text += ", as a list of every match";
    }

    let list = &read.list;
    if read.has_fields() {
        let fields = list
            .fields
            .iter()
            .map(|(name, field)| format!("{} as `{name}`", phrase(field)));
        text += &format!(". From a match, take {}", fields.format(" and "));
    }
    if let Some(next) = &list.next {
        text += &format!(
            ". Click {} and read on, until it is gone or disabled",
            phrase(next)
        );
    }
    if let Some(empty) = &list.empty {
        text += &format!(". If {} shows, the list is empty", phrase(empty));
    }
    text
}

fn mail_instruction(mail: &MailAction) -> String {
    let mut text = format!("Wait for a new email to `{}`", mail.to);
    if let Some(subject) = &mail.subject {
        text += &format!(" with `{subject}` in its subject");
    }
    match (&mail.output, &mail.pattern) {
        (Some(output), Some(pattern)) => {
            format!("{text}, and read the part that matches `{pattern}` into `{output}`")
        }
        (Some(output), None) => format!("{text}, and read it into `{output}`"),
        (None, _) => text,
    }
}

/// Returns a noun phrase, such as `the cell under "Price" in the row that has "Anvil"`.
fn phrase(target: &Target) -> String {
    target.parts.iter().rev().map(part_phrase).join(" in ")
}

fn part_phrase(part: &TargetPart) -> String {
    let kind = part.kind.as_str();
    let mut text = match &part.name {
        None => format!("the {kind}"),
        Some(name) if part.is_selector() => {
            format!("the element with the {kind} `{}`", name.template())
        }
        Some(name) if matches!(kind, "label" | "placeholder" | "title" | "name") => {
            format!("the element with the {kind} {name}")
        }
        Some(name) => format!("the {kind} {name}"),
    };

    for (filter, matcher) in &part.filters {
        if filter.looks_inside() {
            text += " that";
        }
        text += &format!(" {} {matcher}", filter.keyword());
    }
    if let Some(nth) = part.nth {
        text += &format!(" (match {nth})");
    }
    text
}
