//! Writes the action of one step as Playwright's calls.

use serde_json::Value;

use super::expressions::{Escape, ExpressionWriter};
use super::formula::formula;
use super::javascript::{member, object, quote};
use super::locators::{self, ONLY_VISIBLE};
use crate::http::is_write;
use crate::locator::syntax::Target;
use crate::runner::guess_content_type;
use crate::skills::{
    Action, CaptureKind, Direction, Gesture, MailAction, PlannedStep, ReadAction, RequestAction,
    Step, TabChoice,
};
use crate::template::Template;

/// The roles that Playwright's own `fill` takes. Any other field needs the helper `enter`.
const TEXT_FIELD_ROLES: [&str; 3] = ["textbox", "searchbox", "spinbutton"];

/// Returns the statements that take a step's action, and keep what it gives in `outputs`.
pub fn statements(writer: &mut ExpressionWriter, planned: &PlannedStep) -> Vec<String> {
    let step = &planned.step;
    let action = &step.action;
    let locator = match action.target() {
        Some(target) => locators::locator(writer, target),
        None => String::new(),
    };
    let value = match action.value() {
        Some(value) => writer.text(value),
        None => String::new(),
    };

    // `options` is for a call that has no other argument, and `and_options` follows the last one.
    let options = match timeout_option(step) {
        Some(timeout) => object([timeout]),
        None => String::new(),
    };
    let and_options = if options.is_empty() {
        String::new()
    } else {
        format!(", {options}")
    };

    let call = match action {
        Action::Open(url) => {
            format!(
                "page.goto({}{and_options})",
                writer.escaped(url, Escape::Url)
            )
        }
        Action::Go(Direction::Back) => "page.goBack()".into(),
        Action::Go(Direction::Forward) => "page.goForward()".into(),
        Action::Go(Direction::Reload) => "page.reload()".into(),
        Action::Point(Gesture::DoubleClick, _) => format!("{locator}.dblclick({options})"),
        Action::Point(..) => format!("{locator}.{}({options})", action.verb()),
        Action::Fill(target, _) if is_text_field(target) => {
            format!("{locator}.fill({value}{and_options})")
        }
        Action::Fill(..) => format!("enter({locator}, {value}{and_options})"),
        Action::Select(..) => format!("choose({locator}, {value}{and_options})"),
        Action::Type(_) => format!("page.keyboard.type({value})"),
        Action::Press(chord) => format!("page.keyboard.press({})", quote(&chord.to_string())),
        Action::Upload(_, file) => {
            writer.leave_out(format!("the file {file}: put it beside the test"));

            // A file input is often hidden.
            let input = locator.strip_suffix(ONLY_VISIBLE).unwrap_or(&locator);
            format!("upload({input}, {value})")
        }
        Action::Drag(_, destination) => {
            let destination = locators::locator(writer, destination);
            format!("{locator}.dragTo({destination}{and_options})")
        }
        Action::Scroll(_) => format!("scrollToEnd({locator})"),
        Action::Wait { gone: false, .. } => format!("expect({locator}).toBeVisible({options})"),
        Action::Wait { gone: true, .. } => format!("expect({locator}).toHaveCount(0{and_options})"),
        Action::Read(read) => read_call(writer, &locator, read, step),
        Action::Eval { source, .. } => eval_call(writer, source, planned),
        Action::Download { .. } => format!("download({locator})"),
        Action::Capture { kind, name, .. } => {
            let extension = if *kind == CaptureKind::Pdf {
                "pdf"
            } else {
                "png"
            };
            format!("capture(page, {}, {})", quote(extension), writer.text(name))
        }
        Action::Request(request) => return request_statements(writer, request, step),
        Action::Compute {
            formula: source, ..
        } => formula(writer, source),
        Action::Mail(mail) => mail_call(writer, mail, step),
        Action::Tab(TabChoice::Close) => return vec!["page = await closeTab(page);".into()],
        Action::Tab(TabChoice::Matching(address)) => {
            return vec![format!(
                "page = await switchTab(page, {});",
                writer.pattern(&address.0)
            )];
        }
        // The steps of a used route, and those of a branch, are in the plan themselves.
        Action::Use { .. } | Action::If(_) => return Vec::new(),
    };

    match action.outputs().first() {
        Some(output) => vec![format!("{} = await {call};", member("outputs", output))],
        None => vec![format!("await {call};")],
    }
}

fn is_text_field(target: &Target) -> bool {
    TEXT_FIELD_ROLES.contains(&target.last().kind.as_str())
}

/// Returns the field of an options object for the step's own timeout, if it has one.
fn timeout_option(step: &Step) -> Option<(&'static str, String)> {
    let timeout = step.timeout?;
    Some(("timeout", timeout.0.as_millis().to_string()))
}

