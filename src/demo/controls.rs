//! The buttons that the demo adds to the dashboard, to break the shop and to merge a repair.

use std::sync::Arc;

use super::shop::Shop;
use crate::clock;
use crate::diagnostic::Diagnostic;
use crate::outcome::Repair;
use crate::services::{ServiceError, Services};
use crate::web::{DemoButton, DemoControls};

// The names by which the dashboard asks for each action.
const REDESIGN: &str = "redesign";
const OUTAGE: &str = "outage";
const MERGE: &str = "merge";

pub struct ShopControls {
    shop: Arc<Shop>,
}

impl ShopControls {
    pub fn new(shop: Arc<Shop>) -> Self {
        Self { shop }
    }
}

#[async_trait::async_trait]
impl DemoControls for ShopControls {
    fn site_url(&self) -> &str {
        &self.shop.url
    }

    async fn buttons(&self, services: &Services) -> Result<Vec<DemoButton>, ServiceError> {
        let outage_label = if self.shop.is_down() {
            "Bring the shop back"
        } else {
            "Take the shop down"
        };
        let mut buttons = vec![
            DemoButton {
                name: REDESIGN,
                label: "Redesign the shop",
            },
            DemoButton {
                name: OUTAGE,
                label: outage_label,
            },
        ];

        if !mergeable_repairs(services).await?.is_empty() {
            buttons.push(DemoButton {
                name: MERGE,
                label: "Merge the repair",
            });
        }
        Ok(buttons)
    }

    async fn press(&self, name: &str, services: &Services) -> Result<(), ServiceError> {
        match name {
            REDESIGN => self.shop.toggle_redesign(),
            OUTAGE => self.shop.toggle_outage(),
            MERGE => {
                for repair in mergeable_repairs(services).await? {
                    repair.apply(&services.workspace().root)?;
                }
            }
            _ => return Err(Diagnostic::new(format!("there is no lever `{name}`")).into()),
        }
        Ok(())
    }
}

/// Returns the proposed repairs that still apply to the files.
async fn mergeable_repairs(services: &Services) -> Result<Vec<Repair>, ServiceError> {
    let incidents = services.records().incidents();
    let mut repairs = Vec::new();

    for status in services.status().all(clock::now()).await? {
        if status.proposal.is_some()
            && let Some(incident) = incidents.open_for(&status.skill).await?
            && let Some(repair) = incident.value.repair()
            && repair.still_applies(&services.workspace().root)
        {
            repairs.push(repair.clone());
        }
    }
    Ok(repairs)
}
