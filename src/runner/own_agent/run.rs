//! One run of the agent on one case, and its verdict.

use std::time::Duration;

use tokio::process::Command;

use super::prompt::write_prompt;
use super::scratch::Scratch;
use super::transcript::{AgentStop, Entry, Transcript};
use super::{claude_code, codex};
use crate::diagnostic::{Diagnostic, quoted};
use crate::outcome::Cause;
use crate::process::{Environment, Program, ProgramOutput};
use crate::runner::assertions::contract::ContractTally;
use crate::runner::assertions::outputs;
use crate::runner::decay::GuideUse;
use crate::runner::fault::Fault;
use crate::runner::http::client::{http_client, parse_proxy};
use crate::runner::programs::printed::{last_lines, outputs_in};
use crate::runner::programs::start::program_environment;
use crate::runner::run_context::RunContext;
use crate::runner::site::Site;
use crate::runner::triage::failure::Failure;
use crate::runner::triage::network::find_network_problem;
use crate::skills::{Case, GuideTexts, OwnAgent, Skill, TranscriptFormat};
use crate::template::Scope;

const PROBE_TIMEOUT: Duration = Duration::from_secs(10);

/// What an agent is to do.
pub struct AgentJob<'a> {
    pub agent: &'a OwnAgent,
    pub skill: &'a Skill,
    pub case: &'a Case,

    /// The texts to give the agent, which a repair may have changed.
    pub texts: GuideTexts<'a>,

    /// Whether the agent may take irreversible steps.
    pub commit: bool,
}

/// A finished run of an agent.
pub struct AgentRun {
    pub failure: Option<Failure>,
    pub tally: ContractTally,

    /// The case's values, with the agent's outputs.
    pub scope: Scope,

    pub site: Site,
    pub transcript: Transcript,
    pub guide_use: GuideUse,
}

/// Runs the agent once, and judges its answer. An error means that it could not be started.
pub async fn run_agent(run_context: &RunContext, job: AgentJob<'_>) -> Result<AgentRun, Fault> {
    let skill = job.skill;
    let contract = skill.contract();
    let mut scope = skill.scope(&run_context.vault, job.case)?;
    let site = Site::for_skill(skill, &scope)?;

    let output = run_program(run_context, &job, &scope, &site).await?;
    let mut transcript = match job.agent.settings.format {
        TranscriptFormat::Text => Transcript::from_text(&output.stdout),
        TranscriptFormat::ClaudeCode => claude_code::read_transcript(&output.stdout),
        TranscriptFormat::Codex => codex::read_transcript(&output.stdout),
    };
    if !output.stderr.trim().is_empty() {
        let errors = format!("--- stderr ---\n{}", output.stderr);
        transcript.entries.push(Entry::Said(errors));
    }
    scope.outputs = outputs_in(&transcript.answer);

    let mut failure = failure_of_program(skill, &output, &transcript, job.agent.settings.format);
    if failure.is_none()
        && let Err(fault) = outputs::judge(contract, job.case, &scope)
    {
        failure = Some(Failure::from_fault(skill, &fault));
    }
    if failure
        .as_ref()
        .is_some_and(|failure| failure.cause.is_repairable())
        && let Some(outage) = find_outage(run_context, skill, &scope, &site).await
    {
        failure = Some(outage);
    }

    let met = job.case.expect.iter();
    let tally = ContractTally {
        met: met
            .map(|expectation| outputs::check_expectation(expectation, &scope).is_ok())
            .collect(),
        forbidden: outputs::forbidden_matches(contract, &scope)?.len(),
    };
    Ok(AgentRun {
        failure,
        tally,
        scope,
        site,
        guide_use: GuideUse {
            spend: transcript.spend.clone(),
            dead: transcript.dead_names(job.texts),
            alive: job.texts.live_addresses(&transcript.visits()),
        },
        transcript,
    })
}

