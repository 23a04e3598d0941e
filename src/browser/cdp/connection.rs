//! Commands, their answers and events, for all the sessions of one browser.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::time::Duration;

use chromiumoxide::Command;
use chromiumoxide::cdp::browser_protocol::target::DetachFromTargetParams;
use chromiumoxide::cdp::js_protocol::runtime::RunIfWaitingForDebuggerParams;
use futures::StreamExt;
use futures::channel::mpsc::{UnboundedSender, unbounded};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use tokio::sync::oneshot;

use super::BrowserError;
use super::events::Event;
use super::transport::{Transport, mend_surrogates};

/// Hears every event before any later answer is delivered, so state is never behind an answer.
pub trait Listener: Send + Sync {
    /// Says whether the event was its own.
    fn hear(&self, session: Option<&str>, event: &Event) -> bool;
}

pub struct Connection {
    outgoing: UnboundedSender<String>,
    shared: Mutex<Shared>,
}

#[derive(Default)]
struct Shared {
    last_id: u64,
    waiting: HashMap<u64, Waiting>,
    listeners: Vec<Weak<dyn Listener>>,
    ended: bool,
}

struct Waiting {
    session: Option<String>,
    answer: oneshot::Sender<Result<Box<RawValue>, Refusal>>,
}

#[derive(Deserialize)]
struct Refusal {
    code: i64,
    message: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Envelope<'a> {
    id: Option<u64>,
    result: Option<Box<RawValue>>,
    error: Option<Refusal>,
    method: Option<&'a str>,
    #[serde(borrow)]
    params: Option<&'a RawValue>,
    session_id: Option<&'a str>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Call<'a, C> {
    id: u64,
    method: &'a str,
    params: &'a C,
    #[serde(skip_serializing_if = "Option::is_none")]
    session_id: Option<&'a str>,
}

/// The browser itself, a tab, or a frame that has its own process.
#[derive(Clone)]
pub struct Session {
    connection: Arc<Connection>,
    pub id: Option<String>,
}

impl Connection {
    /// Gives the session of the browser itself.
    pub fn open(
        Transport {
            outgoing,
            mut incoming,
        }: Transport,
    ) -> Session {
        let (sender, queue) = unbounded();
        let connection = Arc::new(Self {
            outgoing: sender,
            shared: Mutex::default(),
        });
        let weak = Arc::downgrade(&connection);
        tokio::spawn(queue.map(Ok).forward(outgoing));
        tokio::spawn(async move {
            while let (Some(message), Some(connection)) = (incoming.next().await, weak.upgrade()) {
                connection.receive(&message);
            }
            if let Some(connection) = weak.upgrade() {
                *connection.shared() = Shared {
                    ended: true,
                    ..Shared::default()
                };
            }
        });
        Session {
            connection,
            id: None,
        }
    }

    fn shared(&self) -> MutexGuard<'_, Shared> {
        self.shared.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn receive(self: &Arc<Self>, message: &[u8]) {
        let message = mend_surrogates(message);
        let Ok(envelope) = serde_json::from_slice::<Envelope>(&message) else {
            return;
        };
        tracing::trace!(
            id = envelope.id,
            refusal = envelope.error.as_ref().map(|refusal| &refusal.message),
            "< {}",
            envelope.method.unwrap_or_default()
        );
        if let Some(waiting) = envelope.id.and_then(|id| self.shared().waiting.remove(&id)) {
            let empty = || RawValue::NULL.to_owned();
            let _ = waiting.answer.send(
                envelope
                    .error
                    .map_or_else(|| Ok(envelope.result.unwrap_or_else(empty)), Err),
            );
        } else if let Some(event) = envelope
            .method
            .zip(envelope.params)
            .and_then(|(method, params)| Event::decode(method, params))
        {
            self.announce(envelope.session_id, &event);
        }
    }

    fn announce(self: &Arc<Self>, session: Option<&str>, event: &Event) {
        let listeners: Vec<_> = self
            .shared()
            .listeners
            .iter()
            .filter_map(Weak::upgrade)
            .collect();
        let claimed = listeners
            .iter()
            .any(|listener| listener.hear(session, event));
        let parent = Session {
            connection: Arc::clone(self),
            id: session.map(String::from),
        };
        match event {
            // Workers, and other people's tabs in a shared browser, must not be left paused.
            Event::Attached(attached) if !claimed => {
                parent
                    .child(&attached.session_id)
                    .post(&RunIfWaitingForDebuggerParams::default());
                parent.post(&DetachFromTargetParams {
                    session_id: Some(attached.session_id.clone().into()),
                });
            }
            Event::Detached(detached) => self.abandon(Some(&detached.session_id)),
            Event::Crashed => self.abandon(session),
            _ => {}
        }
    }

    /// Chromium never answers the calls of a session that has gone.
    fn abandon(&self, session: Option<&str>) {
        for (_, waiting) in self
            .shared()
            .waiting
            .extract_if(|_, waiting| waiting.session.as_deref() == session)
        {
            let _ = waiting.answer.send(Err(Refusal {
                code: -32001,
                message: "the session has gone".into(),
            }));
        }
    }
}

impl Session {
    pub fn child(&self, id: &str) -> Self {
        Self {
            connection: Arc::clone(&self.connection),
            id: Some(id.to_owned()),
        }
    }

    pub fn has_ended(&self) -> bool {
        self.connection.shared().ended
    }

    pub fn listen(&self, listener: Weak<dyn Listener>) {
        let listeners = &mut self.connection.shared().listeners;
        listeners.retain(|listener| listener.strong_count() > 0);
        listeners.push(listener);
    }

    /// Sends a command whose answer does not matter. Commands keep their order.
    pub fn post<C: Command>(&self, command: &C) {
        self.send(command, None);
    }

    /// The answer is decoded as the caller's type, so fields that Chromium adds or drops elsewhere do no harm.
    pub async fn call<T: DeserializeOwned>(
        &self,
        command: &impl Command,
        deadline: Duration,
    ) -> Result<T, BrowserError> {
        let (answer, answered) = oneshot::channel();
        let id = self.send(
            command,
            Some(Waiting {
                session: self.id.clone(),
                answer,
            }),
        );
        let reply = tokio::time::timeout(deadline, answered).await;
        self.connection.shared().waiting.remove(&id);
        let method = command.identifier();
        match reply
            .map_err(|_| BrowserError::TimedOut)?
            .map_err(|_| BrowserError::Ended)?
        {
            Ok(json) => serde_json::from_str(json.get())
                .map_err(|error| BrowserError::unexpected(&method, error)),
            Err(Refusal { code, message }) => Err(BrowserError::Protocol {
                method: method.into_owned(),
                code,
                message,
            }),
        }
    }

    fn send<C: Command>(&self, params: &C, waiting: Option<Waiting>) -> u64 {
        let mut shared = self.connection.shared();
        shared.last_id += 1;
        let id = shared.last_id;
        tracing::trace!(id, "> {}", params.identifier());
        if !shared.ended {
            shared.waiting.extend(waiting.map(|waiting| (id, waiting)));
            let call = Call {
                id,
                method: &params.identifier(),
                params,
                session_id: self.id.as_deref(),
            };
            let _ = self
                .connection
                .outgoing
                .unbounded_send(serde_json::to_string(&call).expect("a command is JSON"));
        }
        id
    }
}
