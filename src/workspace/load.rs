//! Reads a workspace from disk, and again when its files change.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::{Deref, Range};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::de::DeserializeOwned;
use url::Url;

use super::folders::{linked, schedules, shelf, walk};
use super::{Policy, Settings};
use crate::agent::Profile;
use crate::alerts::{Channels, Writer};
use crate::diagnostic::{Diagnostic, Located, Source, yaml};
use crate::http::is_web;
use crate::model::Prompts;
use crate::schedules::{Schedule, Timetable};
use crate::secret::Vault;
use crate::skills::{Skill, SkillIndex};
use crate::store::{BucketSettings, StateDir};
use crate::template::Scope;

pub type Loaded<T> = Result<T, Diagnostic>;

const WATCHED: [&str; 9] = [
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

/// Settings, and the file that they came from if there is one.
#[derive(Clone, Debug, Default)]
pub struct Filed<T> {
    value: T,
    source: Option<Arc<Source>>,
}

#[derive(Clone, Debug)]
pub struct Workspace {
    pub root: PathBuf,
    pub state: StateDir,
    pub vault: Arc<Vault>,
    pub settings: Filed<Settings>,
    pub policy: Loaded<Filed<Policy>>,
    pub channels: Loaded<Filed<Channels>>,
    pub writer: Loaded<Writer>,
    pub prompts: Loaded<Prompts>,
    pub profile: Loaded<Filed<Profile>>,
    pub schedules: Loaded<Vec<Schedule>>,
    pub skills: BTreeMap<String, Loaded<Arc<Skill>>>,
    /// Each skill's own files, for a route that is not yet written to `use`.
    pub shelf: SkillIndex,
    /// Variables that we gave a value to, which a reload keeps.
    suggested: Vec<(String, String)>,
}

impl Workspace {
    pub fn load(root: &Path) -> Loaded<Self> {
        Self::read(root, shelf)
    }

    /// For a command that needs only the settings, however many skills there are.
    pub fn without_skills(root: &Path) -> Loaded<Self> {
        Self::read(root, |_| SkillIndex::new())
    }

    fn read(root: &Path, shelf: fn(&Path) -> SkillIndex) -> Loaded<Self> {
        let root = root
            .canonicalize()
            .map_err(|error| Diagnostic::new(format!("cannot open {}: {error}", root.display())))?;
        let settings: Filed<Settings> = Filed::read(&root, "skillkeeper")?;
        let policy: Loaded<Filed<Policy>> = Filed::read(&root, "healing/policy");
        let writer = Writer::load(&root);
        let channels = Filed::read(&root, "alerts/channels")
            .and_then(|channels| with_known_formats(channels, &writer));
        let shelf = shelf(&root);

        let mut vault = Vault::open(&root)?;
        let templates = settings
            .templates()
            .chain(policy.iter().flat_map(|policy| policy.templates()));
        let templates = templates.chain(channels.iter().flat_map(|channels| channels.templates()));
        vault.reserve(
            templates
                .flat_map(|template| template.secrets())
                .map(String::from),
        );
        vault.reserve(
            shelf
                .values()
                .flatten()
                .flat_map(|files| &files.contract.secrets)
                .map(|name| name.value.clone()),
        );
        vault.reserve(
            settings
                .evidence
                .iter()
                .map(|_| BucketSettings::SECRET.to_owned()),
        );

        Ok(Self {
            state: StateDir::of(&root),
            vault: Arc::new(vault),
            writer,
            prompts: Prompts::load(&root),
            profile: Filed::read(&root, "profile"),
            schedules: schedules(&root),
            skills: linked(&shelf),
            suggested: Vec::new(),
            shelf,
            root,
            settings,
            policy,
            channels,
        })
    }

    /// These settings over the skills and schedules of another folder, with further names that are secrets.
    pub(super) fn over(&self, folder: &Path, secrets: &[String]) -> Self {
        let (shelf, mut vault) = (shelf(folder), Vault::clone(&self.vault));
        vault.reserve(secrets.iter().cloned());
        Self {
            root: self.root.clone(),
            state: self.state.clone(),
            vault: Arc::new(vault),
            settings: self.settings.clone(),
            policy: self.policy.clone(),
            channels: self.channels.clone(),
            writer: self.writer.clone(),
            prompts: self.prompts.clone(),
            profile: self.profile.clone(),
            schedules: schedules(folder),
            skills: linked(&shelf),
            shelf,
            suggested: self.suggested.clone(),
        }
    }

    /// The files as they are now, with the last good version of any that is broken. It also gives what is wrong with those.
    pub fn reloaded(&self) -> (Self, Vec<Diagnostic>) {
        let mut new = match Self::load(&self.root) {
            Ok(new) => new,
            Err(error) => return (self.clone(), vec![error]),
        };
        self.suggested
            .iter()
            .for_each(|(name, value)| new.suggest(name, value));
        let mut broken = Vec::new();
        keep_good(&mut new.policy, Some(&self.policy), &mut broken);
        keep_good(&mut new.channels, Some(&self.channels), &mut broken);
        keep_good(&mut new.writer, Some(&self.writer), &mut broken);
        keep_good(&mut new.prompts, Some(&self.prompts), &mut broken);
        keep_good(&mut new.profile, Some(&self.profile), &mut broken);
        keep_good(&mut new.schedules, Some(&self.schedules), &mut broken);
        for (id, skill) in &mut new.skills {
            keep_good(skill, self.skills.get(id), &mut broken);
        }
        (new, broken)
    }

    /// Changes whenever one of its files does.
    pub fn fingerprint(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        for entry in WATCHED.iter().flat_map(|name| walk(&self.root.join(name))) {
            (
                entry.path(),
                entry
                    .metadata()
                    .ok()
                    .map(|file| (file.len(), file.modified().ok())),
            )
                .hash(&mut hasher);
        }
        hasher.finish()
    }

    pub fn suggest(&mut self, name: &str, value: &str) {
        Arc::make_mut(&mut self.vault).suggest(name, value);
        self.suggested.push((name.to_owned(), value.to_owned()));
    }

    pub fn scope(&self) -> Scope {
        Scope::of_settings(Arc::clone(&self.vault))
    }

    /// A skill whose files load.
    pub fn skill(&self, id: &str) -> Option<&Skill> {
        self.skills.get(id)?.as_deref().ok()
    }

    pub fn tags_of(&self, id: &str) -> &[String] {
        self.skill(id).map_or(&[], |skill| &skill.contract().tags)
    }

    /// A draft is not. A skill that does not load is, so that its owner hears of it.
    pub fn is_watched(&self, id: &str) -> bool {
        self.skills.contains_key(id) && !self.skill(id).is_some_and(Skill::is_draft)
    }

    pub fn timetable(&self, id: &str) -> Timetable<'_> {
        let schedules = self
            .schedules
            .as_deref()
            .ok()
            .filter(|_| self.is_watched(id));
        Timetable::of(schedules.unwrap_or_default(), id, self.tags_of(id))
    }

    pub fn public_url(&self) -> Loaded<Option<Url>> {
        self.settings
            .resolve(&self.settings.server.public_url, |template| {
                let url = Url::parse(&self.scope().text(template)?)
                    .ok()
                    .filter(|url| is_web(url) && url.path() == "/");
                url.ok_or_else(|| {
                    Diagnostic::new("this is not the address of a whole site")
                        .help("write https://HOST, with no path")
                })
            })
    }

    /// Of a run's page, if the dashboard has a public address.
    pub fn link_to(&self, run: &str) -> Option<String> {
        Some(format!("{}runs/{run}", self.public_url().ok()??))
    }
}

