//! The archive, the npm package and the wheel, installed as users install them.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

use crate::support::assert_contains;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// Runs a command that must succeed, and returns what it printed.
fn run(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?}: {output:?}");
    String::from_utf8(output.stdout).unwrap()
}

fn script(name: &str) -> Command {
    Command::new(Path::new(ROOT).join("scripts").join(name))
}

/// Returns a folder outside the checkout, with the three packages of the program under test.
fn pack() -> TempDir {
    let folder = tempfile::tempdir().unwrap();

    // Compressing the debug information would take most of the time.
    let program = folder.path().join("stripped");
    fs::copy(env!("CARGO_BIN_EXE_skillkeeper"), &program).unwrap();
    run(Command::new("strip").arg(&program));

    run(script("pack-archive").arg(&program).arg(folder.path()));
    run(script("pack-wheel").arg(&program).arg(folder.path()));
    run(script("pack-npm").arg(folder.path()));
    fs::remove_file(program).unwrap();
    folder
}

fn file_ending_in(folder: &Path, ending: &str) -> PathBuf {
    let mut paths = fs::read_dir(folder)
        .unwrap()
        .flatten()
        .map(|entry| entry.path());
    paths
        .find(|path| path.to_string_lossy().ends_with(ending))
        .unwrap()
}

#[test]
fn each_package_installs_a_program_that_runs_the_demo() {
    let packages = pack();
    let package = |ending| file_ending_in(packages.path(), ending);
    let user = tempfile::Builder::new()
        .prefix("my project")
        .tempdir()
        .unwrap();
    let command = |program: &str| {
        let mut command = Command::new(program);
        command.current_dir(user.path());
        command
    };

    run(command("tar").arg("-xzf").arg(package(".tar.gz")));
    run(command("npm")
        .args(["install", "--offline", "--no-audit", "--prefix", "."])
        .arg(package(".tgz")));
    run(command("python3").args(["-m", "venv", "venv"]));
    run(command("venv/bin/python")
        .args(["-m", "pip", "install", "--no-index"])
        .arg(package(".whl")));

    for program in [
        "./skillkeeper",
        "node_modules/.bin/skillkeeper",
        "venv/bin/skillkeeper",
    ] {
        let demo = run(command(program).args(["demo", "--once"]));
        assert_contains(&demo, "passes again");

        let misuse = command(program).arg("no such command").output().unwrap();
        assert_eq!(misuse.status.code(), Some(2), "{program}");
        assert_contains(&String::from_utf8_lossy(&misuse.stderr), "no such command");
    }
}
