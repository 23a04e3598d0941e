//! The buttons that the demo adds to the top of every page.

use serde::Serialize;

use crate::services::{ServiceError, Services};

/// Lets a visitor of the dashboard break the demo's site, and merge the repair.
#[async_trait::async_trait]
pub trait DemoControls: Send + Sync {
    /// Returns the URL of the site that the buttons change.
    fn site_url(&self) -> &str;

    /// Returns the buttons to show at this moment.
    async fn buttons(&self, services: &Services) -> Result<Vec<DemoButton>, ServiceError>;

    /// Does what the button with this name stands for.
    async fn press(&self, name: &str, services: &Services) -> Result<(), ServiceError>;
}

/// One button of the demo.
#[derive(Serialize)]
pub struct DemoButton {
    /// The button posts to `/demo/{name}`.
    pub name: &'static str,

    pub label: &'static str,
}
