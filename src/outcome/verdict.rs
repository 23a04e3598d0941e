//! Verdicts, their causes, and the exit codes that follow from them.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::IntoStaticStr;

/// Whether a run passed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Verdict {
    Pass,

    /// The run failed, and then passed in a fresh context.
    Flaky,

    Fail,

    /// Something on our side is broken, so the skill's health is unknown.
    Error,
}

impl Verdict {
    /// Returns whether the run passed, at the first attempt or a later one.
    pub fn passed(self) -> bool {
        matches!(self, Self::Pass | Self::Flaky)
    }

    /// Returns the verdict's name as it is written in JSON.
    pub fn name(self) -> &'static str {
        self.into()
    }
}

/// Why a run did not pass.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema, IntoStaticStr,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Cause {
    // `headline` says what each of these means.
    SiteDown,
    WrongResult,
    Drift,
    Blocked,
    Login,
    Config,
    Browser,
    Offline,
    Store,
    Busy,

    /// Our own process was suspended during the run, so its timeouts say nothing about the site.
    Frozen,

    /// A cleanup left a record on the site, so the later cases were not run.
    Cleanup,
}

impl Cause {
    /// Returns `Fail` if the cause lies with the site, and `Error` if it lies with us.
    pub fn verdict(self) -> Verdict {
        match self {
            Self::SiteDown | Self::WrongResult | Self::Drift | Self::Blocked | Self::Login => {
                Verdict::Fail
            }
            Self::Config
            | Self::Browser
            | Self::Offline
            | Self::Store
            | Self::Busy
            | Self::Frozen
            | Self::Cleanup => Verdict::Error,
        }
    }

    pub fn exit_code(self) -> u8 {
        match self {
            Self::SiteDown | Self::WrongResult => 1,
            Self::Config | Self::Cleanup => 2,
            Self::Drift => 3,
            Self::Blocked | Self::Login => 4,
            Self::Browser | Self::Offline | Self::Store | Self::Frozen => 5,
            Self::Busy => 6,
        }
    }

    /// Returns whether a change to the route could fix a failure with this cause.
    pub fn is_repairable(self) -> bool {
        matches!(self, Self::Drift | Self::WrongResult)
    }

    /// Returns whether trying again could get us, or the account, locked out.
    pub fn risks_lockout(self) -> bool {
        matches!(self, Self::Blocked | Self::Login)
    }

    /// Returns the cause's name as it is written in JSON.
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// Describes the cause in a few words, for subjects and summaries.
    pub fn headline(self) -> &'static str {
        match self {
            Self::SiteDown => "the site is down",
            Self::WrongResult => "the result is wrong",
            Self::Drift => "the site changed",
            Self::Blocked => "the site blocked us",
            Self::Login => "the sign-in was refused",
            Self::Config => "its files or settings need fixing",
            Self::Browser => "our browser is not working",
            Self::Offline => "our network, or a service that we need, is down",
            Self::Store => "our store cannot be used",
            Self::Busy => "another job holds the site",
            Self::Frozen => "our own process was frozen",
            Self::Cleanup => "its cleanup failed, so some cases were not run",
        }
    }
}

/// Returns the exit code for several runs, given the causes of those that did not pass.
///
/// Any failure outranks any error. Among equals, the highest code wins.
pub fn exit_code(causes: impl IntoIterator<Item = Cause>) -> u8 {
    let worst = causes
        .into_iter()
        .max_by_key(|cause| (cause.verdict() == Verdict::Fail, cause.exit_code()));
    worst.map_or(0, Cause::exit_code)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failure_outranks_an_error_with_a_higher_code() {
        assert_eq!(exit_code([]), 0);
        assert_eq!(exit_code([Cause::Busy, Cause::SiteDown]), 1);
        assert_eq!(exit_code([Cause::Drift, Cause::Login, Cause::Browser]), 4);
        assert_eq!(exit_code([Cause::Config, Cause::Browser]), 5);
    }
}
