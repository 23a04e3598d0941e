//! Proposals as patch files in `.skillkeeper/proposals/`, for a workspace without GitHub.

use std::path::PathBuf;
use std::{fs, io};

use crate::outcome::{Aim, Proposal, ProposalKind, Repair};
use crate::store::{StateDir, safe_file_name};

/// Writes a repair as a patch file, replacing any earlier one for the same skill and aim.
pub fn write(state: &StateDir, repair: &Repair) -> io::Result<Proposal> {
    let path = patch_path(state, &repair.skill, repair.aim)?;
    fs::write(&path, repair.patch())?;

    Ok(Proposal {
        kind: ProposalKind::Patch,
        location: path.to_string_lossy().into_owned(),
    })
}

/// Removes the patch file of a change to a skill, if there is one.
pub fn remove(state: &StateDir, skill: &str, aim: Aim) -> io::Result<()> {
    match fs::remove_file(patch_path(state, skill, aim)?) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        result => result,
    }
}

fn patch_path(state: &StateDir, skill: &str, aim: Aim) -> io::Result<PathBuf> {
    let stem = safe_file_name(&skill.replace('/', "--"));
    let extension = match aim {
        Aim::Repair => ".patch",
        Aim::Learn | Aim::Optimize(_) => ".improve.patch",
    };
    Ok(state.folder("proposals")?.join(stem + extension))
}
