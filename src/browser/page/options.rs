//! The options with which a context is opened.

use std::sync::Arc;

use url::Url;

type UrlPredicate = Arc<dyn Fn(&Url) -> bool + Send + Sync>;

/// What a context emulates, and how it treats requests and dialogs.
#[derive(Default)]
pub struct ContextOptions {
    /// The width and height of each tab. Without it, the window decides.
    pub viewport: Option<(u16, u16)>,

    pub locale: Option<String>,
    pub timezone: Option<String>,

    /// The proxy's URL, with its credentials if it needs any.
    pub proxy: Option<Url>,

    /// Headers to add to the requests for the site's own URLs.
    pub headers: Vec<(String, String)>,

    /// Tells which URLs are the site's own. Without it, no request gets `headers`.
    pub is_own_url: Option<UrlPredicate>,

    /// A client that has the site's client certificate. It sends the site's own HTTPS requests.
    pub certificate_client: Option<reqwest::Client>,

    /// Whether the console and the headers of requests are kept, for a trace.
    pub is_traced: bool,

    /// Whether requests are intercepted from the start, ready for a gate. Interception costs time,
    /// so it is off by default.
    pub gated: bool,

    /// Whether the browser also keeps large response bodies, for `json_calls`.
    pub keeps_large_responses: bool,

    /// Whether a person is at the window, and answers its dialogs.
    pub attended: bool,

    /// Whether Playwright drives the browser. It then answers the dialogs, and closes the tabs.
    pub is_guest: bool,
}

impl ContextOptions {
    /// Returns whether requests must be intercepted from the start.
    pub(super) fn needs_interception(&self) -> bool {
        let has_proxy_login = self
            .proxy
            .as_ref()
            .is_some_and(|proxy| !proxy.username().is_empty());
        self.gated
            || !self.headers.is_empty()
            || has_proxy_login
            || self.certificate_client.is_some()
    }

    /// Returns whether a new tab or frame waits until it is set up.
    ///
    /// Letting a target run also ends Playwright's own pause, so a guest does that only for a gate.
    pub(super) fn pauses_new_targets(&self) -> bool {
        !self.is_guest || self.gated
    }

    /// Returns whether a request for `url` gets the extra headers.
    pub(super) fn adds_headers_to(&self, url: &Url) -> bool {
        !self.headers.is_empty() && self.is_own(url)
    }

    /// Returns the client that must send a request for `url`, if the browser must not.
    pub(super) fn certificate_client_for(&self, url: &Url) -> Option<&reqwest::Client> {
        let client = self.certificate_client.as_ref()?;
        (url.scheme() == "https" && self.is_own(url)).then_some(client)
    }

    /// Returns whether steps stay out of a tab at `url`. A person or a test chooses their own tab.
    pub(super) fn passes_over(&self, url: &str) -> bool {
        let chooses_tabs = !self.attended && !self.is_guest && self.is_own_url.is_some();
        chooses_tabs && Url::parse(url).is_ok_and(|url| !self.is_own(&url))
    }

    fn is_own(&self, url: &Url) -> bool {
        self.is_own_url.as_ref().is_some_and(|is_own| is_own(url))
    }
}
