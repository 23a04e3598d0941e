//! The flags that `heal`, `learn` and `optimize` share.

use super::approve::ApproveArgs;
use super::browser::BrowserArgs;
use crate::services::ChangeActions;

#[derive(Clone, Copy, clap::Args)]
pub struct RepairArgs {
    #[command(flatten)]
    pub actions: ChangeActions,

    /// Call no model: repair by search alone
    #[arg(long)]
    pub no_model: bool,

    #[command(flatten)]
    pub approve: ApproveArgs,

    #[command(flatten)]
    pub browser: BrowserArgs,
}
