//! A workspace as a team has it: a checkout that follows GitHub, and sends mail.

use serde_json::Value;

use super::assertions::string;
use super::github::{self, GitHub};
use super::mailbox::Mailbox;
use super::site::Site;
use super::workspace::{Workspace, words};

pub struct Fixture {
    pub site: Site,
    pub workspace: Workspace,
    pub github: GitHub,
    pub mailbox: Mailbox,
}

impl Fixture {
    /// Gives a workspace a mail server and a repository, and pushes its files there.
    pub fn around(site: Site, mut workspace: Workspace) -> Self {
        let mailbox = Mailbox::started();
        let github = GitHub::start(workspace.remote());

        workspace.set_env("HUB_TOKEN", github::TOKEN);
        workspace.write_policy(&github.policy());
        workspace.write_channels(&mailbox.channels());
        workspace.push_to_new_remote();

        Self {
            site,
            workspace,
            github,
            mailbox,
        }
    }

    /// Runs `serve --once --all`, which must succeed.
    #[track_caller]
    pub fn serve_once(&self) {
        let output = self.workspace.run_json(&["serve", "--once", "--all"]);
        assert_eq!(output.code, 0, "{output:?}");
    }

    pub fn local_git(&self, command: &str) -> String {
        self.workspace.git(&words(command))
    }

    pub fn remote_git(&self, command: &str) -> String {
        self.workspace
            .git_in(&self.workspace.remote(), &words(command))
    }

    pub fn first_pull(&self) -> Value {
        self.github.state().pulls[0].clone()
    }

    /// Returns `open` or `closed` for each pull request, oldest first.
    pub fn pull_states(&self) -> Vec<String> {
        let state = self.github.state();
        state
            .pulls
            .iter()
            .map(|pull| string(&pull["state"]).to_owned())
            .collect()
    }

    /// Closes a pull request, as a person would.
    pub fn close_pull(&self, number: usize) {
        self.github.state().pulls[number - 1]["state"] = "closed".into();
    }

    /// Merges a pull request whose branch is on top of `main`.
    pub fn merge_pull(&self, number: usize) {
        let branch = string(&self.github.state().pulls[number - 1]["head"]["ref"]).to_owned();
        self.remote_git(&format!("update-ref refs/heads/main {branch}"));
        self.close_pull(number);
        self.github.state().pulls[number - 1]["merged_at"] = "2030-01-01T00:00:00Z".into();
    }

    pub fn last_mail_text(&self) -> String {
        self.mailbox.mail().pop().unwrap().text
    }
}
