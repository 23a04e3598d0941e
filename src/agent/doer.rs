//! One attempt: a fresh chat, turn by turn, until it ends.

use std::collections::HashMap;

use indexmap::IndexSet;
use tokio::time::Instant;

use super::attempt::{Called, Setback};
use super::lessons::{Lesson, Lessons};
use super::snapshot::View;
use super::{AgentContext, Attempt, Ending, RecordedStep, Task, Turn};
use crate::browser::JsonCall;
use crate::clock;
use crate::diagnostic::quoted;
use crate::model::{Call, Chat, ModelError};
use crate::runner::{Execution, Fault};
use crate::secret::{Scrubbed, scrub_also};
use crate::skills::{Action, Step};
use crate::template::Template;

pub(super) struct Doer<'a, 'e> {
    pub agent_context: &'a AgentContext,
    pub task: &'a Task<'a>,
    pub execution: &'a mut Execution<'e>,
    pub view: View,
    pub deeds: Vec<RecordedStep>,
    /// The first old step that has not been taken.
    pub next: usize,
    pub json_calls: Vec<JsonCall>,
    pub visited: IndexSet<String>,
    /// A `wait` for what came while the doer paused, in case the next step does not wait by itself.
    pub pause: Option<Step>,
    /// In place of the whole page, or beside it, for the next turn.
    pub region: Option<String>,
    pub picture: Option<Vec<u8>>,
    pub judged: bool,
    pub committed_elsewhere: bool,
    /// Some call has named a tool and fitted it.
    made_sense: bool,
    lessons: Lessons,
    learned: Vec<Lesson>,
    /// The last error that was the page's doing: the tool, its kind and the call.
    failure: Option<(String, &'static str, String)>,
    /// How often each call has failed in one way, or has been made on one page.
    repeats: HashMap<String, usize>,
    cookies: Vec<String>,
    troubles_told: Vec<(usize, String)>,
}

/// The execution is left on its last page, for the contract to be judged there.
pub async fn attempt(
    agent_context: &AgentContext,
    task: &Task<'_>,
    execution: &mut Execution<'_>,
) -> Attempt {
    let mut doer = Doer {
        agent_context,
        task,
        execution,
        view: View::default(),
        deeds: Vec::new(),
        next: task.from,
        json_calls: Vec::new(),
        visited: IndexSet::new(),
        pause: None,
        region: None,
        picture: None,
        judged: false,
        committed_elsewhere: false,
        made_sense: false,
        lessons: Lessons::default(),
        learned: Vec::new(),
        failure: None,
        repeats: HashMap::new(),
        cookies: Vec::new(),
        troubles_told: Vec::new(),
    };
    let mut turns = Vec::new();
    let Err(ending) = doer.work(&mut turns).await;
    let ending = match ending {
        Ending::Repeating(_) | Ending::OutOfTurns(_) if !doer.made_sense => Ending::Model(
            ModelError::Nonsense("not one was a valid call of a tool".into()),
        ),
        other => other,
    };
    Attempt {
        ending,
        deeds: doer.deeds,
        turns,
        lessons: doer.learned,
        judged: doer.judged,
        committed_elsewhere: doer.committed_elsewhere,
    }
}

impl Doer<'_, '_> {
    async fn work(&mut self, turns: &mut Vec<Turn>) -> Result<std::convert::Infallible, Ending> {
        let (mut chat, most) = (self.begin().await?, self.agent_context.meter.budget.turns);
        for number in 1..=most {
            let (started, snapshot) = (Instant::now(), self.snapshot().await);
            let mut shown = if snapshot.is_empty() {
                "No page is open.".into()
            } else {
                chat.fenced(&snapshot)
            };
            let recalled = self.recall();
            if !recalled.is_empty() {
                shown += &format!(
                    "\nLessons that may apply:\n{}",
                    chat.fenced(&recalled.join("\n"))
                );
            }
            chat.show(
                self.safe(&format!("{shown}\nTurns left: {}", most + 1 - number)),
                self.picture.take(),
            );
            let reply = self
                .agent_context
                .doer
                .reply(&mut chat, &self.agent_context.meter)
                .await
                .map_err(Ending::Model)?;
            let mut turn = Turn {
                number,
                snapshot: self.safe(&snapshot).into_inner(),
                said: reply.text.to_string(),
                ..Turn::default()
            };
            let ended = self.play(&mut chat, &reply.calls, &mut turn).await;
            turns.push(Turn {
                troubles: self.new_troubles(),
                duration_ms: clock::millis(started.elapsed()),
                ..turn
            });
            ended?;
        }
        Err(Ending::OutOfTurns(most))
    }

    async fn begin(&mut self) -> Result<Chat, Ending> {
        let AgentContext { store, journal, .. } = self.agent_context;
        self.lessons = Lessons::load(store, journal, clock::now())
            .await
            .map_err(|error| Ending::Model(error.into()))?;
        let goal = &self.execution.skill.contract().goal;
        let results = self.search(goal).await.unwrap_or_default();
        let start = self
            .execution
            .site
            .base()
            .filter(|_| !self.task.has_route())
            .map(|base| match base.path() {
                "/" if base.query().is_none() => Template::literal("/"),
                _ => Template::literal(&self.execution.site.local(base)),
            });
        let started = match start {
            Some(front_page) => self
                .take_written(&self.planned(Action::Open(front_page).into()), None)
                .await
                .map(drop),
            None => self.look().await,
        };
        if let Err(Setback::End(ending)) = started {
            return Err(ending);
        }
        self.task
            .chat(
                self.agent_context,
                self.execution,
                &self.lessons.first_tier(),
                &results,
            )
            .map_err(|error| Ending::Halted {
                message: error.to_string(),
                fault: Fault::Config(error),
                cause: crate::outcome::Cause::Config,
            })
    }