impl<T: DeserializeOwned + Default> Filed<T> {
    fn read(root: &Path, stem: &str) -> Loaded<Self> {
        let source = Source::read_yaml(root, stem)?;
        Ok(Self {
            value: source
                .as_ref()
                .map(yaml::parse)
                .transpose()?
                .unwrap_or_default(),
            source,
        })
    }

    /// Works out one setting, and points any error at its line.
    pub fn resolve<'a, S: 'a, V>(
        &self,
        setting: impl Into<Option<&'a Located<S>>>,
        work: impl Fn(&S) -> Loaded<V>,
    ) -> Loaded<Option<V>> {
        let located =
            |setting: &Located<S>| work(setting).map_err(|error| self.locate(&setting.span, error));
        setting.into().map(located).transpose()
    }

    pub fn locate(&self, span: &Range<usize>, error: Diagnostic) -> Diagnostic {
        self.source
            .iter()
            .fold(error, |error, source| error.or_at(&source.at(span)))
    }
}

impl<T> Deref for Filed<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

fn with_known_formats(
    channels: Filed<Channels>,
    writer: &Loaded<Writer>,
) -> Loaded<Filed<Channels>> {
    for (webhook, writer) in channels.webhooks.iter().zip(writer.iter().cycle()) {
        channels.resolve(&webhook.format, |format| writer.check_format(format))?;
    }
    Ok(channels)
}

fn keep_good<T: Clone>(new: &mut Loaded<T>, old: Option<&Loaded<T>>, broken: &mut Vec<Diagnostic>) {
    if let (Err(error), Some(Ok(good))) = (&new, old) {
        broken.push(error.clone());
        *new = Ok(good.clone());
    }
}
