//! What each event does to a context's state, and the answers that cannot wait for the route.

use chromiumoxide::cdp::browser_protocol::{browser, emulation, inspector, network, page, target};
use chromiumoxide::cdp::js_protocol::runtime;
use tokio::time::Instant;

use super::capture::{Download, LARGEST_DOWNLOAD};
use super::connection::{Listener, Session};
use super::context::{Inner, State};
use super::events::{Attached, Dialog, Event, Frame, Sent};
use super::interfaces::Fetched;
use super::watch::Report;
use super::{Kind, Loading, intercept, world};

const MOST_NOTICES: usize = 100;
/// In bytes. This is longer than any secret, so that a cut leaves no part of one in the start that is shown.
const MAX_NOTICE_LENGTH: usize = 32 << 10;
/// In bytes, for a model that looks at the page's JSON calls.
const KEPT_REPLIES: i64 = 32 << 20;
/// In bytes, for finding the tokens that the page was handed.
const KEPT_TOKEN_REPLIES: i64 = 1 << 20;
const MAX_TOKEN_REPLY: i64 = 32 << 10;

impl Listener for Inner {
    fn hear(&self, session: Option<&str>, event: &Event) -> bool {
        let mut state = self.state();
        let heard = match (
            event,
            session.and_then(|id| state.sessions.get(id)).cloned(),
        ) {
            (Event::Attached(attached), parent) => {
                self.adopt(&mut state, attached, parent.is_some())
            }
            (Event::Detached(detached), _) => state.forget(&detached.session_id),
            (Event::DownloadBegan(_) | Event::DownloadProgress(_), _) => {
                self.follow_download(&mut state, event)
            }
            (_, Some(session)) => {
                self.apply(&mut state, &session, event);
                true
            }
            (_, None) => false,
        };
        if heard {
            self.changed.notify_waiters();
        }
        heard
    }
}

