//! Turns targets and actions into Playwright's calls. A trial makes them, and a repair writes them.

use serde_json::{Map, Value, json};

use crate::diagnostic::Diagnostic;
use crate::locator::syntax::{Filter, Target, TargetPart, TextMatcher};
use crate::skills::{Action, Direction, Gesture};
use crate::template::{Scope, Template};

/// What follows the selector of an `<iframe>` when a locator looks inside it.
pub(super) const ENTER_FRAME: &str = " >> internal:control=enter-frame";

/// A call of a method, by its JavaScript name.
#[derive(Clone, PartialEq, Eq)]
pub struct Invocation {
    pub method: &'static str,
    pub arguments: Vec<Argument>,
    pub options: Vec<(&'static str, Argument)>,
}

#[derive(Clone, PartialEq, Eq)]
pub enum Argument {
    Text(TextMatcher),
    Index(usize),
    True,
}

/// What an action's method is called on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Receiver {
    Locator,
    Page,
    Keyboard,
}

impl Invocation {
    fn new(method: &'static str, arguments: impl IntoIterator<Item = Argument>) -> Self {
        Self {
            method,
            arguments: arguments.into_iter().collect(),
            options: Vec::new(),
        }
    }

    /// Returns the arguments as a hook takes them, with the values of `scope` filled in.
    pub fn render_arguments(&self, scope: &Scope) -> Result<Vec<Value>, Diagnostic> {
        let mut arguments = Vec::new();
        for argument in &self.arguments {
            arguments.push(argument.render(scope)?);
        }

        let mut options = Map::new();
        for (name, argument) in &self.options {
            options.insert((*name).to_owned(), argument.render(scope)?);
        }
        if !options.is_empty() {
            arguments.push(options.into());
        }
        Ok(arguments)
    }
}

impl Argument {
    fn text(template: &Template) -> Self {
        Self::Text(TextMatcher::Quoted(template.clone()))
    }

    /// Values are not escaped, because the source that would be written does not escape them.
    fn render(&self, scope: &Scope) -> Result<Value, Diagnostic> {
        Ok(match self {
            Self::Text(TextMatcher::Quoted(text)) => json!(scope.text(text)?),
            Self::Text(TextMatcher::Pattern {
                source,
                ignore_case,
            }) => {
                json!({"pattern": scope.text(source)?, "ignoreCase": ignore_case})
            }
            Self::Index(index) => json!(index),
            Self::True => json!(true),
        })
    }
}

/// Returns the links of a target as a hook takes them, or `None` if Playwright has no words for it.
pub fn render_links(target: &Target, scope: &Scope) -> Option<Value> {
    let render = |link: Invocation| {
        Some(json!({"method": link.method, "arguments": link.render_arguments(scope).ok()?}))
    };
    links_of(&target.parts)?.into_iter().map(render).collect()
}

/// Returns the calls that build the locator for these parts, or `None` if Playwright has none.
pub fn links_of(parts: &[TargetPart]) -> Option<Vec<Invocation>> {
    let mut links = Vec::new();
    for part in parts {
        links.push(query_of(part)?);
        for (filter, text) in &part.filters {
            if !matches!(filter, Filter::Has | Filter::Holds) {
                return None;
            }
            let mut link = Invocation::new("filter", []);
            link.options.push(("hasText", Argument::Text(text.clone())));
            links.push(link);
        }

        // A target counts from 1, and Playwright from 0.
        links.extend(part.nth.map(|nth| match nth {
            1 => Invocation::new("first", []),
            _ => Invocation::new("nth", [Argument::Index(nth - 1)]),
        }));
    }
    Some(links)
}

fn query_of(part: &TargetPart) -> Option<Invocation> {
    let name = part.name.clone().map(Argument::Text);
    let mut query = match part.kind.as_str() {
        "css" => return Some(selector_query(part.name.as_ref()?.template())),
        "xpath" => {
            let path = part.name.as_ref()?.template();
            return Some(selector_query(&format!("xpath={path}").parse().ok()?));
        }
        "testid" => return Some(Invocation::new("getByTestId", name)),
        "text" => Invocation::new("getByText", name),
        "label" => Invocation::new("getByLabel", name),
        "placeholder" => Invocation::new("getByPlaceholder", name),
        "title" => Invocation::new("getByTitle", name),
        "name" | "generic" => return None,
        role => {
            let role = Template::literal(if role == "image" { "img" } else { role });
            let mut query = Invocation::new("getByRole", [Argument::text(&role)]);
            query.options.extend(name.map(|name| ("name", name)));
            query
        }
    };

    if matches!(part.name, Some(TextMatcher::Quoted(_))) && !part.is_partial {
        query.options.push(("exact", Argument::True));
    }
    Some(query)
}

fn selector_query(selector: &Template) -> Invocation {
    let text = selector.to_string();
    let frame = text
        .strip_suffix(ENTER_FRAME)
        .and_then(|frame| frame.parse().ok());
    match frame {
        Some(frame) => Invocation::new("frameLocator", [Argument::text(&frame)]),
        None if ENTER_FRAME.trim_start_matches(" >> ") == text => {
            Invocation::new("contentFrame", [])
        }
        None => Invocation::new("locator", [Argument::text(selector)]),
    }
}

/// Returns the call that takes an action, or `None` if a repair may not add such an action.
pub fn action_invocation(action: &Action) -> Option<(Receiver, Invocation)> {
    let (receiver, method) = match action {
        Action::Point(Gesture::Click, _) => (Receiver::Locator, "click"),
        Action::Point(Gesture::DoubleClick, _) => (Receiver::Locator, "dblclick"),
        Action::Point(Gesture::Hover, _) => (Receiver::Locator, "hover"),
        Action::Point(Gesture::Check, _) => (Receiver::Locator, "check"),
        Action::Point(Gesture::Uncheck, _) => (Receiver::Locator, "uncheck"),
        Action::Fill(..) => (Receiver::Locator, "fill"),
        Action::Select(..) => (Receiver::Locator, "selectOption"),
        Action::Scroll(_) => (Receiver::Locator, "scrollIntoViewIfNeeded"),
        Action::Wait { gone: false, .. } => (Receiver::Locator, "waitFor"),
        Action::Type(_) => (Receiver::Keyboard, "type"),
        Action::Press(_) => (Receiver::Keyboard, "press"),
        Action::Open(_) => (Receiver::Page, "goto"),
        Action::Go(Direction::Back) => (Receiver::Page, "goBack"),
        Action::Go(Direction::Forward) => (Receiver::Page, "goForward"),
        Action::Go(Direction::Reload) => (Receiver::Page, "reload"),
        _ => return None,
    };

    let argument = match action {
        Action::Open(url) => Some(url.clone()),
        Action::Press(chord) => Some(Template::literal(&chord.to_string())),
        _ => action.value().cloned(),
    };
    Some((
        receiver,
        Invocation::new(method, argument.as_ref().map(Argument::text)),
    ))
}
