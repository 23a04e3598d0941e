//! Sends commands, and delivers responses and events, for all the sessions of one browser.

use std::collections::HashMap;
use std::sync::{Arc, Weak};
use std::time::Duration;

use chromiumoxide::Command;
use chromiumoxide::cdp::browser_protocol::target::{DetachFromTargetParams, SetAutoAttachParams};
use chromiumoxide::cdp::js_protocol::runtime::RunIfWaitingForDebuggerParams;
use futures::StreamExt;
use futures::channel::mpsc::{UnboundedSender, unbounded};
use futures::stream::BoxStream;
use parking_lot::Mutex;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use tokio::sync::oneshot;

use super::events::Event;
use super::transport::{Transport, replace_lone_surrogates};
use crate::browser::error::{BrowserError, SESSION_NOT_FOUND};

/// Receives the browser's events.
///
/// An event is handled before any later response is delivered, so a listener's state is never
/// behind a response.
pub trait Listener: Send + Sync {
    /// Handles an event, and returns whether it belonged to this listener.
    fn on_event(&self, session_id: Option<&str>, event: &Event) -> bool;
}

/// A channel to one target: the browser itself, a tab, or a frame that has its own process.
#[derive(Clone)]
pub struct Session {
    connection: Arc<Connection>,

    /// The session of the browser itself has no id.
    pub id: Option<String>,
}

impl Session {
    /// Starts to serve `transport` in the background, and returns the browser's own session.
    pub fn connect(transport: Transport) -> Self {
        let (sender, queue) = unbounded();
        let connection = Arc::new(Connection {
            outgoing: sender,
            state: Mutex::default(),
        });

        tokio::spawn(queue.map(Ok).forward(transport.outgoing));
        tokio::spawn(read_messages(
            transport.incoming,
            Arc::downgrade(&connection),
        ));

        Self {
            connection,
            id: None,
        }
    }

    /// Returns the session with this id, on the same connection.
    pub fn child(&self, id: &str) -> Self {
        Self {
            connection: Arc::clone(&self.connection),
            id: Some(id.to_owned()),
        }
    }

    /// Returns whether the connection to the browser has closed.
    pub fn is_disconnected(&self) -> bool {
        self.connection.state.lock().is_closed
    }

    /// Offers the events of every session to `listener`, for as long as it lives.
    pub fn add_listener(&self, listener: Weak<dyn Listener>) {
        let mut state = self.connection.state.lock();
        state
            .listeners
            .retain(|listener| listener.strong_count() > 0);
        state.listeners.push(listener);
    }

    /// Asks for a session with each new target under this one. Such a target starts paused.
    pub fn attach_to_new_targets(&self) {
        self.watch_new_targets(true);
    }

    /// Asks for a session with each new target under this one.
    pub fn watch_new_targets(&self, start_paused: bool) {
        let auto_attach = true;
        self.send(&SetAutoAttachParams {
            flatten: Some(true),
            ..SetAutoAttachParams::new(auto_attach, start_paused)
        });
    }

    /// Lets a target that started paused run.
    pub fn resume(&self) {
        self.send(&RunIfWaitingForDebuggerParams::default());
    }

    /// Sends a command and ignores its response. Commands keep their order.
    pub fn send(&self, command: &impl Command) {
        self.enqueue(command, None);
    }

    /// Sends a command and waits for its response.
    ///
    /// The response is decoded as the caller's own type, so Chromium can add or drop other fields
    /// without harm.
    pub async fn call<T: DeserializeOwned>(
        &self,
        command: &impl Command,
        timeout: Duration,
    ) -> Result<T, BrowserError> {
        let (sender, receiver) = oneshot::channel();
        let pending = PendingCall {
            session_id: self.id.clone(),
            response: sender,
        };
        let id = self.enqueue(command, Some(pending));

        let received = tokio::time::timeout(timeout, receiver).await;
        self.connection.state.lock().pending.remove(&id);
        let response = received
            .map_err(|_elapsed| BrowserError::TimedOut)?
            .map_err(|_closed| BrowserError::Ended)?;

        let method = command.identifier();
        match response {
            Ok(json) => serde_json::from_str(json.get())
                .map_err(|error| BrowserError::unexpected(&method, error)),
            Err(ProtocolError { code, message }) => Err(BrowserError::Protocol {
                method: method.into_owned(),
                code,
                message,
            }),
        }
    }

