//! A site on loopback whose pages a test can change. A page is a template of the request's fields and cookies.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use axum::Router;
use axum::body::{Body, to_bytes};
use axum::extract::{Request, State};
use axum::response::Response;
use serde::Deserialize;
use tokio::runtime::Runtime;

#[derive(Clone, Deserialize)]
#[serde(untagged)]
pub enum Page {
    Html(String),
    Full {
        #[serde(default)]
        body: String,
        status: Option<u16>,
        #[serde(default)]
        headers: BTreeMap<String, String>,
        #[serde(default)]
        delay_ms: u64,
    },
}

impl Page {
    /// For a site of one page.
    pub fn front(status: u16, body: &str) -> [(String, Self); 1] {
        [("/".to_owned(), Self::answer(status, body, 0))]
    }

    pub fn answer(status: u16, body: &str, delay_ms: u64) -> Self {
        Self::Full {
            body: body.into(),
            status: Some(status),
            headers: BTreeMap::new(),
            delay_ms,
        }
    }
}

#[derive(Default)]
struct Shared {
    pages: BTreeMap<String, Page>,
    requests: Vec<String>,
}

pub struct Site {
    pub url: String,
    shared: Arc<Mutex<Shared>>,
    _server: Runtime,
}

/// Gives the address, and what keeps the server up.
pub fn serve(routes: Router) -> (String, Runtime) {
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .worker_threads(1)
        .enable_all()
        .build()
        .unwrap();
    let listener = runtime
        .block_on(tokio::net::TcpListener::bind("127.0.0.1:0"))
        .unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    runtime.spawn(axum::serve(listener, routes).into_future());
    (url, runtime)
}

impl Site {
    pub fn new(pages: impl IntoIterator<Item = (String, Page)>) -> Self {
        let shared = Arc::new(Mutex::new(Shared {
            pages: pages.into_iter().collect(),
            requests: Vec::new(),
        }));
        let (url, server) = serve(
            Router::new()
                .fallback(answer)
                .with_state(Arc::clone(&shared)),
        );
        Self {
            url,
            shared,
            _server: server,
        }
    }

    pub fn change(&self, pages: impl IntoIterator<Item = (String, Page)>) {
        self.shared.lock().unwrap().pages.extend(pages);
    }

    /// Each as `METHOD target`, then its headers and its body.
    pub fn requests(&self) -> Vec<String> {
        self.shared.lock().unwrap().requests.clone()
    }

    pub fn count(&self, pattern: &str) -> usize {
        let pattern = regex::Regex::new(&format!("(?s){pattern}")).unwrap();
        self.requests()
            .iter()
            .filter(|request| pattern.is_match(request))
            .count()
    }
}

async fn answer(State(shared): State<Arc<Mutex<Shared>>>, request: Request) -> Response {
    let (head, body) = request.into_parts();
    let body = String::from_utf8_lossy(&to_bytes(body, usize::MAX).await.unwrap()).into_owned();
    let headers: String = head
        .headers
        .iter()
        .map(|(name, value)| format!("{name}: {}\n", value.to_str().unwrap()))
        .collect();
    let page = {
        let mut shared = shared.lock().unwrap();
        shared
            .requests
            .push(format!("{} {}\n{headers}\n{body}", head.method, head.uri));
        [
            format!("{} {}", head.method, head.uri.path()),
            head.uri.path().to_owned(),
        ]
        .iter()
        .find_map(|key| shared.pages.get(key))
        .cloned()
    };
    let (template, status, extra, delay_ms) = match page {
        Some(Page::Html(body)) => (body, None, BTreeMap::new(), 0),
        Some(Page::Full {
            body,
            status,
            headers,
            delay_ms,
        }) => (body, status, headers, delay_ms),
        None => (
            "<h1>Nothing here</h1>".into(),
            Some(404),
            BTreeMap::new(),
            0,
        ),
    };
    tokio::time::sleep(Duration::from_millis(delay_ms)).await;

    let header = |name: &str| {
        head.headers
            .get(name)
            .map_or("", |value| value.to_str().unwrap())
    };
    let sent = format!(
        "{}&{body}&{}",
        head.uri.query().unwrap_or(""),
        header("cookie").replace("; ", "&")
    );
    let mut fields: BTreeMap<String, String> = url::form_urlencoded::parse(sent.as_bytes())
        .into_owned()
        .collect();
    fields.insert(
        "other_host".into(),
        format!(
            "http://{}",
            header("host").replace("127.0.0.1", "localhost")
        ),
    );
    let text = minijinja::Environment::new()
        .render_str(&template, minijinja::value::Serde(&fields))
        .unwrap();
    let (kind, start) = if text.starts_with('<') {
        ("text/html", "<!doctype html>")
    } else {
        ("text/plain", "")
    };
    let mut headers =
        BTreeMap::from([("content-type".to_owned(), format!("{kind}; charset=utf-8"))]);
    headers.extend(extra);
    let mut response = Response::builder().status(status.unwrap_or(200));
    for (name, value) in headers {
        response = response.header(name, value);
    }
    response.body(Body::from(format!("{start}{text}"))).unwrap()
}
