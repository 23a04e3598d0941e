//! The arguments that choose skills, and the deployment that they go to.

use url::Url;

use crate::diagnostic::Diagnostic;
use crate::workspace::Workspace;

#[derive(Clone, clap::Args)]
pub struct SelectionArgs {
    /// Ids, folders or globs; by default every skill but the drafts
    #[arg(value_name = "SKILL")]
    pub skills: Vec<String>,

    /// Keep only the skills that have this tag; repeat it for any of several
    #[arg(long = "tag", value_name = "TAG")]
    tags: Vec<String>,

    /// Go to this preview deployment of the site, and change no skill's state
    #[arg(long, value_name = "URL")]
    pub site: Option<Url>,
}

impl SelectionArgs {
    /// Returns the ids of the chosen skills.
    pub fn ids(&self, workspace: &Workspace) -> Result<Vec<String>, Diagnostic> {
        let mut ids = workspace.select(&self.skills)?;
        if self.tags.is_empty() {
            return Ok(ids);
        }

        // A misspelt tag must not give a green run of nothing.
        for tag in &self.tags {
            if !ids.iter().any(|id| workspace.tags_of(id).contains(tag)) {
                let known = ids
                    .iter()
                    .flat_map(|id| workspace.tags_of(id))
                    .map(String::as_str);
                let error = Diagnostic::new(format!("none of the skills has the tag `{tag}`"));
                return Err(error.suggest(tag, known));
            }
        }

        // The tags of a skill that does not load are unknown, so it stays.
        ids.retain(|id| {
            workspace.skill(id).is_none()
                || workspace
                    .tags_of(id)
                    .iter()
                    .any(|tag| self.tags.contains(tag))
        });
        Ok(ids)
    }

    /// Points the skills `ids` at the preview deployment, if one is given.
    pub fn deploy(&self, workspace: Workspace, ids: &[String]) -> Result<Workspace, Diagnostic> {
        match &self.site {
            Some(site) => workspace.at_preview(ids, site),
            None => Ok(workspace),
        }
    }
}
