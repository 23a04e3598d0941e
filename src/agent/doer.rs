//! The conversation loop: one attempt is a fresh chat that goes turn by turn until it ends.
//!
//! Every function here that returns `Result<_, Ending>` uses the error to end the attempt, whether
//! the ending is good or bad.

use tokio::time::Instant;

use super::assignment::Assignment;
use super::attempt::{Attempt, CallRecord, Ending, Turn};
use super::brief::Brief;
use super::context::AgentContext;
use super::gotchas::GotchaTracker;
use super::repetition::RepetitionDetector;
use super::tools::{ToolError, ToolResult, Toolbox};
use crate::clock;
use crate::model::{Chat, ModelError, ToolCall};
use crate::outcome::{Cause, Spend};
use crate::runner::{Execution, Fault, GuideUse};
use crate::secret::{Scrubbed, scrub_also};

/// Lets the doer make one attempt at an assignment.
///
/// The execution is left on its last page, so that the caller can judge the contract there.
pub async fn run_attempt(
    context: &AgentContext,
    assignment: &Assignment<'_>,
    execution: &mut Execution<'_>,
) -> Attempt {
    let mut doer = Doer {
        context,
        tools: Toolbox::new(context, assignment, execution),
        turns: Vec::new(),
        gotchas: GotchaTracker::default(),
        repetitions: RepetitionDetector::default(),
        made_valid_call: false,
        cookie_credentials: Vec::new(),
        reported_page_errors: Vec::new(),
    };
    let spent_before = context.meter.spend();
    let ending = doer.converse().await;
    let spend = context.meter.spend().since(&spent_before);
    doer.into_attempt(ending, spend)
}

struct Doer<'a, 'e> {
    context: &'a AgentContext,
    tools: Toolbox<'a, 'e>,
    turns: Vec<Turn>,
    gotchas: GotchaTracker,
    repetitions: RepetitionDetector,

    /// Whether any call has named a tool and fitted its schema.
    made_valid_call: bool,

    /// The credentials in the browser's cookies, which are scrubbed like secrets.
    cookie_credentials: Vec<String>,

    /// The page errors that earlier turns have listed, each with the number of its action.
    reported_page_errors: Vec<(usize, String)>,
}

impl Doer<'_, '_> {
    async fn converse(&mut self) -> Ending {
        let mut chat = match self.start_chat().await {
            Ok(chat) => chat,
            Err(ending) => return ending,
        };

        let max_turns = self.context.meter.budget.turns;
        for number in 1..=max_turns {
            if let Err(ending) = self.take_turn(&mut chat, number).await {
                return ending;
            }
        }
        Ending::OutOfTurns(max_turns)
    }

    /// Searches for the goal, opens the first page, and writes the brief.
    async fn start_chat(&mut self) -> Result<Chat, Ending> {
        let context = self.context;
        let search_results = self.tools.search_for_goal().await.unwrap_or_default();

        // The model can recover from an ordinary failure here by opening a page itself.
        if let Err(ToolError::End(ending)) = self.tools.open_first_page().await {
            return Err(ending);
        }

        let progress = match self.tools.take_head_start().await {
            Err(ToolError::End(ending)) => return Err(ending),
            result => result.unwrap_or_default(),
        };
        self.cookie_credentials = self.tools.session.execution.credentials_in_cookies().await;

        let brief = Brief {
            progress: &self.scrub(&progress),
            next_old_step: self.tools.executor.next_old_step,
            context,
            assignment: self.tools.session.assignment,
            execution: self.tools.session.execution,
            search_results: &search_results,
        };
        brief.start_chat().map_err(|error| Ending::Halted {
            message: error.to_string(),
            fault: Fault::Config(error),
            cause: Cause::Config,
        })
    }

    /// Shows the model the page, gets its reply, and runs its calls.
    async fn take_turn(&mut self, chat: &mut Chat, number: usize) -> Result<(), Ending> {
        let started = Instant::now();
        let snapshot = self.tools.next_snapshot().await;
        let observation = self.observation(chat, &snapshot, number);
        chat.attach(observation, self.tools.take_screenshot());

        let context = self.context;
        let reply = context
            .doer
            .reply(chat, &context.meter)
            .await
            .map_err(Ending::Model)?;

        let mut turn = Turn {
            number,
            snapshot: self.scrub(&snapshot).into_inner(),
            said: reply.text.to_string(),
            ..Turn::default()
        };
        let outcome = self.run_calls(chat, &reply.calls, &mut turn.calls).await;

        // The turn is recorded even if it ends the attempt.
        turn.page_errors = self.new_page_errors();
        turn.duration_ms = clock::millis(started.elapsed());
        self.turns.push(turn);
        outcome
    }

