//! Sessions: the cookies and local storage that are kept between runs.
//!
//! With a key, sessions are encrypted in the store. Without one, they are files that only their
//! owner can read.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;
use std::{fs, io};

use serde::{Deserialize, Serialize};

use super::cipher::SessionCipher;
use crate::browser::StorageState;
use crate::clock::{self, Time};
use crate::diagnostic::Diagnostic;
use crate::runner::fault::Fault;
use crate::skills::is_session_name;
use crate::store::{Record, StateDir, Store, StoreError, write_private};

/// How long a save waits for another run that is saving the same session.
const LOCK_TIMEOUT: Duration = Duration::from_secs(10);

/// The folder of the session files, in the state folder.
const FOLDER: &str = "sessions";

const BYTE_ORDER_MARK: char = '\u{feff}';

/// Loads and saves a workspace's sessions.
pub struct Sessions<'a> {
    pub state: &'a StateDir,

    pub store: &'a Store,

    pub cipher: Option<&'a SessionCipher>,
}

/// A session as the store holds it.
#[derive(Serialize, Deserialize)]
pub struct EncryptedSession {
    saved_at: Time,
    content: String,
}

impl Record for EncryptedSession {
    const KIND: &'static str = "session";
}

impl Sessions<'_> {
    /// Parses a storage state. `source_name` says where it came from, for the error.
    pub fn parse(json: &str, source_name: &str) -> Result<StorageState, Diagnostic> {
        serde_json::from_str(json.trim_start_matches(BYTE_ORDER_MARK)).map_err(|error| {
            // The parser's own message may quote a cookie.
            let line = error.line();
            Diagnostic::new(format!("{source_name}:{line}: this is not a storage state")).help(
                "it is JSON with `cookies` and `origins`, as Playwright's `storageState` writes it",
            )
        })
    }

    /// Loads a session. If it is both in the store and in a file, the newer one is used.
    pub async fn load(&self, name: &str) -> Result<Option<StorageState>, Fault> {
        let path = self.path(name)?;
        if let Some(cipher) = self.checked_cipher()?
            && let Some(stored) = self.store.value::<EncryptedSession>(name).await?
            && !self.has_file_newer_than(name, stored.saved_at)
        {
            return Ok(Some(decrypt_session(cipher, name, &stored)?));
        }

        match fs::read_to_string(&path) {
            Ok(json) => Ok(Some(Self::parse(&json, &path.to_string_lossy())?)),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            Err(error) => Err(file_error(error).into()),
        }
    }

    /// Replaces a session. Once it is in the store, any file of it is removed.
    pub async fn save(&self, name: &str, state: &StorageState) -> Result<(), Fault> {
        let path = self.path(name)?;
        let json = serde_json::to_vec_pretty(state).expect("a storage state is JSON");
        let Some(cipher) = self.checked_cipher()? else {
            write_private(&path, &json).map_err(file_error)?;
            return Ok(());
        };

        let encrypted = EncryptedSession {
            saved_at: clock::now(),
            content: cipher.encrypt(name, json),
        };
        self.store.put(name, &encrypted).await?;
        let _ = fs::remove_file(path);
        Ok(())
    }

    /// Saves only what changed from `before` to `after`, as another run may have saved meanwhile.
    pub async fn save_changes(
        &self,
        name: &str,
        before: &StorageState,
        after: &StorageState,
    ) -> Result<(), Fault> {
        let _lock = self
            .store
            .lock(&format!("session-{name}"), LOCK_TIMEOUT)
            .await?
            .ok_or(StoreError::Busy)?;

        let mut state = self.load(name).await?.unwrap_or_default();
        state.merge_changes(before, after);
        self.save(name, &state).await
    }

    /// Deletes a session, and returns whether it existed.
    pub async fn delete(&self, name: &str) -> Result<bool, Fault> {
        let path = self.path(name)?;
        let existed = self.list().await?.contains_key(name);

        self.store
            .update::<EncryptedSession>(name, |_| None)
            .await?;
        if path.exists() {
            fs::remove_file(path).map_err(file_error)?;
        }
        Ok(existed)
    }

    /// Returns the name of each session, and when it was last saved.
    pub async fn list(&self) -> Result<BTreeMap<String, Time>, Fault> {
        let stored_sessions = self.store.all::<EncryptedSession>().await?;

        let mut sessions = BTreeMap::from_iter(self.files());
        for stored in stored_sessions {
            sessions.insert(stored.id, stored.value.saved_at);
        }
        Ok(sessions)
    }

    /// Moves the session files into the store, if there is a key. Returns how many files are left.
    pub async fn move_files_to_store(&self) -> Result<usize, Fault> {
        if self.cipher.is_some() {
            for (name, _) in self.files() {
                let state = self.load(&name).await?.unwrap_or_default();
                self.save(&name, &state).await?;
            }
        }
        Ok(self.files().len())
    }

    /// Returns the cipher, if there is a key.
    ///
    /// Fails if a shared store has no key, because a file would be on one machine alone.
    pub fn checked_cipher(&self) -> Result<Option<&SessionCipher>, Diagnostic> {
        if self.cipher.is_none() && self.store.postgres().is_some() {
            return Err(
                Diagnostic::new("sessions are encrypted in PostgreSQL, and no key is set")
                    .help(r#"add `session_key: "{{ secret.SESSION_KEY }}"` to skillkeeper.yaml"#),
            );
        }
        Ok(self.cipher)
    }

    fn has_file_newer_than(&self, name: &str, time: Time) -> bool {
        self.files()
            .iter()
            .any(|(file, modified)| file == name && *modified > time)
    }

    /// Returns the name of each session that is a file, and when the file was modified.
    fn files(&self) -> Vec<(String, Time)> {
        let Ok(entries) = fs::read_dir(
            self.state
                .path()
                .join(self.store.name_in_environment(FOLDER)),
        ) else {
            return Vec::new();
        };
        entries.flatten().filter_map(name_and_time).collect()
    }

    /// Returns the path of a session's file, and creates its folder.
    fn path(&self, name: &str) -> Result<PathBuf, Diagnostic> {
        if !is_session_name(name) {
            return Err(Diagnostic::new(format!("`{name}` cannot name a session"))
                .help("use letters, digits, `_` and `-`"));
        }

        let folder = self
            .state
            .folder(&self.store.name_in_environment(FOLDER))
            .map_err(file_error)?;
        Ok(folder.join(format!("{name}.json")))
    }
}

fn decrypt_session(
    cipher: &SessionCipher,
    name: &str,
    stored: &EncryptedSession,
) -> Result<StorageState, Diagnostic> {
    if let Some(json) = cipher.decrypt(name, &stored.content)
        && let Ok(state) = serde_json::from_slice(&json)
    {
        return Ok(state);
    }

    let title = format!("the session `{name}` was sealed with another `session_key`");
    let help =
        format!("give every machine the same key, or run `skillkeeper sessions delete {name}`");
    Err(Diagnostic::new(title).help(help))
}

fn name_and_time(entry: fs::DirEntry) -> Option<(String, Time)> {
    let file_name = entry.file_name();
    let name = file_name.to_str()?.strip_suffix(".json")?;
    let modified = entry.metadata().ok()?.modified().ok()?;
    Some((name.to_owned(), modified.into()))
}

fn file_error(error: io::Error) -> Diagnostic {
    Diagnostic::new(format!("cannot use the session's file: {error}"))
        .help("`skillkeeper sessions` lists the sessions")
}
