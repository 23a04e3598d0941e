//! Cookies and local storage that are kept between runs.
//!
//! With a key they are sealed in the store. Without, they are files that their owner alone can read.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;
use std::{fs, io};

use serde::{Deserialize, Serialize};
use url::Url;

use super::{Fault, RunContext, Seal};
use crate::browser::{Context, Options, Settings, StorageState};
use crate::clock::{self, Time};
use crate::diagnostic::Diagnostic;
use crate::skills::is_session_name;
use crate::store::{Record, StateDir, Store, StoreError, write_private};

const SAVE_TIMEOUT: Duration = Duration::from_secs(10);
const GLANCE: Duration = Duration::from_millis(300);

pub struct Sessions<'a> {
    pub state: &'a StateDir,
    pub store: &'a Store,
    pub seal: Option<&'a Seal>,
}

#[derive(Serialize, Deserialize)]
pub struct Sealed {
    saved_at: Time,
    content: String,
}

impl Record for Sealed {
    const KIND: &'static str = "session";
}

impl Sessions<'_> {
    pub fn parse(json: &str, from: &str) -> Result<StorageState, Diagnostic> {
        serde_json::from_str(json.trim_start_matches('\u{feff}')).map_err(|error| {
            // The parser's own message may quote a cookie.
            let error = Diagnostic::new(format!(
                "{from}:{}: this is not a storage state",
                error.line()
            ));
            error.help(
                "it is JSON with `cookies` and `origins`, as Playwright's `storageState` writes it",
            )
        })
    }

    /// Of a file and one that is sealed, the newer.
    pub async fn load(&self, name: &str) -> Result<Option<StorageState>, Fault> {
        let path = self.path(name)?;
        if let Some(seal) = self.seal()?
            && let Some(Sealed { content, saved_at }) = self.store.value(name).await?
            && !self
                .files()
                .iter()
                .any(|(file, modified)| file == name && *modified > saved_at)
        {
            let state = seal
                .open(name, &content)
                .and_then(|json| serde_json::from_slice(&json).ok());
            let error = Diagnostic::new(format!(
                "the session `{name}` was sealed with another `session_key`"
            ));
            let remedy = format!(
                "give every machine the same key, or run `skillkeeper sessions delete {name}`"
            );
            return state.map(Some).ok_or_else(|| error.help(remedy).into());
        }
        match fs::read_to_string(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            other => Ok(Some(Self::parse(
                &other.map_err(failed)?,
                &path.to_string_lossy(),
            )?)),
        }
    }

    pub async fn save(&self, name: &str, state: &StorageState) -> Result<(), Fault> {
        let (path, json) = (
            self.path(name)?,
            serde_json::to_vec_pretty(state).expect("a storage state is JSON"),
        );
        let Some(seal) = self.seal()? else {
            return Ok(write_private(&path, &json).map_err(failed)?);
        };
        self.store
            .put(
                name,
                &Sealed {
                    saved_at: clock::now(),
                    content: seal.close(name, json),
                },
            )
            .await?;
        let _ = fs::remove_file(path);
        Ok(())
    }

    /// Saves what changed between `before` and `after`. Another run of the same session may have saved since `before`.
    pub async fn save_changes(
        &self,
        name: &str,
        before: &StorageState,
        after: &StorageState,
    ) -> Result<(), Fault> {
        let _lock = self
            .store
            .lock(&format!("session-{name}"), SAVE_TIMEOUT)
            .await?
            .ok_or(StoreError::Busy)?;
        let mut state = self.load(name).await?.unwrap_or_default();
        state.merge_changes(before, after);
        self.save(name, &state).await
    }

    /// Says whether there was one.
    pub async fn delete(&self, name: &str) -> Result<bool, Fault> {
        let (path, is_known) = (self.path(name)?, self.list().await?.contains_key(name));
        self.store.update::<Sealed>(name, |_| None).await?;
        if path.exists() {
            fs::remove_file(path).map_err(failed)?;
        }
        Ok(is_known)
    }

    /// Each name, and when it was last saved.
    pub async fn list(&self) -> Result<BTreeMap<String, Time>, Fault> {
        let sealed = self
            .store
            .all::<Sealed>()
            .await?
            .into_iter()
            .map(|stored| (stored.id, stored.value.saved_at));
        Ok(self.files().into_iter().chain(sealed).collect())
    }

    /// Moves the files into the store, if there is a key. It gives the number that are left as files.
    pub async fn seal_files(&self) -> Result<usize, Fault> {
        for (name, _) in self.files().into_iter().filter(|_| self.seal.is_some()) {
            self.save(&name, &self.load(&name).await?.unwrap_or_default())
                .await?;
        }
        Ok(self.files().len())
    }

    /// Opens a window at `url` for a person to sign in, and saves what it holds when `done` or when they close it.
    pub async fn record(
        run_context: &RunContext,
        name: &str,
        url: &Url,
        done: impl Future<Output = ()>,
    ) -> Result<usize, Fault> {
        let sessions = run_context.sessions();
        let mut state = sessions.load(name).await?.unwrap_or_default();
        let options = Options {
            proxy: run_context.proxy.clone(),
            attended: true,
            ..Options::default()
        };
        let context = Context::open(
            &run_context.browsers,
            &Settings {
                headed: true,
                ..run_context.browser.clone()
            },
            options,
        )
        .await?;
        context.restore(&state).await?;
        context.navigate(url).await?;
        tokio::pin!(done);
        // A closed window has nothing left to read, so it is read as the person goes.
        let mut is_last = false;
        while !is_last {
            is_last = tokio::time::timeout(GLANCE, &mut done).await.is_ok()
                || context.url().is_none()
                || context.check_alive().is_err();
            let _ = context.note_storage(&mut state).await;
        }
        sessions.save(name, &state).await?;
        Ok(state.cookies.len())
    }

    /// A file would be on one machine alone, so a store that is shared needs a key.
    pub fn seal(&self) -> Result<Option<&Seal>, Diagnostic> {
        if self.seal.is_none() && self.store.postgres().is_some() {
            return Err(
                Diagnostic::new("sessions are encrypted in PostgreSQL, and no key is set")
                    .help(r#"add `session_key: "{{ secret.SESSION_KEY }}"` to skillkeeper.yaml"#),
            );
        }
        Ok(self.seal)
    }

    fn files(&self) -> Vec<(String, Time)> {
        let entries = fs::read_dir(self.state.path().join("sessions"))
            .into_iter()
            .flatten()
            .flatten();
        let named = entries.filter_map(|entry| {
            let name = entry
                .file_name()
                .to_str()?
                .strip_suffix(".json")?
                .to_owned();
            Some((name, entry.metadata().ok()?.modified().ok()?.into()))
        });
        named.collect()
    }

    fn path(&self, name: &str) -> Result<PathBuf, Diagnostic> {
        if !is_session_name(name) {
            return Err(Diagnostic::new(format!("`{name}` cannot name a session"))
                .help("use letters, digits, `_` and `-`"));
        }
        Ok(self
            .state
            .folder("sessions")
            .map_err(failed)?
            .join(format!("{name}.json")))
    }
}

fn failed(error: io::Error) -> Diagnostic {
    Diagnostic::new(format!("cannot use the session's file: {error}"))
        .help("`skillkeeper sessions` lists the sessions")
}
