//! Reads a user's file into a [`Source`], within a size limit.

use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use super::report::Diagnostic;
use super::source::Source;

const MAX_FILE_BYTES: u64 = 1024 * 1024;

impl Source {
    /// Reads the file at `path` under `root`. Returns `None` if there is no such file.
    pub fn read(root: &Path, path: &str) -> Result<Option<Arc<Self>>, Diagnostic> {
        let full_path = root.join(path);
        if !full_path.is_file() {
            return Ok(None);
        }

        // One byte past the limit is enough for `decode` to see that the file is too large.
        let mut bytes = Vec::new();
        File::open(full_path)
            .and_then(|file| file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes))
            .map_err(|error| Diagnostic::new(format!("cannot read {path}: {error}")))?;

        Self::decode(path, bytes).map(Some)
    }

    /// Reads `STEM.yaml` or `STEM.yml`. It is an error for both to exist.
    pub fn read_yaml(root: &Path, stem: &str) -> Result<Option<Arc<Self>>, Diagnostic> {
        let yaml = Self::read(root, &format!("{stem}.yaml"))?;
        let yml = Self::read(root, &format!("{stem}.yml"))?;

        if yaml.is_some() && yml.is_some() {
            let error = Diagnostic::new(format!("both {stem}.yaml and {stem}.yml exist"));
            return Err(error.help("delete one"));
        }
        Ok(yaml.or(yml))
    }

    /// Makes a source from a file's bytes, which must be UTF-8 and within the size limit.
    pub fn decode(path: &str, bytes: Vec<u8>) -> Result<Arc<Self>, Diagnostic> {
        if bytes.len() as u64 > MAX_FILE_BYTES {
            let error = Diagnostic::new(format!("{path} is larger than the limit of 1 MiB"));
            return Err(error.help("split it, or move its data to a file of its own"));
        }

        match String::from_utf8(bytes) {
            Ok(text) => Ok(Self::new(path, text)),
            Err(error) => {
                let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
                let line = valid.iter().filter(|&&byte| byte == b'\n').count() + 1;
                let error = Diagnostic::new(format!("{path}:{line}: this is not UTF-8"));
                Err(error.help("save the file as UTF-8"))
            }
        }
    }
}
