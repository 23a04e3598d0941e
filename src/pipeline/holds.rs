//! Keeps the daemon from trying refused credentials again, in any skill that shares them.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tokio::time::Instant;

use super::Pipeline;
use crate::clock::{self, Time};
use crate::health::Hold;
use crate::outcome::{Cause, Run};
use crate::runner::Site;
use crate::skills::{Planned, Skill};
use crate::store::{Batch, Lock, StoreError};

/// Checks that share credentials run side by side for this long after one of them was not refused.
const ACCEPTANCE_LASTS: Duration = Duration::from_secs(1);
const LOCK_POLL: Duration = Duration::from_millis(50);

/// What the checks of this process have shown of each credential, by the key of its hold.
#[derive(Clone, Default)]
pub struct AcceptedCredentials(Arc<Mutex<HashMap<String, LastTry>>>);

#[derive(Clone, Copy)]
enum LastTry {
    NotRefused(Instant),
    /// The check broke before it signed in.
    NotSent,
}

/// A check's right to try its credentials. While it is kept, checks that share an unproven one wait.
pub struct CredentialsTurn {
    accepted: AcceptedCredentials,
    keys: Vec<String>,
    /// The number of the skill's first step that uses a secret.
    sign_in_step: usize,
    _locks: Vec<Lock>,
}

impl AcceptedCredentials {
    fn has(&self, key: &str) -> bool {
        matches!(self.tries().get(key), Some(LastTry::NotRefused(time)) if time.elapsed() < ACCEPTANCE_LASTS)
    }

    fn tries(&self) -> MutexGuard<'_, HashMap<String, LastTry>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl CredentialsTurn {
    /// Lets the waiting checks go on. If `run` was refused, its hold must be in the store by now.
    pub fn end(self, run: &Run) {
        let broke_early =
            !run.verdict.passed() && run.step.is_some_and(|step| step < self.sign_in_step);
        let mut tries = self.accepted.tries();
        for key in self.keys {
            if run.cause == Some(Cause::Login) {
                tries.remove(&key);
            } else if broke_early && !matches!(tries.get(&key), Some(LastTry::NotSent)) {
                // One more check goes alone. If that breaks early too, the way to the sign-in is broken for all.
                tries.insert(key, LastTry::NotSent);
            } else {
                tries.insert(key, LastTry::NotRefused(Instant::now()));
            }
        }
    }
}

impl Pipeline {
    /// Empty if the skill's site cannot be worked out.
    pub fn host_of(&self, id: &str) -> String {
        let site = self.workspace.skill(id).and_then(|skill| {
            Site::of(
                skill,
                &skill
                    .scope(&self.run_context.vault, &skill.contract().every_case()[0])
                    .ok()?,
            )
            .ok()
        });
        site.and_then(|site| site.hosts().first().cloned())
            .unwrap_or_default()
    }

    /// The key of each hold that would apply to a skill, with the stamp of that secret as it is now.
    ///
    /// A secret has one by its name and one by its value, since two skills may have two names for one password.
    fn credentials(&self, skill: &Skill) -> Vec<(String, String)> {
        let host = self.host_of(skill.id());
        let mut credentials = Vec::new();
        for (_, name) in skill.secrets() {
            if let Ok(secret) = self.run_context.vault.secret(name) {
                let stamp = secret.stamp();
                credentials.push((format!("{host} {}", name.value), stamp.clone()));
                credentials.push((format!("{host} value-{stamp}"), stamp));
            }
        }
        credentials
    }

    /// Waits until a check of the skill may try its credentials.
    ///
    /// The first check of a round goes alone, so that a password which has stopped working is sent once.
    pub async fn wait_for_credentials(&self, id: &str) -> Result<CredentialsTurn, StoreError> {
        let credentials = self
            .workspace
            .skill(id)
            .map(|skill| self.credentials(skill))
            .unwrap_or_default();
        let mut keys: Vec<String> = credentials.into_iter().map(|(key, _)| key).collect();
        // One order everywhere, so that two checks cannot wait for each other.
        keys.sort();
        keys.dedup();

        let mut locks = Vec::new();
        for key in &keys {
            while !self.accepted_credentials.has(key) {
                if let Some(lock) = self
                    .store
                    .lock(&format!("credential-{key}"), LOCK_POLL)
                    .await?
                {
                    if !self.accepted_credentials.has(key) {
                        locks.push(lock);
                    }
                    break;
                }
            }
        }
        let uses_a_secret = |planned: &&Planned| {
            planned
                .step
                .action
                .templates()
                .iter()
                .any(|template| template.secrets().next().is_some())
        };
        let sign_in = self
            .workspace
            .skill(id)
            .and_then(|skill| skill.steps.iter().find(uses_a_secret));
        let sign_in_step = sign_in.map_or(0, |planned| planned.number);
        Ok(CredentialsTurn {
            accepted: self.accepted_credentials.clone(),
            keys,
            sign_in_step,
            _locks: locks,
        })
    }

    pub(super) async fn update_holds(&self, run: &Run) -> Result<(), StoreError> {
        let Some(skill) = self.workspace.skill(&run.skill) else {
            return Ok(());
        };
        if run.cause == Some(Cause::Login) {
            let mut batch = Batch::default();
            self.credentials(skill)
                .into_iter()
                .for_each(|(key, stamp)| {
                    batch.put(
                        &key,
                        &Hold {
                            stamp,
                            since: clock::now(),
                        },
                    )
                });
            self.store.commit(batch).await?;
        } else if run.verdict.passed() && self.is_held(skill.id()).await? {
            self.release(skill).await?;
        }
        Ok(())
    }

    pub async fn is_held(&self, id: &str) -> Result<bool, StoreError> {
        Ok(self.held_since(id).await?.is_some())
    }

    /// When the site last refused one of the skill's credentials, if that still holds the skill.
    pub(super) async fn held_since(&self, id: &str) -> Result<Option<Time>, StoreError> {
        let mut latest = None;
        for (key, stamp) in self
            .workspace
            .skill(id)
            .map(|skill| self.credentials(skill))
            .unwrap_or_default()
        {
            if let Some(hold) = self.store.value::<Hold>(&key).await?
                && hold.applies(&stamp, clock::now())
            {
                latest = latest.max(Some(hold.since));
            }
        }
        Ok(latest)
    }

    pub(super) async fn release(&self, skill: &Skill) -> Result<(), StoreError> {
        let mut batch = Batch::default();
        self.credentials(skill)
            .iter()
            .for_each(|(key, _)| batch.delete::<Hold>(key));
        self.store.commit(batch).await
    }
}
