//! Reads a workspace from disk, and again when its files change.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::discovery::{find_skills, link_skills, read_schedules, walk};
use super::environment_settings::check_environments;
use super::settings::{Policy, Settings};
use super::settings_file::{Loaded, SettingsFile};
use super::suites::SuiteLoader;
use crate::agent::Profile;
use crate::alerts::{Channels, MessageComposer};
use crate::diagnostic::Diagnostic;
use crate::model::Prompts;
use crate::playwright;
use crate::schedules::Schedule;
use crate::secret::Vault;
use crate::skills::{Skill, SkillIndex};
use crate::store::{BucketSettings, StateDir};

/// The files and folders whose changes make a daemon reload the workspace.
const WATCHED_PATHS: [&str; 9] = [
    "skills",
    "schedules",
    "healing",
    "alerts",
    "skillkeeper.yaml",
    "skillkeeper.yml",
    "profile.yaml",
    "profile.yml",
    ".env",
];

/// A snapshot of the user's skills and settings.
#[derive(Clone, Debug)]
pub struct Workspace {
    pub root: PathBuf,
    pub state: StateDir,
    pub vault: Arc<Vault>,

    /// `skillkeeper.yaml`.
    pub settings: SettingsFile<Settings>,

    /// `healing/policy.yaml`.
    pub policy: Loaded<SettingsFile<Policy>>,

    /// `alerts/channels.yaml`.
    pub channels: Loaded<SettingsFile<Channels>>,

    /// The templates of messages.
    pub message_composer: Loaded<MessageComposer>,

    pub prompts: Loaded<Prompts>,

    /// `profile.yaml`.
    pub profile: Loaded<SettingsFile<Profile>>,

    pub schedules: Loaded<Vec<Schedule>>,

    /// Each skill by its id, linked with the routes that it uses.
    pub skills: BTreeMap<String, Loaded<Arc<Skill>>>,

    /// Each skill's own files, against which a new route's `use` steps are linked.
    pub skill_index: SkillIndex,

    /// The environment whose variables and secrets the vault has.
    pub(super) environment: Option<String>,

    /// Whether the skills go to a preview deployment, whose runs change no skill's state.
    pub is_preview_deployment: bool,

    /// The default values that were given to variables, which a reload keeps.
    variable_defaults: Vec<(String, String)>,
}

impl Workspace {
    pub fn load(root: &Path) -> Loaded<Self> {
        Self::read(root, find_skills)
    }

    /// Loads only the settings, which is quick however many skills there are.
    pub fn without_skills(root: &Path) -> Loaded<Self> {
        Self::read(root, |_| SkillIndex::new())
    }

    fn read(root: &Path, find_skills: fn(&Path) -> SkillIndex) -> Loaded<Self> {
        let root = root
            .canonicalize()
            .map_err(|error| Diagnostic::new(format!("cannot open {}: {error}", root.display())))?;

        let settings = SettingsFile::<Settings>::read(&root, "skillkeeper")?;
        check_environments(&settings.environments, &settings)?;
        let policy = SettingsFile::read(&root, "healing/policy");
        let message_composer = MessageComposer::load(&root);
        let channels = read_channels(&root, &message_composer);
        let skill_index = find_skills(&root);

        let mut workspace = Self {
            state: StateDir::of(&root),
            vault: Arc::new(Vault::open(&root)?),
            prompts: Prompts::load(&root),
            profile: SettingsFile::read(&root, "profile"),
            schedules: read_schedules(&root),
            skills: link_skills(&skill_index),
            environment: settings.environments.keys().next().cloned(),
            is_preview_deployment: false,
            variable_defaults: Vec::new(),
            root,
            settings,
            policy,
            channels,
            message_composer,
            skill_index,
        };

        let secret_names = workspace.secret_names();
        Arc::make_mut(&mut workspace.vault).mark_as_secrets(secret_names);
        workspace.apply_default_agent();
        workspace.apply_environment();
        workspace.check_environments_of_schedules();

        // Listing tests runs the user's code, which must get no secret but its own.
        let folders = std::mem::take(&mut workspace.skills);
        workspace.skills =
            SuiteLoader::new(&workspace.root, &workspace.state, &workspace.vault, None)
                .expand(folders);
        Ok(workspace)
    }

    fn check_environments_of_schedules(&mut self) {
        let known = self.environment_names();
        let mut schedules = self.schedules.iter().flatten();
        if let Some(error) =
            schedules.find_map(|schedule| schedule.check_environments(&known).err())
        {
            self.schedules = Err(error);
        }
    }

    /// Returns the name of every variable that any file uses as a secret.
    fn secret_names(&self) -> Vec<String> {
        let mut templates: Vec<_> = self.settings.templates().collect();
        if let Ok(policy) = &self.policy {
            templates.extend(policy.templates());
        }
        if let Ok(channels) = &self.channels {
            templates.extend(channels.templates());
        }

        let mut names = Vec::new();
        for template in templates {
            names.extend(template.secrets().map(String::from));
        }
        for files in self.skill_index.values().flatten() {
            names.extend(files.contract.secrets.iter().map(|name| name.value.clone()));
        }
        for environment in self.settings.environments.values() {
            names.extend(
                environment
                    .secrets
                    .values()
                    .map(|source| source.value.clone()),
            );
        }
        if self.settings.evidence.is_some() {
            names.push(BucketSettings::SECRET_NAME.to_owned());
        }
        names
    }

