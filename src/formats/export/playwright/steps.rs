//! Steps as statements.

use serde_json::Value;

use super::values::{Place, Writer, member, object, quote};
use crate::runner::kind_of_text;
use crate::skills::{Action, Direction, FileKind, Gesture, Planned, Read, Request};
use crate::template::Expr;

impl<'a> Writer<'a> {
    /// Without `commits`, it ends where an irreversible step has been found ready.
    pub fn steps(&mut self, steps: &'a [Planned], commits: bool) -> Vec<String> {
        let Some((first, rest)) = steps.split_first() else {
            return Vec::new();
        };
        let step = &first.step;
        self.bindings = first.bindings.as_deref();
        if step.irreversible && !commits {
            self.left_out.insert(format!(
                "`{step}` and what follows: it is irreversible, so the test only finds it ready"
            ));
            let ready = step
                .action
                .target()
                .map(|target| format!("await {}.click({{ trial: true }});", self.locator(target)));
            return ready.into_iter().collect();
        }
        let dialog = step
            .accept_dialog
            .then(|| "page.once(\"dialog\", (dialog) => dialog.accept());".to_owned());
        let mut lines: Vec<String> = dialog.into_iter().chain(self.statements(first)).collect();
        let disarms =
            step.action.acts() && std::mem::replace(&mut self.is_accepting, step.accept_dialog);
        let disarm = disarms.then(|| "page.removeAllListeners(\"dialog\");".to_owned());
        let condition = step
            .action
            .target()
            .filter(|_| step.optional)
            .map(|target| self.locator(target));
        self.outputs.extend(step.action.outputs());
        let (led, rest) = rest.split_at(first.leads.min(rest.len()));
        lines.extend(self.steps(led, commits));
        let opening = match condition {
            Some(locator) => Some((format!("if (await appears(async () => {locator})) {{"), "}")),
            None => step.optional.then(|| ("try {".to_owned(), "} catch {}")),
        };
        if let Some((start, end)) = opening {
            lines = [start]
                .into_iter()
                .chain(lines.iter().map(|line| format!("  {line}")))
                .chain([end.into()])
                .collect();
        }
        let stops = !commits && led.iter().any(|planned| planned.step.irreversible);
        [
            disarm.into_iter().collect(),
            lines,
            if stops {
                Vec::new()
            } else {
                self.steps(rest, commits)
            },
        ]
        .concat()
    }

