//! A real application to measure on: Django's admin, in which the check signs in and finds a user.

use std::process::{Command, Stdio};

use crate::shop;
use crate::support::{ChildGuard, Workspace, eventually, free_port, is_listening};

const CONTRACT: &str =
    "secrets: [PASSWORD]\nexpect: [{see: Change user}, {output: name, equals: user-42}]\n";
const STEPS: &str = include_str!("django/steps.yaml");

const PYTHON: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/.tools/django/bin/python");
const PROJECT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/benches/performance/django");

/// Starts the application, and creates a workspace with this many copies of its check.
pub fn start(checks: usize) -> (ChildGuard, Workspace) {
    let port = free_port();
    let address = format!("127.0.0.1:{port}");
    let mut workspace = shop::workspace_at(&format!("http://{address}"), checks, CONTRACT, STEPS);
    workspace.set_env("FLOW", "django");

    let seeded = python(&workspace).arg("seed.py").status();
    assert!(seeded.expect("`make bench` installs Django").success());

    let server = ChildGuard::spawn(
        python(&workspace)
            .args(["-m", "django", "runserver", "--noreload", "--insecure"])
            .arg(address)
            .stdout(Stdio::null())
            .stderr(Stdio::null()),
    );
    eventually("Django's start", || is_listening(port));
    (server, workspace)
}

fn python(workspace: &Workspace) -> Command {
    let mut command = Command::new(PYTHON);
    command
        .current_dir(PROJECT)
        .envs(&workspace.env)
        .env("DATABASE", workspace.scratch_path("django.sqlite"))
        .env("DJANGO_SETTINGS_MODULE", "settings")
        .env("PYTHONDONTWRITEBYTECODE", "1");
    command
}
