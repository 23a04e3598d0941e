//! The state of the GitHub double, and the API calls that read and change it.

use std::path::PathBuf;

use serde_json::{Value, json};

use super::repository::{Repository, WEB_URL, field};

/// The token that the double accepts, and that it issues to an app.
pub const TOKEN: &str = "a-token-for-tests";

/// The routes whose path goes on with a parameter, such as a ref or a number.
const ROUTES_WITH_PARAMETER: [&str; 7] = [
    "/git/refs/",
    "/git/ref/",
    "/git/commits/",
    "/contents/",
    "/compare/",
    "/pulls/",
    "/issues/",
];

/// Everything that the double knows. Tests read and change it directly.
pub struct GitHubState {
    pub(super) repository: Repository,
    pub pulls: Vec<Value>,

    /// Each write so far, as `METHOD /path`.
    pub writes: Vec<String>,

    /// The text of each comment on a pull request.
    pub comments: Vec<String>,

    /// Whether the repository's plan has draft pull requests.
    pub has_drafts: bool,

    /// The reviews, which every pull request shares.
    pub reviews: Vec<Value>,

    /// The review comments on lines, which every pull request shares.
    pub line_comments: Vec<Value>,

    /// Further fields of the repository, such as `private` and `permissions`.
    pub repository_fields: Value,

    /// The next write to this path takes effect, but is answered with a 502.
    pub loses_response_to: Option<&'static str>,

    /// Every write is answered with a 403 while this is set.
    pub refuses_writes: bool,

    /// Every response is held back while this is set.
    pub is_stalled: bool,
}

impl GitHubState {
    pub(super) fn new(repository: PathBuf) -> Self {
        Self {
            repository: Repository { path: repository },
            pulls: Vec::new(),
            writes: Vec::new(),
            comments: Vec::new(),
            has_drafts: false,
            reviews: Vec::new(),
            line_comments: Vec::new(),
            repository_fields: json!({}),
            loses_response_to: None,
            refuses_writes: false,
            is_stalled: false,
        }
    }

    /// Returns the response's body, or `None` for a call that is unknown or invalid.
    ///
    /// `path` is what follows `/repos/OWNER/NAME`.
    pub(super) fn call(
        &mut self,
        method: &str,
        path: &str,
        query: &str,
        body: &Value,
    ) -> Option<Value> {
        let (route, parameter) = split_route(path);
        let repository = &self.repository;

        match (method, route) {
            ("GET", "") => self.describe_repository(),
            ("GET", "/collaborators/shy/permission") => Some(json!({"permission": "write"})),

            ("GET", "/installation") => Some(json!({"id": 9})),
            ("POST", "/app/installations/9/access_tokens") => Some(json!({
                "token": TOKEN,
                "expires_at": "2999-01-01T00:00:00Z",
                "permissions": {},
            })),

            ("GET", "/git/ref/" | "/git/refs/") => {
                repository.reference(&format!("refs/{parameter}"))
            }
            ("POST", "/git/refs") => repository.create_reference(body),
            ("PATCH", "/git/refs/") => {
                repository.update_reference(&format!("refs/{parameter}"), body)
            }
            ("GET", "/git/commits/") => repository.commit(parameter),
            ("POST", "/git/commits") => repository.create_commit(body),
            ("POST", "/git/blobs") => repository.create_blob(body),
            ("POST", "/git/trees") => repository.create_tree(body),
            ("GET", "/contents/") => repository.file(query.strip_prefix("ref=")?, parameter),
            ("GET", "/compare/") => repository.compare(parameter),

            ("GET", "/pulls") => Some(json!(self.pulls)),
            ("GET", "/pulls/") if path.ends_with("/reviews") => Some(json!(self.reviews)),
            ("GET", "/pulls/") if path.ends_with("/comments") => Some(json!(self.line_comments)),
            ("GET", "/pulls/") => self
                .pulls
                .get(parameter.parse::<usize>().ok()? - 1)
                .cloned(),
            ("POST", "/graphql") => self.set_draft(body),
            ("POST", "/pulls") => self.create_pull(body),
            ("PATCH" | "POST", "/pulls/") => self.update_pull(parameter, body),
            ("POST", "/issues/") if path.ends_with("/labels") => Some(json!([])),
            ("POST", "/issues/") => {
                self.comments.push(field(body, "body").to_owned());
                Some(body.clone())
            }

            _ => None,
        }
    }

    fn describe_repository(&self) -> Option<Value> {
        let mut description = json!({"id": 1, "name": "skills", "url": WEB_URL, "html_url": WEB_URL, "default_branch": "main"});
        for (name, value) in self.repository_fields.as_object()? {
            description[name] = value.clone();
        }
        Some(description)
    }

    /// Opens a pull request, unless one is open for its branch.
    fn create_pull(&mut self, body: &Value) -> Option<Value> {
        let is_duplicate =
            |pull: &Value| pull["state"] == "open" && pull["head"]["ref"] == body["head"];
        let is_draft = body["draft"] == true;
        if (is_draft && !self.has_drafts) || self.pulls.iter().any(is_duplicate) {
            return None;
        }

        let number = self.pulls.len() + 1;
        let pull = json!({
            "id": number,
            "node_id": format!("PR_{number}"),
            "number": number,
            "draft": is_draft,
            "url": WEB_URL,
            "html_url": format!("{WEB_URL}/pull/{number}"),
            "state": "open",
            "locked": false,
            "title": field(body, "title"),
            "body": field(body, "body"),
            "head": self.repository.branch(field(body, "head"))?,
            "base": self.repository.branch(field(body, "base"))?,
        });
        self.pulls.push(pull.clone());
        Some(pull)
    }

    /// Answers the two GraphQL mutations that the program sends.
    fn set_draft(&mut self, body: &Value) -> Option<Value> {
        let id = &body["variables"]["id"];
        let pull = self.pulls.iter_mut().find(|pull| pull["node_id"] == *id)?;
        let query = field(body, "query");
        if query.contains("markPullRequestReadyForReview") {
            pull["draft"] = false.into();
        } else if query.contains("convertPullRequestToDraft") {
            pull["draft"] = true.into();
        } else {
            return None;
        }
        Some(json!({"data": {}}))
    }

    /// Copies the request's fields into the pull request whose number starts `parameter`.
    fn update_pull(&mut self, parameter: &str, body: &Value) -> Option<Value> {
        let number: usize = parameter.split('/').next()?.parse().ok()?;
        let pull = self.pulls.get_mut(number - 1)?;

        for (name, value) in body.as_object()? {
            // `base` is a name in the request, but an object in the pull request.
            if name != "base" {
                pull[name] = value.clone();
            }
        }
        Some(pull.clone())
    }
}

/// Splits a path into its route and its parameter, which is empty if the route has none.
fn split_route(path: &str) -> (&str, &str) {
    for route in ROUTES_WITH_PARAMETER {
        if let Some(parameter) = path.strip_prefix(route) {
            return (route, parameter);
        }
    }
    (path, "")
}
