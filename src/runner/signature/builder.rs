//! Turns a request into its signature.

use indexmap::IndexMap;
use percent_encoding::percent_decode_str;
use sha2::{Digest, Sha256};
use url::Url;

use super::decode::Decoded;
use super::parameter::{Parameter, ValueKind};
use super::request::{Sender, Signature};
use crate::browser::{Element, Exchange, Payload};
use crate::http::{SOCKET_METHOD, is_write};
use crate::locator::similarity::{find_whole_words, is_same_text};
use crate::runner::site::Site;
use crate::secret::scrub;
use crate::skills::Step;
use crate::template::{Expr, Scope, Template};

const MAX_PARAMETERS: usize = 300;

/// The most text that is kept of a value which the route entered.
const MAX_ENTERED_LENGTH: usize = 200;

/// A shorter value turns up inside other values by chance, so it counts only as a whole value.
const MIN_EMBEDDED_LENGTH: usize = 3;

/// An opaque value keeps this many bytes of its hash, too few to confirm a guess at a secret.
const HASH_BYTES: usize = 2;

/// The template of an id that is part of the address of the page which sends the request.
const PAGE_ID: &str = "{{ page.id }}";

/// The values that a run has typed, chosen or read, each with the template that stands for it.
#[derive(Clone, Default)]
pub struct RunValues {
    templates: IndexMap<String, String>,

    /// The ids that the site gave to the records that the run made.
    pub new_ids: Vec<String>,
}

impl RunValues {
    /// Notes the values of a step's templates. `element` is the one that the step acts on.
    pub fn note_step(&mut self, step: &Step, element: Option<&Element>, scope: &Scope) {
        for template in step.action.templates() {
            for expression in template.expressions() {
                self.note(&Template::from(expression.clone()), scope);
            }
        }
        for name in scope.named_values().into_keys() {
            self.note(&Expr::Name(name).into(), scope);
        }
        self.note(&Expr::RunId.into(), scope);

        // A form may fill in today's date by itself.
        self.note(&Expr::Name("today".into()).into(), scope);

        if let Some(element) = element {
            self.note_choices(element);
        }
    }

    /// A form sends a choice as its value, which need not resemble the label that an input names.
    fn note_choices(&mut self, element: &Element) {
        let own_value = (element.name.as_str(), element.attribute("value"));
        let options = element.options.iter();
        let choices = options.map(|option| (option.label.as_str(), option.value.as_str()));
        for (label, value) in choices.chain([own_value]) {
            if let Some(template) = self.templates.get(label).cloned()
                && !value.is_empty()
            {
                self.templates.entry(value.to_owned()).or_insert(template);
            }
        }
    }

    fn note(&mut self, template: &Template, scope: &Scope) {
        if let Ok(text) = scope.text(template)
            && !text.trim().is_empty()
        {
            let source = template.to_string();
            self.templates.entry(text).or_insert(source);
        }
    }

    /// Returns `text` with templates in place of the run's values, if it holds any.
    fn as_template(&self, text: &str) -> Option<String> {
        if let Some(template) = self.templates.get(text) {
            return Some(template.clone());
        }

        // A site may send a value in another letter case, or as a slug.
        let mut values = self.templates.iter();
        let is_respelled =
            |value: &str| value.contains(char::is_alphabetic) && is_same_text(value, text);
        if let Some((_, template)) = values.find(|(value, _)| is_respelled(value)) {
            return Some(template.clone());
        }

        let (span, template) = self
            .templates
            .iter()
            .filter(|(value, _)| value.len() >= MIN_EMBEDDED_LENGTH)
            .filter_map(|(value, template)| Some((find_whole_words(text, value)?, template)))
            .max_by_key(|(span, _)| span.len())?;
        let rest = |part: &str| self.as_template(part).unwrap_or_else(|| part.to_owned());
        Some(format!(
            "{}{template}{}",
            rest(&text[..span.start]),
            rest(&text[span.end..])
        ))
    }
}

/// Builds the signatures of the requests that one step causes.
#[derive(Clone)]
pub struct SignatureBuilder {
    site: Site,
    values: RunValues,

