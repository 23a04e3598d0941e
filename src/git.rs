//! Runs git on the workspace's checkout.
//!
//! The system's own `git` is used, so that the user's credentials and configuration apply.

use std::io;
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use tokio::process::Command;

use crate::secret::Secret;

const TIMEOUT: Duration = Duration::from_secs(60);
const FETCH: [&str; 3] = ["fetch", "--quiet", "--no-auto-maintenance"];

/// The environment variable through which our credential helper receives the token.
const TOKEN_VARIABLE: &str = "SKILLKEEPER_GIT_TOKEN";

/// The result of an attempt to fast-forward the checkout.
#[derive(Debug, PartialEq, Eq)]
pub enum CheckoutUpdate {
    /// The skills are not in a repository, or their branch has no upstream.
    NoUpstream,

    UpToDate,

    FastForwarded,

    /// The remote could not be reached. The text is for the operator.
    FetchFailed(String),

    /// The checkout could not be moved safely, and was not touched. The text is for the operator.
    Blocked(String),
}

/// A token, and the only server that git may send it to.
pub struct Credentials {
    /// The server's origin, such as `https://github.com`.
    pub origin: String,

    pub token: Secret,
}

/// Why a git command failed.
#[derive(Debug, thiserror::Error)]
pub enum GitError {
    #[error("git {subcommand} took too long")]
    Timeout { subcommand: String },

    #[error("git cannot be run: {0}")]
    Spawn(io::Error),

    /// Git exited with an error. The text is the last line of its standard error.
    #[error("{0}")]
    Failed(String),
}

/// Why the checkout cannot be fast-forwarded to its fetched upstream.
#[derive(Debug, thiserror::Error)]
enum MergeError {
    #[error("It has uncommitted changes.")]
    Dirty,

    #[error("It has commits that its upstream lacks.")]
    Diverged,

