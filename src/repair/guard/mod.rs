//! Keeps a trial from doing harm on a live site.
//!
//! The guard judges each step's element before the step is taken. It then holds each request and
//! WebSocket message that follows, and releases a write only if it recognises it.
//!
//! | Part | Decides |
//! |---|---|
//! | `context` | Which old step a step is held to |
//! | `elements` | Whether a step may be taken on an element |
//! | `dialogs` | Whether a new question may be answered with yes |
//! | `defaults` | Which new defaults of a form may be sent |
//! | `writes`, `reads` | Whether a request may leave |
//! | `gate` | Nothing: it asks the others, and remembers what they refused |

mod context;
mod defaults;
mod dialogs;
mod elements;
mod gate;
mod reads;
mod refusal;
mod vetoes;
mod writes;

pub use context::{Departure, GuardContext};
pub use dialogs::check_question;
pub use elements::{Typing, check_element, is_same_control};
pub use gate::{Guard, Intent};
pub use refusal::{BlockedRequest, Refusal, RequestRefusal};
pub use vetoes::dangers_of;
pub use writes::is_same_parameter;
