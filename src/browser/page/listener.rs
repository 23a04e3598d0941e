//! Applies the browser's events to a context's state, and answers those that block the page.

use chromiumoxide::cdp::browser_protocol::browser::CancelDownloadParams;
use chromiumoxide::cdp::browser_protocol::page::HandleJavaScriptDialogParams;
use itertools::Itertools;
use tokio::time::Instant;

use super::options::ContextOptions;
use super::shared::SharedContext;
use super::state::context_state::{ContextState, FileChooser, UserReport};
use super::state::downloads::is_past_limit;
use super::state::tabs::LoadState;
use super::{intercept, setup, socket_headers, sockets};
use crate::browser::cdp::connection::{Listener, Session};
use crate::browser::cdp::events::{
    Dialog, DownloadProgress, DownloadWillBegin, Event, RemoteObject, RequestSent, ResourceType,
    TargetAttached,
};

impl Listener for SharedContext {
    fn on_event(&self, session_id: Option<&str>, event: &Event) -> bool {
        let mut state = self.state();
        let own_session = session_id
            .and_then(|id| state.targets.sessions.get(id))
            .cloned();

        // The first four events may come through the browser's session, so only their content
        // tells whose they are.
        let is_own = match (event, own_session) {
            (Event::TargetAttached(attached), parent) => {
                on_target_attached(self, &mut state, attached, parent.as_ref())
            }
            (Event::TargetDetached(detached), _) => state.on_detached(&detached.session_id),
            (Event::DownloadWillBegin(download), _) => {
                on_download_begin(&self.options, &mut state, download)
            }
            (Event::DownloadProgress(progress), _) => {
                on_download_progress(self, &mut state, progress)
            }
            (_, Some(session)) => {
                on_page_event(&self.options, &mut state, &session, event);
                true
            }
            (_, None) => false,
        };

        if is_own {
            self.changed.notify_waiters();
        }
        is_own
    }
}

/// Sets up a new target if it is one of the context's tabs or frames, and returns whether it is.
///
/// `own_parent` is the session that reported the target, if that session is the context's.
fn on_target_attached(
    context: &SharedContext,
    state: &mut ContextState,
    attached: &TargetAttached,
    own_parent: Option<&Session>,
) -> bool {
    let target = &attached.target_info;
    let session = context.browser.session.child(&attached.session_id);

    match target.kind.as_str() {
        "page" if context.owns(target.browser_context_id.as_ref()) => {
            state
                .tabs
                .add(session.clone(), &target.target_id, &target.url);
            setup::configure_tab(&session, &context.options);
        }
        "iframe" if own_parent.is_some() => {
            state
                .targets
                .remote_frames
                .insert(target.target_id.clone(), session.clone());
        }
        kind if kind.ends_with("worker") => {
            return on_worker_attached(context, state, attached, own_parent);
        }
        _ => return false,
    }

    setup::start_target(&session, &context.options, &state.interception);
    state.targets.frame_ids.insert(target.target_id.clone());
    state
        .targets
        .sessions
        .insert(attached.session_id.clone(), session);
    true
}

/// Notes a worker of the context's. Returns whether its session is kept.
fn on_worker_attached(
    context: &SharedContext,
    state: &mut ContextState,
    attached: &TargetAttached,
    own_parent: Option<&Session>,
) -> bool {
    let context_id = attached.target_info.browser_context_id.as_ref();
    if own_parent.is_none() && !context.owns(context_id) {
        return false;
    }
    state.traffic.has_workers = true;

    // A service worker never starts if we detach from it while it is paused.
    let is_paused_service_worker =
        attached.target_info.kind == "service_worker" && context.options.pauses_new_targets();
    if !context.options.gated && !is_paused_service_worker {
        return false;
    }

    let session = context.browser.session.child(&attached.session_id);
    setup::start_worker(&session, &context.options, &state.interception);
    state
        .targets
        .sessions
        .insert(attached.session_id.clone(), session);
    true
}

/// Records a download if one of the context's frames started it, and returns whether one did.
fn on_download_begin(
    options: &ContextOptions,
    state: &mut ContextState,
    download: &DownloadWillBegin,
) -> bool {
    if !state.targets.frame_ids.contains(&download.frame_id) {
        return false;
    }

    state.tabs.stop_expecting_navigation();
    state.downloads.add(download);

    // A full browser closes a tab that was opened only for a file. The headless shell leaves it blank.
    if let Some(tab) = state.tabs.by_top_frame(&download.frame_id)
        && matches!(tab.url.as_str(), "" | "about:blank")
        && !options.is_guest
    {
        tab.is_passed_over = true;
    }
    true
}

/// Records a download's progress, and returns whether the download is the context's.
fn on_download_progress(
    context: &SharedContext,
    state: &mut ContextState,
    progress: &DownloadProgress,
) -> bool {
    let is_own = state.downloads.update(progress);
    if is_own && !context.options.is_guest && is_past_limit(progress) {
        context.browser.session.send(&CancelDownloadParams {
            guid: progress.guid.clone(),
            browser_context_id: Some(context.id.clone().into()),
        });
    }
    is_own
}

