//! The site now asks for things in another order.

use super::{Amendment, Edit, Scene};
use crate::browser::Unready;
use crate::locator::similarity::path_of;
use crate::repair::draft::{Change, Link};
use crate::runner::Fault;

pub struct Reorder;

#[async_trait::async_trait]
impl Edit for Reorder {
    async fn suggest(&self, scene: &Scene<'_>) -> Option<Vec<Amendment>> {
        let is_unready = matches!(
            scene.fault(),
            Some(Fault::Unready(Unready::Disabled | Unready::NoOption { .. }))
        );
        let (before, _) = scene
            .stuck()
            .filter(|_| (scene.is_gone() || is_unready) && scene.misfired().is_none())?;
        let page_of = |link: &Link| {
            scene
                .trial
                .memory
                .of_step(link.origin)
                .map(|old| path_of(&old.page))
        };
        let stuck_page = page_of(&scene.links[scene.at])?;
        let later: Vec<&Link> = scene.links[scene.at + 1..]
            .iter()
            .take_while(|link| !link.step().irreversible)
            .collect();
        let moves = |links: &[&Link]| {
            links
                .iter()
                .filter_map(|link| {
                    Some(Change::Move {
                        step: link.origin?,
                        before,
                    })
                })
                .collect::<Vec<_>>()
        };
        let mut amendments = Vec::new();
        // The steps of one page move together, and only a field shows that this is their page: links are everywhere.
        for group in later.chunk_by(|a, b| page_of(a) == page_of(b)) {
            let Some(field) = group
                .iter()
                .find(|link| link.step().action.value().is_some())
            else {
                continue;
            };
            if scene.holds(field).await.is_none() {
                continue;
            }
            let why = format!(
                "`{}` now comes before `{}`.",
                field.step(),
                scene.links[scene.at].step()
            );
            amendments.push(match page_of(field) == Some(stuck_page) {
                // On one page, a field may now depend on a choice that used to come after it.
                true => Amendment::new(2.8, why, moves(&[field])),
                false => Amendment::new(1.3, why, moves(group)),
            });
        }
        Some(amendments)
    }
}