async fn run_program(
    run_context: &RunContext,
    job: &AgentJob<'_>,
    scope: &Scope,
    site: &Site,
) -> Result<ProgramOutput, Diagnostic> {
    let scratch = Scratch::new(job.skill, job.texts)?;
    let skill_folder = scratch.skill_folder();
    let prompt = write_prompt(job.skill, scope, site, &skill_folder, job.commit);

    let mut command = Command::new(&job.agent.program);
    command
        .args(job.agent.arguments(&prompt))
        .current_dir(scratch.path())
        .env_clear()
        .envs(environment(run_context, job, scope)?)
        .env("SKILLKEEPER_SKILL_DIR", skill_folder);

    let mut program = Program::start(command).map_err(|error| {
        let program = job.agent.program.display();
        Diagnostic::new(format!("cannot start the agent `{program}`: {error}"))
            .help("install it on PATH, or give its path in `agent.command`")
    })?;

    // A program that is still running shows in its output, which then has no status.
    let _ = tokio::time::timeout(job.skill.contract().timeout().0, program.wait()).await;
    Ok(program.finish().await)
}

fn environment(
    run_context: &RunContext,
    job: &AgentJob<'_>,
    scope: &Scope,
) -> Result<Environment, Diagnostic> {
    let mut environment = program_environment(&run_context.vault, job.skill, scope, job.commit)?;
    for (name, template) in &job.agent.settings.env {
        environment.insert(name.clone(), scope.text(template)?.into());
    }
    Ok(environment)
}

/// Returns the failure of an agent that gave no answer.
///
/// One that runs out of time or turns has lost its way. One that breaks down, as it does when it is
/// not signed in, says nothing about the site.
fn failure_of_program(
    skill: &Skill,
    output: &ProgramOutput,
    transcript: &Transcript,
    format: TranscriptFormat,
) -> Option<Failure> {
    let failure = |cause, message| Some(Failure::with_cause(skill, cause, message));

    match (&transcript.stop, output.status) {
        (Some(AgentStop::OverLimit), _) => failure(
            Cause::Drift,
            "the agent reached its limit of turns or money".to_owned(),
        ),
        (Some(AgentStop::Error(reason)), _) => failure(
            Cause::Offline,
            format!("the agent failed: {}", quoted(reason)),
        ),
        (None, None) => {
            let timeout = skill.contract().timeout();
            let message = format!("the agent did not end within the `timeout` of {timeout}");

            // Plain text may come only at the end, but events show whether the model has answered at all.
            let has_begun = format == TranscriptFormat::Text
                || !transcript.answer.is_empty()
                || transcript
                    .entries
                    .iter()
                    .any(|entry| matches!(entry, Entry::ToolCall { .. }));
            failure(
                if has_begun {
                    Cause::Drift
                } else {
                    Cause::Offline
                },
                message,
            )
        }
        (None, Some(status)) if !status.success() => {
            let printed = format!("{}\n{}", output.stdout, output.stderr);
            let last_line = last_lines(&printed, 1).concat();
            failure(
                Cause::Offline,
                format!("the agent ended with {status}: {}", quoted(&last_line)),
            )
        }
        (None, Some(_)) => None,
    }
}

/// Asks for the site's front page, because an agent's own requests cannot be seen from here.
async fn find_outage(
    run_context: &RunContext,
    skill: &Skill,
    scope: &Scope,
    site: &Site,
) -> Option<Failure> {
    // Such a site refuses anybody who has no certificate.
    if skill.contract().client_certificate.is_some() {
        return None;
    }
    let proxy = match &skill.contract().proxy {
        Some(template) => Some(parse_proxy(template, scope).ok()?),
        None => run_context.proxy.clone(),
    };
    let proxy = proxy.as_ref();

    let request = http_client(run_context, proxy)
        .ok()?
        .get(site.base()?.clone());
    let problem = match request.timeout(PROBE_TIMEOUT).send().await {
        Ok(response) if !response.status().is_server_error() => return None,
        Ok(response) => format!("answers {}", response.status()),
        Err(_) => "does not answer".to_owned(),
    };

    if let Some(own_problem) = find_network_problem(run_context, proxy).await {
        return Some(Failure::with_cause(skill, Cause::Offline, own_problem));
    }
    let message = format!(
        "the agent could not do the job, and {} {problem}",
        site.authority()
    );
    Some(Failure::with_cause(skill, Cause::SiteDown, message))
}
