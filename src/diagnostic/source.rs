//! A file that a user wrote, and a place in it.

use std::fs::File;
use std::io::Read;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use super::Diagnostic;

const LARGEST_FILE: u64 = 1 << 20;

/// The text exactly as saved, byte order mark and line endings included, so that a repair keeps them.
#[derive(Debug, PartialEq, Eq)]
pub struct Source {
    /// From the workspace's root, with forward slashes.
    pub path: String,
    pub text: String,
}

impl Source {
    pub fn new(path: impl Into<String>, text: impl Into<String>) -> Arc<Self> {
        Arc::new(Self {
            path: path.into(),
            text: text.into(),
        })
    }

    /// Reads `path` under `root`, if it is there.
    pub fn read(root: &Path, path: &str) -> Result<Option<Arc<Self>>, Diagnostic> {
        let full = root.join(path);
        if !full.is_file() {
            return Ok(None);
        }
        let mut bytes = Vec::new();
        File::open(full)
            .and_then(|file| file.take(LARGEST_FILE + 1).read_to_end(&mut bytes))
            .map_err(|error| Diagnostic::new(format!("cannot read {path}: {error}")))?;
        Self::decode(path, bytes).map(Some)
    }

    pub fn decode(path: &str, bytes: Vec<u8>) -> Result<Arc<Self>, Diagnostic> {
        if bytes.len() as u64 > LARGEST_FILE {
            let error = Diagnostic::new(format!("{path} is larger than the limit of 1 MiB"));
            return Err(error.help("split it, or move its data to a file of its own"));
        }
        let text = String::from_utf8(bytes).map_err(|error| {
            let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
            let line = valid.iter().filter(|&&byte| byte == b'\n').count() + 1;
            Diagnostic::new(format!("{path}:{line}: this is not UTF-8"))
                .help("save the file as UTF-8")
        })?;
        Ok(Self::new(path, text))
    }

    /// Reads `stem.yaml` or `stem.yml`.
    pub fn read_yaml(root: &Path, stem: &str) -> Result<Option<Arc<Self>>, Diagnostic> {
        match (
            Self::read(root, &format!("{stem}.yaml"))?,
            Self::read(root, &format!("{stem}.yml"))?,
        ) {
            (Some(_), Some(_)) => Err(Diagnostic::new(format!(
                "both {stem}.yaml and {stem}.yml exist"
            ))
            .help("delete one")),
            (long, short) => Ok(long.or(short)),
        }
    }

    pub fn at(self: &Arc<Self>, span: &Range<usize>) -> Place {
        Place {
            source: Arc::clone(self),
            span: span.clone(),
        }
    }

    /// The line that holds `offset`, without its ending.
    pub fn line_around(&self, offset: usize) -> Range<usize> {
        let offset = self.text.floor_char_boundary(offset);
        let start = self.text[..offset]
            .rfind('\n')
            .map_or(self.body_start(), |at| at + 1);
        let start = start.min(self.text.len());
        let length = self.text[start..]
            .find(['\r', '\n'])
            .unwrap_or(self.text.len() - start);
        start..start + length
    }

    /// Where the text starts, after any byte order mark.
    pub fn body_start(&self) -> usize {
        self.text.len() - self.text.trim_start_matches('\u{feff}').len()
    }
}

#[derive(Clone, Debug)]
pub struct Place {
    pub source: Arc<Source>,
    pub span: Range<usize>,
}

impl Place {
    pub fn error(&self, title: impl Into<String>) -> Diagnostic {
        Diagnostic::new(title).at(self, "")
    }
}
