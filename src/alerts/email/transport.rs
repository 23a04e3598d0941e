//! Builds the SMTP transport from the `email` settings: its server, credentials and encryption.

use std::fmt::Display;
use std::fs;
use std::path::Path;

use lettre::message::Mailbox;
use lettre::transport::smtp;
use lettre::transport::smtp::AsyncSmtpTransportBuilder;
use lettre::transport::smtp::authentication::{Credentials, Mechanism};
use lettre::transport::smtp::client::{Certificate, Tls, TlsParameters};
use lettre::transport::smtp::extension::ClientId;
use lettre::{AsyncSmtpTransport, Tokio1Executor};
use url::{Position, Url};

use super::oauth::TokenSource;
use crate::alerts::channels::{Email, Locate};
use crate::alerts::notifier::DeliveryError;
use crate::diagnostic::Diagnostic;
use crate::secret::Secret;
use crate::template::{Scope, escape};

type Transport = AsyncSmtpTransport<Tokio1Executor>;

/// A function that builds the client for a token endpoint.
pub type HttpClient<'a> = &'a dyn Fn() -> Result<reqwest::Client, Diagnostic>;

/// A configured mail server.
pub struct MailServer {
    builder: AsyncSmtpTransportBuilder,

    /// The user who signs in with OAuth 2, and where their tokens come from.
    oauth: Option<(String, TokenSource)>,

    /// Names the server in messages, without any password.
    pub host_and_port: String,
}

/// How the connection is encrypted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Encryption {
    None,

    /// STARTTLS, if the server offers it.
    Opportunistic,

    /// STARTTLS, or no connection.
    Required,

    /// TLS from the first byte.
    Implicit,
}

impl MailServer {
    /// Validates the settings and builds the transport. It does not connect.
    pub fn new(
        email: &Email,
        from: &Mailbox,
        scope: &Scope,
        root: &Path,
        http_client: HttpClient,
        locate: Locate,
    ) -> Result<Self, Diagnostic> {
        let url = Url::parse(&scope.render(&email.smtp, escape::url)?)
            .map_err(|_| invalid_server_url(email, locate))?;
        Secret::hide_password(&url);

        let has_password =
            email.password.is_some() || email.oauth.is_some() || url.password().is_some();
        let encryption = choose_encryption(&url, has_password)
            .map_err(|error| locate(&email.smtp.span, error))?;

        // lettre takes the port and any credentials from the URL, but does not know `tls=none`.
        let mut lettre_url = url.clone();
        if encryption == Encryption::None {
            lettre_url.set_query(None);
        }
        let mut builder = Transport::from_url(lettre_url.as_str())
            .map_err(|_| invalid_server_url(email, locate))?
            .hello_name(ClientId::Domain(hello_name(email, from)));

        let oauth = oauth_user(email, scope, http_client, locate)?;
        if oauth.is_none()
            && let Some(credentials) = credentials(email, scope, locate)?
        {
            builder = builder.credentials(credentials);
        }

        let host = url.host_str().unwrap_or_default();
        let tls = match &email.ca_file {
            Some(ca_file) => tls_with_ca_file(encryption, host, &root.join(&ca_file.value))
                .map_err(|error| locate(&ca_file.span, error))?,
            None => tls(encryption, host, None).map_err(|_| invalid_server_url(email, locate))?,
        };

        Ok(Self {
            builder: builder.tls(tls),
            oauth,
            host_and_port: url[Position::BeforeHost..Position::AfterPort].to_owned(),
        })
    }

    /// Returns a transport that signs in with the password, or with a fresh access token.
    pub async fn transport(&self) -> Result<Transport, DeliveryError> {
        let mut builder = self.builder.clone();
        if let Some((user, tokens)) = &self.oauth {
            let token = tokens.access_token().await?;
            builder = builder
                .credentials(Credentials::new(user.clone(), token.expose().to_owned()))
                .authentication(vec![Mechanism::Xoauth2]);
        }
        Ok(builder.build())
    }
}

fn oauth_user(
    email: &Email,
    scope: &Scope,
    http_client: HttpClient,
    locate: Locate,
) -> Result<Option<(String, TokenSource)>, Diagnostic> {
    let Some(oauth) = &email.oauth else {
        return Ok(None);
    };
    let (Some(user), None) = (&email.user, &email.password) else {
        let error = Diagnostic::new("`oauth` goes with `user`, and takes the place of `password`")
            .help("give the mailbox as `user`, and no `password`");
        return Err(locate(&oauth.span, error));
    };
    Ok(Some((
        scope.text(user)?,
        TokenSource::new(oauth, scope, http_client()?, locate)?,
    )))
}

fn invalid_server_url(email: &Email, locate: Locate) -> Diagnostic {
    let error = Diagnostic::new("this is not a mail server's address")
        .help("write smtp://host:587?tls=required, smtps://host or smtp://host:25");
    locate(&email.smtp.span, error)
}

