//! What the commands print, and the little that they read from the terminal.

pub mod junit;
pub mod keyboard;
pub mod progress;
pub mod repairs;
pub mod runs;
pub mod table;
pub mod terminal;
pub mod values;
