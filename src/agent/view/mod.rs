//! The page as the doer sees it: an outline of limited size, with a ref for each element.

mod outline;
mod page_view;

pub(super) use outline::MAX_SNAPSHOT_CHARS;
pub(super) use page_view::{PageView, StaleRef};
