//! The whole loop on a bundled shop, through the same pipeline as `serve`.

mod levers;
mod shop;
mod tour;

pub use levers::Levers;
pub use shop::Shop;
pub use tour::{Scene, tour};
