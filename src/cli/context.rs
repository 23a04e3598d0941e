//! What every command starts from.

use std::path::PathBuf;
use std::sync::Arc;

use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::OnceCell;

use crate::browser::Browsers;
use crate::demo::Shop;
use crate::diagnostic::Diagnostic;
use crate::pipeline::{Error, Pipeline};
use crate::template::Expr;
use crate::workspace::{DEMO_SITE_VARIABLE, Workspace};

/// A command's exit code.
pub type Exit = Result<u8, Error>;

pub struct Context {
    pub root: PathBuf,
    pub json: bool,
    pub browsers: Arc<Browsers>,
    shop: OnceCell<Arc<Shop>>,
}

#[derive(Clone, Copy, Default, clap::Args)]
pub struct BrowserFlags {
    /// Show the browser's window
    #[arg(long)]
    headed: bool,
    /// Keep a frame after every step, in the run's evidence
    #[arg(long)]
    debug: bool,
}

impl Context {
    pub fn new(root: PathBuf, json: bool) -> Self {
        Self {
            root,
            json,
            browsers: Arc::default(),
            shop: OnceCell::new(),
        }
    }

    /// With no skills, for a command that needs only the record.
    pub fn settings(&self) -> Result<Workspace, Diagnostic> {
        let missing = || {
            Diagnostic::new(format!("{} is not a workspace", self.root.display()))
                .help("name one with -C, or make one with `skillkeeper init`")
        };
        let marks = [
            ".skillkeeper",
            "skills",
            "skillkeeper.yaml",
            "skillkeeper.yml",
        ];
        marks
            .iter()
            .find(|name| self.root.join(name).exists())
            .ok_or_else(missing)?;
        Workspace::without_skills(&self.root)
    }

    pub async fn shop(&self) -> Result<&Arc<Shop>, Diagnostic> {
        self.shop
            .get_or_try_init(async || Shop::open().await.map(Arc::new))
            .await
            .map_err(|error| Diagnostic::new(format!("cannot open the demo shop: {error}")))
    }

    /// The example skills run on the bundled shop, which opens if one of them is here.
    pub async fn workspace(&self) -> Result<Workspace, Diagnostic> {
        let mut workspace = Workspace::load(&self.root)?;
        let sites = workspace
            .skills
            .values()
            .flatten()
            .filter_map(|skill| skill.contract().site.as_ref());
        if sites
            .flat_map(|site| site.values())
            .any(|expr| *expr == Expr::Env(DEMO_SITE_VARIABLE.into()))
        {
            workspace.suggest(DEMO_SITE_VARIABLE, &self.shop().await?.url);
        }
        Ok(workspace)
    }

    pub async fn pipeline(&self, flags: BrowserFlags) -> Result<Pipeline, Diagnostic> {
        let workspace = self.workspace().await?;
        if workspace.skills.is_empty() {
            return Err(workspace.nothing_to_run());
        }
        self.pipeline_over(workspace, flags)
    }

    pub fn pipeline_over(
        &self,
        workspace: Workspace,
        flags: BrowserFlags,
    ) -> Result<Pipeline, Diagnostic> {
        let mut run_context =
            workspace.run_context(Arc::clone(&self.browsers), workspace.store()?)?;
        (run_context.browser.headed, run_context.debug) = (flags.headed, flags.debug);
        Ok(Pipeline::new(workspace, run_context))
    }
}

pub fn name_and_value(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=')
        .map(|(name, value)| (name.to_owned(), value.to_owned()))
        .ok_or("write NAME=VALUE")
}

/// Listens from the moment that it is called, not from when it is first awaited.
pub fn stop_requested() -> impl Future<Output = ()> {
    let signals = [SignalKind::terminate(), SignalKind::interrupt()]
        .map(|kind| signal(kind).expect("signals can be caught"));
    async move {
        let [mut terminate, mut interrupt] = signals;
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    }
}
