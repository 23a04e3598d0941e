//! A site on loopback that records its requests, and whose pages a test can change.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::body::{Body, to_bytes};
use axum::extract::{Request, State};
use axum::http::request::Parts;
use axum::response::Response;
use parking_lot::Mutex;
use regex::Regex;
use serde::Deserialize;
use tokio::runtime::Runtime;

use super::http::serve;

/// A delay that outlasts any test.
const TEN_MINUTES_MS: u64 = 600_000;

/// The response for one path.
#[derive(Clone, Deserialize)]
#[serde(from = "PageInYaml")]
pub struct Page {
    /// A template. Its variables are the request's query, form fields and cookies, and
    /// `other_host`, which is the same site under another host name.
    body: String,

    status: u16,
    headers: BTreeMap<String, String>,
    delay_ms: u64,
}

/// A page as a table writes it: only its body, or all its fields.
#[derive(Deserialize)]
#[serde(untagged)]
enum PageInYaml {
    Body(String),
    Fields {
        #[serde(default)]
        body: String,
        status: Option<u16>,
        #[serde(default)]
        headers: BTreeMap<String, String>,
        #[serde(default)]
        delay_ms: u64,
    },
}

impl From<PageInYaml> for Page {
    fn from(page: PageInYaml) -> Self {
        match page {
            PageInYaml::Body(body) => Self::ok(&body),
            PageInYaml::Fields {
                body,
                status,
                headers,
                delay_ms,
            } => Self {
                body,
                status: status.unwrap_or(200),
                headers,
                delay_ms,
            },
        }
    }
}

impl Page {
    pub fn new(status: u16, body: &str) -> Self {
        Self {
            body: body.to_owned(),
            status,
            headers: BTreeMap::new(),
            delay_ms: 0,
        }
    }

    pub fn ok(body: &str) -> Self {
        Self::new(200, body)
    }

    pub fn with_header(mut self, name: &str, value: &str) -> Self {
        self.headers.insert(name.to_owned(), value.to_owned());
        self
    }

    pub fn with_delay_ms(mut self, delay_ms: u64) -> Self {
        self.delay_ms = delay_ms;
        self
    }

    /// Holds the response back for longer than any test runs.
    pub fn hanging(self) -> Self {
        self.with_delay_ms(TEN_MINUTES_MS)
    }
}

pub struct Site {
    pub url: String,
    state: Arc<Mutex<SiteState>>,
    _server: Runtime,
}

#[derive(Default)]
struct SiteState {
    pages: BTreeMap<String, Page>,
    requests: Vec<String>,
}

impl Site {
    /// Starts a site that answers every request with a 404.
    pub fn empty() -> Self {
        let state = Arc::<Mutex<SiteState>>::default();
        let (url, server) = serve(
            Router::new()
                .fallback(respond)
                .with_state(Arc::clone(&state)),
        );
        Self {
            url,
            state,
            _server: server,
        }
    }

    /// Starts a site with these pages. Each key is `/path` or `METHOD /path`.
    pub fn new(pages: impl IntoIterator<Item = (impl Into<String>, Page)>) -> Self {
        let site = Self::empty();
        site.set_pages(pages);
        site
    }

    /// Starts a site whose only page is `/`.
    pub fn with_home(status: u16, body: &str) -> Self {
        Self::new([("/", Page::new(status, body))])
    }

    /// Adds or replaces these pages at once, and keeps the others.
    pub fn set_pages(&self, pages: impl IntoIterator<Item = (impl Into<String>, Page)>) {
        let mut state = self.state.lock();
        for (path, page) in pages {
            state.pages.insert(path.into(), page);
        }
    }

    pub fn set_page(&self, path: &str, page: Page) {
        self.set_pages([(path, page)]);
    }

    pub fn set_home(&self, status: u16, body: &str) {
        self.set_page("/", Page::new(status, body));
    }

    /// Returns each request so far as `METHOD /path?query`, its headers, a blank line and its body.
    pub fn requests(&self) -> Vec<String> {
        self.state.lock().requests.clone()
    }

    /// Counts the requests that match a regular expression, in which `.` also matches a newline.
    pub fn count_requests(&self, pattern: &str) -> usize {
        let pattern = Regex::new(&format!("(?s){pattern}")).unwrap();
        self.requests()
            .iter()
            .filter(|request| pattern.is_match(request))
            .count()
    }
}

impl SiteState {
    /// Records a request, and returns the page for it.
    fn receive(&mut self, head: &Parts, body: &str) -> Page {
        let mut record = format!("{} {}\n", head.method, head.uri);
        for (name, value) in &head.headers {
            record += &format!("{name}: {}\n", value.to_str().unwrap());
        }
        self.requests.push(format!("{record}\n{body}"));

        let path = head.uri.path();
        let page_for_method = self.pages.get(&format!("{} {path}", head.method));
        match page_for_method.or(self.pages.get(path)) {
            Some(page) => page.clone(),
            None => Page::new(404, "<h1>Nothing here</h1>"),
        }
    }
}

async fn respond(State(state): State<Arc<Mutex<SiteState>>>, request: Request) -> Response {
    let (head, body) = request.into_parts();
    let body = to_bytes(body, usize::MAX).await.unwrap();
    let body = String::from_utf8_lossy(&body);

    let page = state.lock().receive(&head, &body);
    tokio::time::sleep(Duration::from_millis(page.delay_ms)).await;

    let variables = template_variables(&head, &body);
    let mut text = minijinja::Environment::new()
        .render_str(&page.body, minijinja::value::Serde(&variables))
        .unwrap();
    let content_type = if text.starts_with('<') {
        if !text.starts_with("<!doctype") {
            text.insert_str(0, "<!doctype html>");
        }
        "text/html; charset=utf-8"
    } else {
        "text/plain; charset=utf-8"
    };

    let mut headers = page.headers;
    headers
        .entry("content-type".to_owned())
        .or_insert(content_type.to_owned());

    let mut response = Response::builder().status(page.status);
    for (name, value) in headers {
        response = response.header(name, value);
    }
    response.body(Body::from(text)).unwrap()
}

fn template_variables(head: &Parts, body: &str) -> BTreeMap<String, String> {
    let header = |name: &str| {
        head.headers
            .get(name)
            .map_or("", |value| value.to_str().unwrap())
    };

    let query = head.uri.query().unwrap_or_default();
    let cookies = header("cookie").replace("; ", "&");
    let fields = format!("{query}&{body}&{cookies}");
    let mut variables: BTreeMap<String, String> = url::form_urlencoded::parse(fields.as_bytes())
        .into_owned()
        .collect();

    let other_host = header("host").replace("127.0.0.1", "localhost");
    variables.insert("other_host".into(), format!("http://{other_host}"));
    variables
}
