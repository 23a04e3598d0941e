//! Cookies and local storage that are kept between runs, in files that their owner alone can read.

use std::path::PathBuf;
use std::time::Duration;
use std::{fs, io};

use url::Url;

use super::{Fault, Rig};
use crate::browser::{Context, Options, Settings, StorageState};
use crate::clock::Time;
use crate::diagnostic::Diagnostic;
use crate::skills::is_session_name;
use crate::store::{StateDir, write_private};

const GLANCE: Duration = Duration::from_millis(300);

pub struct Sessions<'a>(&'a StateDir);

impl<'a> Sessions<'a> {
    pub fn of(state: &'a StateDir) -> Self {
        Self(state)
    }

    pub fn parse(json: &str, from: &str) -> Result<StorageState, Diagnostic> {
        serde_json::from_str(json.trim_start_matches('\u{feff}')).map_err(|error| {
            // The parser's own message may quote a cookie.
            let error = Diagnostic::new(format!("{from}:{}: this is not a storage state", error.line()));
            error.help("it is JSON with `cookies` and `origins`, as Playwright's `storageState` writes it")
        })
    }

    pub fn load(&self, name: &str) -> Result<Option<StorageState>, Diagnostic> {
        let path = self.path(name)?;
        match fs::read_to_string(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            other => Self::parse(&other.map_err(failed)?, &path.to_string_lossy()).map(Some),
        }
    }

    pub fn save(&self, name: &str, state: &StorageState) -> Result<(), Diagnostic> {
        let json = serde_json::to_vec_pretty(state).expect("a storage state is JSON");
        write_private(&self.path(name)?, &json).map_err(failed)
    }

    pub fn delete(&self, name: &str) -> Result<(), Diagnostic> {
        fs::remove_file(self.path(name)?).map_err(failed)
    }

    /// Each name, and when it was last saved.
    pub fn list(&self) -> Result<Vec<(String, Time)>, Diagnostic> {
        let entries = fs::read_dir(self.0.folder("sessions").map_err(failed)?).map_err(failed)?.flatten();
        let named = entries.filter_map(|entry| {
            let name = entry.file_name().to_str()?.strip_suffix(".json")?.to_owned();
            Some((name, entry.metadata().ok()?.modified().ok()?.into()))
        });
        let mut sessions: Vec<_> = named.collect();
        sessions.sort();
        Ok(sessions)
    }

    /// Opens a window at `url` for a person to sign in, and saves what it holds when `done` or when they close it.
    pub async fn record(
        rig: &Rig,
        name: &str,
        url: &Url,
        done: impl Future<Output = ()>,
    ) -> Result<usize, Fault> {
        let sessions = Sessions::of(&rig.state);
        let mut state = sessions.load(name)?.unwrap_or_default();
        let options = Options { proxy: rig.proxy.clone(), attended: true, ..Options::default() };
        let context =
            Context::open(&rig.browsers, &Settings { headed: true, ..rig.browser.clone() }, options).await?;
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
        sessions.save(name, &state)?;
        Ok(state.cookies.len())
    }

    fn path(&self, name: &str) -> Result<PathBuf, Diagnostic> {
        if !is_session_name(name) {
            return Err(Diagnostic::new(format!("`{name}` cannot name a session"))
                .help("use letters, digits, `_` and `-`"));
        }
        Ok(self.0.folder("sessions").map_err(failed)?.join(format!("{name}.json")))
    }
}

fn failed(error: io::Error) -> Diagnostic {
    Diagnostic::new(format!("cannot use the session's file: {error}"))
        .help("`skillkeeper sessions` lists the sessions")
}
