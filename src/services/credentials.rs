//! Keeps refused credentials from being tried again, by any skill that shares them.
//!
//! When a site refuses a password, it is put on *hold*, as more attempts could lock the account.
//! The hold ends when the secret changes, when it expires, or when a person resumes the skill.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::time::Instant;

use crate::clock::{self, Time};
use crate::health::Hold;
use crate::outcome::{Cause, Run};
use crate::records::Records;
use crate::skills::Skill;
use crate::store::{Batch, Lock, StoreError};
use crate::workspace::Workspace;

/// Checks that share a credential run in parallel for this long after one of them was not refused.
const ACCEPTANCE_LIFETIME: Duration = Duration::from_secs(1);

/// How often a check that waits for its turn looks whether the credential has been accepted.
const LOCK_POLL_INTERVAL: Duration = Duration::from_millis(50);

/// Says whether the credential with a key need not be tried by one run alone.
type AcceptanceTest = fn(&SignInAttempts, &str) -> bool;

/// Manages the holds on credentials, and makes checks that share one take turns.
#[derive(Clone, Copy)]
pub struct Credentials<'a> {
    pub(super) workspace: &'a Workspace,
    pub(super) records: Records<'a>,
    pub(super) attempts: &'a SignInAttempts,
}

/// One secret of a skill, as it is used on the skill's site.
struct Credential {
    /// The id of the hold that would apply to it.
    key: String,

    /// Stands for the secret's present value, so that a hold ends when the value changes.
    fingerprint: String,
}

impl Credentials<'_> {
    /// Waits until a check of the skill may try its credentials.
    ///
    /// The first check of a round goes alone, so that a password which has stopped working is sent
    /// only once.
    pub async fn wait_for_turn(&self, id: &str) -> Result<CredentialsTurn, StoreError> {
        self.wait(id, SignInAttempts::was_just_accepted).await
    }

    /// Waits until a trial of a repair may try the skill's credentials.
    ///
    /// It gets further than the checks that have failed, so only a pass speaks for the password.
    pub async fn wait_for_turn_of_trial(&self, id: &str) -> Result<CredentialsTurn, StoreError> {
        self.wait(id, SignInAttempts::has_just_passed).await
    }

    async fn wait(
        &self,
        id: &str,
        is_accepted: AcceptanceTest,
    ) -> Result<CredentialsTurn, StoreError> {
        let mut keys: Vec<String> = self
            .of(id)
            .into_iter()
            .map(|credential| credential.key)
            .collect();
        // Locks are always taken in one order, so that two checks cannot wait for each other.
        keys.sort();
        keys.dedup();

        let mut locks = Vec::new();
        for key in &keys {
            locks.extend(self.lock_unless_accepted(key, is_accepted).await?);
        }

        Ok(CredentialsTurn {
            attempts: self.attempts.clone(),
            keys,
            sign_in_step: self.workspace.skill(id).map_or(0, first_step_with_secret),
            _locks: locks,
        })
    }

    /// Waits until the credential is locked for us, or another check has had it accepted.
    async fn lock_unless_accepted(
        &self,
        key: &str,
        is_accepted: AcceptanceTest,
    ) -> Result<Option<Lock>, StoreError> {
        let name = format!("credential-{key}");
        let mut lock = None;

        while !is_accepted(self.attempts, key) {
            if lock.is_some() {
                return Ok(lock);
            }
            lock = self.records.lock(&name, LOCK_POLL_INTERVAL).await?;
        }
        Ok(None)
    }

    /// Puts the skill's credentials on hold if the run was refused, and releases them if it passed.
    pub async fn update_holds(&self, run: &Run) -> Result<(), StoreError> {
        if run.cause == Some(Cause::Login) {
            self.hold(&run.skill).await?;
        } else if run.verdict.passed() && self.is_held(&run.skill).await? {
            self.release(&run.skill).await?;
        }
        Ok(())
    }

    /// Puts all of a skill's credentials on hold.
    pub async fn hold(&self, id: &str) -> Result<(), StoreError> {
        let mut batch = Batch::default();
        for Credential { key, fingerprint } in self.of(id) {
            batch.put(
                &key,
                &Hold {
                    fingerprint,
                    since: clock::now(),
                },
            );
        }
        self.records.commit(batch).await
    }

    /// Ends the holds on all of a skill's credentials.
    pub async fn release(&self, id: &str) -> Result<(), StoreError> {
        let mut batch = Batch::default();
        for credential in self.of(id) {
            batch.delete::<Hold>(&credential.key);
        }
        self.records.commit(batch).await
    }

    pub async fn is_held(&self, id: &str) -> Result<bool, StoreError> {
        Ok(self.held_since(id).await?.is_some())
    }

    /// Returns whether the store has any hold. That is quicker than asking about many skills.
    pub async fn has_any_hold(&self) -> Result<bool, StoreError> {
        Ok(!self.records.holds().all().await?.is_empty())
    }

    /// Returns when the site last refused one of the skill's credentials, if that hold still applies.
    pub async fn held_since(&self, id: &str) -> Result<Option<Time>, StoreError> {
        let mut latest = None;
        for credential in self.of(id) {
            if let Some(hold) = self.records.holds().get(&credential.key).await?
                && hold.applies(&credential.fingerprint, clock::now())
            {
                latest = latest.max(Some(hold.since));
            }
        }
        Ok(latest)
    }

    /// Returns the credentials of a skill.
    ///
    /// Each secret gives two, one by its name and one by its value, since two skills may have
    /// different names for one password.
    fn of(&self, id: &str) -> Vec<Credential> {
        let Some(skill) = self.workspace.skill(id) else {
            return Vec::new();
        };
        let mut host = self.workspace.host_of(id);
        if self.workspace.is_preview_deployment {
            host += " preview";
        }

        let mut credentials = Vec::new();
        for (_, name) in skill.secrets() {
            let Ok(secret) = self.workspace.vault.secret(name) else {
                continue;
            };
            let fingerprint = secret.fingerprint();
            credentials.push(Credential {
                key: format!("{host} {}", name.value),
                fingerprint: fingerprint.clone(),
            });
            credentials.push(Credential {
                key: format!("{host} value-{fingerprint}"),
                fingerprint,
            });
        }
        credentials
    }
}

