//! The arguments that several commands take.

mod approve;
mod browser;
mod contract_draft;
mod input;
mod repair_args;
mod selection;

pub use approve::ApproveArgs;
pub use browser::BrowserArgs;
pub use contract_draft::ContractDraftArgs;
pub use input::parse_input;
pub use repair_args::RepairArgs;
pub use selection::SelectionArgs;