impl Inner {
    fn apply(&self, state: &mut State, session: &Session, event: &Event) {
        match event {
            Event::NavigationRequested(request) if request.disposition != "download" => {
                state.tabs.promised = Some(Instant::now())
            }
            Event::WindowOpening => state.tabs.promised = Some(Instant::now()),
            Event::Navigated(navigated) => state.navigated(&navigated.frame),
            Event::Stopped(stopped) => state.stopped(&stopped.frame_id),
            Event::MovedWithin(moved) => {
                state.tabs.promised = None;
                state
                    .tabs
                    .of_frame(&moved.frame_id)
                    .into_iter()
                    .for_each(|tab| tab.url.clone_from(&moved.url));
            }
            Event::Parsed | Event::Loaded | Event::Crashed => {
                match (state.tabs.of_session(session), event) {
                    (Some(tab), Event::Parsed) => tab.progress = Loading::Parsed(Instant::now()),
                    (Some(tab), Event::Loaded) => tab.progress = Loading::Done,
                    (Some(tab), _) => tab.crashed = true,
                    (None, _) => {}
                }
            }
            Event::Dialog(dialog) if !self.options.attended => state.answer(session, dialog),
            Event::DialogClosed(closed) if self.options.attended && closed.result => {
                state.reports.push(Report::Accepted)
            }
            Event::Reported(reported) => state.reports.push(Report::Page(reported.payload.clone())),
            Event::FileChooser(chooser) => {
                state.chooser = Some((session.clone(), chooser.backend_node_id))
            }
            Event::Drag(drag) => state.dragged = Some(drag.data.clone()),
            Event::Console(console) if console.r#type == "error" => {
                let words: Vec<String> = console.args.iter().map(|value| value.text()).collect();
                note(
                    &mut state.notices.console_errors,
                    (state.traffic.action, truncated(&words.join(" "))),
                );
            }
            Event::Thrown(thrown) => note(
                &mut state.notices.exceptions,
                (
                    state.traffic.action,
                    truncated(&thrown.exception_details.message()),
                ),
            ),
            Event::Sent(sent) if !state.blank => {
                state.sent(sent);
                let is_fetch = sent.r#type == Some(Kind::Fetch);
                if is_fetch && let Some(at) = state.traffic.position(&sent.request_id) {
                    let (id, body) = (sent.request_id.clone(), sent.request.post_data.clone());
                    note(
                        &mut state.fetched,
                        Fetched {
                            session: session.clone(),
                            id,
                            at,
                            body,
                            was_read: false,
                        },
                    );
                }
            }
            Event::SocketSent(sent) => state.traffic.sent_over_socket(&sent.response.payload_data),
            Event::Answered(answered) => state
                .traffic
                .answered(&answered.request_id, &answered.response),
            Event::Received(progress) => drop(state.traffic.heard(&progress.request_id)),
            Event::Finished(progress) => drop(state.traffic.end(&progress.request_id)),
            Event::Failed(failed) => {
                state.traffic.failed(failed);
                // An aborted navigation leaves the old page in place. Any other failure brings an error page.
                for tab in state
                    .tabs
                    .open
                    .iter_mut()
                    .filter(|_| failed.canceled == Some(true))
                {
                    tab.next_document
                        .take_if(|(id, _)| *id == failed.request_id);
                }
            }
            Event::Paused(paused) => self.rule_on(state, session, paused),
            Event::AuthRequired(required) => self.authenticate(state, session, required),
            _ => {}
        }
    }

    /// A new tab or frame is paused until it is set up, so nothing that it does goes unseen.
    fn adopt(&self, state: &mut State, attached: &Attached, is_child: bool) -> bool {
        let (info, session) = (
            &attached.target_info,
            self.browser.session.child(&attached.session_id),
        );
        match info.r#type.as_str() {
            "page" if info.browser_context_id.as_ref() == Some(&self.id) => {
                state.tabs.add(session.clone(), &info.target_id, &info.url);
                if let Some((width, height)) = self.options.viewport {
                    session.post(&emulation::SetDeviceMetricsOverrideParams::new(
                        width, height, 1, false,
                    ));
                }
                session.post(&emulation::SetFocusEmulationEnabledParams::new(true));
                session.post(&inspector::EnableParams::default());
            }
            "iframe" if is_child => drop(
                state
                    .remote_frames
                    .insert(info.target_id.clone(), session.clone()),
            ),
            kind => {
                state.traffic.has_workers |= is_child && kind.ends_with("worker");
                return false;
            }
        }
        state.frames.insert(info.target_id.clone());
        self.set_up(state, &session);
        state.sessions.insert(attached.session_id.clone(), session);
        true
    }

    fn set_up(&self, state: &State, session: &Session) {
        let options = &self.options;
        session.post(&page::EnableParams::default());
        session.post(&runtime::EnableParams::default());
        if options.attended {
            session.post(&runtime::AddBindingParams {
                name: "reportAct".into(),
                execution_context_name: Some(world::NAME.into()),
            });
        }
        let (total_size, reply_size) = if options.keeps_replies {
            (KEPT_REPLIES, KEPT_REPLIES)
        } else {
            (KEPT_TOKEN_REPLIES, MAX_TOKEN_REPLY)
        };
        session.post(
            &network::EnableParams::builder()
                .max_total_buffer_size(total_size)
                .max_resource_buffer_size(reply_size)
                .build(),
        );
        if state.intercepts {
            intercept::enable(session);
        }
        if let Some(locale) = &options.locale {
            // Overriding the user agent, even with its own value, would drop the client hints.
            let agent = emulation::SetUserAgentOverrideParams::new("");
            session.post(&emulation::SetUserAgentOverrideParams {
                accept_language: Some(locale.clone()),
                ..agent
            });
            session.post(&emulation::SetLocaleOverrideParams {
                locale: Some(locale.clone()),
            });
        }
        if let Some(zone) = &options.timezone {
            session.post(&emulation::SetTimezoneOverrideParams::new(zone));
        }
        session.post(&target::SetAutoAttachParams {
            flatten: Some(true),
            ..target::SetAutoAttachParams::new(true, true)
        });
        session.post(&runtime::RunIfWaitingForDebuggerParams::default());
    }

    fn follow_download(&self, state: &mut State, event: &Event) -> bool {
        match event {
            Event::DownloadBegan(began) if state.frames.contains(&began.frame_id) => {
                state.tabs.promised = None;
                state.downloads.push(Download {
                    id: began.guid.clone(),
                    name: began.suggested_filename.clone(),
                    completed: None,
                });
                true
            }
            Event::DownloadProgress(progress) => {
                let Some(download) = state
                    .downloads
                    .iter_mut()
                    .find(|download| download.id == progress.guid)
                else {
                    return false;
                };
                download.completed =
                    (progress.state != "inProgress").then_some(progress.state == "completed");
                if progress.received_bytes > LARGEST_DOWNLOAD as f64 {
                    let context = Some(self.id.clone().into());
                    self.browser.session.post(&browser::CancelDownloadParams {
                        guid: download.id.clone(),
                        browser_context_id: context,
                    });
                }
                true
            }
            _ => false,
        }
    }
}

