//! Keeps the daemon from trying refused credentials again, in any skill that shares them.

use super::Pipeline;
use crate::clock;
use crate::health::Hold;
use crate::outcome::{Cause, Run};
use crate::runner::Site;
use crate::skills::Skill;
use crate::store::{Batch, StoreError};

impl Pipeline {
    /// Empty if the skill's site cannot be worked out.
    pub fn host_of(&self, id: &str) -> String {
        let site = self.workspace.skill(id).and_then(|skill| {
            Site::of(skill, &skill.scope(&self.rig.vault, &skill.contract().every_case()[0]).ok()?).ok()
        });
        site.and_then(|site| site.hosts().first().cloned()).unwrap_or_default()
    }

    /// The key of each hold that would apply to a skill, with the stamp of that secret as it is now.
    fn credentials(&self, skill: &Skill) -> Vec<(String, String)> {
        let stamped = |name: &str| {
            Some((format!("{} {name}", self.host_of(skill.id())), self.rig.vault.secret(name).ok()?.stamp()))
        };
        skill.secrets().filter_map(|(_, name)| stamped(name)).collect()
    }

    pub(super) async fn update_holds(&self, run: &Run) -> Result<(), StoreError> {
        let Some(skill) = self.workspace.skill(&run.skill) else { return Ok(()) };
        if run.cause == Some(Cause::Login) {
            let mut batch = Batch::default();
            self.credentials(skill)
                .into_iter()
                .for_each(|(key, stamp)| batch.put(&key, &Hold { stamp, since: run.started_at }));
            self.store.commit(batch).await?;
        } else if run.verdict.passed() && self.is_held(skill.id()).await? {
            self.release(skill).await?;
        }
        Ok(())
    }

    pub async fn is_held(&self, id: &str) -> Result<bool, StoreError> {
        for (key, stamp) in self.workspace.skill(id).map(|skill| self.credentials(skill)).unwrap_or_default()
        {
            if self.store.value::<Hold>(&key).await?.is_some_and(|hold| hold.applies(&stamp, clock::now())) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    pub(super) async fn release(&self, skill: &Skill) -> Result<(), StoreError> {
        let mut batch = Batch::default();
        self.credentials(skill).iter().for_each(|(key, _)| batch.delete::<Hold>(key));
        self.store.commit(batch).await
    }
}
