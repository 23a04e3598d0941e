//! One conversation with a model, and the request that continues it.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use genai::chat::{
    CacheControl, ChatMessage, ChatRequest, ContentPart, MessageContent, Tool, ToolResponse,
};

use super::settings::Provider;
use super::tools::ToolCall;
use crate::outcome::random_id;
use crate::secret::{Scrubbed, scrub};

// These two estimates are high on purpose: they must exceed what any provider would count.
const BYTES_PER_TOKEN: usize = 3;
const TOKENS_PER_SCREENSHOT: usize = 3000;

/// A conversation with a model. It accepts only text that has been scrubbed of secrets.
pub struct Chat {
    system_prompt: Scrubbed,
    tools: Vec<Tool>,
    messages: Vec<Message>,

    /// Text that is appended to the last message in the next request only, so that the chat never
    /// holds more than the latest page.
    attached_text: Scrubbed,

    /// A PNG that is sent with the next request only.
    attached_screenshot: Option<Vec<u8>>,

    pub(super) fence: Fence,
}

enum Message {
    User(Scrubbed),

    /// The model's reply is kept whole, because Gemini wants its thinking signatures back.
    Assistant(MessageContent),

    ToolResults(Vec<ToolResponse>),
}

/// What a model said in one turn, and the tools that it called.
pub struct Reply {
    pub text: Scrubbed,
    pub calls: Vec<ToolCall>,
}

/// A pair of tags that marks text from a site as untrusted data.
///
/// The tag's name is random, so a page cannot guess it and close the fence.
#[derive(Clone)]
pub(super) struct Fence {
    pub name: String,
}

impl Fence {
    fn random() -> Self {
        Self {
            name: format!("data-{}", random_id(8)),
        }
    }

    pub fn wrap(&self, text: &str) -> String {
        let name = &self.name;
        let content = text.replace(name, "");
        format!("<{name}>\n{}\n</{name}>", content.trim_end())
    }
}

impl Chat {
    pub(super) fn new(system_prompt: Scrubbed, tools: Vec<Tool>) -> Self {
        Self {
            system_prompt,
            tools,
            messages: Vec::new(),
            attached_text: Scrubbed::default(),
            attached_screenshot: None,
            fence: Fence::random(),
        }
    }

    /// Wraps text from a site in tags that mark it as untrusted data.
    pub fn fenced(&self, text: &str) -> String {
        self.fence.wrap(text)
    }

    pub fn add_user_message(&mut self, text: Scrubbed) {
        self.messages.push(Message::User(text));
    }

    pub fn add_tool_result(&mut self, call: &ToolCall, result: Scrubbed) {
        let result = ToolResponse::from_tool_call(&call.raw, result.into_inner());
        match self.messages.last_mut() {
            Some(Message::ToolResults(results)) => results.push(result),
            _ => self.messages.push(Message::ToolResults(vec![result])),
        }
    }

    /// Attaches text and a screenshot to the next request only.
    ///
    /// The screenshot must be a PNG whose secrets are masked.
    pub fn attach(&mut self, text: Scrubbed, screenshot: Option<Vec<u8>>) {
        self.attached_text = text;
        self.attached_screenshot = screenshot;
    }

    /// Removes the attached screenshot, and returns whether there was one.
    pub(super) fn remove_screenshot(&mut self) -> bool {
        self.attached_screenshot.take().is_some()
    }

    /// Adds the model's reply to the chat, validates its tool calls, and drops the attachments.
    pub(super) fn add_reply(&mut self, content: MessageContent) -> Reply {
        let text = scrub(content.joined_texts().unwrap_or_default().trim());
        let calls: Vec<ToolCall> = content
            .tool_calls()
            .into_iter()
            .map(|raw| ToolCall::new(&self.tools, raw))
            .collect();

        // Providers refuse a conversation that has an empty message in it.
        let is_empty = text.is_empty() && calls.is_empty();
        let content = if is_empty { "…".into() } else { content };
        self.messages.push(Message::Assistant(content));

        self.attached_text = Scrubbed::default();
        self.attached_screenshot = None;
        Reply { text, calls }
    }

