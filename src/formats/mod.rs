//! The file formats that skillkeeper imports, exports and repairs.

pub mod export;
pub mod import;
pub mod playwright;
pub mod route;
