//! Opens a proposal for each proven change, and withdraws those that are no longer wanted.
//!
//! A proposal is a pull request, or a patch file when GitHub is not set up.
//!
//! | Part | Job |
//! |---|---|
//! | `service` | The entry points, and the call that publishes |
//! | `repairs` | Gives the incidents that share a fix one proposal, and withdraws it |
//! | `contents` | Puts together what that proposal holds |
//! | `improvements` | Proposes the changes that belong to no incident |
//! | `follow_up` | Finds out what people have done with a proposal |

mod contents;
mod follow_up;
mod improvements;
mod repairs;
mod service;

pub use service::{ChangeActions, Proposals};