fn credentials(
    email: &Email,
    scope: &Scope,
    locate: Locate,
) -> Result<Option<Credentials>, Diagnostic> {
    match (&email.user, &email.password) {
        (None, None) => Ok(None),
        (Some(user), Some(password)) => {
            let credentials = Credentials::new(scope.text(user)?, scope.text(password)?);
            Ok(Some(credentials))
        }
        (Some(only_one), None) | (None, Some(only_one)) => {
            let error =
                Diagnostic::new("`user` and `password` go together").help("give both, or neither");
            Err(locate(&only_one.span, error))
        }
    }
}

/// Chooses the encryption from the URL's scheme and its `tls` parameter.
///
/// A password needs TLS, unless the URL says `tls=none`.
fn choose_encryption(url: &Url, has_password: bool) -> Result<Encryption, Diagnostic> {
    let setting = tls_parameter(url)?;

    if url.scheme() == "smtps" {
        return match setting.as_deref() {
            None | Some("required") => Ok(Encryption::Implicit),
            Some(other) => {
                let message = format!("smtps:// always has TLS, and takes no `tls={other}`");
                Err(Diagnostic::new(message).help("leave it out"))
            }
        };
    }

    match setting.as_deref() {
        Some("required") => Ok(Encryption::Required),
        // An attacker on the network could remove STARTTLS from the server's offer.
        None | Some("opportunistic") if has_password => Ok(Encryption::Required),
        Some("opportunistic") => Ok(Encryption::Opportunistic),
        None | Some("none") => Ok(Encryption::None),
        Some(other) => Err(Diagnostic::new(format!("`tls={other}` is not a setting"))
            .help("write tls=required, tls=opportunistic or tls=none")),
    }
}

/// Returns the URL's `tls` parameter.
///
/// Any other parameter is an error, so that a typo cannot turn encryption off.
fn tls_parameter(url: &Url) -> Result<Option<String>, Diagnostic> {
    let mut setting = None;
    for (name, value) in url.query_pairs() {
        if name != "tls" || setting.is_some() {
            let message = format!("a mail server's address takes no further parameter `{name}`");
            let help = "its only one is `tls`, as in smtp://host:587?tls=required";
            return Err(Diagnostic::new(message).help(help));
        }
        setting = Some(value.into_owned());
    }
    Ok(setting)
}

/// Returns the name to send in EHLO.
fn hello_name(email: &Email, from: &Mailbox) -> String {
    if let Some(name) = &email.hello_name {
        return name.clone();
    }

    // Servers refuse a name without a domain, which is what a container has.
    let machine_name = ClientId::default().to_string();
    let is_ip_literal = machine_name.starts_with('[');
    if machine_name.contains('.') && !is_ip_literal {
        return machine_name;
    }
    from.email.domain().to_owned()
}

fn tls_with_ca_file(encryption: Encryption, host: &str, path: &Path) -> Result<Tls, Diagnostic> {
    if encryption == Encryption::None {
        return Err(unusable_ca_file("the connection has no TLS"));
    }

    let pem = fs::read(path).map_err(unusable_ca_file)?;
    tls(encryption, host, Some(&pem)).map_err(unusable_ca_file)
}

fn unusable_ca_file(reason: impl Display) -> Diagnostic {
    Diagnostic::new(format!("`ca_file` cannot be used: {reason}"))
        .help("name a PEM file from the workspace's root, and use smtps:// or ?tls=required")
}

/// Builds lettre's TLS settings. `ca_pem` is a certificate to trust in addition to the system's.
fn tls(encryption: Encryption, host: &str, ca_pem: Option<&[u8]>) -> Result<Tls, smtp::Error> {
    let mode = match encryption {
        Encryption::None => return Ok(Tls::None),
        Encryption::Opportunistic => Tls::Opportunistic,
        Encryption::Required => Tls::Required,
        Encryption::Implicit => Tls::Wrapper,
    };

    let mut parameters = TlsParameters::builder(host.to_owned());
    if let Some(pem) = ca_pem {
        parameters = parameters.add_root_certificate(Certificate::from_pem(pem)?);
    }
    Ok(mode(parameters.build()?))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn encryption(url: &str, has_password: bool) -> Option<Encryption> {
        choose_encryption(&url.parse().unwrap(), has_password).ok()
    }

    #[test]
    fn without_a_password_tls_is_optional() {
        for (url, expected) in [
            ("smtp://mail.test", Some(Encryption::None)),
            (
                "smtp://mail.test?tls=opportunistic",
                Some(Encryption::Opportunistic),
            ),
            ("smtp://mail.test?tls=yes", None),
        ] {
            assert_eq!(encryption(url, false), expected, "{url}");
        }
    }

    #[test]
    fn a_password_needs_tls_unless_the_url_says_otherwise() {
        for (url, expected) in [
            ("smtp://127.0.0.1:25", Some(Encryption::Required)),
            (
                "smtp://mail.test?tls=opportunistic",
                Some(Encryption::Required),
            ),
            ("smtp://mail.test?tls=none", Some(Encryption::None)),
            ("smtps://mail.test", Some(Encryption::Implicit)),
            ("smtps://mail.test?tls=none", None),
            ("smtp://mail.test?tsl=required", None),
            ("smtp://mail.test?tls=required&tls=none", None),
        ] {
            assert_eq!(encryption(url, true), expected, "{url}");
        }
    }
}