    /// Builds the request for the model's next reply.
    pub(super) fn request(&self, provider: Provider) -> ChatRequest {
        let system_message = ChatMessage::system(self.system_prompt.as_str());
        let mut messages = vec![with_cache_marker(system_message, provider)];

        // Nothing up to the model's last reply will change again, so that much can be cached.
        let last_reply = self
            .messages
            .iter()
            .rposition(|message| matches!(message, Message::Assistant(_)));
        for (index, message) in self.messages.iter().enumerate() {
            let is_last = index + 1 == self.messages.len();
            let attachment = if is_last {
                self.attached_text.as_str()
            } else {
                ""
            };

            let mut encoded = message.encode(attachment, provider);
            if Some(index) == last_reply {
                encoded = with_cache_marker(encoded, provider);
            }
            messages.push(encoded);
        }

        if let Some(png) = &self.attached_screenshot {
            let caption = ContentPart::from_text("The screenshot:");
            let image = ContentPart::from_binary_base64("image/png", STANDARD.encode(png), None);
            messages.push(ChatMessage::user(vec![caption, image]));
        }

        let mut request = ChatRequest::new(messages);
        if !self.tools.is_empty() {
            request.tools = Some(self.tools.clone());
        }
        request
    }

    /// Returns an upper bound on the input tokens of the next request.
    pub(super) fn max_input_tokens(&self) -> u64 {
        let message_bytes: usize = self.messages.iter().map(Message::size).sum();
        let tool_bytes: usize = self.tools.iter().map(Tool::size).sum();
        let bytes =
            self.system_prompt.len() + self.attached_text.len() + message_bytes + tool_bytes;

        let mut tokens = bytes / BYTES_PER_TOKEN;
        if self.attached_screenshot.is_some() {
            tokens += TOKENS_PER_SCREENSHOT;
        }
        tokens as u64
    }
}

impl Message {
    /// Converts the message for a request. `attachment` is appended unless the model wrote it.
    fn encode(&self, attachment: &str, provider: Provider) -> ChatMessage {
        let with_attachment = |text: &str| format!("{text}\n\n{attachment}").trim_end().to_owned();
        match self {
            Self::User(text) => ChatMessage::user(with_attachment(text)),
            Self::Assistant(content) if provider == Provider::Anthropic => {
                ChatMessage::assistant(without_thinking(content))
            }
            Self::Assistant(content) => ChatMessage::assistant(content.clone()),
            Self::ToolResults(results) => {
                let mut results = results.clone();
                if let Some(last) = results.last_mut() {
                    last.content = with_attachment(&last.content);
                }
                results.into()
            }
        }
    }

    /// Returns the message's size in bytes.
    fn size(&self) -> usize {
        match self {
            Self::User(text) => text.len(),
            Self::Assistant(content) => content.size(),
            Self::ToolResults(results) => results.iter().map(ToolResponse::size).sum(),
        }
    }
}

/// Asks Anthropic to cache the conversation up to this message. Other providers cache unasked.
fn with_cache_marker(message: ChatMessage, provider: Provider) -> ChatMessage {
    match provider {
        Provider::Anthropic => message.with_options(CacheControl::Ephemeral),
        _ => message,
    }
}

/// Keeps only the text and the tool calls of a reply.
///
/// Anthropic binds a thinking block to everything that came before it, and refuses the block once
/// the previous page has left the chat.
fn without_thinking(content: &MessageContent) -> MessageContent {
    let mut parts: Vec<ContentPart> = Vec::new();
    for part in content.parts() {
        match part {
            ContentPart::Text(_) => parts.push(part.clone()),
            ContentPart::ToolCall(call) => {
                let mut call = call.clone();
                call.thought_signatures = None;
                parts.push(call.into());
            }
            _ => {}
        }
    }
    MessageContent::from_parts(parts)
}
