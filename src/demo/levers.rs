//! What a visitor of the dashboard can do to the shop.

use std::sync::Arc;

use super::Shop;
use crate::clock;
use crate::diagnostic::Diagnostic;
use crate::outcome::Repair;
use crate::pipeline::{Error, Pipeline};
use crate::web::{Lever, Stage};

pub struct Levers(pub Arc<Shop>);

#[async_trait::async_trait]
impl Stage for Levers {
    fn address(&self) -> &str {
        &self.0.url
    }

    async fn levers(&self, pipeline: &Pipeline) -> Result<Vec<Lever>, Error> {
        let outage = if self.0.is_closed() {
            "Bring the shop back"
        } else {
            "Take the shop down"
        };
        let merge = (!ready(pipeline).await?.is_empty()).then_some(Lever {
            name: "merge",
            label: "Merge the repair",
        });
        let always = [
            Lever {
                name: "redesign",
                label: "Redesign the shop",
            },
            Lever {
                name: "outage",
                label: outage,
            },
        ];
        Ok(always.into_iter().chain(merge).collect())
    }

    async fn pull(&self, lever: &str, pipeline: &Pipeline) -> Result<(), Error> {
        match lever {
            "redesign" => self.0.redesign(),
            "outage" => self.0.close_or_open(),
            "merge" => ready(pipeline)
                .await?
                .iter()
                .try_for_each(|repair| repair.apply(&pipeline.workspace.root))?,
            _ => return Err(Diagnostic::new(format!("there is no lever `{lever}`")).into()),
        }
        Ok(())
    }
}

async fn ready(pipeline: &Pipeline) -> Result<Vec<Repair>, Error> {
    let mut repairs = Vec::new();
    for status in pipeline
        .status(clock::now())
        .await?
        .iter()
        .filter(|status| status.proposal.is_some())
    {
        let incident = pipeline.incident_of(&status.skill).await?;
        repairs.extend(
            incident
                .and_then(|incident| incident.value.repair().cloned())
                .filter(|repair| repair.fits(&pipeline.workspace.root)),
        );
    }
    Ok(repairs)
}
