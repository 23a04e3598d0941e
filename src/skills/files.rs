//! The files of one skill's folder, each parsed by itself.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{Contract, Route};
use crate::diagnostic::{Diagnostic, Source};

#[derive(Clone, Debug)]
pub struct Files {
    pub id: String,
    pub folder: PathBuf,
    /// Empty when there is no `check.yaml`.
    pub contract: Arc<Contract>,
    pub contract_source: Option<Arc<Source>>,
    pub route: Option<Arc<Route>>,
    /// `SKILL.md`.
    pub guide: Option<Arc<Source>>,
    pub strategy: Option<Arc<Source>>,
}

impl Files {
    /// A folder with any of these is a skill.
    pub const MARKERS: [&str; 5] = [
        "check.yaml",
        "check.yml",
        "route.yaml",
        "route.yml",
        "SKILL.md",
    ];

    pub fn read(root: &Path, id: &str) -> Result<Self, Diagnostic> {
        let contract = Source::read_yaml(root, &format!("skills/{id}/check"))?;
        let route = Source::read_yaml(root, &format!("skills/{id}/route"))?;
        let guide = Source::read(root, &format!("skills/{id}/SKILL.md"))?;
        let strategy = Source::read(root, &format!("skills/{id}/strategy.md"))?;
        Ok(Self {
            folder: root.join("skills").join(id),
            guide,
            strategy,
            ..Self::parse(id, contract, route)?
        })
    }

    pub fn parse(
        id: &str,
        contract: Option<Arc<Source>>,
        route: Option<Arc<Source>>,
    ) -> Result<Self, Diagnostic> {
        Ok(Self {
            id: id.to_owned(),
            folder: PathBuf::new(),
            contract: Arc::new(
                contract
                    .as_ref()
                    .map(Contract::parse)
                    .transpose()?
                    .unwrap_or_default(),
            ),
            contract_source: contract,
            route: route.map(Route::parse).transpose()?.map(Arc::new),
            guide: None,
            strategy: None,
        })
    }

    /// From the workspace's root.
    pub fn path_of(&self, name: &str) -> String {
        format!("skills/{}/{name}", self.id)
    }

    /// A file that the skill names, which must lie in its folder, through any links.
    pub fn own_file(&self, name: &str) -> Result<PathBuf, Diagnostic> {
        let remedy = format!("put the file in skills/{}/ and give its name", self.id);
        let folder = self.folder.canonicalize().unwrap_or_default();
        match folder.join(name).canonicalize() {
            Ok(path) if path.starts_with(&folder) && path.is_file() => Ok(path),
            _ => Err(
                Diagnostic::new(format!("`{name}` is not a file in the skill's folder"))
                    .help(remedy),
            ),
        }
    }
}