    /// Returns these settings with the skills and schedules of another folder.
    ///
    /// `secret_names` are treated as secrets too.
    pub(super) fn with_skills_from(&self, folder: &Path, secret_names: &[String]) -> Self {
        let skill_index = find_skills(folder);
        let mut vault = Vault::clone(&self.vault);
        vault.mark_as_secrets(secret_names.iter().cloned());

        let mut workspace = Self {
            root: self.root.clone(),
            state: self.state.clone(),
            vault: Arc::new(vault),
            settings: self.settings.clone(),
            policy: self.policy.clone(),
            channels: self.channels.clone(),
            message_composer: self.message_composer.clone(),
            prompts: self.prompts.clone(),
            profile: self.profile.clone(),
            schedules: read_schedules(folder),
            skills: link_skills(&skill_index),
            skill_index,
            environment: self.environment.clone(),
            is_preview_deployment: false,
            variable_defaults: self.variable_defaults.clone(),
        };
        workspace.apply_default_agent();
        workspace
    }

    /// Reads the files again, and keeps the last good version of any that is broken.
    ///
    /// Returns the new workspace, and the mistakes in the files that it did not take.
    pub fn reloaded(&self) -> (Self, Vec<Diagnostic>) {
        let mut loaded = Self::load(&self.root);
        if let Some(name) = self.environment_in_store() {
            loaded = loaded.and_then(|default| default.in_environment(name));
        }
        let mut new = match loaded {
            Ok(new) => new,
            Err(error) => return (self.clone(), vec![error]),
        };
        for (name, value) in &self.variable_defaults {
            new.set_variable_default(name, value);
        }

        let mut mistakes = Vec::new();
        keep_last_good(&mut new.policy, &self.policy, &mut mistakes);
        new.apply_default_agent();
        keep_last_good(&mut new.channels, &self.channels, &mut mistakes);
        keep_last_good(
            &mut new.message_composer,
            &self.message_composer,
            &mut mistakes,
        );
        keep_last_good(&mut new.prompts, &self.prompts, &mut mistakes);
        keep_last_good(&mut new.profile, &self.profile, &mut mistakes);
        keep_last_good(&mut new.schedules, &self.schedules, &mut mistakes);
        for (id, skill) in &mut new.skills {
            // A test that is gone, or that its runner cannot list, must not go on as it was.
            let has_contract = new.skill_index.get(id).is_some_and(Result::is_ok);
            if let Some(old) = self.skills.get(id)
                && !(has_contract && old.as_ref().is_ok_and(|old| old.test().is_some()))
            {
                keep_last_good(skill, old, &mut mistakes);
            }
        }

        // The tests of a suite stay too while its contract is broken.
        for (id, old) in &self.skills {
            if let Some(test) = old.as_ref().ok().and_then(|old| old.test())
                && let Some(Err(error)) = new.skill_index.get(&test.suite)
                && *id != test.suite
            {
                if new.skills.remove(&test.suite).is_some() {
                    mistakes.push(error.clone());
                }
                new.skills.insert(id.clone(), old.clone());
            }
        }
        (new, mistakes)
    }

    /// Returns a number that changes whenever one of the workspace's files does.
    pub fn fingerprint(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        for name in WATCHED_PATHS {
            for entry in walk(&self.root.join(name)) {
                entry.path().hash(&mut hasher);
                if let Ok(metadata) = entry.metadata() {
                    metadata.len().hash(&mut hasher);
                    metadata.modified().ok().hash(&mut hasher);
                }
            }
        }
        for files in self.skill_index.values().flatten() {
            if let Some(settings) = &files.contract.playwright {
                playwright::fingerprint(&files.folder.join(&settings.dir.value)).hash(&mut hasher);
            }
        }
        hasher.finish()
    }

    /// Gives a variable the value that it has if the user has not set it.
    pub fn set_variable_default(&mut self, name: &str, value: &str) {
        Arc::make_mut(&mut self.vault).set_default(name, value);
        self.variable_defaults
            .push((name.to_owned(), value.to_owned()));
    }
}

/// Reads `alerts/channels.yaml`, and checks that each webhook's format has a template.
fn read_channels(
    root: &Path,
    message_composer: &Loaded<MessageComposer>,
) -> Loaded<SettingsFile<Channels>> {
    let channels = SettingsFile::<Channels>::read(root, "alerts/channels")?;
    if let Ok(message_composer) = message_composer {
        for webhook in &channels.webhooks {
            channels.resolve(&webhook.format, |format| {
                message_composer.check_format(format, webhook.key.is_some())
            })?;
            channels.resolve(&webhook.key, |_| webhook.check_takes_key())?;
        }
    }
    Ok(channels)
}

/// Replaces something that no longer loads with its last good version, and notes the mistake.
fn keep_last_good<T: Clone>(new: &mut Loaded<T>, old: &Loaded<T>, mistakes: &mut Vec<Diagnostic>) {
    if let (Err(error), Ok(good)) = (&new, old) {
        mistakes.push(error.clone());
        *new = Ok(good.clone());
    }
}
