//! `learn`

use super::context::{Context, Exit, name_and_value};
use super::terminal::{FAINT, Line};
use super::workshop::{ChangeFlags, Workshop};
use crate::diagnostic::Diagnostic;
use crate::outcome::{Aim, Cause};
use crate::skills::Sketch;

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  skillkeeper learn shop/find-price --apply\n  \
    skillkeeper learn shop/stock --goal \"Find how many of a product are in stock\" \\\n      \
    --site https://shop.example.com --input product=Anvil --apply"
)]
pub struct Args {
    skill: String,
    /// What the job is. With this the skill is new, and its contract is drafted too
    #[arg(long, value_name = "TEXT", requires = "site")]
    goal: Option<String>,
    #[command(flatten)]
    sketch: SketchFlags,
    #[command(flatten)]
    flags: ChangeFlags,
}

#[derive(clap::Args, Default, PartialEq)]
#[command(next_help_heading = "The job")]
pub struct SketchFlags {
    /// Where the job starts
    #[arg(long, value_name = "URL")]
    site: Option<String>,
    /// A value that the job takes
    #[arg(short, long = "input", value_name = "NAME=VALUE", value_parser = name_and_value)]
    inputs: Vec<(String, String)>,
    /// Text that the last page must show
    #[arg(long, value_name = "TEXT")]
    see: Vec<String>,
    /// An output that must be read
    #[arg(long = "output", value_name = "NAME")]
    outputs: Vec<String>,
    /// A secret that the job may type, by its name
    #[arg(long = "secret", value_name = "NAME", requires = "site")]
    secrets: Vec<String>,
    /// A saved session to start from
    #[arg(long, value_name = "NAME", requires = "site")]
    session: Option<String>,
}

impl SketchFlags {
    pub fn with_goal(self, goal: String) -> Sketch {
        let Self {
            site,
            inputs,
            see,
            outputs,
            secrets,
            session,
        } = self;
        Sketch {
            goal,
            site,
            inputs: inputs.into_iter().collect(),
            secrets,
            session,
            see,
            outputs,
            ..Sketch::default()
        }
    }
}

pub async fn run(
    context: &Context,
    Args {
        skill,
        goal,
        sketch,
        flags,
    }: Args,
) -> Exit {
    let workshop = Workshop::open(context, Aim::Learn, flags).await?;
    let (pipeline, progress) = (&workshop.pipeline, &workshop.progress);
    let has_contract = pipeline
        .workspace
        .skill(&skill)
        .is_some_and(|skill| skill.files.contract_source.is_some());
    let (id, healing) = match goal {
        _ if has_contract && (goal.is_some() || sketch != SketchFlags::default()) => {
            let remedy = format!(
                "write them in skills/{skill}/check.yaml, and run `skillkeeper learn {skill}`"
            );
            return Err(Diagnostic::new(format!(
                "{skill} has a contract, which these options do not change"
            ))
            .help(remedy)
            .into());
        }
        Some(goal) => (
            skill.as_str(),
            pipeline
                .create(&skill, &sketch.with_goal(goal), progress)
                .await?,
        ),
        None if sketch != SketchFlags::default() => {
            return Err(Diagnostic::new("these options describe a new skill")
                .help("give --goal too")
                .into());
        }
        None => {
            let id = pipeline
                .workspace
                .id(&skill)
                .map_err(|error| error.help("for a new skill, give --goal and --site"))?;
            (id, pipeline.learn(id, progress).await?)
        }
    };
    workshop.close(id, &healing, None).await?;
    if healing.result.repair().is_some()
        && pipeline
            .workspace
            .skill(id)
            .is_some_and(|skill| skill.contract().draft)
    {
        Line::new(
            FAINT,
            format_args!(
                "It is a draft until you delete `draft: true` from skills/{id}/check.yaml."
            ),
        )
        .aside();
    }
    Ok(if healing.result.repair().is_some() {
        0
    } else {
        healing.cause.unwrap_or(Cause::WrongResult).exit_code()
    })
}
