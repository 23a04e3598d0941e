//! What the generator needs from a running route.

use crate::browser::ElementHandle;
use crate::locator::syntax::Target;
use crate::template::Scope;

/// Tries targets on a live page.
#[async_trait::async_trait]
pub trait Finder: Sync {
    /// Returns the values that the templates in a target stand for.
    fn scope(&self) -> &Scope;

    /// Returns the elements that `target` matches now, or `None` if the page could not be searched.
    async fn find(&self, target: &Target) -> Option<Vec<ElementHandle>>;
}
