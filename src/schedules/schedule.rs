//! Parses one file of `schedules/*.yaml`.

use std::sync::Arc;

use chrono_tz::Tz;
use schemars::JsonSchema;
use serde::Deserialize;

use super::cadence::Cadence;
use super::globs::Globs;
use super::quiet::QuietWindows;
use super::quorum::LocationQuorum;
use crate::clock::{self, EXAMPLE_ZONE, Period, Zone};
use crate::diagnostic::{Diagnostic, Located, Source, yaml};

const BUILT_IN_SCHEDULE: &str = include_str!("../../schedules/daily.yaml");
const CADENCE_HELP: &str = r#"write `cron: "0 9 * * *"` or `every: 3h`"#;

/// One schedule: which skills it covers, and when and where they are checked.
#[derive(Clone, Debug)]
pub struct Schedule {
    pub(super) cadence: Cadence,
    pub(super) quiet: Vec<QuietWindows>,
    pub(super) location_quorum: LocationQuorum,
    pub(super) source: Arc<Source>,
    skills: Globs,
    tags: Vec<String>,

    /// With none, the schedule is for the default environment.
    environments: Vec<Located<String>>,

    /// A warning about a time zone that is valid, but probably not what its author meant.
    pub warning: Option<Diagnostic>,
}

impl Schedule {
    pub fn parse(source: &Arc<Source>) -> Result<Self, Diagnostic> {
        let file: ScheduleFile = yaml::parse(source)?;
        let zone = match &file.timezone {
            Some(zone) => zone.0,
            None => clock::local_zone(),
        };

        let cadence = file.cadence(zone, source)?;
        let mut quiet = Vec::new();
        for entry in &file.quiet {
            quiet.push(entry.to_windows(zone, source)?);
        }
        let location_quorum = LocationQuorum::parse(&file.locations, file.quorum.as_ref(), source)?;

        Ok(Self {
            cadence,
            quiet,
            location_quorum,
            source: Arc::clone(source),
            warning: file.zone_warning(source),
            skills: file.skills,
            tags: file.tags,
            environments: file.environments,
        })
    }

    /// Returns the schedule that applies in a workspace that has none of its own.
    pub fn built_in() -> Self {
        let source = Source::new("schedules/daily.yaml", BUILT_IN_SCHEDULE);
        Self::parse(&source).expect("the built-in schedule is valid")
    }

    pub fn json_schema() -> schemars::Schema {
        schemars::schema_for!(ScheduleFile)
    }

    /// Returns whether the schedule is for an environment, which may be the default one.
    pub fn is_for_environment(&self, name: Option<&str>, is_default: bool) -> bool {
        if self.environments.is_empty() {
            return is_default;
        }
        self.environments
            .iter()
            .any(|listed| Some(listed.as_str()) == name)
    }

    /// Refuses an environment that is not among those `known`.
    pub fn check_environments(&self, known: &[&str]) -> Result<(), Diagnostic> {
        let mut listed = self.environments.iter();
        let Some(unknown) = listed.find(|name| !known.contains(&name.as_str())) else {
            return Ok(());
        };

        let message = format!("there is no environment `{}`", unknown.value);
        let error = self.source.at(&unknown.span).error(message);
        if known.is_empty() {
            return Err(error.help("define it under `environments` in skillkeeper.yaml"));
        }
        Err(error.suggest(unknown, known.iter().copied()))
    }

    /// Returns whether the schedule applies to a skill.
    pub(super) fn covers(&self, skill_id: &str, skill_tags: &[String]) -> bool {
        self.skills.selects(&self.tags, skill_id, skill_tags)
    }
}

/// When skills run.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Schedule")]
struct ScheduleFile {
    /// Five fields as in crontab, six with seconds first, or a name such as `@daily`.
    cron: Option<Located<String>>,

    /// A fixed interval such as `3h`, in place of `cron`.
    every: Option<Located<Period>>,

    /// The time zone of the cron patterns. The default is the machine's.
    timezone: Option<Located<Zone>>,

    /// Globs of the ids of the skills to run. With neither this nor `tags`, every skill runs.
    #[serde(default)]
    skills: Globs,

    /// Runs the skills that have any of these tags.
    #[serde(default)]
    tags: Vec<String>,

    /// The environments to run them in. By default the first of skillkeeper.yaml.
    #[serde(default)]
    environments: Vec<Located<String>>,

    /// Maintenance windows, in which these skills do not run, alert, or count as up.
    #[serde(default)]
    quiet: Vec<QuietFile>,

    /// Each check is done once at each of these locations, by a `worker --location NAME`.
    #[serde(default)]
    locations: Vec<Located<String>>,

    /// How many locations must fail before a skill is down. The default is more than half.
    quorum: Option<Located<usize>>,
}

impl ScheduleFile {
    fn cadence(&self, zone: Tz, source: &Arc<Source>) -> Result<Cadence, Diagnostic> {
        let needs_exactly_one = "a schedule takes one of `cron` and `every`";

        let cadence = match (&self.cron, &self.every) {
            (Some(cron), None) => Cadence::cron(cron, zone)
                .map_err(|error| source.at(&cron.span).error(error.to_string())),
            (None, Some(every)) => Cadence::every(every.0)
                .map_err(|error| source.at(&every.span).error(error.to_string())),
            (Some(_), Some(every)) => Err(source.at(&every.span).error(needs_exactly_one)),
            (None, None) => Err(source.at_start().error(needs_exactly_one)),
        };
        cadence.map_err(|error| error.help(CADENCE_HELP))
    }

    fn zone_warning(&self, source: &Arc<Source>) -> Option<Diagnostic> {
        let zone = self.timezone.as_ref()?;
        let warning = source.at(&zone.span).error(zone.caveat()?);
        Some(warning.help(format!("name a city, as in {EXAMPLE_ZONE}")))
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Quiet")]
struct QuietFile {
    /// When each window begins.
    cron: Located<String>,

    /// How long each window lasts.
    #[serde(rename = "for")]
    length: Period,
}

impl QuietFile {
    fn to_windows(&self, zone: Tz, source: &Arc<Source>) -> Result<QuietWindows, Diagnostic> {
        let starts = Cadence::cron(&self.cron, zone).map_err(|error| {
            source
                .at(&self.cron.span)
                .error(error.to_string())
                .help(r#"write `cron: "0 2 * * sun"`"#)
        })?;

        Ok(QuietWindows {
            starts,
            length: self.length.0,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(keys: &str) -> Result<Schedule, Diagnostic> {
        Schedule::parse(&Source::new("s.yaml", format!("every: 1h\n{keys}")))
    }

    #[test]
    fn most_locations_must_fail_unless_a_quorum_is_given() {
        for (keys, quorum) in [
            ("locations: [a, b]", 2),
            ("locations: [a, b, 3]", 2),
            ("locations: [a, b]\nquorum: 1", 1),
        ] {
            assert_eq!(
                parse(keys).unwrap().location_quorum.quorum,
                quorum,
                "{keys}"
            );
        }
    }

    #[test]
    fn a_quorum_that_cannot_be_met_and_a_repeated_location_are_refused() {
        for (keys, line) in [
            ("locations: [a, b]\nquorum: 3", "s.yaml:3"),
            ("locations: [a, b]\nquorum: 0", "s.yaml:3"),
            ("quorum: 1", "s.yaml:2"),
            ("locations: [a, a]", "s.yaml:2"),
        ] {
            let error = parse(keys).unwrap_err().to_string();
            assert!(error.starts_with(line), "{keys}: {error}");
        }
    }
}