    /// Runs the calls of one reply, up to the first that fails.
    async fn play(
        &mut self,
        chat: &mut Chat,
        calls: &[Call],
        turn: &mut Turn,
    ) -> Result<(), Ending> {
        if calls.is_empty() {
            chat.say(self.safe("Call a tool. Words alone do nothing."));
            return self.count(2, "it called no tool, twice".into(), "");
        }
        for call in calls {
            if turn.calls.iter().any(|called| !called.worked) {
                chat.answer(call, self.safe("Not run, as an earlier call failed."));
                continue;
            }
            let (written, page) = (self.safe(&call.written()).into_inner(), self.view.state);
            let outcome = self.dispatch(call).await;
            self.cookies = self.execution.credentials_in_cookies().await;
            let (worked, result) = match &outcome {
                Ok(result) => (true, result.clone()),
                Err(Setback::Error { detail, .. }) => (false, detail.clone()),
                Err(Setback::End(ending)) => (ending.is_complete(), ending.to_string()),
            };
            let told = if result.is_empty() {
                String::new()
            } else {
                format!("\n{}", chat.fenced(&result))
            };
            chat.answer(
                call,
                self.safe(&format!(
                    "{}{told}",
                    if worked { "Done." } else { "Failed." }
                )),
            );
            turn.calls.push(Called {
                call: written.clone(),
                worked,
                result: self.safe(&result).into_inner(),
            });
            match outcome {
                Ok(_) => self.count(
                    3,
                    format!("{} three times on an unchanged page", quoted(&written)),
                    &page.to_string(),
                )?,
                Err(Setback::Error { kind, detail }) => {
                    if let Some(kind) = kind {
                        self.failure = Some((call.tool.clone(), kind, written.clone()));
                    }
                    self.count(
                        2,
                        format!("{} failed twice: {}", quoted(&written), quoted(&detail)),
                        "",
                    )?;
                }
                Err(Setback::End(ending)) => return Err(ending),
            }
        }
        Ok(())
    }

    async fn dispatch(&mut self, call: &Call) -> Result<String, Setback> {
        let arguments = call.arguments.as_ref().map_err(String::as_str)?;
        self.made_sense = true;
        let text = |name| call.text(name).unwrap_or_default();
        let before = self.deeds.len();
        let result = match call.tool.as_str() {
            "snapshot" => self.look_again(call).await,
            "text" => self.text(call).await,
            "requests" => Ok(self.requests().await),
            "screenshot" if call.text("name").is_none() => self.screenshot().await,
            "eval" => self.evaluate(text("source")).await,
            "search" => self.search(text("query")).await,
            "fill_form" => self.fill_form(call).await,
            "follow" => self.follow(arguments).await,
            "use" => self.use_route(call).await,
            "run_skill" => self.run_skill(text("skill"), arguments).await,
            "page_tool" => self.call_page_tool(text("name"), arguments).await,
            "finish" => Err(self.finish()),
            "answer" => Err(Setback::End(self.answer(text("text"), arguments))),
            "give_up" => self
                .check_welcome()
                .await
                .and(Err(Setback::End(Ending::GaveUp(text("reason").into())))),
            _ => {
                let step = self.phrase(call).await?;
                self.take_own(step).await
            }
        }?;
        if let Some(deed) = self.deeds[before..]
            .iter()
            .rfind(|deed| deed.step.action.acts())
            && let Some((tool, kind, failed)) = self
                .failure
                .take()
                .filter(|(.., failed)| *failed != call.written())
        {
            self.learned.extend(Lesson::from_recovery(
                &tool,
                kind,
                &failed,
                &deed.step,
                &self.host(),
                clock::now(),
            ));
        }
        Ok(result)
    }

    fn finish(&self) -> Setback {
        let mut unread = self.execution.skill.outputs();
        unread.retain(|name| !self.execution.scope.outputs.contains_key(name));
        match unread.first() {
            Some(name) => format!("The output `{name}` has not been read.").into(),
            None => Setback::End(Ending::Finished),
        }
    }

    fn count(&mut self, most: usize, what: String, page: &str) -> Result<(), Ending> {
        let count = self.repeats.entry(format!("{what} {page}")).or_default();
        *count += 1;
        if *count < most {
            Ok(())
        } else {
            Err(Ending::Repeating(what))
        }
    }

    fn recall(&mut self) -> Vec<String> {
        let (host, failure) = (
            self.host(),
            self.failure
                .as_ref()
                .map(|(tool, kind, _)| (tool.as_str(), *kind)),
        );
        self.lessons
            .recall(&host, failure, &self.agent_context.journal)
    }

    fn new_troubles(&mut self) -> Vec<String> {
        let mut troubles = self.execution.troubles();
        troubles.retain(|trouble| !self.troubles_told.contains(trouble));
        self.troubles_told.extend(troubles.clone());
        troubles
            .iter()
            .map(|(_, text)| self.safe(text).into_inner())
            .collect()
    }

    pub fn host(&self) -> String {
        let url = self
            .execution
            .url()
            .or_else(|| self.execution.site.base().cloned());
        url.and_then(|url| url.host_str().map(String::from))
            .unwrap_or_default()
    }

    /// Without secrets, and without this context's cookies.
    fn safe(&self, text: &str) -> Scrubbed {
        scrub_also(text, &self.cookies)
    }
}
