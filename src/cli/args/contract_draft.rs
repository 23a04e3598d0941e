//! The flags that describe a job to a model, for `learn` and `ask`.

use super::input::parse_input;
use crate::skills::ContractDraft;

#[derive(clap::Args, Default, PartialEq)]
#[command(next_help_heading = "The job")]
pub struct ContractDraftArgs {
    /// Where the job starts
    #[arg(long, value_name = "URL")]
    site: Option<String>,

    /// A value that the job takes
    #[arg(short, long = "input", value_name = "NAME=VALUE", value_parser = parse_input)]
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

impl ContractDraftArgs {
    /// Returns whether none of these flags was given.
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    pub fn into_draft(self, goal: String) -> ContractDraft {
        ContractDraft {
            goal,
            site: self.site,
            inputs: self.inputs.into_iter().collect(),
            secrets: self.secrets,
            session: self.session,
            see: self.see,
            outputs: self.outputs,
            ..ContractDraft::default()
        }
    }
}
