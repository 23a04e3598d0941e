//! The workspace as a git checkout, through the system's own git and so with its credentials.

use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use tokio::process::Command;

use crate::secret::Secret;

const DEADLINE: Duration = Duration::from_secs(60);
const FETCH: [&str; 3] = ["fetch", "--quiet", "--no-auto-maintenance"];
const TOKEN_VARIABLE: &str = "SKILLKEEPER_GIT_TOKEN";

#[derive(Debug, PartialEq, Eq)]
pub enum Update {
    /// The skills are in no repository, or their branch follows none.
    NotFollowing,
    Current,
    FastForwarded,
    /// The remote is out of reach.
    Unfetched(String),
    LeftAlone(String),
}

/// A token, and the one server that git may give it to.
pub struct Credentials {
    /// Such as `https://github.com`.
    pub origin: String,
    pub token: Secret,
}

/// Brings in merged repairs. It never touches a checkout that has changes or commits of its own.
///
/// `credentials` are awaited only if git cannot fetch with its own, as in a container.
pub async fn fast_forward(
    root: &Path,
    credentials: impl Future<Output = Option<Credentials>>,
) -> Update {
    let is_tracked = git(root, &["ls-files", "skills"])
        .await
        .is_ok_and(|files| !files.is_empty());
    if !is_tracked || git(root, &["rev-parse", "@{upstream}"]).await.is_err() {
        return Update::NotFollowing;
    }
    let mut fetched = git(root, &FETCH).await;
    if fetched.is_err()
        && let Some(credentials) = credentials.await
    {
        fetched = fetch_with(root, &credentials).await;
    }
    if let Err(why) = fetched {
        return Update::Unfetched(format!("git fetch keeps failing: {why}"));
    }
    let update = async {
        if git(root, &["rev-list", "--count", "HEAD..@{upstream}"]).await? == "0" {
            return Ok(Update::Current);
        }
        if !git(
            root,
            &[
                "--no-optional-locks",
                "status",
                "--porcelain",
                "--untracked-files=no",
            ],
        )
        .await?
        .is_empty()
        {
            return Err("It has uncommitted changes.".to_owned());
        } else if git(root, &["rev-list", "--count", "@{upstream}..HEAD"]).await? != "0" {
            return Err("It has commits that its upstream lacks.".to_owned());
        }
        git(root, &["merge", "--quiet", "--ff-only", "@{upstream}"])
            .await
            .map(|_| Update::FastForwarded)
    };
    update.await.unwrap_or_else(Update::LeftAlone)
}

/// The token is in the environment, where other users cannot read it, and no other helper gets to store it.
async fn fetch_with(
    root: &Path,
    Credentials { origin, token }: &Credentials,
) -> Result<String, String> {
    let host = origin.split_once("://").map_or("", |(_, host)| host);
    let helper = format!(
        r#"!f() {{ echo username=x-access-token; echo "password=${TOKEN_VARIABLE}"; }}; f"#
    );
    let settings = [
        "credential.helper=".to_owned(),
        format!("credential.{origin}.helper={helper}"),
        // A clone that was made over SSH has no key here either.
        format!("url.{origin}/.insteadOf=git@{host}:"),
        format!("url.{origin}/.insteadOf=ssh://git@{host}/"),
    ];

    let mut command = Command::new("git");
    for setting in &settings {
        command.args(["-c", setting]);
    }
    command.env(TOKEN_VARIABLE, token.expose());
    run(command, root, &FETCH).await
}

/// The workspace's path in its repository: empty, or with a final slash.
pub async fn folder_in_repository(root: &Path) -> String {
    git(root, &["rev-parse", "--show-prefix"])
        .await
        .unwrap_or_default()
}

/// The paths under `root` that differ from those of a commit, or that git does not know yet.
pub async fn changed_since(root: &Path, commit: &str) -> Result<Vec<String>, String> {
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
    let paths = git(root, &diff).await?
        + &git(root, &["ls-files", "-z", "--others", "--exclude-standard"]).await?;
    Ok(paths.split_terminator('\0').map(String::from).collect())
}

/// The files of a repository's newest commit, with no links, submodules or filters, so that nothing in it is run.
pub async fn fetch_files(url: &str, into: &Path) -> Result<(), String> {
    let settings = [
        "-c",
        "core.symlinks=false",
        "-c",
        "filter.lfs.process=",
        "-c",
        "filter.lfs.smudge=",
        "-c",
        "filter.lfs.required=false",
    ];
    let clone = ["clone", "--quiet", "--depth=1", "--template="];
    git(into, &[&clone[..], &settings, &["--", url, "."]].concat())
        .await
        .map(drop)
}

async fn git(root: &Path, words: &[&str]) -> Result<String, String> {
    run(Command::new("git"), root, words).await
}

async fn run(mut command: Command, root: &Path, words: &[&str]) -> Result<String, String> {
    command
        .args(words)
        .current_dir(root)
        .env("GIT_TERMINAL_PROMPT", "0")
        .stdin(Stdio::null())
        .kill_on_drop(true);
    let output = tokio::time::timeout(DEADLINE, command.output())
        .await
        .map_err(|_| format!("git {} took too long", words[0]))?;
    let output = output.map_err(|error| format!("git cannot be run: {error}"))?;
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).trim().to_owned();
    if output.status.success() {
        Ok(text(&output.stdout))
    } else {
        Err(text(&output.stderr)
            .lines()
            .last()
            .unwrap_or_default()
            .to_owned())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    async fn commit(root: &Path, text: &str) {
        std::fs::write(root.join("skills"), text).unwrap();
        git(root, &["add", "."]).await.unwrap();
        git(
            root,
            &[
                "-c",
                "user.name=A",
                "-c",
                "user.email=a@shop.test",
                "commit",
                "-m",
                text,
            ],
        )
        .await
        .unwrap();
    }

    #[tokio::test]
    async fn only_a_clean_checkout_that_is_behind_moves() {
        let folder = tempfile::tempdir().unwrap();
        let (origin, clone) = (folder.path().join("origin"), folder.path().join("clone"));
        git(folder.path(), &["init", "origin"]).await.unwrap();
        commit(&origin, "one").await;
        assert_eq!(
            fast_forward(&origin, async { None }).await,
            Update::NotFollowing
        );
        git(folder.path(), &["clone", "origin", "clone"])
            .await
            .unwrap();
        assert_eq!(fast_forward(&clone, async { None }).await, Update::Current);
        commit(&origin, "two").await;
        assert_eq!(
            fast_forward(&clone, async { None }).await,
            Update::FastForwarded
        );

        commit(&origin, "three").await;
        std::fs::write(clone.join("skills"), "mine").unwrap();
        assert!(
            matches!(
                fast_forward(&clone, async { None }).await,
                Update::LeftAlone(_)
            ),
            "a dirty checkout moved"
        );
        commit(&clone, "mine").await;
        assert!(
            matches!(
                fast_forward(&clone, async { None }).await,
                Update::LeftAlone(_)
            ),
            "a diverged checkout moved"
        );
        assert_eq!(
            std::fs::read_to_string(clone.join("skills")).unwrap(),
            "mine"
        );
    }
}
