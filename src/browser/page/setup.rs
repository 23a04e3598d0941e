//! The commands that set up a new context, tab or frame according to the context's options.

use std::time::Duration;

use chromiumoxide::cdp::browser_protocol::browser::{
    PermissionDescriptor, PermissionSetting, SetDownloadBehaviorBehavior,
    SetDownloadBehaviorParams, SetPermissionParams,
};
use chromiumoxide::cdp::browser_protocol::target::CreateBrowserContextParams;
use chromiumoxide::cdp::browser_protocol::{emulation, inspector, network, page, web_authn};
use chromiumoxide::cdp::js_protocol::runtime;
use serde::Deserialize;
use url::Position;

use super::options::ContextOptions;
use super::shared::SharedContext;
use super::state::interception::Interception;
use super::world::WORLD_NAME;
use super::{intercept, socket_headers, sockets};
use crate::browser::cdp::browser::Browser;
use crate::browser::cdp::connection::Session;
use crate::browser::error::BrowserError;

/// The function through which `injected/watch.js` reports what a person does.
const REPORT_BINDING: &str = "reportAct";

pub const CLIPBOARD_READ: &str = "clipboard-read";
const CLIPBOARD_WRITE: &str = "clipboard-write";

/// How much of the response bodies the browser keeps for us to read.
struct BodyBuffer {
    total_bytes: i64,
    bytes_per_response: i64,
}

/// Enough to find the tokens that the page was given.
const SMALL_BUFFER: BodyBuffer = BodyBuffer {
    total_bytes: 1 << 20,
    bytes_per_response: 32 << 10,
};

/// Enough for a model that looks at the page's JSON calls.
const LARGE_BUFFER: BodyBuffer = BodyBuffer {
    total_bytes: 32 << 20,
    bytes_per_response: 32 << 20,
};

/// Creates a context in the browser, and returns its id.
pub async fn create_context(
    browser: &Browser,
    options: &ContextOptions,
    timeout: Duration,
) -> Result<String, BrowserError> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Created {
        browser_context_id: String,
    }

    let mut command = CreateBrowserContextParams {
        dispose_on_detach: Some(true),
        ..Default::default()
    };
    if let Some(proxy) = &options.proxy {
        // The credentials are left out here, and given when the proxy asks for them.
        let host_and_port = &proxy[Position::BeforeHost..Position::AfterPort];
        command.proxy_server = Some(format!("{}://{host_and_port}", proxy.scheme()));

        // Chromium would otherwise bypass the proxy for loopback hosts.
        command.proxy_bypass_list = Some("<-loopback>".into());
    }

    let created: Created = browser.session.call(&command, timeout).await?;
    Ok(created.browser_context_id)
}

/// Has the browser save downloads in the context's folder, or refuse them if there is none.
pub fn configure_downloads(context: &SharedContext) {
    let folder = context.download_folder();
    let behavior = match folder {
        Some(_) => SetDownloadBehaviorBehavior::AllowAndName,
        None => SetDownloadBehaviorBehavior::Deny,
    };

    context.browser.session.send(&SetDownloadBehaviorParams {
        behavior,
        browser_context_id: Some(context.id.clone().into()),
        download_path: folder.map(|folder| folder.to_string_lossy().into_owned()),
        events_enabled: Some(true),
    });
}

/// Lets pages write to the clipboard, as a person's click does, and not read it.
///
/// All contexts share one clipboard, so a page could read what another skill has copied.
pub fn configure_clipboard(context: &SharedContext) {
    if !context.options.attended {
        set_permission(context, CLIPBOARD_WRITE, PermissionSetting::Granted);
        set_permission(context, CLIPBOARD_READ, PermissionSetting::Denied);
    }
}

pub fn set_permission(context: &SharedContext, name: &str, setting: PermissionSetting) {
    context.browser.session.send(&SetPermissionParams {
        browser_context_id: Some(context.id.clone().into()),
        ..SetPermissionParams::new(PermissionDescriptor::new(name), setting)
    });
}

/// Sends the settings that a tab needs and a frame does not. [`start_target`] must follow.
pub fn configure_tab(session: &Session, options: &ContextOptions) {
    if let Some((width, height)) = options.viewport {
        let scale_factor = 1;
        let is_mobile = false;
        session.send(&emulation::SetDeviceMetricsOverrideParams::new(
            width,
            height,
            scale_factor,
            is_mobile,
        ));
    }
    session.send(&emulation::SetFocusEmulationEnabledParams::new(true));
    session.send(&inspector::EnableParams::default());

    // A full browser's passkey prompt would take all input from the page.
    if !options.attended && !options.is_guest {
        session.send(&web_authn::EnableParams {
            enable_ui: Some(false),
        });
    }
}

/// Sets up a tab or an out-of-process frame, and then lets it run.
///
/// A new target is paused until then, so nothing that it does goes unseen.
pub fn start_target(session: &Session, options: &ContextOptions, interception: &Interception) {
    session.send(&page::EnableParams::default());
    session.send(&runtime::EnableParams::default());
    if options.attended {
        session.send(&runtime::AddBindingParams {
            name: REPORT_BINDING.into(),
            execution_context_name: Some(WORLD_NAME.into()),
        });
    }

    enable_network_events(session, options);
    if interception.is_enabled {
        intercept::enable(session);
    }
    if options.gated {
        sockets::hold_in_documents(session);
    }
    if !options.headers.is_empty() {
        socket_headers::enable(session);
    }

    if let Some(locale) = &options.locale {
        emulate_locale(session, locale);
    }
    if let Some(timezone) = &options.timezone {
        session.send(&emulation::SetTimezoneOverrideParams::new(timezone));
    }

    session.watch_new_targets(options.pauses_new_targets());
    if options.pauses_new_targets() {
        session.resume();
    }
}

/// Intercepts what a worker sends, if the context does that, and then lets the worker run.
///
/// A dedicated worker refuses interception of its own, as its requests pass through its page's.
pub fn start_worker(session: &Session, options: &ContextOptions, interception: &Interception) {
    if interception.is_enabled {
        intercept::enable(session);
    }
    if options.gated {
        sockets::hold_in_worker(session);
        session.attach_to_new_targets();
    }
    session.resume();
}

fn enable_network_events(session: &Session, options: &ContextOptions) {
    let buffer = if options.keeps_large_responses {
        LARGE_BUFFER
    } else {
        SMALL_BUFFER
    };
    let enable = network::EnableParams::builder()
        .max_total_buffer_size(buffer.total_bytes)
        .max_resource_buffer_size(buffer.bytes_per_response)
        .build();
    session.send(&enable);
}

fn emulate_locale(session: &Session, locale: &str) {
    // The user agent is left empty. Overriding it, even with its own value, drops the client hints.
    session.send(&emulation::SetUserAgentOverrideParams {
        accept_language: Some(locale.to_owned()),
        ..emulation::SetUserAgentOverrideParams::new("")
    });
    session.send(&emulation::SetLocaleOverrideParams {
        locale: Some(locale.to_owned()),
    });
}
