//! The events that we use, with only the fields that we read. Chromium adds to the rest with each release.

use std::collections::HashMap;

use chromiumoxide::cdp::browser_protocol::input::DragData;
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::Kind;

macro_rules! events {
    ($($method:literal => $variant:ident $(($params:ty))?,)*) => {
        pub enum Event {
            $($variant $(($params))?,)*
        }

        impl Event {
            pub fn decode(method: &str, params: &RawValue) -> Option<Self> {
                match method {
                    $($method => Some(Self::$variant $((serde_json::from_str::<$params>(params.get()).ok()?))?),)*
                    _ => None,
                }
            }
        }
    };
}

events! {
    "Target.attachedToTarget" => Attached(Attached),
    "Target.detachedFromTarget" => Detached(Detached),
    "Inspector.targetCrashed" => Crashed,
    "Page.frameRequestedNavigation" => NavigationRequested(NavigationRequested),
    "Page.frameNavigated" => Navigated(Navigated),
    "Page.navigatedWithinDocument" => MovedWithin(MovedWithin),
    "Page.domContentEventFired" => Parsed,
    "Page.loadEventFired" => Loaded,
    "Page.frameStoppedLoading" => Stopped(Stopped),
    "Page.windowOpen" => WindowOpening,
    "Page.javascriptDialogOpening" => Dialog(Dialog),
    "Page.javascriptDialogClosed" => DialogClosed(DialogClosed),
    "Page.fileChooserOpened" => FileChooser(FileChooser),
    "Browser.downloadWillBegin" => DownloadBegan(DownloadBegan),
    "Browser.downloadProgress" => DownloadProgress(DownloadProgress),
    "Input.dragIntercepted" => Drag(Drag),
    "Runtime.bindingCalled" => Reported(Reported),
    "Runtime.consoleAPICalled" => Console(Console),
    "Runtime.exceptionThrown" => Thrown(Thrown),
    "Network.requestWillBeSent" => Sent(Sent),
    "Network.responseReceived" => Answered(Answered),
    "Network.dataReceived" => Received(Progress),
    "Network.loadingFinished" => Finished(Progress),
    "Network.loadingFailed" => Failed(Failed),
    "Network.webSocketFrameSent" => SocketSent(SocketSent),
    "Fetch.requestPaused" => Paused(Paused),
    "Fetch.authRequired" => AuthRequired(AuthRequired),
}

macro_rules! params {
    ($($name:ident { $($field:ident: $kind:ty),* })*) => {$(
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        pub struct $name {
            $(pub $field: $kind,)*
        }
    )*};
}

params! {
    Attached { session_id: String, target_info: TargetInfo }
    TargetInfo { target_id: String, r#type: String, url: String, browser_context_id: Option<String> }
    Detached { session_id: String }
    NavigationRequested { disposition: String }
    Navigated { frame: Frame }
    Frame { id: String, loader_id: String, url: String, url_fragment: Option<String>, unreachable_url: Option<String> }
    Stopped { frame_id: String }
    MovedWithin { frame_id: String, url: String }
    Dialog { r#type: String, message: String, default_prompt: Option<String> }
    DialogClosed { result: bool }
    Reported { payload: String }
    FileChooser { backend_node_id: i64 }
    DownloadBegan { frame_id: String, guid: String, suggested_filename: String }
    DownloadProgress { guid: String, state: String, received_bytes: f64 }
    Drag { data: DragData }
    Console { r#type: String, args: Vec<RemoteObject> }
    Thrown { exception_details: Exception }
    Exception { text: String, exception: Option<RemoteObject> }
    RemoteObject { value: Option<Value>, description: Option<String>, object_id: Option<String>, class_name: Option<String> }
    Sent {
        request_id: String, loader_id: String, frame_id: Option<String>, r#type: Option<Kind>, request: Request,
        redirect_response: Option<Response>
    }
    Request { url: String, method: String, headers: HashMap<String, String>, post_data: Option<String>, has_post_data: Option<bool> }
    SocketSent { response: SocketFrame }
    SocketFrame { payload_data: String }
    Answered { request_id: String, response: Response }
    Response { status: u16, headers: HashMap<String, String>, security_details: Option<Certificate> }
    Certificate { valid_to: f64 }
    Progress { request_id: String }
    Failed { request_id: String, error_text: String, canceled: Option<bool> }
    Paused {
        request_id: String, frame_id: Option<String>, resource_type: Kind, request: Request,
        response_status_code: Option<u16>, response_error_reason: Option<String>, response_headers: Option<Vec<Header>>
    }
    Header { name: String, value: String }
    AuthRequired { request_id: String, auth_challenge: Challenge }
    Challenge { source: Option<String> }
}

impl RemoteObject {
    pub fn text(&self) -> String {
        match (&self.value, &self.description) {
            (Some(Value::String(text)), _) | (_, Some(text)) => text.clone(),
            (value, None) => value.as_ref().map(Value::to_string).unwrap_or_default(),
        }
    }
}

impl Exception {
    /// Without the stack.
    pub fn message(&self) -> String {
        let text = self
            .exception
            .as_ref()
            .map_or_else(|| self.text.clone(), RemoteObject::text);
        text.split("\n    at ")
            .next()
            .unwrap_or_default()
            .to_owned()
    }
}