    #[error(transparent)]
    Git(#[from] GitError),
}

/// Fetches and fast-forwards the checkout, which brings in merged repairs.
///
/// A checkout that has changes or commits of its own is never touched. `credentials` is awaited
/// only if git cannot fetch with its own, as in a container.
pub async fn fast_forward(
    root: &Path,
    credentials: impl Future<Output = Option<Credentials>>,
) -> CheckoutUpdate {
    if !has_upstream(root).await {
        return CheckoutUpdate::NoUpstream;
    }

    if let Err(error) = fetch(root, credentials).await {
        return CheckoutUpdate::FetchFailed(format!("git fetch keeps failing: {error}"));
    }

    match merge_upstream(root).await {
        Ok(update) => update,
        Err(error) => CheckoutUpdate::Blocked(error.to_string()),
    }
}

/// Returns whether the skills are tracked, on a branch that has an upstream.
async fn has_upstream(root: &Path) -> bool {
    let tracked_files = git(root, &["ls-files", "skills"]).await.unwrap_or_default();
    if tracked_files.is_empty() {
        return false;
    }
    git(root, &["rev-parse", "@{upstream}"]).await.is_ok()
}

/// Fetches with git's own credentials, and falls back to ours.
async fn fetch(
    root: &Path,
    credentials: impl Future<Output = Option<Credentials>>,
) -> Result<(), GitError> {
    let Err(error) = git(root, &FETCH).await else {
        return Ok(());
    };

    match credentials.await {
        Some(credentials) => fetch_with_token(root, &credentials).await,
        None => Err(error),
    }
}

/// Fetches with a token.
///
/// The token is passed in the environment, where other users cannot read it.
async fn fetch_with_token(root: &Path, credentials: &Credentials) -> Result<(), GitError> {
    let Credentials { origin, token } = credentials;
    let host = origin.split_once("://").map_or("", |(_, host)| host);
    let helper = format!(
        r#"!f() {{ echo username=x-access-token; echo "password=${TOKEN_VARIABLE}"; }}; f"#
    );
    let settings = [
        // Turn off the other helpers, so that none of them stores the token.
        "credential.helper=".to_owned(),
        format!("credential.{origin}.helper={helper}"),
        // A clone that was made over SSH has no key here either, so use the origin instead.
        format!("url.{origin}/.insteadOf=git@{host}:"),
        format!("url.{origin}/.insteadOf=ssh://git@{host}/"),
    ];

    let mut command = Command::new("git");
    for setting in &settings {
        command.args(["-c", setting]);
    }
    command.env(TOKEN_VARIABLE, token.expose());

    run(command, root, &FETCH).await?;
    Ok(())
}

async fn merge_upstream(root: &Path) -> Result<CheckoutUpdate, MergeError> {
    if !has_commits(root, "HEAD..@{upstream}").await? {
        return Ok(CheckoutUpdate::UpToDate);
    }
    if has_uncommitted_changes(root).await? {
        return Err(MergeError::Dirty);
    }
    if has_commits(root, "@{upstream}..HEAD").await? {
        return Err(MergeError::Diverged);
    }

    git(root, &["merge", "--quiet", "--ff-only", "@{upstream}"]).await?;
    Ok(CheckoutUpdate::FastForwarded)
}

async fn has_commits(root: &Path, range: &str) -> Result<bool, GitError> {
    let count = git(root, &["rev-list", "--count", range]).await?;
    Ok(count != "0")
}

async fn has_uncommitted_changes(root: &Path) -> Result<bool, GitError> {
    let status = [
        "--no-optional-locks",
        "status",
        "--porcelain",
        "--untracked-files=no",
    ];
    let changes = git(root, &status).await?;
    Ok(!changes.is_empty())
}

/// Returns the workspace's path within its repository, which is empty or ends with a slash.
pub async fn folder_in_repository(root: &Path) -> String {
    git(root, &["rev-parse", "--show-prefix"])
        .await
        .unwrap_or_default()
}

/// Returns the paths under `root` that differ from `commit` or are untracked.
pub async fn changed_since(root: &Path, commit: &str) -> Result<Vec<String>, GitError> {
    let diff = [
        "diff",
        "--name-only",
        "-z",
        "--no-renames",
        "--relative",
        "--end-of-options",
        commit,
        "--",
    ];
    let changed = git(root, &diff).await?;
    let untracked = git(root, &["ls-files", "-z", "--others", "--exclude-standard"]).await?;

    let paths = changed + &untracked;
    Ok(paths.split_terminator('\0').map(String::from).collect())
}

/// Clones the newest commit of a repository into the empty folder `into`.
///
/// Symbolic links, submodules and filters are off, so that nothing in the repository is run.
pub async fn shallow_clone(url: &str, into: &Path) -> Result<(), GitError> {
    let mut args = vec!["clone", "--quiet", "--depth=1", "--template="];
    for setting in [
        "core.symlinks=false",
        "filter.lfs.process=",
        "filter.lfs.smudge=",
        "filter.lfs.required=false",
    ] {
        args.extend(["-c", setting]);
    }
    args.extend(["--", url, "."]);

    git(into, &args).await?;
    Ok(())
}

/// Runs git in `root`, and returns its trimmed standard output.
async fn git(root: &Path, args: &[&str]) -> Result<String, GitError> {
    run(Command::new("git"), root, args).await
}

/// Runs a prepared git command with a timeout and without prompts.
async fn run(mut command: Command, root: &Path, args: &[&str]) -> Result<String, GitError> {
    command
        .args(args)
        .current_dir(root)
        .env("GIT_TERMINAL_PROMPT", "0")
        .stdin(Stdio::null())
        .kill_on_drop(true);

    let Ok(output) = tokio::time::timeout(TIMEOUT, command.output()).await else {
        return Err(GitError::Timeout {
            subcommand: args[0].to_owned(),
        });
    };
    let output = output.map_err(GitError::Spawn)?;

    if !output.status.success() {
        let stderr = String::from_utf8_lossy(&output.stderr);
        let last_line = stderr.trim().lines().last().unwrap_or_default();
        return Err(GitError::Failed(last_line.to_owned()));
    }
    Ok(String::from_utf8_lossy(&output.stdout).trim().to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    async fn commit(root: &Path, text: &str) {
        std::fs::write(root.join("skills"), text).unwrap();
        git(root, &["add", "."]).await.unwrap();

        let author = ["-c", "user.name=A", "-c", "user.email=a@shop.test"];
        let args = [&author[..], &["commit", "-m", text]].concat();
        git(root, &args).await.unwrap();
    }

    async fn update(root: &Path) -> CheckoutUpdate {
        fast_forward(root, async { None }).await
    }

    #[tokio::test]
    async fn only_a_clean_checkout_that_is_behind_moves() {
        let folder = tempfile::tempdir().unwrap();
        let parent = folder.path();
        let origin = parent.join("origin");
        let clone = parent.join("clone");

        git(parent, &["init", "origin"]).await.unwrap();
        commit(&origin, "one").await;
        assert_eq!(update(&origin).await, CheckoutUpdate::NoUpstream);

        git(parent, &["clone", "origin", "clone"]).await.unwrap();
        assert_eq!(update(&clone).await, CheckoutUpdate::UpToDate);

        commit(&origin, "two").await;
        assert_eq!(update(&clone).await, CheckoutUpdate::FastForwarded);

        commit(&origin, "three").await;
        std::fs::write(clone.join("skills"), "mine").unwrap();
        assert!(
            matches!(update(&clone).await, CheckoutUpdate::Blocked(_)),
            "a dirty checkout moved"
        );

        commit(&clone, "mine").await;
        assert!(
            matches!(update(&clone).await, CheckoutUpdate::Blocked(_)),
            "a diverged checkout moved"
        );
        assert_eq!(
            std::fs::read_to_string(clone.join("skills")).unwrap(),
            "mine"
        );
    }
}
