//! The protocol's events that we use, with only the fields that we read.
//!
//! Chromium changes the other fields with each release. Names follow the protocol's, so its
//! reference describes each field.

use std::collections::HashMap;

use chromiumoxide::cdp::browser_protocol::input::DragData;
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

/// Declares `Event` and its decoder from one table of `"method" => Variant(Parameters)`.
macro_rules! events {
    ($($method:literal => $variant:ident $(($params:ty))?,)*) => {
        /// Something that the browser reports without being asked.
        pub enum Event {
            $($variant $(($params))?,)*
        }

        impl Event {
            /// Returns `None` for an event that we do not use or cannot decode.
            pub fn decode(method: &str, params: &RawValue) -> Option<Self> {
                let json = params.get();
                match method {
                    $($method => {
                        Some(Self::$variant $((serde_json::from_str::<$params>(json).ok()?))?)
                    })*
                    _ => None,
                }
            }
        }
    };
}

events! {
    "Target.attachedToTarget" => TargetAttached(TargetAttached),
    "Target.detachedFromTarget" => TargetDetached(TargetDetached),
    "Inspector.targetCrashed" => TargetCrashed,

    "Page.frameRequestedNavigation" => NavigationRequested(NavigationRequested),
    "Page.frameNavigated" => FrameNavigated(FrameNavigated),
    "Page.navigatedWithinDocument" => NavigatedWithinDocument(NavigatedWithinDocument),
    "Page.domContentEventFired" => DomContentLoaded,
    "Page.loadEventFired" => Loaded,
    "Page.frameStoppedLoading" => FrameStoppedLoading(FrameStoppedLoading),
    "Page.windowOpen" => WindowOpening,
    "Page.javascriptDialogOpening" => DialogOpening(Dialog),
    "Page.javascriptDialogClosed" => DialogClosed(DialogClosed),
    "Page.fileChooserOpened" => FileChooserOpened(FileChooserOpened),

    "Browser.downloadWillBegin" => DownloadWillBegin(DownloadWillBegin),
    "Browser.downloadProgress" => DownloadProgress(DownloadProgress),
    "Input.dragIntercepted" => DragIntercepted(DragIntercepted),

    "Debugger.paused" => DebuggerPaused,
    "Runtime.bindingCalled" => BindingCalled(BindingCalled),
    "Runtime.consoleAPICalled" => ConsoleCalled(ConsoleCalled),
    "Runtime.exceptionThrown" => ExceptionThrown(ExceptionThrown),

    "Network.requestWillBeSent" => RequestSent(RequestSent),
    "Network.responseReceived" => ResponseReceived(ResponseReceived),
    "Network.dataReceived" => DataReceived(RequestProgress),
    "Network.loadingFinished" => RequestFinished(RequestProgress),
    "Network.loadingFailed" => RequestFailed(RequestFailed),
    "Network.webSocketFrameSent" => WebSocketFrameSent(WebSocketFrameSent),

    "Fetch.requestPaused" => RequestPaused(RequestPaused),
    "Fetch.authRequired" => AuthRequired(AuthRequired),
}

/// A session was opened with a new tab, frame or worker.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct TargetAttached {
    pub session_id: String,
    pub target_info: TargetInfo,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct TargetInfo {
    pub target_id: String,
    #[serde(rename = "type")]
    pub kind: String,
    pub url: String,
    pub browser_context_id: Option<String>,
}

/// A session was closed, usually because its target is gone.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct TargetDetached {
    pub session_id: String,
}

/// The page asked for a navigation, which has not started yet.
#[derive(Deserialize)]
pub struct NavigationRequested {
    pub disposition: String,
}