    /// Queues a command for sending, and returns its id.
    fn enqueue<C: Command>(&self, command: &C, pending: Option<PendingCall>) -> u64 {
        let mut state = self.connection.state.lock();
        state.last_id += 1;
        let id = state.last_id;
        tracing::trace!(id, "> {}", command.identifier());

        if state.is_closed {
            // Dropping `pending` tells the caller that the browser has ended.
            return id;
        }
        if let Some(pending) = pending {
            state.pending.insert(id, pending);
        }

        let message = OutgoingMessage {
            id,
            method: &command.identifier(),
            params: command,
            session_id: self.id.as_deref(),
        };
        let json = serde_json::to_string(&message).expect("a command is JSON");
        let _ = self.connection.outgoing.unbounded_send(json);
        id
    }
}

struct Connection {
    outgoing: UnboundedSender<String>,
    state: Mutex<ConnectionState>,
}

#[derive(Default)]
struct ConnectionState {
    last_id: u64,

    /// The calls that await a response, by the id of their command.
    pending: HashMap<u64, PendingCall>,

    listeners: Vec<Weak<dyn Listener>>,
    is_closed: bool,
}

struct PendingCall {
    session_id: Option<String>,
    response: oneshot::Sender<Result<Box<RawValue>, ProtocolError>>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct OutgoingMessage<'a, C> {
    id: u64,
    method: &'a str,
    params: &'a C,
    #[serde(skip_serializing_if = "Option::is_none")]
    session_id: Option<&'a str>,
}

/// A response, which has an `id`, or an event, which has a `method`.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct IncomingMessage<'a> {
    id: Option<u64>,
    result: Option<Box<RawValue>>,
    error: Option<ProtocolError>,
    method: Option<&'a str>,
    #[serde(borrow)]
    params: Option<&'a RawValue>,
    session_id: Option<&'a str>,
}

#[derive(Deserialize)]
struct ProtocolError {
    code: i64,
    message: String,
}

/// Delivers the browser's messages until it ends, or until nothing holds the connection.
async fn read_messages(mut incoming: BoxStream<'static, Vec<u8>>, connection: Weak<Connection>) {
    while let Some(message) = incoming.next().await {
        let Some(connection) = connection.upgrade() else {
            return;
        };
        connection.receive(&message);
    }

    if let Some(connection) = connection.upgrade() {
        // This drops the pending calls, which makes each of them fail.
        *connection.state.lock() = ConnectionState {
            is_closed: true,
            ..ConnectionState::default()
        };
    }
}

impl Connection {
    fn receive(self: &Arc<Self>, json: &[u8]) {
        let json = replace_lone_surrogates(json);
        let Ok(message) = serde_json::from_slice::<IncomingMessage>(&json) else {
            return;
        };
        tracing::trace!(
            id = message.id,
            refusal = message.error.as_ref().map(|error| &error.message),
            "< {}",
            message.method.unwrap_or_default()
        );

        if let Some(id) = message.id
            && let Some(pending) = self.take_pending(id)
        {
            let response = match message.error {
                Some(error) => Err(error),
                None => Ok(message.result.unwrap_or_else(|| RawValue::NULL.to_owned())),
            };
            let _ = pending.response.send(response);
            return;
        }

        if let Some(method) = message.method
            && let Some(params) = message.params
            && let Some(event) = Event::decode(method, params)
        {
            self.dispatch(message.session_id, &event);
        }
    }

    fn take_pending(&self, id: u64) -> Option<PendingCall> {
        self.state.lock().pending.remove(&id)
    }

    /// Offers an event to each listener in turn, until one claims it.
    fn dispatch(self: &Arc<Self>, session_id: Option<&str>, event: &Event) {
        // Listeners send commands, so they must run without the lock.
        let listeners: Vec<_> = self
            .state
            .lock()
            .listeners
            .iter()
            .filter_map(Weak::upgrade)
            .collect();
        let is_claimed = listeners
            .iter()
            .any(|listener| listener.on_event(session_id, event));

        match event {
            // Workers, and other people's tabs in a shared browser, must not be left paused.
            Event::TargetAttached(attached) if !is_claimed => {
                let parent = Session {
                    connection: Arc::clone(self),
                    id: session_id.map(String::from),
                };
                parent.child(&attached.session_id).resume();
                parent.send(&DetachFromTargetParams {
                    session_id: Some(attached.session_id.clone().into()),
                });
            }
            Event::TargetDetached(detached) => self.fail_pending_calls(Some(&detached.session_id)),
            Event::TargetCrashed => self.fail_pending_calls(session_id),
            _ => {}
        }
    }

    /// Fails the calls of a session that has gone, because Chromium never answers them.
    fn fail_pending_calls(&self, session_id: Option<&str>) {
        let mut state = self.state.lock();
        let orphaned = state
            .pending
            .extract_if(|_, call| call.session_id.as_deref() == session_id);
        for (_, call) in orphaned {
            let _ = call.response.send(Err(ProtocolError {
                code: SESSION_NOT_FOUND,
                message: "the session has gone".into(),
            }));
        }
    }
}
