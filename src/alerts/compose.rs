//! Writes a message from the templates.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use include_dir::{Dir, include_dir};
use minijinja::Environment;
use minijinja::value::Serde;
use serde_json::{Value, json};

use super::channels::JSON;
use super::letter::{MailParts, Payload};
use super::{Message, Notification, Way};
use crate::clock::Time;
use crate::diagnostic::{Diagnostic, Source, one_line, printable};
use crate::health::News;
use crate::outcome::ProposalKind;
use crate::secret::{Scrubbed, scrub};
use crate::template::{documents, mistake_in};

/// A file of the same name in the workspace's folder overrides one of these.
static BUILT_IN: Dir = include_dir!("$CARGO_MANIFEST_DIR/alerts/templates");
const FOLDER: &str = "alerts/templates";
const MOST_PICTURES: usize = 3;

#[derive(Clone, Debug)]
pub struct Writer(Arc<Environment<'static>>);

impl Writer {
    pub fn load(root: &Path) -> Result<Self, Diagnostic> {
        let Self(mut templates) = Self::built_in();
        let files = std::fs::read_dir(root.join(FOLDER))
            .into_iter()
            .flatten()
            .flatten();
        let paths = files.map(|file| format!("{FOLDER}/{}", file.file_name().display()));
        for path in paths.filter(|path| {
            [".txt", ".html", ".json"]
                .iter()
                .any(|ending| path.ends_with(ending))
        }) {
            if let Some(own) = Source::read(root, &path)? {
                let text = own.text[own.body_start()..].replace("\r\n", "\n");
                Arc::make_mut(&mut templates)
                    .add_template_owned(path, text)
                    .map_err(mistake_in)?;
            }
        }
        Ok(Self(templates))
    }

    fn built_in() -> Self {
        let mut templates = documents();
        templates.add_filter("clip", clip);
        for file in BUILT_IN.files() {
            let (path, text) = (
                format!("{FOLDER}/{}", file.path().display()),
                file.contents_utf8().unwrap_or_default(),
            );
            templates
                .add_template_owned(path, text)
                .expect("the built-in templates parse");
        }
        Self(Arc::new(templates))
    }

    pub fn check_format(&self, format: &str) -> Result<(), Diagnostic> {
        let unknown = || {
            Diagnostic::new(format!("there is no format `{format}`")).help(format!(
                "use json, slack, discord or ntfy, or write {FOLDER}/{format}.json"
            ))
        };
        (format == JSON || self.template_for(format).is_some())
            .then_some(())
            .ok_or_else(unknown)
    }

    /// A mistake in a user's template must not cost an alert, so the built-in ones step in.
    pub fn write(&self, bulletin: &Notification, way: Way, id: &str, date: Time) -> Message {
        self.try_write(bulletin, way, id, date)
            .unwrap_or_else(|error| {
                tracing::error!("{error}");
                Self::built_in()
                    .try_write(bulletin, way, id, date)
                    .expect("the built-in templates render")
            })
    }

    /// Puts a webhook's message in another format. Only its subject and its text are still known.
    pub fn reformat(&self, letter: Message, format: &str) -> Message {
        let values = json!({"subject": letter.subject, "text": letter.text, "links": [], "stories": [], "notices": []});
        let templated = self
            .template_for(format)
            .and_then(|name| self.payload(&name, &values).ok());
        let payload = templated.unwrap_or_else(|| Payload {
            body: Scrubbed::new(&plain_json(&Notification::default(), &letter)),
            query: Vec::new(),
        });
        Message {
            payload: Some(payload),
            ..letter
        }
    }

    fn try_write(
        &self,
        bulletin: &Notification,
        way: Way,
        id: &str,
        date: Time,
    ) -> Result<Message, Diagnostic> {
        let mut values = Scrubbed::new(&json!(bulletin)).into_inner();
        let names = if bulletin.stories.is_empty() {
            ["notice-subject.txt", "notice.txt", "notice.html"]
        } else {
            ["subject.txt", "body.txt", "body.html"]
        };
        let (subject, text) = (
            scrub(one_line(&self.render(names[0], &values)?)),
            scrub(self.render(names[1], &values)?),
        );
        let proposals = bulletin
            .stories
            .iter()
            .filter(|story| story.news != News::Recovery)
            .filter_map(|story| story.proposal.as_ref());
        let links: Vec<&str> = proposals
            .filter(|it| it.kind == ProposalKind::PullRequest)
            .map(|it| it.location.as_str())
            .collect();
        (values["subject"], values["text"], values["links"]) =
            (json!(subject), json!(text), json!(links));
        let topics = bulletin.topics();
        let mut letter = Message {
            id: id.to_owned(),
            date,
            subject,
            text,
            topics,
            mail: None,
            payload: None,
        };
        match way {
            Way::Files | Way::Email(_) => {
                if let Some(first) = bulletin
                    .stories
                    .iter()
                    .find_map(|story| story.thread_subject.as_ref())
                {
                    letter.subject = scrub(format!("Re: {first}"));
                }
                letter.mail = Some(self.mail_parts(bulletin, names[2], values)?);
            }
            Way::Webhook(webhook) => {
                letter.payload = Some(match self.template_for(webhook.format()) {
                    Some(name) => self.payload(&name, &values)?,
                    None => Payload {
                        body: Scrubbed::new(&plain_json(bulletin, &letter)),
                        query: Vec::new(),
                    },
                })
            }
        }
        Ok(letter)
    }

    fn mail_parts(
        &self,
        bulletin: &Notification,
        template: &str,
        mut values: Value,
    ) -> Result<MailParts, Diagnostic> {
        let shown = bulletin
            .stories
            .iter()
            .filter(|story| matches!(story.news, News::Failure | News::Reminder));
        let pictures: Vec<_> = shown
            .filter_map(|story| Some((story.run.run.clone(), story.screenshot.clone()?)))
            .take(MOST_PICTURES)
            .collect();
        let replies_to: indexmap::IndexSet<String> = bulletin
            .stories
            .iter()
            .filter_map(|story| story.thread.clone())
            .collect();
        let mut html = |pictured: Vec<&String>| {
            values["pictured"] = json!(pictured);
            self.render(template, &values).map(scrub)
        };
        Ok(MailParts {
            replies_to: replies_to.into_iter().collect(),
            html: html(pictures.iter().map(|(id, _)| id).collect())?,
            html_without_pictures: html(Vec::new())?,
            pictures,
            taken_by: Vec::new(),
        })
    }

    /// A template may `set` a map called `query`, which is added to the URL.
    fn payload(&self, name: &str, values: &Value) -> Result<Payload, Diagnostic> {
        let rendered = self
            .0
            .get_template(name)
            .and_then(|template| template.render_captured(Serde(values)))
            .map_err(mistake_in)?;
        let body = match name.ends_with(".json") {
            true => serde_json::from_str(rendered.output())
                .map_err(|error| Diagnostic::new(format!("{name} gives no JSON: {error}")))?,
            false => Value::from(rendered.output().trim()),
        };
        let query: BTreeMap<String, String> =
            serde_json::from_value(json!(rendered.state().lookup("query"))).unwrap_or_default();
        let query = query
            .into_iter()
            .filter(|(_, value)| !value.is_empty())
            .map(|(name, value)| (name, scrub(value)));
        Ok(Payload {
            body: Scrubbed::new(&body),
            query: query.collect(),
        })
    }

    fn template_for(&self, format: &str) -> Option<String> {
        ["json", "txt"]
            .map(|ending| format!("{FOLDER}/{format}.{ending}"))
            .into_iter()
            .find(|name| self.0.get_template(name).is_ok())
    }

    fn render(&self, name: &str, values: &Value) -> Result<String, Diagnostic> {
        let template = self.0.get_template(&format!("{FOLDER}/{name}"));
        template
            .and_then(|template| template.render(Serde(values)))
            .map(|text| printable(&text))
            .map_err(mistake_in)
    }
}

/// The format `json`, which programs read.
fn plain_json(bulletin: &Notification, letter: &Message) -> Value {
    let stories = bulletin.stories.iter().map(|story| {
        json!({
            "event": story.event(), "skill": story.run.skill, "since": story.opened_at, "detail": story.obstacle,
            "run": story.run, "diff": story.diff, "proposal": story.proposal,
        })
    });
    let notices = bulletin.notices.iter().map(|notice| {
        json!({
            "event": notice.event, "skill": notice.skill, "since": notice.since, "detail": notice.detail,
            "run": null, "diff": null, "proposal": notice.proposal,
        })
    });
    json!({"id": letter.id, "at": letter.date, "subject": letter.subject, "text": letter.text, "events": Vec::from_iter(stories.chain(notices))})
}

/// To a number of bytes, which is within a limit however a service counts characters.
fn clip(text: &str, most: usize) -> String {
    if text.len() <= most {
        text.to_owned()
    } else {
        format!(
            "{}…",
            &text[..text.floor_char_boundary(most.saturating_sub('…'.len_utf8()))]
        )
    }
}

#[cfg(test)]
mod tests;
