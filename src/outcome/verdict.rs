//! Verdicts, their causes and the exit codes that follow from them.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Pass,
    /// Failed, and then passed in a fresh context.
    Flaky,
    Fail,
    /// Our side is broken, so the skill's health is unknown.
    Error,
}

impl Verdict {
    pub fn passed(self) -> bool {
        matches!(self, Self::Pass | Self::Flaky)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Pass => "pass",
            Self::Flaky => "flaky",
            Self::Fail => "fail",
            Self::Error => "error",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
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
    /// Our own process stood still during the run, so its time-outs say nothing of the site.
    Frozen,
}

impl Cause {
    pub fn verdict(self) -> Verdict {
        match self {
            Self::Config
            | Self::Browser
            | Self::Offline
            | Self::Store
            | Self::Busy
            | Self::Frozen => Verdict::Error,
            _ => Verdict::Fail,
        }
    }

    pub fn exit_code(self) -> u8 {
        match self {
            Self::SiteDown | Self::WrongResult => 1,
            Self::Config => 2,
            Self::Drift => 3,
            Self::Blocked | Self::Login => 4,
            Self::Browser | Self::Offline | Self::Store | Self::Frozen => 5,
            Self::Busy => 6,
        }
    }

    pub fn is_repairable(self) -> bool {
        matches!(self, Self::Drift | Self::WrongResult)
    }

    /// Trying again could get us, or the account, locked out.
    pub fn turns_us_away(self) -> bool {
        matches!(self, Self::Blocked | Self::Login)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::SiteDown => "site_down",
            Self::WrongResult => "wrong_result",
            Self::Drift => "drift",
            Self::Blocked => "blocked",
            Self::Login => "login",
            Self::Config => "config",
            Self::Browser => "browser",
            Self::Offline => "offline",
            Self::Store => "store",
            Self::Busy => "busy",
            Self::Frozen => "frozen",
        }
    }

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
        }
    }
}

/// Any failure outranks any error, and then the highest code wins.
pub fn exit_code(causes: impl IntoIterator<Item = Cause>) -> u8 {
    let ranked = causes
        .into_iter()
        .map(|cause| (cause.verdict() == Verdict::Fail, cause.exit_code()));
    ranked.max().map_or(0, |(_, code)| code)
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