    /// Writes what the model sees in a turn: the page, and the turns left.
    fn observation(&self, chat: &Chat, snapshot: &str, turn_number: usize) -> Scrubbed {
        let text = if snapshot.is_empty() {
            "No page is open.".to_owned()
        } else {
            chat.fenced(snapshot)
        };

        let turns_left = self.context.meter.budget.turns + 1 - turn_number;
        self.scrub(&format!("{text}\nTurns left: {turns_left}"))
    }

    /// Runs the calls of one reply, up to the first that fails.
    async fn run_calls(
        &mut self,
        chat: &mut Chat,
        calls: &[ToolCall],
        records: &mut Vec<CallRecord>,
    ) -> Result<(), Ending> {
        if calls.is_empty() {
            chat.add_user_message(self.scrub("Call a tool. Words alone do nothing."));
            return self.repetitions.note_reply_without_calls();
        }

        for call in calls {
            if records.iter().all(|record| record.worked) {
                self.run_call(chat, call, records).await?;
            } else {
                chat.add_tool_result(call, self.scrub("Not run, as an earlier call failed."));
            }
        }
        Ok(())
    }

    /// Runs one call, gives the model its result, and adds it to `records`.
    async fn run_call(
        &mut self,
        chat: &mut Chat,
        call: &ToolCall,
        records: &mut Vec<CallRecord>,
    ) -> Result<(), Ending> {
        let call_text = self.scrub(&call.describe()).into_inner();
        let lasting_call_text = self
            .scrub(&self.tools.session.view.without_refs(call))
            .into_inner();
        let page_hash = self.tools.session.view.page_hash;
        let outcome = self.run_tool(call).await;

        // The call may have signed in, so the cookies are read again before anything is scrubbed.
        self.cookie_credentials = self.tools.session.execution.credentials_in_cookies().await;

        let (worked, result) = match &outcome {
            Ok(result) => (true, result.clone()),
            Err(ToolError::Failed { message, .. }) => (false, message.clone()),
            Err(ToolError::End(ending)) => (ending.is_complete(), ending.to_string()),
        };
        let mut answer = String::from(if worked { "Done." } else { "Failed." });
        if !result.is_empty() {
            answer += "\n";
            answer += &chat.fenced(&result);
        }
        chat.add_tool_result(call, self.scrub(&answer));
        records.push(CallRecord {
            call: call_text.clone(),
            worked,
            result: self.scrub(&result).into_inner(),
        });

        match outcome {
            Ok(_) => self.repetitions.note_success(&call_text, page_hash),
            Err(ToolError::Failed { kind, message }) => {
                if let Some(kind) = kind {
                    self.gotchas.note_failure(&lasting_call_text, kind);
                }
                self.repetitions.note_failure(&call_text, &message)
            }
            Err(ToolError::End(ending)) => Err(ending),
        }
    }

    /// Runs a call's tool, and notes the step that it took for the gotchas.
    async fn run_tool(&mut self, call: &ToolCall) -> ToolResult {
        call.arguments()?;
        self.made_valid_call = true;

        let steps_before = self.tools.executor.steps.len();
        let call_text = self.tools.session.view.without_refs(call);
        let result = self.tools.run(call).await?;

        let new_steps = self
            .tools
            .executor
            .steps
            .get(steps_before..)
            .unwrap_or_default();
        if let Some(acted) = new_steps
            .iter()
            .rfind(|recorded| recorded.step.action.interacts())
        {
            self.gotchas.note_success(&call_text, &acted.step);
        }
        Ok(result)
    }

    /// Returns the failed requests and console errors that no earlier turn has listed.
    fn new_page_errors(&mut self) -> Vec<String> {
        let mut errors = self.tools.session.execution.page_errors();
        errors.retain(|error| !self.reported_page_errors.contains(error));

        let texts = errors
            .iter()
            .map(|(_, text)| self.scrub(text).into_inner())
            .collect();
        self.reported_page_errors.extend(errors);
        texts
    }

    /// Removes secrets from a text, and also the credentials in the browser's cookies.
    fn scrub(&self, text: &str) -> Scrubbed {
        scrub_also(text, &self.cookie_credentials)
    }

    fn into_attempt(mut self, mut ending: Ending, spend: Spend) -> Attempt {
        // If no call was ever valid, the model is at fault and the job is not.
        let got_stuck = matches!(ending, Ending::Repeating(_) | Ending::OutOfTurns(_));
        if got_stuck && !self.made_valid_call {
            let error = ModelError::InvalidReply("not one was a valid call of a tool".into());
            ending = Ending::Model(error);
        }

        let last_page = self.tools.session.render_page();
        Attempt {
            ending,
            last_page: self.scrub(&last_page).into_inner(),
            guide_use: GuideUse {
                spend: Some(spend),
                dead: self.tools.dead_names(),
                alive: self.tools.live_addresses(),
            },
            steps: self.tools.executor.steps,
            turns: self.turns,
            gotchas: self.gotchas.into_lines(),
            judged_before_commit: self.tools.executor.judged_before_commit,
            committed_in_other_skill: self.tools.committed_in_other_skill,
        }
    }
}
