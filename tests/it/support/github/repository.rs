//! GitHub's calls for refs, trees, commits and contents, carried out with real git.
//!
//! Each method returns the response's body, or `None` where GitHub would refuse the call.

use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use serde_json::{Value, json};

/// The repository's web page. It also fills every URL field that the client requires.
pub const WEB_URL: &str = "https://github.test/acme/skills";

/// A bare repository.
pub struct Repository {
    pub path: PathBuf,
}

impl Repository {
    pub fn reference(&self, name: &str) -> Option<Value> {
        let sha = self.git(&["rev-parse", "--verify", name])?;
        Some(json!({
            "ref": name,
            "node_id": "",
            "url": WEB_URL,
            "object": {"type": "commit", "sha": sha.trim(), "url": WEB_URL},
        }))
    }

    pub fn create_reference(&self, body: &Value) -> Option<Value> {
        let name = field(body, "ref");

        // With an empty old value, git refuses a ref that exists.
        self.git(&["update-ref", name, field(body, "sha"), ""])?;
        self.reference(name)
    }

    pub fn update_reference(&self, name: &str, body: &Value) -> Option<Value> {
        let sha = field(body, "sha");
        if body["force"] != true {
            self.git(&["merge-base", "--is-ancestor", name, sha])?;
        }
        self.git(&["update-ref", name, sha])?;
        self.reference(name)
    }

    /// Returns a branch in the form of a pull request's `head` or `base`.
    pub fn branch(&self, name: &str) -> Option<Value> {
        let sha = self.git(&["rev-parse", name])?;
        Some(json!({"ref": name, "sha": sha.trim()}))
    }

    pub fn commit(&self, sha: &str) -> Option<Value> {
        let shown = self.git(&["show", "--no-patch", "--format=%T%n%B", sha])?;
        let (tree, message) = shown.split_once('\n')?;
        let author = json!({"name": "Bot", "email": "bot@shop.test"});

        Some(json!({
            "sha": sha,
            "node_id": "",
            "url": WEB_URL,
            "html_url": WEB_URL,
            "author": author,
            "committer": author,
            "message": message,
            "tree": {"sha": tree, "url": WEB_URL},
            "parents": [],
            "verification": {"verified": false, "reason": "unsigned"},
        }))
    }

    pub fn create_commit(&self, body: &Value) -> Option<Value> {
        let mut arguments = vec!["commit-tree", field(body, "tree")];
        for parent in body["parents"].as_array()? {
            arguments.extend(["-p", parent.as_str()?]);
        }
        let sha = self.git_with_input(&arguments, field(body, "message").as_bytes())?;
        self.commit(sha.trim())
    }

    pub fn create_blob(&self, body: &Value) -> Option<Value> {
        let content = BASE64.decode(field(body, "content")).ok()?;
        Some(json!({"sha": self.store_blob(&content)?, "url": WEB_URL}))
    }

    fn store_blob(&self, content: &[u8]) -> Option<String> {
        let sha = self.git_with_input(&["hash-object", "-w", "--stdin"], content)?;
        Some(sha.trim().to_owned())
    }

    pub fn create_tree(&self, body: &Value) -> Option<Value> {
        self.git(&["read-tree", body["base_tree"].as_str().unwrap_or("--empty")])?;
        for entry in body["tree"].as_array()? {
            let blob = match entry["content"].as_str() {
                Some(content) => self.store_blob(content.as_bytes())?,
                None => entry["sha"].as_str()?.to_owned(),
            };
            let (mode, path) = (entry["mode"].as_str()?, entry["path"].as_str()?);
            self.git(&["update-index", "--add", "--cacheinfo", mode, &blob, path])?;
        }

        let sha = self.git(&["write-tree"])?;
        Some(json!({"sha": sha.trim(), "url": WEB_URL, "tree": [], "truncated": false}))
    }

    pub fn file(&self, revision: &str, path: &str) -> Option<Value> {
        let content = self.git(&["show", &format!("{revision}:{path}")])?;
        Some(json!({
            "name": path,
            "path": path,
            "sha": "0",
            "size": 0,
            "url": WEB_URL,
            "type": "file",
            "content": BASE64.encode(content),
            "_links": {"self": WEB_URL},
        }))
    }

    /// Compares two revisions, given as `base...head`.
    pub fn compare(&self, range: &str) -> Option<Value> {
        let (base, head) = range.split_once("...")?;
        let ahead = self.git(&["rev-list", "--reverse", &format!("{base}..{head}")])?;
        let behind = self.git(&["rev-list", &format!("{head}..{base}")])?;

        let commits: Vec<Value> = ahead
            .lines()
            .map(|sha| json!({"sha": sha, "commit": self.commit(sha)}))
            .collect();
        let changed = self.git(&["diff", "--name-only", range])?;
        let files: Vec<Value> = changed
            .lines()
            .map(|name| json!({"filename": name}))
            .collect();
        Some(json!({
            "files": files,
            "total_commits": commits.len(),
            "behind_by": behind.lines().count(),
            "commits": commits,
        }))
    }

    fn git(&self, arguments: &[&str]) -> Option<String> {
        self.git_with_input(arguments, b"")
    }

    /// Returns git's output, or `None` if it failed.
    fn git_with_input(&self, arguments: &[&str], input: &[u8]) -> Option<String> {
        let mut git = Command::new("git")
            .args(["-c", "user.name=Bot", "-c", "user.email=bot@shop.test"])
            .args(arguments)
            .current_dir(&self.path)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();

        let mut stdin = git.stdin.take().unwrap();
        stdin.write_all(input).unwrap();
        drop(stdin);

        let output = git.wait_with_output().unwrap();
        if !output.status.success() {
            return None;
        }
        Some(String::from_utf8(output.stdout).unwrap())
    }
}

/// Returns a string field of a request's body, or an empty string if there is none.
pub fn field<'a>(body: &'a Value, name: &str) -> &'a str {
    body[name].as_str().unwrap_or_default()
}