fn read_call(
    writer: &mut ExpressionWriter,
    locator: &str,
    read: &ReadAction,
    step: &Step,
) -> String {
    let mut options = Vec::new();
    if let Some(attribute) = &read.attribute {
        options.push(("attribute", quote(attribute)));
    }
    if let Some(pattern) = &read.pattern {
        options.push(("keep", writer.pattern(&pattern.0)));
    }
    if read.all {
        options.push(("all", "true".into()));
    }
    options.extend(timeout_option(step));

    let list = &read.list;
    if read.has_fields() {
        let fields = list.fields.iter().map(|(name, field)| {
            (
                name,
                format!(
                    "async (record) => {}",
                    locators::optional_locator(writer, "record", field)
                ),
            )
        });
        options.push(("fields", object(fields)));
    }
    if list.next.is_some() || list.empty.is_some() {
        for (name, target) in [("next", &list.next), ("empty", &list.empty)] {
            options.extend(
                target
                    .as_ref()
                    .map(|target| (name, locators::locator(writer, target))),
            );
        }
        options.push(("maxPages", list.page_limit().to_string()));
        return format!("readPages(async () => {locator}, {})", object(options));
    }

    if options.is_empty() {
        return format!("read({locator})");
    }
    format!("read({locator}, {})", object(options))
}

fn mail_call(writer: &mut ExpressionWriter, mail: &MailAction, step: &Step) -> String {
    writer.leave_out("`mailbox`: install imapflow and mailparser, and set MAILBOX_URL to imaps://USER:PASSWORD@HOST");

    let mut options = vec![("to", writer.text(&mail.to))];
    options.extend(
        mail.subject
            .as_ref()
            .map(|subject| ("subject", writer.text(subject))),
    );
    options.extend(
        mail.pattern
            .as_ref()
            .map(|pattern| ("keep", writer.pattern(&pattern.0))),
    );
    options.extend(timeout_option(step));
    format!("receiveMail({})", object(options))
}

/// Returns the call that runs a script with the inputs, the outputs and whatever `use` gave.
fn eval_call(writer: &mut ExpressionWriter, source: &str, planned: &PlannedStep) -> String {
    let mut fields = vec!["...inputs".to_owned(), "...outputs".to_owned()];
    if let Some(bindings) = &planned.bindings {
        for name in bindings.inputs.keys() {
            fields.push(format!("{}: {}", quote(name), writer.name(name)));
        }
    }

    format!(
        "evaluate(page, {}, {{ {} }})",
        quote(source),
        fields.join(", ")
    )
}

/// Returns the statements that send a request, and read outputs from its response.
fn request_statements(
    writer: &mut ExpressionWriter,
    request: &RequestAction,
    step: &Step,
) -> Vec<String> {
    let options = request_options(writer, request);
    let url = writer.escaped(&request.url, Escape::Url);
    let mut lines = vec![format!("await send(page, {url}, {options});")];

    for (name, pointer) in &request.read {
        let output = member("outputs", name);
        let pointer = writer.escaped(pointer, Escape::JsonPointer);
        lines.push(format!("{output} = await pointed(page, {pointer});"));
    }
    if is_write(&request.method) || request.read.is_empty() {
        return lines;
    }

    // A request that only reads is repeated until its pointers resolve.
    let mut repeated = vec!["await expect(async () => {".to_owned()];
    repeated.extend(lines.iter().map(|line| format!("  {line}")));
    let timeout = timeout_option(step).unwrap_or(("timeout", "STEP_TIMEOUT".into()));
    repeated.push(format!("}}).toPass({});", object([timeout])));
    repeated
}

/// Returns an object literal with the request's method, headers and body.
fn request_options(writer: &mut ExpressionWriter, request: &RequestAction) -> String {
    let mut headers = Vec::new();
    for (name, value) in &request.headers {
        headers.push((name.to_lowercase(), writer.text(value)));
    }

    let body = match &request.body {
        Some(Value::String(text)) => {
            let template: Template = text.parse().unwrap_or_default();
            let content_type = match declared_content_type(request) {
                Some(declared) => declared,
                None => {
                    let guessed = guess_content_type(&template.with_placeholder("0"));
                    headers.push(("content-type".to_owned(), quote(guessed)));
                    guessed.to_owned()
                }
            };
            Some(writer.escaped(&template, body_escape(&template, &content_type)))
        }
        Some(data) => Some(writer.data(data)),
        None => None,
    };

    let mut options = vec![("method", quote(&request.method))];
    if !headers.is_empty() {
        options.push(("headers", object(headers)));
    }
    if let Some(body) = body {
        options.push(("data", body));
    }
    object(options)
}

fn declared_content_type(request: &RequestAction) -> Option<String> {
    let mut headers = request.headers.iter();
    let (_, value) = headers.find(|(name, _)| name.eq_ignore_ascii_case("content-type"))?;
    Some(value.to_string())
}

/// Returns how to escape the values in a body that is written as text.
fn body_escape(body: &Template, content_type: &str) -> Escape {
    // A body with no text of its own is a whole document that came from elsewhere.
    if body.with_placeholder("").is_empty() {
        Escape::None
    } else if content_type.contains("json") {
        Escape::Json
    } else if content_type.contains("form-urlencoded") {
        Escape::Form
    } else {
        Escape::None
    }
}
