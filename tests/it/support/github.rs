//! A double of the few calls that we make to GitHub, over a real bare repository.

use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use axum::extract::State;
use axum::http::header::LINK as LINK_HEADER;
use axum::http::{HeaderMap, Method, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use axum::{Json, Router};
use base64::Engine;
use serde_json::{Value, json};

const LINK: &str = "https://github.test/acme/skills";

pub struct GitHub {
    pub url: String,
    hub: Arc<Mutex<Hub>>,
    _server: tokio::runtime::Runtime,
}

pub struct Hub {
    repository: PathBuf,
    pub pulls: Vec<Value>,
    pub writes: Vec<String>,
    /// Of every pull request.
    pub reviews: Vec<Value>,
    pub line_comments: Vec<Value>,
    /// The next write to this path takes effect, and is answered with a 502.
    pub loses_reply_to: Option<&'static str>,
    pub refuses_writes: bool,
    /// Further fields of the repository, such as `private` and `permissions`.
    pub details: Value,
    /// Every reply is held back while this is set.
    pub is_stalled: bool,
}

impl GitHub {
    pub fn over(repository: PathBuf) -> Self {
        let hub = Arc::new(Mutex::new(Hub {
            repository,
            pulls: Vec::new(),
            writes: Vec::new(),
            reviews: Vec::new(),
            line_comments: Vec::new(),
            loses_reply_to: None,
            refuses_writes: false,
            details: json!({}),
            is_stalled: false,
        }));
        let (url, server) =
            super::serve(Router::new().fallback(answer).with_state(Arc::clone(&hub)));
        Self {
            url,
            hub,
            _server: server,
        }
    }

    pub fn hub(&self) -> MutexGuard<'_, Hub> {
        self.hub.lock().unwrap()
    }

    pub fn policy(&self) -> String {
        format!(
            "github:\n  repo: acme/skills\n  api_url: {}\n  token: \"{{{{ secret.HUB_TOKEN }}}}\"\n  reviewers: [ada]\n",
            self.url
        )
    }
}

async fn answer(
    State(hub): State<Arc<Mutex<Hub>>>,
    method: Method,
    uri: Uri,
    headers: HeaderMap,
    body: String,
) -> Response {
    while hub.lock().unwrap().is_stalled {
        tokio::time::sleep(Duration::from_millis(50)).await;
    }
    let mut hub = hub.lock().unwrap();
    if let Some(file) = uri.path().strip_prefix("/acme/skills.git/") {
        return hub.serve_to_git(file, &headers);
    }
    let whole = percent_encoding::percent_decode_str(uri.path().trim_start_matches("/api/v3"))
        .decode_utf8_lossy();
    // The repository had another name once, which serves for reading alone.
    let names = if method == Method::GET {
        "(?i)^/repos/acme/(skills|checks)"
    } else {
        "(?i)^/repos/acme/skills"
    };
    let path = regex::Regex::new(names)
        .unwrap()
        .replace(&whole, "")
        .into_owned();
    // An app signs its first two calls itself, and gets a token for the rest.
    let shown = headers["authorization"].to_str().unwrap();
    let is_signed_in = if path.contains("/installation") {
        shown.starts_with("Bearer ey")
    } else {
        shown.ends_with("a-token-for-tests")
    };
    if !is_signed_in {
        return (
            StatusCode::UNAUTHORIZED,
            Json(json!({"message": "Bad credentials"})),
        )
            .into_response();
    }
    if hub.refuses_writes && method != Method::GET {
        return (
            StatusCode::FORBIDDEN,
            Json(json!({"message": "Resource not accessible"})),
        )
            .into_response();
    }
    let query = uri.query().unwrap_or("");
    let reply = hub.handle(
        method.as_str(),
        &path,
        query,
        &serde_json::from_str(&body).unwrap_or_default(),
    );
    hub.writes
        .extend((method != Method::GET).then(|| format!("{method} {path}")));
    let (status, message) = match reply {
        _ if method != Method::GET
            && hub.loses_reply_to.take_if(|lost| *lost == path).is_some() =>
        {
            (StatusCode::BAD_GATEWAY, "Bad Gateway")
        }
        // A page holds one item, so that every list is paged.
        Some(Value::Array(items)) if method == Method::GET => {
            let page = query
                .strip_prefix("page=")
                .map_or(1, |page| page.parse().unwrap());
            let next = format!(
                "<http://{}{}?page={}>; rel=\"next\"",
                headers["host"].to_str().unwrap(),
                uri.path(),
                page + 1
            );
            let link = HeaderMap::from_iter(
                (page < items.len()).then(|| (LINK_HEADER, next.parse().unwrap())),
            );
            return (link, Json(Vec::from_iter(items.get(page - 1)))).into_response();
        }
        Some(reply) => return Json(reply).into_response(),
        None if method == Method::GET => (StatusCode::NOT_FOUND, "Not Found"),
        None => (StatusCode::UNPROCESSABLE_ENTITY, "Validation Failed"),
    };
    (status, Json(json!({"message": message}))).into_response()
}