impl State {
    fn forget(&mut self, session: &str) -> bool {
        let is_gone = |other: &Session| other.id.as_deref() == Some(session);
        self.tabs.open.retain(|tab| !is_gone(&tab.session));
        self.remote_frames.retain(|_, other| !is_gone(other));
        self.worlds.retain(|_, world| !is_gone(&world.session));
        self.sessions.remove(session).is_some()
    }

    fn sent(&mut self, sent: &Sent) {
        let is_document = sent.r#type == Some(Kind::Document);
        let tab = sent
            .frame_id
            .as_ref()
            .filter(|_| is_document)
            .and_then(|frame| self.tabs.of_frame(frame));
        self.traffic.sent(sent, tab.is_some());
        if let Some(tab) = tab {
            tab.next_document = self
                .traffic
                .position(&sent.request_id)
                .map(|at| (sent.request_id.clone(), at));
        }
        if is_document {
            self.tabs.promised = None;
        }
    }

    fn navigated(&mut self, frame: &Frame) {
        self.worlds.remove(&frame.id);
        self.frames.insert(frame.id.clone());
        let Some(tab) = self.tabs.of_frame(&frame.id) else {
            return self.traffic.replaced(Some(&frame.id), &frame.loader_id);
        };
        let address = frame.unreachable_url.as_ref().unwrap_or(&frame.url);
        tab.url = format!("{address}{}", frame.url_fragment.as_deref().unwrap_or(""));
        // A navigation's request has the id of its loader.
        tab.document = tab
            .next_document
            .take_if(|(id, _)| *id == frame.loader_id)
            .map(|(_, at)| at);
        tab.progress = Loading::Parsing(Instant::now());
        if tab.document.is_some() {
            self.tabs.promised = None;
        }
        self.traffic.replaced(None, &frame.loader_id);
    }

    /// A tab that the page opened can load before its set-up has taken effect. Then this is all that we hear.
    fn stopped(&mut self, frame: &str) {
        let Some(tab) = self.tabs.of_frame(frame) else {
            return;
        };
        let exchanges = &self.traffic.exchanges;
        if let Some((id, at)) = tab
            .next_document
            .take_if(|(_, at)| exchanges[*at].status.is_some() || exchanges[*at].failure.is_some())
        {
            (tab.url, tab.document) = (exchanges[at].url.to_string(), Some(at));
            self.traffic.end(&id);
            self.worlds.remove(frame);
        }
        if tab.progress != Loading::Leaving {
            tab.progress = Loading::Done;
        }
    }

    fn answer(&mut self, session: &Session, dialog: &Dialog) {
        let accept = self.accept_dialogs || (self.is_leaving && dialog.r#type == "beforeunload");
        session.post(&page::HandleJavaScriptDialogParams {
            accept,
            prompt_text: dialog.default_prompt.clone(),
        });
        if !accept && dialog.r#type != "alert" {
            self.tabs.promised = None;
            note(
                &mut self.notices.dismissed,
                (self.traffic.action, truncated(&dialog.message)),
            );
        }
    }
}

fn note<T>(notices: &mut Vec<T>, notice: T) {
    if notices.len() == MOST_NOTICES {
        notices.remove(0);
    }
    notices.push(notice);
}

fn truncated(text: &str) -> String {
    text[..text.floor_char_boundary(MAX_NOTICE_LENGTH)].to_owned()
}