    /// The parts of the page's address that look like ids.
    page_ids: Vec<String>,
}

impl SignatureBuilder {
    /// Creates a builder for a step that begins on the page at `page_url`.
    pub fn new(site: Site, values: RunValues, page_url: &str) -> Self {
        let has_digit = |part: &&str| part.contains(|character: char| character.is_ascii_digit());
        let parts = page_url.split(['/', '?', '=', '&', '#']);
        Self {
            site,
            values,
            page_ids: parts.filter(has_digit).map(String::from).collect(),
        }
    }

    /// Returns a builder that also knows the values of the element that the step acts on.
    pub fn with_choices_of(&self, element: Option<&Element>) -> Self {
        let mut builder = self.clone();
        if let Some(element) = element {
            builder.values.note_choices(element);
        }
        builder
    }

    /// Returns the signature of a request that has been sent.
    pub fn of_exchange(&self, exchange: &Exchange, sender: Sender) -> Signature {
        let signature = self.of_request(
            &exchange.method,
            &exchange.url,
            &exchange.payload,
            &exchange.action_headers,
        );
        Signature {
            is_page: exchange.is_page,
            is_background: sender == Sender::Page,
            was_refused: exchange.has_failed() || exchange.reports_failure,
            ..signature
        }
    }

    pub fn of_request(
        &self,
        method: &str,
        url: &Url,
        payload: &Payload,
        action_headers: &[(String, String)],
    ) -> Signature {
        if method == SOCKET_METHOD {
            return self.of_socket_message(payload);
        }

        let mut decoded = Decoded::default();
        decoded.add_form(url.query().unwrap_or_default());
        decoded.pairs.extend_from_slice(action_headers);

        let mut signature = self.with_body(method, decoded, payload);
        signature.path = self.path(url.path());
        if !self.site.relative_url(url).starts_with('/') {
            signature.host = url.host_str().unwrap_or_default().to_owned();
        }
        signature
    }

    pub fn of_socket_message(&self, payload: &Payload) -> Signature {
        self.with_body(SOCKET_METHOD, Decoded::default(), payload)
    }

    /// Returns the signature of a page's address. Its fragment counts, as many applications keep
    /// their own paths there.
    pub fn of_address(&self, address: &str) -> Option<Signature> {
        let url = self.site.resolve(address).ok()?;
        let mut signature = self.of_request("GET", &url, &Payload::Empty, &[]);

        let fragment = url.fragment().unwrap_or_default();
        let (path, query) = fragment.split_once('?').unwrap_or((fragment, ""));
        let mut decoded = Decoded::default();
        decoded.add_form(query);
        signature.path.extend(self.path(path));
        signature.parameters.extend(self.parameters(&decoded));
        Some(signature)
    }

    /// Returns the signature of what pressing a submit button would send, apart from the values
    /// that were entered in its form.
    pub fn of_submit_button(&self, button: &Element) -> Option<Signature> {
        if !button.submits {
            return None;
        }

        let form = button.form.as_ref()?;
        let mut signature = self.of_address(&form.action)?;
        signature.method.clone_from(&form.method);
        signature.may_write = is_write(&form.method);

        let own_value = (button.attribute("name"), button.attribute("value"));
        let hidden = form.hidden.iter();
        let pairs = hidden.map(|(key, value)| (key.as_str(), value.as_str()));
        for (key, value) in pairs.chain([own_value]) {
            if !key.is_empty() && !value.is_empty() {
                signature.parameters.push(self.parameter(key, value));
            }
        }
        Some(signature)
    }

    fn with_body(&self, method: &str, mut decoded: Decoded, payload: &Payload) -> Signature {
        let was_read = match payload {
            Payload::Empty => true,
            Payload::Text(body) => decoded.add_body(body),
            Payload::Unknown => false,
        };

        // A query in the address says nothing about a body that could not be read.
        let only_queries = was_read && decoded.is_graphql_query();
        Signature {
            method: method.to_owned(),
            parameters: self.parameters(&decoded),
            may_write: is_write(method) && !only_queries,
            is_undecoded: !was_read || decoded.pairs.len() > MAX_PARAMETERS,
            ..Signature::default()
        }
    }