/// Handles an event from one of the context's own tabs or frames.
fn on_page_event(
    options: &ContextOptions,
    state: &mut ContextState,
    session: &Session,
    event: &Event,
) {
    match event {
        // Navigation.
        Event::NavigationRequested(request) if request.disposition != "download" => {
            state.tabs.expect_navigation();
        }
        Event::WindowOpening => state.tabs.expect_navigation(),
        Event::FrameNavigated(navigated) => {
            state.on_frame_navigated(&navigated.frame);
            if let Some(tab) = state.tabs.by_top_frame(&navigated.frame.id) {
                tab.is_passed_over = options.passes_over(&tab.url);
            }
        }
        Event::NavigatedWithinDocument(navigated) => {
            state.on_navigated_within_document(&navigated.frame_id, &navigated.url);
        }
        Event::DomContentLoaded => state.set_load_state(session, LoadState::Parsed(Instant::now())),
        Event::Loaded => state.set_load_state(session, LoadState::Done),
        Event::FrameStoppedLoading(stopped) => state.on_frame_stopped_loading(&stopped.frame_id),
        Event::TargetCrashed => state.on_crashed(session),

        // Dialogs and input.
        Event::DialogOpening(dialog) if !options.attended && !options.is_guest => {
            answer_dialog(state, session, dialog)
        }
        Event::DialogClosed(closed) if options.attended && closed.was_accepted => {
            state.user_reports.push(UserReport::AcceptedDialog);
        }
        Event::BindingCalled(call) if call.name == sockets::HOLD_BINDING => {
            sockets::on_message_held(state, session, call);
        }
        Event::BindingCalled(call) if call.name == socket_headers::BINDING => {
            socket_headers::on_announced(options, session, &call.payload);
        }
        Event::DebuggerPaused => socket_headers::on_paused(session),
        Event::BindingCalled(call) => {
            state
                .user_reports
                .push(UserReport::FromPage(call.payload.clone()));
        }
        Event::FileChooserOpened(opened) => {
            state.file_chooser = Some(FileChooser {
                session: session.clone(),
                node_id: opened.backend_node_id,
            });
        }
        Event::DragIntercepted(drag) => state.drag_data = Some(drag.data.clone()),

        // The console.
        Event::ConsoleCalled(call) if call.kind == "error" || options.is_traced => {
            let text = call.args.iter().map(RemoteObject::text).join(" ");
            if call.kind == "error" {
                state.notices.add_console_error(state.traffic.action, &text);
            }
            if options.is_traced {
                let line = format!("{}: {text}", call.kind);
                state
                    .notices
                    .add_to_console_log(state.traffic.action, &line);
            }
        }
        Event::ExceptionThrown(thrown) => {
            let text = thrown.exception_details.message();
            state.notices.add_exception(state.traffic.action, &text);
            if options.is_traced {
                let line = format!("uncaught: {text}");
                state
                    .notices
                    .add_to_console_log(state.traffic.action, &line);
            }
        }

        // The network.
        Event::RequestSent(sent) if !state.interception.serves_blank_pages => {
            state.on_request(session, sent);
            pass_over_if_foreign(options, state, sent);
        }
        Event::ResponseReceived(received) => {
            state
                .traffic
                .on_response(&received.request_id, &received.response);
        }
        Event::DataReceived(progress) => state.traffic.on_data(&progress.request_id),
        Event::RequestFinished(progress) => state.traffic.on_finished(&progress.request_id),
        Event::RequestFailed(failed) => state.on_request_failed(failed),
        Event::WebSocketFrameSent(sent) => state.traffic.on_socket_message(&sent.response),
        Event::RequestPaused(paused) => intercept::on_paused(options, state, session, paused),
        Event::AuthRequired(required) => {
            intercept::on_auth_required(options, &mut state.interception, session, required);
        }

        _ => {}
    }
}

/// Passes over a new tab as soon as it asks for another site's page, which may be slow to come.
fn pass_over_if_foreign(options: &ContextOptions, state: &mut ContextState, sent: &RequestSent) {
    if sent.kind == Some(ResourceType::Document)
        && let Some(frame_id) = &sent.frame_id
        && let Some(tab) = state.tabs.by_top_frame(frame_id)
        && (tab.document_index.is_none() || tab.is_passed_over)
    {
        tab.is_passed_over = options.passes_over(&sent.request.url);
    }
}

fn answer_dialog(state: &mut ContextState, session: &Session, dialog: &Dialog) {
    let accept = state.dialogs.accepts(dialog);
    session.send(&HandleJavaScriptDialogParams {
        accept,
        prompt_text: dialog.default_prompt.clone(),
    });

    // An alert asks nothing, so dismissing it cancels nothing.
    if dialog.kind == "alert" {
        return;
    }
    if accept {
        state.dialogs.accepted_question = Some(dialog.message.clone());
    } else {
        state.tabs.stop_expecting_navigation();
        state
            .notices
            .add_dismissed_dialog(state.traffic.action, &dialog.message);
    }
}
