//! Runs a skill that is the user's own program.

use std::path::PathBuf;
use std::process::{ExitStatus, Stdio};
use std::time::Duration;

use itertools::Itertools;
use tokio::io::{AsyncRead, AsyncReadExt};
use tokio::process::Command;

use super::attempt_result::AttemptResult;
use super::process_group::ProcessGroup;
use crate::diagnostic::{Diagnostic, quoted};
use crate::outcome::{Cause, Outputs};
use crate::runner::assertions::outputs::{self, MAX_OUTPUT_BYTES};
use crate::runner::fault::Fault;
use crate::runner::run_context::RunContext;
use crate::runner::site::Site;
use crate::runner::trace::MAX_TRACE_LINES;
use crate::runner::triage::failure::Failure;
use crate::secret::{Vault, remember_tokens_in_json, scrub};
use crate::skills::{Case, Skill};
use crate::template::Scope;

/// The environment variables that a program needs in order to run. A final `*` matches any ending.
///
/// No other variable of ours reaches it, because any could be another skill's secret.
const INHERITED_VARIABLES: &str = "PATH HOME USER SHELL LANG LC_* TZ TMPDIR DISPLAY XAUTHORITY \
    XDG_* CI NODE_PATH NODE_OPTIONS NODE_EXTRA_CA_CERTS PYTHONPATH VIRTUAL_ENV JAVA_HOME \
    PLAYWRIGHT_* PUPPETEER_* SSL_CERT_* HTTP_PROXY HTTPS_PROXY NO_PROXY http_proxy https_proxy \
    no_proxy SKILLKEEPER_BROWSER";

/// How long to wait for the pipes to close. A process that left the group may still hold them.
const PIPE_TIMEOUT: Duration = Duration::from_secs(2);

/// How to run a skill's command.
pub struct CommandOptions<'a> {
    pub case: &'a Case,

    /// Whether the program is told that it may take irreversible steps.
    pub commit: bool,
}

/// What a program left behind.
struct ProgramOutput {
    /// How it ended, or `None` if it was killed at the timeout.
    status: Option<std::io::Result<ExitStatus>>,

    stdout: String,

    stderr: String,
}

/// Runs the skill's command once, and judges its outputs.
pub async fn run_command(
    run_context: &RunContext,
    skill: &Skill,
    options: CommandOptions<'_>,
) -> Result<AttemptResult, Fault> {
    let mut scope = skill.scope(&run_context.vault, options.case)?;
    let group = ProcessGroup::start()
        .map_err(|error| Diagnostic::new(format!("cannot start sh: {error}")))?;
    let command = build_command(&run_context.vault, skill, &scope, &options)?;
    let output = run_in_group(command, group, skill).await?;

    // Tokens among the outputs are remembered first, so that they are scrubbed from the errors.
    scope.outputs = last_json_object(&output.stdout);
    remember_tokens_in_json("", &scope.outputs.clone().into());
    let error_lines: Vec<String> = scrub(output.stderr)
        .lines()
        .filter(|line| !line.trim().is_empty())
        .tail(MAX_TRACE_LINES)
        .map(String::from)
        .collect();

    let failure = match output.status {
        None => Some(timeout_failure(skill)),
        Some(Err(error)) => return Err(error.into()),
        Some(Ok(status)) if status.success() => {
            let judged = outputs::judge(skill.contract(), options.case, &scope);
            judged.err().map(|fault| Failure::from_fault(skill, &fault))
        }
        Some(Ok(status)) => Some(exit_failure(skill, status, &error_lines)),
    };

    // What a program sends cannot be seen from here, so the worst is assumed.
    let mut result = AttemptResult {
        failure,
        outputs: scope.outputs,
        committed: options.commit,
        may_have_written: true,
        ..AttemptResult::default()
    };
    result.trace.console_errors = error_lines;
    Ok(result)
}