impl Hub {
    /// Git's dumb HTTP protocol, for whoever has the token.
    fn serve_to_git(&self, file: &str, headers: &HeaderMap) -> Response {
        let password =
            base64::engine::general_purpose::STANDARD.encode("x-access-token:a-token-for-tests");
        if headers
            .get("authorization")
            .is_none_or(|shown| *shown != format!("Basic {password}"))
        {
            return (
                StatusCode::UNAUTHORIZED,
                [("www-authenticate", "Basic realm=\"git\"")],
            )
                .into_response();
        }
        match std::fs::read(self.repository.join(file)) {
            Ok(content) => content.into_response(),
            Err(_) => StatusCode::NOT_FOUND.into_response(),
        }
    }

    fn handle(&mut self, method: &str, path: &str, query: &str, body: &Value) -> Option<Value> {
        let field = |name: &str| body[name].as_str().unwrap_or_default();
        let (kind, rest) = [
            "/git/refs/",
            "/git/ref/",
            "/git/commits/",
            "/contents/",
            "/compare/",
            "/pulls/",
            "/issues/",
        ]
        .iter()
        .find_map(|start| Some((*start, path.strip_prefix(start)?)))
        .unwrap_or((path, ""));
        match (method, kind) {
            ("GET", "") => {
                let mut repository =
                    json!({"id": 1, "name": "skills", "url": LINK, "default_branch": "main"});
                repository
                    .as_object_mut()?
                    .extend(self.details.as_object()?.clone());
                Some(repository)
            }
            ("GET", "/git/ref/" | "/git/refs/") => self.reference(&format!("refs/{rest}")),
            ("GET", "/git/commits/") => self.commit(rest),
            ("GET", "/contents/") => {
                let content = self.git(
                    &["show", &format!("{}:{rest}", query.strip_prefix("ref=")?)],
                    "",
                )?;
                let content = base64::engine::general_purpose::STANDARD.encode(content);
                Some(
                    json!({"name": rest, "path": rest, "sha": "0", "size": 0, "url": LINK, "type": "file", "content": content, "_links": {"self": LINK}}),
                )
            }
            ("GET", "/compare/") => {
                let ids = self.git(&["rev-list", "--reverse", &rest.replace("...", "..")], "")?;
                let commits: Vec<Value> = ids
                    .lines()
                    .map(|sha| json!({"sha": sha, "commit": self.commit(sha)}))
                    .collect();
                let (base, head) = rest.split_once("...")?;
                let behind_by = self
                    .git(&["rev-list", &format!("{head}..{base}")], "")?
                    .lines()
                    .count();
                Some(
                    json!({"total_commits": commits.len(), "behind_by": behind_by, "commits": commits}),
                )
            }
            ("GET", "/pulls") => Some(self.pulls.clone().into()),
            ("GET", "/pulls/") if rest.ends_with("/reviews") => Some(self.reviews.clone().into()),
            ("GET", "/pulls/") if rest.ends_with("/comments") => {
                Some(self.line_comments.clone().into())
            }
            ("GET", "/collaborators/shy/permission") => Some(json!({"permission": "write"})),
            ("GET", "/installation") => Some(json!({"id": 9})),
            ("POST", "/app/installations/9/access_tokens") => Some(
                json!({"token": "a-token-for-tests", "expires_at": "2999-01-01T00:00:00Z", "permissions": {}}),
            ),
            ("POST", "/issues/") if rest.ends_with("/labels") => Some(json!([])),
            ("POST", "/issues/") => Some(body.clone()),
            ("POST", "/git/trees") => {
                self.git(&["read-tree", field("base_tree")], "")?;
                for entry in body["tree"].as_array()? {
                    let blob = self.git(
                        &["hash-object", "-w", "--stdin"],
                        entry["content"].as_str()?,
                    )?;
                    self.git(
                        &[
                            "update-index",
                            "--add",
                            "--cacheinfo",
                            entry["mode"].as_str()?,
                            blob.trim(),
                            entry["path"].as_str()?,
                        ],
                        "",
                    )?;
                }
                Some(
                    json!({"sha": self.git(&["write-tree"], "")?.trim(), "url": LINK, "tree": [], "truncated": false}),
                )
            }
            ("POST", "/git/commits") => self.commit(
                self.git(
                    &[
                        "commit-tree",
                        field("tree"),
                        "-p",
                        body["parents"][0].as_str()?,
                    ],
                    field("message"),
                )?
                .trim(),
            ),
            ("POST", "/git/refs") => self
                .git(&["update-ref", field("ref"), field("sha"), ""], "")
                .and_then(|_| self.reference(field("ref"))),
            ("PATCH", "/git/refs/") => {
                let name = format!("refs/{rest}");
                (body["force"] == true
                    || self
                        .git(&["merge-base", "--is-ancestor", &name, field("sha")], "")
                        .is_some())
                .then_some(())?;
                self.git(&["update-ref", &name, field("sha")], "")
                    .and_then(|_| self.reference(&name))
            }
            ("POST", "/pulls")
                if body["draft"] != true
                    && self.pulls.iter().all(|pull| pull["state"] != "open") =>
            {
                let (number, side) = (self.pulls.len() + 1, |name| {
                    Some(json!({"ref": name, "sha": self.git(&["rev-parse", name], "")?.trim()}))
                });
                let pull = json!({
                    "id": number, "number": number, "url": LINK, "html_url": format!("{LINK}/pull/{number}"), "state": "open", "locked": false,
                    "title": field("title"), "body": field("body"), "head": side(field("head"))?, "base": side(field("base"))?,
                });
                self.pulls.push(pull.clone());
                Some(pull)
            }
            ("PATCH" | "POST", "/pulls/") => {
                let pull = self
                    .pulls
                    .get_mut(rest.split('/').next()?.parse::<usize>().ok()? - 1)?;
                pull.as_object_mut()?.extend(
                    body.as_object()?
                        .clone()
                        .into_iter()
                        .filter(|(key, _)| key != "base"),
                );
                Some(pull.clone())
            }
            _ => None,
        }
    }