/// Returns the number of the skill's first step that uses a secret, or 0 if none does.
fn first_step_with_secret(skill: &Skill) -> usize {
    for planned in &skill.steps {
        let templates = planned.step.action.templates();
        if templates
            .iter()
            .any(|template| template.secrets().next().is_some())
        {
            return planned.number;
        }
    }
    0
}

/// What the checks of this process have shown about each credential, by the key of its hold.
#[derive(Clone, Default)]
pub struct SignInAttempts(Arc<Mutex<HashMap<String, LastAttempt>>>);

#[derive(Clone, Copy)]
enum LastAttempt {
    Passed(Instant),
    NotRefused(Instant),

    /// The check failed before it signed in.
    NotSent,
}

impl SignInAttempts {
    fn has_just_passed(&self, key: &str) -> bool {
        matches!(self.0.lock().get(key), Some(LastAttempt::Passed(time)) if time.elapsed() < ACCEPTANCE_LIFETIME)
    }

    fn was_just_accepted(&self, key: &str) -> bool {
        match self.0.lock().get(key) {
            Some(LastAttempt::Passed(time) | LastAttempt::NotRefused(time)) => {
                time.elapsed() < ACCEPTANCE_LIFETIME
            }
            Some(LastAttempt::NotSent) | None => false,
        }
    }
}

/// A check's right to try its credentials. Until it ends, checks that share an untried one wait.
pub struct CredentialsTurn {
    attempts: SignInAttempts,
    keys: Vec<String>,

    /// The number of the skill's first step that uses a secret.
    sign_in_step: usize,

    _locks: Vec<Lock>,
}

impl CredentialsTurn {
    /// Lets those who wait go on together, after a trial has passed with the credentials.
    pub fn end_with_pass(self) {
        let mut attempts = self.attempts.0.lock();
        for key in self.keys {
            attempts.insert(key, LastAttempt::Passed(Instant::now()));
        }
    }

    /// Lets the waiting checks go on. If `run` was refused, its hold must already be in the store.
    pub fn end(self, run: &Run) {
        let failed_before_sign_in =
            !run.verdict.passed() && run.step.is_some_and(|step| step < self.sign_in_step);

        let mut attempts = self.attempts.0.lock();
        for key in self.keys {
            let last_was_not_sent = matches!(attempts.get(&key), Some(LastAttempt::NotSent));

            if run.cause == Some(Cause::Login) {
                attempts.remove(&key);
            } else if failed_before_sign_in && !last_was_not_sent {
                // One more check goes alone. If that fails as early, no check can reach the
                // sign-in, and they need not wait for each other.
                attempts.insert(key, LastAttempt::NotSent);
            } else {
                attempts.insert(key, LastAttempt::NotRefused(Instant::now()));
            }
        }
    }
}
