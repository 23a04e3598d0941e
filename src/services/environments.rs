//! A workspace in each of its environments, for the work that concerns several at once.

use std::sync::Arc;

use super::credentials::{Credentials, SignInAttempts};
use super::incidents::Incidents;
use super::scheduling::Scheduling;
use crate::diagnostic::Diagnostic;
use crate::health::Incident;
use crate::records::{Records, RunRecord};
use crate::runner::RunContext;
use crate::store::{StoreError, Stored};
use crate::workspace::Workspace;

/// The files as one environment reads them, and what its runs need.
#[derive(Clone)]
pub(super) struct LoadedEnvironment {
    pub workspace: Arc<Workspace>,
    pub run_context: RunContext,
}

impl LoadedEnvironment {
    /// Returns all the environments of a workspace, and the place of its own among them.
    ///
    /// A preview deployment stands alone.
    pub fn all_of(
        workspace: Workspace,
        run_context: RunContext,
    ) -> Result<(Vec<Self>, usize), Diagnostic> {
        let mut all = Vec::new();
        let mut own_place = 0;
        if !workspace.is_preview_deployment {
            for name in workspace.environment_names() {
                if workspace.environment() == Some(name) {
                    own_place = all.len();
                    continue;
                }
                let other = workspace.in_environment(name)?;
                all.push(Self {
                    run_context: run_context_like(&run_context, &other)?,
                    workspace: Arc::new(other),
                });
            }
        }

        let workspace = Arc::new(workspace);
        all.insert(
            own_place,
            Self {
                workspace,
                run_context,
            },
        );
        Ok((all, own_place))
    }
}

/// Builds a workspace's run context with the browsers, the store and the flags of another.
pub(super) fn run_context_like(
    other: &RunContext,
    workspace: &Workspace,
) -> Result<RunContext, Diagnostic> {
    let mut run_context =
        workspace.run_context(Arc::clone(&other.browsers), other.store.clone())?;

    // These come from the command line, and not from the files.
    run_context.browser.headed = other.browser.headed;
    run_context.debug = other.debug;
    Ok(run_context)
}

/// One environment's files and records.
#[derive(Clone, Copy)]
pub struct Environment<'a> {
    /// Its place in `skillkeeper.yaml`. An earlier one's repair goes before a later one's.
    pub(super) place: usize,

    pub(super) workspace: &'a Workspace,
    pub(super) run_context: &'a RunContext,
    pub(super) records: Records<'a>,
    pub(super) credentials: Credentials<'a>,
    pub(super) scheduling: Scheduling<'a>,
    pub(super) incidents: Incidents<'a>,
}

/// An incident, and the environment that it belongs to.
pub(super) struct LocatedIncident<'a> {
    pub environment: Environment<'a>,
    pub id: String,
    pub incident: Incident,
}

/// All the environments of a workspace. One that defines none has a single one, with no name.
#[derive(Clone, Copy)]
pub struct Environments<'a> {
    pub(super) loaded: &'a [LoadedEnvironment],
    pub(super) attempts: &'a SignInAttempts,
}

impl<'a> Environments<'a> {
    pub(super) fn get(self, place: usize) -> Environment<'a> {
        let LoadedEnvironment {
            workspace,
            run_context,
        } = &self.loaded[place];
        let records = Records::new(&run_context.store);
        let credentials = Credentials {
            workspace,
            records,
            attempts: self.attempts,
        };
        let scheduling = Scheduling {
            workspace,
            records,
            credentials,
        };
        let incidents = Incidents {
            workspace,
            records,
            scheduling,
        };
        Environment {
            place,
            workspace,
            run_context,
            records,
            credentials,
            scheduling,
            incidents,
        }
    }

    /// Returns each environment, the default one first.
    pub(super) fn all(self) -> Vec<Environment<'a>> {
        (0..self.loaded.len())
            .map(|place| self.get(place))
            .collect()
    }

    /// Returns the incidents of all environments that may still need a repair, a proposal or a message.
    pub(super) async fn active_incidents(self) -> Result<Vec<LocatedIncident<'a>>, StoreError> {
        let mut incidents = Vec::new();
        for environment in self.all() {
            for Stored { id, value, .. } in environment.incidents.active().await? {
                incidents.push(LocatedIncident {
                    environment,
                    id,
                    incident: value,
                });
            }
        }
        Ok(incidents)
    }

    /// Finds a run by its id, whichever environment it is from.
    pub async fn find_run(self, id: &str) -> Result<Option<RunRecord>, StoreError> {
        for environment in self.all() {
            if let Some(mut record) = environment.records.runs().find(id).await? {
                record.run.environment = environment.workspace.environment().map(String::from);
                return Ok(Some(record));
            }
        }
        Ok(None)
    }
}
