//! The tools of a one-off job: existing skills, a page's own tools, and the answer.

use indexmap::IndexMap;
use serde_json::{Map, Value, json};

use crate::agent::attempt::Setback;
use crate::agent::doer::Doer;
use crate::agent::looks::cut;
use crate::agent::snapshot::LONGEST;
use crate::agent::{Ending, Intent, RecordedStep};
use crate::browser::Element;
use crate::locator::syntax::Part;
use crate::outcome::Run;
use crate::skills::{Action, Files, Gesture, Step};

/// The skills that an errand may run.
#[async_trait::async_trait]
pub trait Skills: Sync {
    fn list(&self) -> Vec<&Files>;
    async fn run(&self, id: &str, inputs: IndexMap<String, String>) -> Result<Run, String>;
}

impl Doer<'_, '_> {
    pub(in crate::agent) async fn run_skill(
        &mut self,
        id: &str,
        arguments: &Map<String, Value>,
    ) -> Result<String, Setback> {
        let skills = self
            .task
            .skills
            .filter(|skills| skills.list().iter().any(|files| files.id == id));
        let skills = skills.ok_or("That is not one of the skills that the brief lists.")?;
        let given = arguments
            .get("inputs")
            .cloned()
            .unwrap_or_else(|| json!({}));
        self.approval(&format!("run {id} with {given}"), id, true)
            .await?;
        let run = skills
            .run(id, serde_json::from_value(given).unwrap_or_default())
            .await?;
        self.committed_elsewhere |= run.committed;
        // A failure's message would give away what the contract expects.
        match run.cause {
            Some(cause) => Err(format!("It failed: {}.", cause.headline()).into()),
            None => Ok(cut(
                &json!({"outputs": run.outputs, "committed": run.committed}).to_string(),
                LONGEST,
            )),
        }
    }

    /// Whatever a tool says of itself, it is held to what pressing a button with its name and description would be.
    pub(in crate::agent) async fn call_page_tool(
        &mut self,
        name: &str,
        arguments: &Map<String, Value>,
    ) -> Result<String, Setback> {
        let page = self.execution.need_page()?;
        let tools = page.page_tools().await?;
        let tool = tools
            .iter()
            .find(|tool| tool.name == name)
            .ok_or("The page offers no such tool.")?;
        let values = arguments
            .get("arguments")
            .cloned()
            .unwrap_or_else(|| json!({}));
        let (step, action) = (
            Step::from(Action::Point(Gesture::Click, Part::bare("button").into())),
            format!("page tool {name} {values}"),
        );
        let button = Element {
            name: format!("{name} {}", tool.description),
            ..Element::default()
        };
        let intent = Intent {
            step: &step,
            element: Some(&button),
            button: None,
            origin: None,
            is_written: false,
            next: 0,
            types_secret: false,
        };
        let clearance = self.task.conduct.clear(&intent)?;
        if clearance.irreversible && !self.task.commit {
            return Err(Setback::End(Ending::Previewed(action)));
        }
        self.approval(&action, &self.host(), true).await?;
        let result = self
            .execution
            .call_page_tool(name, &values, clearance.gate, clearance.irreversible)
            .await;
        // No route can replay it, so it stands in the trail as the script that it is.
        self.deeds.push(RecordedStep {
            wrote: true,
            ..Step::from(Action::Eval {
                source: action,
                output: None,
            })
            .into()
        });
        let stopped = self.task.conduct.stopped(&step).await?;
        self.look().await?;
        stopped.map_or(Ok(()), Err)?;
        Ok(cut(&result?, LONGEST / 2))
    }

    /// A source that the doer never saw is left out. With none, every page that it saw stands in.
    pub(in crate::agent) fn answer(&self, text: &str, arguments: &Map<String, Value>) -> Ending {
        let named = arguments
            .get("sources")
            .and_then(Value::as_array)
            .into_iter()
            .flatten()
            .filter_map(Value::as_str);
        let named =
            named.filter_map(|source| self.execution.site.resolve(source).ok().map(String::from));
        let sources: Vec<String> = named
            .filter(|source| self.visited.contains(source))
            .collect();
        let sources = if sources.is_empty() {
            self.visited.iter().cloned().collect()
        } else {
            sources
        };
        Ending::Answered {
            text: text.into(),
            sources,
        }
    }
}