    fn statements(&mut self, planned: &Planned) -> Vec<String> {
        let step = &planned.step;
        let timeout = step
            .timeout
            .map(|timeout| ("timeout", timeout.0.as_millis().to_string()));
        let options = timeout
            .clone()
            .map(|timeout| object([timeout]))
            .unwrap_or_default();
        let more = timeout
            .as_ref()
            .map(|_| format!(", {options}"))
            .unwrap_or_default();
        let locator = step
            .action
            .target()
            .map(|target| self.locator(target))
            .unwrap_or_default();
        let value = step
            .action
            .value()
            .map(|value| self.text(value))
            .unwrap_or_default();
        let call = match &step.action {
            Action::Open(address) => {
                format!("page.goto({}{more})", self.within(address, Place::Address))
            }
            Action::Go(Direction::Back) => "page.goBack()".into(),
            Action::Go(Direction::Forward) => "page.goForward()".into(),
            Action::Go(Direction::Reload) => "page.reload()".into(),
            Action::Point(Gesture::DoubleClick, _) => format!("{locator}.dblclick({options})"),
            Action::Point(..) => format!("{locator}.{}({options})", step.action.verb()),
            Action::Fill(target, _)
                if matches!(
                    target.last().kind.as_str(),
                    "textbox" | "searchbox" | "spinbutton"
                ) =>
            {
                format!("{locator}.fill({value}{more})")
            }
            Action::Fill(..) => format!("enter({locator}, {value}{more})"),
            Action::Select(..) => format!("choose({locator}, {value}{more})"),
            Action::Type(_) => format!("page.keyboard.type({value})"),
            Action::Press(chord) => format!("page.keyboard.press({})", quote(&chord.to_string())),
            Action::Upload(_, file) => {
                self.left_out
                    .insert(format!("the file {file}: put it beside the test"));
                format!(
                    "upload({}, {value})",
                    locator
                        .strip_suffix(".filter({ visible: true })")
                        .unwrap_or(&locator)
                )
            }
            Action::Drag(_, to) => format!("{locator}.dragTo({}{more})", self.locator(to)),
            Action::Scroll(_) => format!("scrollToEnd({locator})"),
            Action::Wait { gone: false, .. } => format!("expect({locator}).toBeVisible({options})"),
            Action::Wait { gone: true, .. } => format!("expect({locator}).toHaveCount(0{more})"),
            Action::Read(read) => self.read(&locator, read, timeout),
            Action::Request(request) => return self.request(request),
            Action::Eval { source, .. } => {
                let bound = planned
                    .bindings
                    .iter()
                    .flat_map(|bindings| bindings.inputs.keys());
                let bound: String = bound
                    .map(|name| {
                        format!(
                            ", {}: {}",
                            quote(name),
                            self.value(&Expr::Name(name.clone()))
                        )
                    })
                    .collect();
                format!(
                    "evaluate(page, {}, {{ ...inputs, ...outputs{bound} }})",
                    quote(source)
                )
            }
            Action::Download { .. } => format!("download({locator})"),
            Action::Capture { kind, name, .. } => {
                format!(
                    "capture(page, {}, {})",
                    if *kind == FileKind::Pdf {
                        "\"pdf\""
                    } else {
                        "\"png\""
                    },
                    self.text(name)
                )
            }
            Action::Use { .. } => return Vec::new(),
        };
        let output = step
            .action
            .outputs()
            .first()
            .map(|name| format!("{} = ", member("outputs", name)));
        vec![format!("{}await {call};", output.unwrap_or_default())]
    }

    fn read(&mut self, locator: &str, read: &Read, timeout: Option<(&str, String)>) -> String {
        let options = [
            read.attribute
                .as_ref()
                .map(|name| ("attribute", quote(name))),
            read.pattern.as_ref().map(|it| {
                (
                    "keep",
                    format!("pattern({})", self.within(&it.0, Place::Pattern)),
                )
            }),
            read.all.then(|| ("all", "true".into())),
            timeout,
        ];
        let options: Vec<_> = options.into_iter().flatten().collect();
        if options.is_empty() {
            format!("read({locator})")
        } else {
            format!("read({locator}, {})", object(options))
        }
    }

    fn request(&mut self, request: &Request) -> Vec<String> {
        let mut headers: Vec<_> = request
            .headers
            .iter()
            .map(|(name, value)| (name.to_lowercase(), self.text(value)))
            .collect();
        let declared = request
            .headers
            .iter()
            .find(|(name, _)| name.eq_ignore_ascii_case("content-type"));
        let body = request.body.as_ref().map(|body| {
            let Value::String(text) = body else {
                return self.data(body);
            };
            let template: crate::template::Template = text.parse().unwrap_or_default();
            let kind = declared.map_or_else(
                || kind_of_text(&template.outline("0")).to_owned(),
                |(_, kind)| kind.to_string(),
            );
            headers.extend(
                declared
                    .is_none()
                    .then(|| ("content-type".to_owned(), quote(&kind))),
            );
            let place = match () {
                () if template.outline("").is_empty() => Place::Text,
                () if kind.contains("json") => Place::Json,
                () if kind.contains("form-urlencoded") => Place::Form,
                () => Place::Text,
            };
            self.within(&template, place)
        });
        let options = [
            Some(("method", quote(&request.method))),
            (!headers.is_empty()).then(|| ("headers", object(headers))),
            body.map(|body| ("data", body)),
        ];
        let sent = format!(
            "await send(page, {}, {});",
            self.within(&request.url, Place::Address),
            object(options.into_iter().flatten())
        );
        let reads = request.read.iter().map(|(name, pointer)| {
            format!(
                "{} = await pointed(page, {});",
                member("outputs", name),
                self.within(pointer, Place::Pointer)
            )
        });
        [sent].into_iter().chain(reads).collect()
    }
}