    fn reference(&self, name: &str) -> Option<Value> {
        let sha = self.git(&["rev-parse", "--verify", name], "")?;
        Some(
            json!({"ref": name, "node_id": "", "url": LINK, "object": {"type": "commit", "sha": sha.trim(), "url": LINK}}),
        )
    }

    fn commit(&self, sha: &str) -> Option<Value> {
        let shown = self.git(&["show", "--no-patch", "--format=%T%n%B", sha], "")?;
        let ((tree, message), person) = (
            shown.split_once('\n')?,
            json!({"name": "Bot", "email": "bot@shop.test"}),
        );
        Some(json!({
            "sha": sha, "node_id": "", "url": LINK, "html_url": LINK, "author": person, "committer": person, "message": message,
            "tree": {"sha": tree, "url": LINK}, "parents": [], "verification": {"verified": false, "reason": "unsigned"},
        }))
    }

    fn git(&self, words: &[&str], input: &str) -> Option<String> {
        let mut command = Command::new("git");
        command
            .args(["-c", "user.name=Bot", "-c", "user.email=bot@shop.test"])
            .args(words)
            .current_dir(&self.repository);
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        child
            .stdin
            .take()
            .unwrap()
            .write_all(input.as_bytes())
            .unwrap();
        let output = child.wait_with_output().unwrap();
        output
            .status
            .success()
            .then(|| String::from_utf8(output.stdout).unwrap())
    }
}
