//! The demo: a check, a failure and a repair on a bundled shop, by the same services as `serve`.

mod controls;
mod shop;
mod walkthrough;

pub use controls::ShopControls;
pub use shop::Shop;
pub use walkthrough::{DemoEvent, Ending, run_walkthrough};
