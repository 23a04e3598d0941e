//! Points skills at a preview deployment of their site.

use std::sync::Arc;

use url::Url;

use super::load::Workspace;
use super::settings_file::Loaded;
use crate::diagnostic::{Diagnostic, Located};
use crate::http::is_web;
use crate::runner::Site;
use crate::skills::{Skill, SkillSources};
use crate::template::{Expr, Template, TemplatePart};

impl Workspace {
    /// Returns a workspace in which the site of the skills `ids` is at `preview`.
    ///
    /// They must all have one site, or the secrets for one would be typed into another.
    pub fn at_preview(&self, ids: &[String], preview: &Url) -> Loaded<Self> {
        if !is_web(preview) {
            return Err(Diagnostic::new(format!("`{preview}` is not a web address"))
                .help("write --site https://…"));
        }
        let site = self.common_origin(ids)?;

        let mut workspace = self.clone();
        workspace.is_preview_deployment = true;
        for skill in self.loaded_skills() {
            // A repair is proven for the skills that share a route, which must go there too.
            let is_chosen = ids.iter().any(|id| id == skill.id());
            if !is_chosen && self.origin_of(skill) != site {
                workspace.skills.remove(skill.id());
                continue;
            }
            match workspace.move_skill(skill, preview, self.base_of(skill)) {
                Err(error) if is_chosen => return Err(error),
                Err(_) => drop(workspace.skills.remove(skill.id())),
                Ok(()) => {}
            }
        }
        Ok(workspace)
    }

    fn common_origin(&self, ids: &[String]) -> Loaded<Option<String>> {
        let mut skills = ids.iter().filter_map(|id| self.skill(id));
        let Some(first) = skills.next() else {
            return Ok(None);
        };

        let origin = self.origin_of(first);
        if let Some(other) = skills.find(|other| self.origin_of(other) != origin) {
            let message = format!(
                "{} and {} have different sites, and --site replaces one",
                first.id(),
                other.id()
            );
            return Err(
                Diagnostic::new(message).help("name the skills of that site, or their --tag")
            );
        }
        Ok(origin)
    }

    fn base_of(&self, skill: &Skill) -> Option<Url> {
        Site::for_skill(skill, &self.scope()).ok()?.base().cloned()
    }

    /// Returns what tells a skill's site from others. Its variable need not be set on this machine.
    fn origin_of(&self, skill: &Skill) -> Option<String> {
        match self.base_of(skill) {
            Some(base) => Some(base.origin().ascii_serialization()),
            None => site_variable(skill).map(String::from),
        }
    }

    fn move_skill(&mut self, skill: &Skill, preview: &Url, base: Option<Url>) -> Loaded<()> {
        // Steps and tests may read the same variable.
        if let Some(name) = site_variable(skill) {
            let old_value = self
                .vault
                .variable(name)
                .ok()
                .and_then(|value| Url::parse(&value).ok());
            let address = with_path_of(preview, old_value);
            Arc::make_mut(&mut self.vault)
                .fix_variable(name, address.as_str().trim_end_matches('/'));
            return Ok(());
        }
        if skill.test().is_some() {
            let error = Diagnostic::new(format!(
                "{} is a test, whose own configuration says where it goes",
                skill.id()
            ));
            return Err(error.help(
                r#"give its contract `site: "{{ env.NAME }}"`, with the variable that it reads"#,
            ));
        }

        let site = Located {
            value: Template::literal(with_path_of(preview, base).as_str()),
            span: skill
                .contract()
                .site
                .as_ref()
                .map_or(0..0, |site| site.span.clone()),
        };
        let mut contract = skill.contract().clone();
        contract.site = Some(site);
        let files = SkillSources {
            contract: Arc::new(contract),
            ..SkillSources::clone(&skill.files)
        };
        let moved = Skill::link(&Arc::new(files), &self.skill_index);
        self.skills
            .insert(skill.id().to_owned(), moved.map(Arc::new));
        Ok(())
    }
}

/// Returns the variable that a skill's `site` starts with, if nothing but a path follows it.
fn site_variable(skill: &Skill) -> Option<&str> {
    match skill.contract().site.as_ref()?.parts() {
        [TemplatePart::Value(Expr::Env(name))] => Some(name),
        [
            TemplatePart::Value(Expr::Env(name)),
            TemplatePart::Text(path),
            ..,
        ] if path.starts_with('/') => Some(name),
        _ => None,
    }
}

/// Returns the preview's address. One with no path of its own gets that of the usual site.
fn with_path_of(preview: &Url, usual: Option<Url>) -> Url {
    let mut address = preview.clone();
    if let Some(usual) = usual
        && preview.path() == "/"
    {
        address.set_path(usual.path());
    }
    address
}
