//! Builds the HTTP request of a `request` step, by filling in its templates.

use http::header::{self, HeaderMap, HeaderName, HeaderValue};
use serde_json::{Map, Value};

use crate::diagnostic::{Diagnostic, quoted};
use crate::runner::site::Site;
use crate::skills::RequestAction;
use crate::template::{Scope, Template, escape};

const JSON: &str = "application/json";
const FORM: &str = "application/x-www-form-urlencoded";
const PLAIN_TEXT: &str = "text/plain; charset=utf-8";

struct RequestBody {
    content_type: String,
    text: String,
}

/// Returns the request that a step describes, without the contract's headers and the cookies.
pub fn build_request(
    request: &RequestAction,
    site: &Site,
    scope: &Scope,
) -> Result<http::Request<String>, Diagnostic> {
    let mut headers = HeaderMap::new();
    for (name, value) in &request.headers {
        append_header(&mut headers, name, &scope.text(value)?)?;
    }

    let mut body_text = String::new();
    if let Some(body) = &request.body {
        let declared_type = headers
            .get(header::CONTENT_TYPE)
            .and_then(|value| value.to_str().ok());
        let body = render_body(body, declared_type, scope)?;
        let (name, value) = parse_header("content-type", &body.content_type)?;
        headers.insert(name, value);
        body_text = body.text;
    }

    let url = site.resolve(&scope.render(&request.url, escape::url)?)?;
    let uri = url.as_str().parse::<http::Uri>().map_err(|error| {
        let url = quoted(url.as_str());
        Diagnostic::new(format!("{url} cannot be requested: {error}"))
            .help("write such characters with percent signs")
    })?;

    let mut http_request = http::Request::new(body_text);
    *http_request.method_mut() = request.method.parse().unwrap_or_default();
    *http_request.uri_mut() = uri;
    *http_request.headers_mut() = headers;
    Ok(http_request)
}

/// Renders a body that is written as text, or as data to be sent as JSON.
fn render_body(
    body: &Value,
    declared_type: Option<&str>,
    scope: &Scope,
) -> Result<RequestBody, Diagnostic> {
    let Value::String(text) = body else {
        return Ok(RequestBody {
            content_type: declared_type.unwrap_or(JSON).to_owned(),
            text: render_json(body, scope)?.to_string(),
        });
    };

    let template = parse_template(text)?;
    let content_type =
        declared_type.unwrap_or_else(|| guess_content_type(&template.with_placeholder("0")));

    // A body that is nothing but values is already in its final form.
    let escape = if template.with_placeholder("").is_empty() {
        escape::none
    } else if content_type.contains("json") {
        escape::json_string
    } else if content_type.contains("form-urlencoded") {
        escape::form
    } else {
        escape::none
    };

    Ok(RequestBody {
        content_type: content_type.to_owned(),
        text: scope.render(&template, escape)?,
    })
}

/// Fills in the templates in every string of a JSON value. Keys are left as they are.
fn render_json(data: &Value, scope: &Scope) -> Result<Value, Diagnostic> {
    match data {
        Value::String(text) => Ok(scope.text(&parse_template(text)?)?.into()),
        Value::Array(items) => items.iter().map(|item| render_json(item, scope)).collect(),
        Value::Object(fields) => {
            let mut rendered = Map::new();
            for (key, value) in fields {
                rendered.insert(key.clone(), render_json(value, scope)?);
            }
            Ok(Value::Object(rendered))
        }
        other => Ok(other.clone()),
    }
}

fn parse_template(text: &str) -> Result<Template, Diagnostic> {
    Ok(text.parse::<Template>()?)
}

/// Guesses the type of a body that has no `Content-Type` header.
pub fn guess_content_type(body: &str) -> &'static str {
    if body.trim_start().starts_with(['{', '[']) && serde_json::from_str::<Value>(body).is_ok() {
        return JSON;
    }

    let is_form_field = |field: &str| field.contains('=') && !field.contains(char::is_whitespace);
    if body.split('&').all(is_form_field) {
        return FORM;
    }
    PLAIN_TEXT
}

/// Adds a header, and keeps any that has the same name.
pub fn append_header(headers: &mut HeaderMap, name: &str, value: &str) -> Result<(), Diagnostic> {
    let (name, value) = parse_header(name, value)?;
    headers.append(name, value);
    Ok(())
}

/// Parses a header, and explains why if it cannot be sent.
pub fn parse_header(name: &str, value: &str) -> Result<(HeaderName, HeaderValue), Diagnostic> {
    if let Ok(name) = HeaderName::try_from(name)
        && let Ok(value) = HeaderValue::try_from(value)
    {
        return Ok((name, value));
    }

    let error = Diagnostic::new(format!("the header `{name}` cannot be sent"));
    Err(error.help("a name has no spaces, and a value no line breaks"))
}