fn build_command(
    vault: &Vault,
    skill: &Skill,
    scope: &Scope,
    options: &CommandOptions<'_>,
) -> Result<Command, Diagnostic> {
    let words = &skill.contract().command;
    let folder = &skill.files.folder;
    let program = if words[0].contains('/') {
        folder.join(&words[0])
    } else {
        PathBuf::from(&words[0])
    };

    let mut command = Command::new(program);
    command
        .args(&words[1..])
        .current_dir(folder)
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .env_clear();

    for (name, value) in std::env::vars_os() {
        if name.to_str().is_some_and(|name| is_inherited(name, vault)) {
            command.env(name, value);
        }
    }
    command.envs(&scope.inputs);
    for (_, name) in skill.secrets() {
        command.env(name.as_str(), vault.secret(name)?.expose());
    }

    let inputs = serde_json::json!(scope.inputs).to_string();
    command
        .env("SKILLKEEPER_INPUTS", inputs)
        .env("SKILLKEEPER_RUN_ID", &scope.run_id)
        .env("SKILLKEEPER_COMMIT", if options.commit { "1" } else { "0" });
    if let Some(site) = Site::for_skill(skill, scope)?.base() {
        command.env("SKILLKEEPER_SITE", site.as_str().trim_end_matches('/'));
    }
    Ok(command)
}

/// Returns whether a variable of ours is passed on. One that holds a secret never is.
fn is_inherited(name: &str, vault: &Vault) -> bool {
    let matches_name = |pattern: &str| match pattern.strip_suffix('*') {
        Some(prefix) => name.starts_with(prefix),
        None => name == pattern,
    };
    INHERITED_VARIABLES.split_whitespace().any(matches_name)
        && vault.secret_names().all(|secret| secret != name)
}

/// Runs a command until it ends or the skill's timeout passes, and then kills its whole group.
async fn run_in_group(
    mut command: Command,
    group: ProcessGroup,
    skill: &Skill,
) -> Result<ProgramOutput, Diagnostic> {
    let mut child = group.spawn(&mut command).map_err(|error| {
        let program = &skill.contract().command[0];
        Diagnostic::new(format!("cannot start `{program}`: {error}")).help(
            "write `command: [PROGRAM, ARGUMENT]`, \
             with a program that is on PATH or in the skill's folder",
        )
    })?;
    let stdout = tokio::spawn(read_tail(child.stdout.take()));
    let stderr = tokio::spawn(read_tail(child.stderr.take()));

    let status = tokio::time::timeout(skill.contract().timeout().0, child.wait()).await;
    drop(group);

    let streams = futures::future::try_join(stdout, stderr);
    let (stdout, stderr) = match tokio::time::timeout(PIPE_TIMEOUT, streams).await {
        Ok(Ok(texts)) => texts,
        _ => Default::default(),
    };
    Ok(ProgramOutput {
        status: status.ok(),
        stdout,
        stderr,
    })
}

/// Reads a stream to its end, and keeps at least as much of its end as an output may take.
async fn read_tail(stream: Option<impl AsyncRead + Unpin>) -> String {
    let Some(mut stream) = stream else {
        return String::new();
    };

    let mut tail = Vec::new();
    while let Ok(count) = stream.read_buf(&mut tail).await
        && count > 0
    {
        if tail.len() > 2 * MAX_OUTPUT_BYTES {
            tail.drain(..MAX_OUTPUT_BYTES);
        }
    }
    String::from_utf8_lossy(&tail).into_owned()
}

/// Returns the last line that is a JSON object. That is how a program gives its outputs.
fn last_json_object(stdout: &str) -> Outputs {
    stdout
        .lines()
        .rev()
        .find_map(|line| serde_json::from_str(line).ok())
        .unwrap_or_default()
}

fn timeout_failure(skill: &Skill) -> Failure {
    let timeout = skill.contract().timeout();
    let message = format!("the command did not end within {timeout}");
    Failure::with_cause(skill, Cause::SiteDown, message)
}

/// Returns the failure of a program that did not succeed. Its exit codes mean what ours do.
fn exit_failure(skill: &Skill, status: ExitStatus, error_lines: &[String]) -> Failure {
    let cause = match status.code() {
        Some(2) => Cause::Config,
        Some(3) => Cause::Drift,
        Some(4) => Cause::Blocked,
        Some(5) => Cause::Browser,
        Some(6) => Cause::Busy,
        _ => Cause::WrongResult,
    };

    let mut message = format!("the command ended with {status}");
    if let Some(line) = error_lines.last() {
        message += &format!(": {}", quoted(line));
    }
    Failure::with_cause(skill, cause, message)
}
