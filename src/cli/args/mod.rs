//! The arguments that several commands take.

mod approve;
mod browser;
mod input;
mod repair_args;
mod contract_draft;

pub use approve::ApproveArgs;
pub use browser::BrowserArgs;
pub use input::parse_input;
pub use repair_args::RepairArgs;
pub use contract_draft::ContractDraftArgs;
