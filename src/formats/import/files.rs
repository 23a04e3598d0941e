//! Reads the files that are being imported, which are not trusted.

use std::fmt::Display;
use std::fs;
use std::path::Path;

use crate::diagnostic::Diagnostic;

/// The help that goes with any error about what was given to `import`.
pub const SUPPORTED_FORMATS: &str = "import takes a Chrome DevTools Recorder file (JSON), \
    a Selenium IDE project (.side), an Agent Skills folder (SKILL.md), \
    an AutoBrowse task (task.md), an optimize-agent-prompt task (task.json), \
    a folder of those, or a git URL";

const MAX_FILE_MIB: u64 = 16;
const MAX_FILE_BYTES: u64 = MAX_FILE_MIB << 20;

/// Reads a text file. A link is refused, as it could lead to any file on this machine.
pub fn read(path: &Path) -> Result<String, Diagnostic> {
    let metadata = path
        .symlink_metadata()
        .map_err(|error| unreadable(path, error))?;
    if !metadata.is_file() {
        return Err(unreadable(path, "it is not a plain file"));
    }
    if metadata.len() > MAX_FILE_BYTES {
        return Err(unreadable(
            path,
            format!("it is past the limit of {MAX_FILE_MIB} MiB"),
        ));
    }

    fs::read_to_string(path).map_err(|error| unreadable(path, error))
}

/// Returns the name of the folder that `file` is in.
pub fn folder_name(file: &Path) -> String {
    let name = file.parent().and_then(Path::file_name).unwrap_or_default();
    name.to_string_lossy().into_owned()
}

/// Returns the last part of a path that is written with `/`.
pub fn base_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

fn unreadable(path: &Path, reason: impl Display) -> Diagnostic {
    Diagnostic::new(format!("cannot read {}: {reason}", path.display())).help(SUPPORTED_FORMATS)
}
