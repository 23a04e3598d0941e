//! A request as a repair compares it: where it goes, and what each of its values is.
//!
//! Two requests to one address can be different actions. The constants that they carry, such as
//! `do=archive` or a record's id, tell them apart. Tokens, times and the route's own values do not.

mod builder;
mod decode;
mod parameter;
mod request;

pub use builder::{RunValues, SignatureBuilder};
pub use decode::is_graphql_query;
pub use parameter::{Parameter, ValueKind};
pub use request::{Sender, Signature};
