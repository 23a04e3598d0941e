//! Writes a message from the templates.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use minijinja::value::Serde;
use minijinja::{Environment, Value, context};
use serde::{Deserialize, Serialize};

use crate::clock::{self, Time};
use crate::diagnostic::{Diagnostic, Source, one_line, printable};
use crate::health::News;
use crate::outcome::{Proposal, Repair, Run, new_run_id};
use crate::secret::{Scrubbed, scrub};
use crate::template::{documents, mistake_in};

/// Each name, and what is built in. A file of that name in `alerts/templates/` overrides it.
const TEMPLATES: [(&str, &str); 3] = [
    ("subject.txt", include_str!("../../alerts/templates/subject.txt")),
    ("body.txt", include_str!("../../alerts/templates/body.txt")),
    ("body.html", include_str!("../../alerts/templates/body.html")),
];
const MOST_PICTURES: usize = 3;

/// What a message says of one skill. Templates see these fields.
#[derive(Clone, Debug, Serialize)]
pub struct Story {
    pub news: News,
    pub goal: String,
    /// The latest failure.
    pub run: Run,
    pub headline: &'static str,
    /// The failure as the terminal shows it.
    pub report: Option<String>,
    pub since: String,
    pub lasted: String,
    /// Skills that need this one, and are down with it.
    pub dependents: Vec<String>,
    pub repair: Option<Repair>,
    pub diff: Option<Scrubbed>,
    pub proposal: Option<Proposal>,
    /// Why there is no repair, or why it is not proposed.
    pub obstacle: Option<Scrubbed>,
    #[serde(skip)]
    pub screenshot: Option<PathBuf>,
    #[serde(skip)]
    pub thread: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Letter {
    /// Sorts by time.
    pub id: String,
    pub date: Time,
    pub replies_to: Vec<String>,
    pub subject: Scrubbed,
    pub text: Scrubbed,
    pub html: Scrubbed,
    /// Each has the id by which the HTML shows it.
    pub pictures: Vec<(String, PathBuf)>,
}

impl Letter {
    pub fn message_id(&self) -> String {
        format!("<{}@skillkeeper.invalid>", self.id)
    }
}

#[derive(Clone, Debug)]
pub struct Writer(Arc<Environment<'static>>);

impl Writer {
    pub fn load(root: &Path) -> Result<Self, Diagnostic> {
        let mut templates = documents();
        for (name, built_in) in TEMPLATES {
            let path = format!("alerts/templates/{name}");
            let text = Source::read(root, &path)?
                .map_or(built_in.to_owned(), |own| own.text[own.body_start()..].to_owned());
            templates.add_template_owned(path, text).map_err(mistake_in)?;
        }
        Ok(Self(Arc::new(templates)))
    }

    /// A mistake in an overriding template must not cost an alert, so the built-in ones step in.
    pub fn write(&self, stories: &[Story], now: Time) -> Letter {
        self.try_write(stories, now).unwrap_or_else(|error| {
            tracing::error!("{error}");
            let built_in =
                Self::load(Path::new("/dev/null")).and_then(|writer| writer.try_write(stories, now));
            built_in.expect("the built-in templates render")
        })
    }

    fn try_write(&self, stories: &[Story], now: Time) -> Result<Letter, Diagnostic> {
        let shown = stories.iter().filter(|story| matches!(story.news, News::Failure | News::Reminder));
        let pictures: Vec<_> = shown
            .filter_map(|story| Some((story.run.run.clone(), story.screenshot.clone()?)))
            .take(MOST_PICTURES)
            .collect();
        let pictured: Vec<&String> = pictures.iter().map(|(id, _)| id).collect();
        let values =
            context!(stories => Value::from(Serde(stories)), pictured => Value::from(Serde(pictured)));
        let render = |name: &str| {
            let template = self.0.get_template(&format!("alerts/templates/{name}"));
            template
                .and_then(|template| template.render(values.clone()))
                .map(|text| printable(&text))
                .map_err(mistake_in)
        };
        let replies_to: indexmap::IndexSet<String> =
            stories.iter().filter_map(|story| story.thread.clone()).collect();
        Ok(Letter {
            id: new_run_id(now),
            date: now,
            replies_to: replies_to.into_iter().collect(),
            subject: scrub(one_line(&render("subject.txt")?)),
            text: scrub(render("body.txt")?),
            html: scrub(render("body.html")?),
            pictures,
        })
    }
}

impl Story {
    pub fn new(news: News, run: Run, opened_at: Time, until: Time) -> Self {
        Self {
            news,
            goal: String::new(),
            headline: run.cause.map_or("", |cause| cause.headline()),
            run,
            report: None,
            since: opened_at.with_timezone(&clock::local_zone()).format("%a %-d %b, %H:%M %Z").to_string(),
            lasted: clock::brief((until - opened_at).to_std().unwrap_or_default()),
            dependents: Vec::new(),
            repair: None,
            diff: None,
            proposal: None,
            obstacle: None,
            screenshot: None,
            thread: None,
        }
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;
    use crate::outcome::{Aim, Cause, Change, Proof, ProposalKind, StepChange};

    fn story(news: News, skill: &str, cause: Cause) -> Story {
        let run = Run {
            run: "r1".into(),
            verdict: cause.verdict(),
            cause: Some(cause),
            message: Some(scrub("<b>gone</b>")),
            ..Run::blank(skill, Time::UNIX_EPOCH)
        };
        let story = Story::new(news, run, Time::UNIX_EPOCH, Time::UNIX_EPOCH + Duration::from_mins(90));
        Story { goal: "Find a price".into(), since: "Thu 1 Jan, 09:00 UTC".into(), ..story }
    }

    fn write(stories: &[Story]) -> Letter {
        Writer::load(Path::new("/dev/null")).unwrap().write(stories, Time::UNIX_EPOCH)
    }

    fn shown(stories: &[Story]) -> String {
        let letter = write(stories);
        format!("Subject: {}\n\n{}", letter.subject, letter.text)
    }

    #[test]
    fn a_failure_with_its_repair() {
        let change = Change {
            path: "route.yaml".into(),
            before: Some("- click: link \"Go\"\n".into()),
            after: "- click: link \"<i>\"\n".into(),
        };
        let steps = Scrubbed::new(&vec![StepChange {
            before: None,
            after: None,
            why: "It is now link \"<i>\".".into(),
        }]);
        let proof = Scrubbed::new(&Proof { passed: 3, cases: 1, old_failures: 3, ..Proof::default() });
        let repair = Repair {
            skill: "shop/price".into(),
            changes: vec![change],
            steps,
            proof,
            aim: Aim::Repair,
            study: None,
        };
        let proposal =
            Some(Proposal { kind: ProposalKind::PullRequest, location: "https://github.test/pull/7".into() });
        let stories = [Story {
            diff: Some(repair.diff()),
            repair: Some(repair),
            proposal,
            ..story(News::Failure, "shop/price", Cause::Drift)
        }];
        insta::assert_snapshot!(shown(&stories));
        let html = write(&stories).html;
        assert!(html.contains("&lt;i&gt;") && !html.contains("<i>") && !html.contains("<b>gone"), "{html}");
    }

    #[test]
    fn several_failures_together() {
        let declined = Story {
            obstacle: Some(scrub("the price is gone")),
            ..story(News::Reminder, "b", Cause::WrongResult)
        };
        insta::assert_snapshot!(shown(&[
            Story { dependents: vec!["c".into()], ..story(News::Failure, "a", Cause::SiteDown) },
            declined
        ]));
    }

    #[test]
    fn an_all_clear() {
        insta::assert_snapshot!(shown(&[story(News::Recovery, "shop/price", Cause::Drift)]));
    }

    #[test]
    fn a_template_that_fails_costs_no_alert() {
        let root = tempfile::tempdir().unwrap();
        std::fs::create_dir_all(root.path().join("alerts/templates")).unwrap();
        std::fs::write(root.path().join("alerts/templates/subject.txt"), "{{ no.such.thing }}").unwrap();
        let letter = Writer::load(root.path())
            .unwrap()
            .write(&[story(News::Failure, "a", Cause::Drift)], Time::UNIX_EPOCH);
        assert_eq!(*letter.subject, "Down: a (the site changed)");
    }
}
