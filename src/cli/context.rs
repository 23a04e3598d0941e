//! What every command starts from: the global options, and the way to a workspace and its services.

use std::path::PathBuf;
use std::sync::Arc;

use tokio::sync::OnceCell;

use super::args::BrowserArgs;
use super::output::terminal::Format;
use crate::browser::BrowserPool;
use crate::demo::Shop;
use crate::diagnostic::Diagnostic;
use crate::runner::RunContext;
use crate::services::Services;
use crate::store::Store;
use crate::template::Expr;
use crate::workspace::{DEMO_SITE_VARIABLE, Workspace};

/// A folder that has any of these is a workspace.
const WORKSPACE_MARKERS: [&str; 4] = [
    ".skillkeeper",
    "skills",
    "skillkeeper.yaml",
    "skillkeeper.yml",
];

/// The global options, and the resources that last until the program exits.
pub struct Context {
    pub root: PathBuf,
    pub environment: Option<String>,
    pub format: Format,
    pub browsers: Arc<BrowserPool>,
    demo_shop: OnceCell<Arc<Shop>>,
}

impl Context {
    pub fn new(root: PathBuf, environment: Option<String>, format: Format) -> Self {
        Self {
            root,
            environment,
            format,
            browsers: Arc::default(),
            demo_shop: OnceCell::new(),
        }
    }

    /// Loads the workspace, and starts the demo shop if an example skill needs it.
    pub async fn workspace(&self) -> Result<Workspace, Diagnostic> {
        let mut workspace = self.in_chosen_environment(Workspace::load(&self.root)?)?;
        if uses_demo_shop(&workspace) {
            let shop = self.demo_shop().await?;
            workspace.set_variable_default(DEMO_SITE_VARIABLE, &shop.url);
        }
        Ok(workspace)
    }

    /// Loads only the workspace's settings, for a command that reads no skill's files.
    pub fn workspace_without_skills(&self) -> Result<Workspace, Diagnostic> {
        let is_workspace = WORKSPACE_MARKERS
            .iter()
            .any(|name| self.root.join(name).exists());
        if !is_workspace {
            let error = Diagnostic::new(format!("{} is not a workspace", self.root.display()));
            return Err(error.help("name one with -C, or make one with `skillkeeper init`"));
        }
        self.in_chosen_environment(Workspace::without_skills(&self.root)?)
    }

    fn in_chosen_environment(&self, workspace: Workspace) -> Result<Workspace, Diagnostic> {
        match &self.environment {
            Some(name) => workspace.in_environment(name),
            None => Ok(workspace),
        }
    }

    /// Loads the workspace and builds its services. A workspace without skills is an error.
    pub async fn services(&self, browser: BrowserArgs) -> Result<Services, Diagnostic> {
        self.services_for(self.workspace_with_skills().await?, browser)
    }

    /// Does the same, and opens the store while the skills are read. A long history takes as long
    /// to open as a thousand skills take to read.
    pub async fn services_with_open_store(&self) -> Result<Services, Diagnostic> {
        let settings = self.in_chosen_environment(Workspace::without_skills(&self.root)?)?;
        let store = settings.store()?;
        if settings.state.path().exists() {
            store.connect_in_background();
        }

        let workspace = self.workspace_with_skills().await?;
        self.services_on(store, workspace, BrowserArgs::default())
    }

    async fn workspace_with_skills(&self) -> Result<Workspace, Diagnostic> {
        let workspace = self.workspace().await?;
        if workspace.skills.is_empty() {
            return Err(workspace.nothing_to_run());
        }
        Ok(workspace)
    }

    /// Builds the services of a workspace that is already loaded, with or without skills.
    pub fn services_for(
        &self,
        workspace: Workspace,
        browser: BrowserArgs,
    ) -> Result<Services, Diagnostic> {
        self.services_on(workspace.store()?, workspace, browser)
    }

    fn services_on(
        &self,
        store: Store,
        workspace: Workspace,
        browser: BrowserArgs,
    ) -> Result<Services, Diagnostic> {
        let mut run_context = workspace.run_context(Arc::clone(&self.browsers), store)?;
        run_context.browser.headed = browser.headed;
        run_context.debug = browser.debug;

        let services = Services::new(workspace, run_context)?;
        if self.environment.is_some() {
            return Ok(services.restricted_to_environment());
        }
        Ok(services)
    }

    /// Builds a run context whose browsers are closed when the command ends.
    pub fn run_context(&self, workspace: &Workspace) -> Result<RunContext, Diagnostic> {
        workspace.run_context(Arc::clone(&self.browsers), workspace.store()?)
    }

    /// Returns the bundled shop, which the first call starts.
    pub async fn demo_shop(&self) -> Result<&Arc<Shop>, Diagnostic> {
        self.demo_shop
            .get_or_try_init(async || Shop::start().await.map(Arc::new))
            .await
            .map_err(|error| Diagnostic::new(format!("cannot open the demo shop: {error}")))
    }
}

fn uses_demo_shop(workspace: &Workspace) -> bool {
    let demo_site = Expr::Env(DEMO_SITE_VARIABLE.into());
    workspace
        .loaded_skills()
        .filter_map(|skill| skill.contract().site.as_ref())
        .flat_map(|site| site.expressions())
        .any(|expression| *expression == demo_site)
}
