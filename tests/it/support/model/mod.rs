//! A model server that answers from a script, in each provider's wire format.

mod script;
mod server;
mod wire_format;

pub use server::{KEY, Model};
#[allow(unused_imports, reason = "only the tables choose a format")]
pub use wire_format::WireFormat;
