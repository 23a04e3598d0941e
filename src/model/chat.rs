//! One conversation.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use genai::chat::{
    CacheControl, ChatMessage, ChatRequest, ContentPart, MessageContent, Tool, ToolCall,
    ToolResponse,
};
use serde_json::{Map, Value};

use super::settings::Provider;
use super::tools;
use crate::outcome::random_id;
use crate::secret::{Scrubbed, scrub};

pub struct Chat {
    system: Scrubbed,
    tools: Vec<Tool>,
    messages: Vec<Message>,
    /// Goes with the last message in the next request alone, so that only the latest page is ever in the chat.
    passing: Scrubbed,
    picture: Option<Vec<u8>>,
    pub(super) fence: Fence,
}

enum Message {
    Ours(Scrubbed),
    /// Whole, as Gemini wants its thinking signatures back.
    Theirs(MessageContent),
    Results(Vec<ToolResponse>),
}

pub struct Reply {
    pub text: Scrubbed,
    pub calls: Vec<Call>,
}

pub struct Call {
    pub tool: String,
    /// They fit the tool's schema. Otherwise this is what to tell the model.
    pub arguments: Result<Map<String, Value>, String>,
    sent: ToolCall,
}

/// Sets off text from a site. A page cannot close a fence whose name it cannot guess.
#[derive(Clone)]
pub(super) struct Fence(pub String);

impl Fence {
    pub fn around(&self, text: &str) -> String {
        format!(
            "<{0}>\n{1}\n</{0}>",
            self.0,
            text.replace(&self.0, "").trim_end()
        )
    }
}

impl Call {
    /// An argument that is text, or nothing if it was left out.
    pub fn text(&self, name: &str) -> Option<&str> {
        self.arguments.as_ref().ok()?.get(name)?.as_str()
    }

    /// As the model wrote it, on one line.
    pub fn written(&self) -> String {
        format!("{} {}", self.tool, self.sent.fn_arguments)
    }
}

impl Chat {
    pub(super) fn new(system: Scrubbed, tools: Vec<Tool>) -> Self {
        let fence = Fence(format!("data-{}", random_id(8)));
        Self {
            system,
            tools,
            messages: Vec::new(),
            passing: Scrubbed::default(),
            picture: None,
            fence,
        }
    }

    pub fn fenced(&self, text: &str) -> String {
        self.fence.around(text)
    }

    pub fn say(&mut self, text: Scrubbed) {
        self.messages.push(Message::Ours(text));
    }

    pub fn answer(&mut self, call: &Call, result: Scrubbed) {
        let result = ToolResponse::from_tool_call(&call.sent, result.into_inner());
        match self.messages.last_mut() {
            Some(Message::Results(results)) => results.push(result),
            _ => self.messages.push(Message::Results(vec![result])),
        }
    }

    /// For the next request alone. The picture is a PNG whose secrets are masked.
    pub fn show(&mut self, text: Scrubbed, picture: Option<Vec<u8>>) {
        (self.passing, self.picture) = (text, picture);
    }

    /// Says whether there was one.
    pub(super) fn drop_picture(&mut self) -> bool {
        self.picture.take().is_some()
    }

    pub(super) fn hear(&mut self, content: MessageContent) -> Reply {
        let calls = content.tool_calls().into_iter().map(|sent| Call {
            tool: sent.fn_name.clone(),
            arguments: tools::checked(&self.tools, sent),
            sent: sent.clone(),
        });
        let reply = Reply {
            text: scrub(content.joined_texts().unwrap_or_default().trim()),
            calls: calls.collect(),
        };
        // Providers refuse a conversation with an empty message in it.
        let is_empty = reply.text.is_empty() && reply.calls.is_empty();
        self.messages.push(Message::Theirs(if is_empty {
            "…".into()
        } else {
            content
        }));
        self.show(Scrubbed::default(), None);
        reply
    }

    pub(super) fn request(&self, provider: Provider) -> ChatRequest {
        // The others cache by themselves. All is final up to the model's last reply.
        let cached = |message: ChatMessage| match provider {
            Provider::Anthropic => message.with_options(CacheControl::Ephemeral),
            _ => message,
        };
        let latest = self
            .messages
            .iter()
            .rposition(|message| matches!(message, Message::Theirs(_)));
        let mut messages = vec![cached(ChatMessage::system(self.system.as_str()))];
        for (at, message) in self.messages.iter().enumerate() {
            let passing = if at + 1 == self.messages.len() {
                self.passing.as_str()
            } else {
                ""
            };
            let with_passing = |text: &str| format!("{text}\n\n{passing}").trim_end().to_owned();
            match message {
                Message::Ours(text) => messages.push(ChatMessage::user(with_passing(text))),
                Message::Theirs(content) => {
                    let content = if provider == Provider::Anthropic {
                        without_thinking(content)
                    } else {
                        content.clone()
                    };
                    let message = ChatMessage::assistant(content);
                    messages.push(if Some(at) == latest {
                        cached(message)
                    } else {
                        message
                    });
                }
                Message::Results(results) => {
                    let mut results = results.clone();
                    results
                        .last_mut()
                        .into_iter()
                        .for_each(|last| last.content = with_passing(&last.content));
                    messages.push(results.into());
                }
            }
        }
        messages.extend(self.picture.iter().map(|png| {
            let picture = ContentPart::from_binary_base64("image/png", STANDARD.encode(png), None);
            ChatMessage::user(vec![ContentPart::from_text("The screenshot:"), picture])
        }));
        let tools = Some(self.tools.clone()).filter(|tools| !tools.is_empty());
        ChatRequest {
            tools,
            ..ChatRequest::new(messages)
        }
    }

    /// More than any provider would count: three bytes a token, and a large picture.
    pub(super) fn most_tokens(&self) -> u64 {
        let size = |message: &Message| match message {
            Message::Ours(text) => text.len(),
            Message::Theirs(content) => content.size(),
            Message::Results(results) => results.iter().map(ToolResponse::size).sum(),
        };
        let sizes = self
            .messages
            .iter()
            .map(size)
            .chain(self.tools.iter().map(Tool::size));
        let bytes = self.system.len() + self.passing.len() + sizes.sum::<usize>();
        (bytes / 3 + self.picture.as_ref().map_or(0, |_| 3000)) as u64
    }
}

/// Anthropic binds a thinking block to all that came before it, and refuses it once the last page has left the chat.
fn without_thinking(content: &MessageContent) -> MessageContent {
    let kept = content.parts().iter().filter_map(|part| match part {
        ContentPart::Text(_) => Some(part.clone()),
        ContentPart::ToolCall(call) => Some(
            ToolCall {
                thought_signatures: None,
                ..call.clone()
            }
            .into(),
        ),
        _ => None,
    });
    MessageContent::from_parts(kept.collect::<Vec<_>>())
}