    fn path(&self, path: &str) -> Vec<Parameter> {
        path.split('/')
            .filter(|segment| !segment.is_empty())
            .map(|segment| self.parameter("", &percent_decode_str(segment).decode_utf8_lossy()))
            .collect()
    }

    fn parameters(&self, decoded: &Decoded) -> Vec<Parameter> {
        let pairs = decoded.pairs.iter().take(MAX_PARAMETERS);
        pairs.map(|(key, text)| self.parameter(key, text)).collect()
    }

    fn parameter(&self, key: &str, raw_text: &str) -> Parameter {
        let key = scrub(key).into_inner();
        let is_page_id = self.page_ids.iter().any(|id| id == raw_text);

        if let Some(template) = self.values.as_template(raw_text) {
            let template = shortened(scrub(template).into_inner());
            // A secret or a one-time code is known by its template alone.
            let is_secret = template.contains("secret.") || template.contains("totp(");
            let text = if is_secret {
                template.clone()
            } else {
                shortened(scrub(raw_text).into_inner())
            };
            return Parameter {
                key,
                text,
                template: Some(template),
                kind: ValueKind::Entered,
            };
        }

        let text = scrub(raw_text).into_inner();
        let mut kind = ValueKind::of(&key, &text);
        if self.values.new_ids.iter().any(|id| id == raw_text) && kind == ValueKind::Id {
            kind = ValueKind::Variable;
        }

        Parameter {
            key,
            text: match kind {
                ValueKind::Variable => String::new(),
                ValueKind::Opaque | ValueKind::StableOpaque => short_hash(&text),
                ValueKind::Constant | ValueKind::Id | ValueKind::Entered => text,
            },
            template: (is_page_id && kind == ValueKind::Id).then(|| PAGE_ID.to_owned()),
            kind,
        }
    }
}

fn shortened(mut text: String) -> String {
    text.truncate(text.floor_char_boundary(MAX_ENTERED_LENGTH));
    text
}

fn short_hash(text: &str) -> String {
    format!("#{}", hex::encode(&Sha256::digest(text)[..HASH_BYTES]))
}

#[cfg(test)]
impl Signature {
    /// Returns the signature of a request that is written as `POST /notes title=Ada`, in a run
    /// whose input `name` is `Ada`, from the page `/notes/7`.
    pub fn example(request: &str) -> Self {
        let mut parts = request.splitn(3, ' ');
        let method = parts.next().unwrap();
        let site = Site::new("http://shop.test".parse().ok(), &[]);
        let url = site.resolve(parts.next().unwrap()).unwrap();
        let payload = Payload::from_text(parts.next().unwrap_or_default());

        let values = RunValues {
            templates: IndexMap::from([("Ada".to_owned(), "{{ name }}".to_owned())]),
            new_ids: Vec::new(),
        };
        SignatureBuilder::new(site, values, "/notes/7").of_request(method, &url, &payload, &[])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_routes_own_values_and_the_pages_id_become_templates() {
        let signature = Signature::example("POST /notes/7?by=ada title=Dear+Ada&do=save");
        let values = signature.path.iter().chain(&signature.parameters);
        let templates: Vec<_> = values.map(|value| value.template.as_deref()).collect();
        assert_eq!(
            templates,
            [
                None,
                Some(PAGE_ID),
                Some("{{ name }}"),
                Some("Dear {{ name }}"),
                None
            ]
        );
        assert_eq!(signature.to_string(), "POST /notes/* (do=save)");
    }

    #[test]
    fn a_second_pass_shows_which_values_vary_and_which_tokens_are_stable() {
        let first = Signature::example("POST /notes drop=3&do=save&build=a1b2c3d4e5f6");
        let mut second = Signature::example("POST /notes drop=4&do=archive&build=a1b2c3d4e5f6");
        second.learn_from([&first].into_iter());

        let kinds: Vec<_> = second.parameters.iter().map(|value| value.kind).collect();
        let expected = [
            ValueKind::Variable,
            ValueKind::Constant,
            ValueKind::StableOpaque,
        ];
        assert_eq!(kinds, expected);
    }
}
