//! Settings that remember the file they came from, so that an error can show its line.

use std::ops::{Deref, Range};
use std::path::Path;
use std::sync::Arc;

use serde::de::DeserializeOwned;

use crate::diagnostic::{Diagnostic, Located, Source, yaml};

/// Something that was read from the user's files, or the mistake that prevented it.
pub type Loaded<T> = Result<T, Diagnostic>;

/// The settings of one YAML file. A file that does not exist gives the defaults.
#[derive(Clone, Debug, Default)]
pub struct SettingsFile<T> {
    value: T,
    source: Option<Arc<Source>>,
}

impl<T: DeserializeOwned + Default> SettingsFile<T> {
    /// Reads `STEM.yaml` or `STEM.yml`.
    pub(super) fn read(root: &Path, stem: &str) -> Loaded<Self> {
        let Some(source) = Source::read_yaml(root, stem)? else {
            return Ok(Self::default());
        };
        Ok(Self {
            value: yaml::parse(&source)?,
            source: Some(source),
        })
    }

    /// Converts one setting, if it is set, and points any error at the setting's line.
    pub fn resolve<'a, S: 'a, V>(
        &self,
        setting: impl Into<Option<&'a Located<S>>>,
        convert: impl Fn(&S) -> Loaded<V>,
    ) -> Loaded<Option<V>> {
        let Some(setting) = setting.into() else {
            return Ok(None);
        };
        match convert(setting) {
            Ok(value) => Ok(Some(value)),
            Err(error) => Err(self.locate(&setting.span, error)),
        }
    }

    /// Points an error at a place in the file, unless it has a place already.
    pub fn locate(&self, span: &Range<usize>, error: Diagnostic) -> Diagnostic {
        match &self.source {
            Some(source) => error.or_at(&source.at(span)),
            None => error,
        }
    }
}

impl<T> Deref for SettingsFile<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}