/// A frame has a new document.
#[derive(Deserialize)]
pub struct FrameNavigated {
    pub frame: FrameInfo,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct FrameInfo {
    pub id: String,
    pub loader_id: String,
    pub url: String,
    pub url_fragment: Option<String>,
    pub unreachable_url: Option<String>,
}

impl FrameInfo {
    /// Returns the URL with its fragment. For an error page, it is the URL that failed to load.
    pub fn full_url(&self) -> String {
        let url = self.unreachable_url.as_ref().unwrap_or(&self.url);
        let fragment = self.url_fragment.as_deref().unwrap_or("");
        format!("{url}{fragment}")
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct FrameStoppedLoading {
    pub frame_id: String,
}

/// A frame's URL changed by its fragment or through the history API.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct NavigatedWithinDocument {
    pub frame_id: String,
    pub url: String,
}

/// An `alert`, `confirm`, `prompt` or `beforeunload` dialog.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Dialog {
    #[serde(rename = "type")]
    pub kind: String,
    pub message: String,
    pub default_prompt: Option<String>,
}

#[derive(Deserialize)]
pub struct DialogClosed {
    #[serde(rename = "result")]
    pub was_accepted: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct FileChooserOpened {
    pub backend_node_id: i64,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct DownloadWillBegin {
    pub frame_id: String,
    pub guid: String,
    pub suggested_filename: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct DownloadProgress {
    pub guid: String,
    pub state: String,
    pub received_bytes: f64,
}

/// The page started a native drag and drop.
#[derive(Deserialize)]
pub struct DragIntercepted {
    pub data: DragData,
}

/// A page script called a function that we added to its world.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct BindingCalled {
    pub name: String,
    pub execution_context_id: i64,
    pub payload: String,
}

#[derive(Deserialize)]
pub struct ConsoleCalled {
    #[serde(rename = "type")]
    pub kind: String,
    pub args: Vec<RemoteObject>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ExceptionThrown {
    pub exception_details: ExceptionDetails,
}

#[derive(Deserialize)]
pub struct ExceptionDetails {
    pub text: String,
    pub exception: Option<RemoteObject>,
}

impl ExceptionDetails {
    /// Returns what was thrown, without its stack trace.
    pub fn message(&self) -> String {
        let mut text = match &self.exception {
            Some(exception) => exception.text(),
            None => self.text.clone(),
        };
        if let Some(stack_start) = text.find("\n    at ") {
            text.truncate(stack_start);
        }
        text
    }

    /// Returns the class of what was thrown, such as `TypeError`.
    pub fn class_name(&self) -> Option<&str> {
        self.exception.as_ref()?.class_name.as_deref()
    }
}

/// A JavaScript value in the page.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RemoteObject {
    pub value: Option<Value>,
    pub description: Option<String>,
    pub object_id: Option<String>,
    pub class_name: Option<String>,
}

impl RemoteObject {
    /// Returns the value much as a console would print it.
    pub fn text(&self) -> String {
        match (&self.value, &self.description) {
            (Some(Value::String(text)), _) => text.clone(),
            (_, Some(description)) => description.clone(),
            (Some(value), None) => value.to_string(),
            (None, None) => String::new(),
        }
    }
}

/// What a request is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
pub enum ResourceType {
    Document,
    Script,
    #[serde(alias = "XHR")]
    Fetch,
    #[serde(alias = "Ping", alias = "CSPViolationReport")]
    Beacon,
    #[serde(other)]
    Other,
}

/// A request is about to be sent. Each redirect repeats this event with the same `request_id`.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RequestSent {
    pub request_id: String,
    pub loader_id: String,
    pub frame_id: Option<String>,
    #[serde(rename = "type")]
    pub kind: Option<ResourceType>,
    pub request: Request,
    pub redirect_response: Option<Response>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Request {
    pub url: String,
    pub method: String,
    pub headers: HashMap<String, String>,
    pub post_data: Option<String>,
    pub has_post_data: Option<bool>,
    pub post_data_entries: Option<Vec<PostDataEntry>>,
}

/// One part of a request's body. A file from the disk has no bytes.
#[derive(Deserialize)]
pub struct PostDataEntry {
    /// The part in Base64.
    pub bytes: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ResponseReceived {
    pub request_id: String,
    pub response: Response,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Response {
    pub status: u16,
    pub headers: HashMap<String, String>,
    pub security_details: Option<SecurityDetails>,
}

/// The server's certificate. `valid_to` is in seconds since 1970.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SecurityDetails {
    pub valid_to: f64,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RequestProgress {
    pub request_id: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RequestFailed {
    pub request_id: String,
    pub error_text: String,
    pub canceled: Option<bool>,
}

impl RequestFailed {
    /// Returns whether the request was given up, as opposed to failing in the network.
    pub fn was_canceled(&self) -> bool {
        self.canceled == Some(true)
    }
}

#[derive(Deserialize)]
pub struct WebSocketFrameSent {
    pub response: WebSocketFrame,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct WebSocketFrame {
    /// The message's text, or Base64 if it is binary.
    pub payload_data: String,
    pub opcode: u8,
}

/// An intercepted request, or its response, waits for our decision.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RequestPaused {
    pub request_id: String,
    pub frame_id: Option<String>,
    pub resource_type: ResourceType,
    pub request: Request,
    pub response_status_code: Option<u16>,
    pub response_error_reason: Option<String>,
    pub response_headers: Option<Vec<Header>>,
}

impl RequestPaused {
    /// Returns whether the request has already been sent, so that it is the response that waits.
    pub fn is_response(&self) -> bool {
        self.response_status_code.is_some() || self.response_error_reason.is_some()
    }
}

#[derive(Deserialize)]
pub struct Header {
    pub name: String,
    pub value: String,
}

/// A server or a proxy asks for credentials.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct AuthRequired {
    pub request_id: String,
    pub auth_challenge: AuthChallenge,
}

#[derive(Deserialize)]
pub struct AuthChallenge {
    pub source: Option<String>,
}
