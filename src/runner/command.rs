//! A skill that is the user's own program.

use std::process::Stdio;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process_group};
use tokio::io::{AsyncRead, AsyncReadExt};
use tokio::process::{Child, Command};

use super::attempt::Attempt;
use super::failure::Failure;
use super::{Fault, RunContext, Site, outputs};
use crate::diagnostic::{Diagnostic, quoted};
use crate::outcome::{Cause, Outputs};
use crate::secret::{remember_tokens_in_json, scrub};
use crate::skills::{Case, Skill};
use crate::template::Scope;

/// What a program needs in order to run. Nothing else of ours reaches it, as any variable could be another skill's secret.
const INHERITED: &str = "PATH HOME USER SHELL LANG LC_* TZ TMPDIR DISPLAY XAUTHORITY XDG_* CI NODE_PATH NODE_OPTIONS NODE_EXTRA_CA_CERTS \
    PYTHONPATH VIRTUAL_ENV JAVA_HOME PLAYWRIGHT_* PUPPETEER_* SSL_CERT_* HTTP_PROXY HTTPS_PROXY NO_PROXY http_proxy https_proxy \
    no_proxy SKILLKEEPER_BROWSER";
const LINES_KEPT: usize = 30;

pub async fn attempt(
    run_context: &RunContext,
    skill: &Skill,
    case: &Case,
    commit: bool,
) -> Result<Attempt, Fault> {
    let mut scope = skill.scope(&run_context.vault, case)?;
    let group =
        Group::start().map_err(|error| Diagnostic::new(format!("cannot start sh: {error}")))?;
    let mut child = prepare(run_context, skill, &scope, commit)?.process_group(group.id.as_raw_pid()).spawn().map_err(|error| {
        let error = Diagnostic::new(format!("cannot start `{}`: {error}", skill.contract().command[0]));
        error.help("write `command: [PROGRAM, ARGUMENT]`, with a program that is on PATH or in the skill's folder")
    })?;
    let (stdout, stderr) = (
        tokio::spawn(tail(child.stdout.take())),
        tokio::spawn(tail(child.stderr.take())),
    );
    let ended = tokio::time::timeout(skill.contract().timeout().0, child.wait()).await;
    drop(group);
    // A process that left the group may still hold the pipes.
    let streams = tokio::time::timeout(
        Duration::from_secs(2),
        futures::future::try_join(stdout, stderr),
    )
    .await;
    let (stdout, stderr) = streams.ok().and_then(Result::ok).unwrap_or_default();

    scope.outputs = stdout
        .lines()
        .rev()
        .find_map(|line| serde_json::from_str::<Outputs>(line).ok())
        .unwrap_or_default();
    remember_tokens_in_json("", &scope.outputs.clone().into());
    let stderr = scrub(stderr);
    let said: Vec<String> = stderr
        .lines()
        .filter(|line| !line.trim().is_empty())
        .map(String::from)
        .collect();
    let last_words = said
        .last()
        .map(|line| format!(": {}", quoted(line)))
        .unwrap_or_default();
    let failure = match ended {
        Err(_) => Some(Failure::told(
            skill,
            Cause::SiteDown,
            format!(
                "the command did not end within {}",
                skill.contract().timeout()
            ),
        )),
        Ok(status) => match status? {
            status if status.success() => outputs::judge(skill.contract(), case, &scope)
                .err()
                .map(|fault| Failure::plain(skill, &fault)),
            status => Some(Failure::told(
                skill,
                cause_of(status.code()),
                format!("the command ended with {status}{last_words}"),
            )),
        },
    };
    // What a program sends cannot be seen from here.
    let mut attempt = Attempt {
        failure,
        outputs: scope.outputs,
        committed: commit,
        may_have_written: true,
        ..Attempt::default()
    };
    attempt.trace.console_errors = said[said.len().saturating_sub(LINES_KEPT)..].to_vec();
    Ok(attempt)
}

fn prepare(
    run_context: &RunContext,
    skill: &Skill,
    scope: &Scope,
    commit: bool,
) -> Result<Command, Diagnostic> {
    let (words, folder) = (&skill.contract().command, &skill.files.folder);
    let mut command = Command::new(if words[0].contains('/') {
        folder.join(&words[0])
    } else {
        words[0].clone().into()
    });
    command
        .args(&words[1..])
        .current_dir(folder)
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    let is_inherited = |name: &str| {
        let fits = |known: &str| {
            known
                .strip_suffix('*')
                .map_or(name == known, |start| name.starts_with(start))
        };
        INHERITED.split_whitespace().any(fits)
            && run_context
                .vault
                .secret_names()
                .all(|secret| secret != name)
    };
    command
        .env_clear()
        .envs(std::env::vars_os().filter(|(name, _)| name.to_str().is_some_and(is_inherited)))
        .envs(&scope.inputs);
    for (_, name) in skill.secrets() {
        command.env(name.as_str(), run_context.vault.secret(name)?.expose());
    }
    command.env(
        "SKILLKEEPER_INPUTS",
        serde_json::json!(scope.inputs).to_string(),
    );
    command
        .env("SKILLKEEPER_RUN_ID", &scope.run_id)
        .env("SKILLKEEPER_COMMIT", if commit { "1" } else { "0" });
    command.envs(
        Site::of(skill, scope)?
            .base()
            .map(|site| ("SKILLKEEPER_SITE", site.as_str().trim_end_matches('/'))),
    );
    Ok(command)
}

/// Its exit codes mean what ours do.
fn cause_of(code: Option<i32>) -> Cause {
    match code {
        Some(2) => Cause::Config,
        Some(3) => Cause::Drift,
        Some(4) => Cause::Blocked,
        Some(5) => Cause::Browser,
        Some(6) => Cause::Busy,
        _ => Cause::WrongResult,
    }
}

/// Reads a stream to its end, and keeps as much of its end as an output may take.
async fn tail(stream: Option<impl AsyncRead + Unpin>) -> String {
    let mut kept = Vec::new();
    if let Some(mut stream) = stream {
        while stream
            .read_buf(&mut kept)
            .await
            .is_ok_and(|count| count > 0)
        {
            if kept.len() > 2 * outputs::LARGEST_OUTPUT {
                kept.drain(..outputs::LARGEST_OUTPUT);
            }
        }
    }
    String::from_utf8_lossy(&kept).into_owned()
}

/// A process group that ends with this value, or with us: its leader ends it when our end of a pipe closes.
struct Group {
    id: Pid,
    _leader: Child,
}

impl Group {
    fn start() -> std::io::Result<Self> {
        let mut watch = Command::new("/bin/sh");
        watch
            .args(["-c", "read -r _; kill -s KILL 0"])
            .env_clear()
            .process_group(0);
        let leader = watch
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()?;
        let id = leader
            .id()
            .and_then(|id| Pid::from_raw(id.cast_signed()))
            .ok_or(std::io::ErrorKind::NotFound)?;
        Ok(Self {
            id,
            _leader: leader,
        })
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        let _ = kill_process_group(self.id, Signal::KILL);
    }
}
