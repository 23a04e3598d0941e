//! Imports a recording from Chrome DevTools Recorder.

mod convert;
mod recording;
mod selector;

pub use convert::import;
pub use recording::is_recording;
