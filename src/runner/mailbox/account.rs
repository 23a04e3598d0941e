//! The `mailbox` settings, and the connection that they describe.

use std::error::Error;
use std::path::Path;
use std::sync::Arc;

use async_imap::{Client, Session};
use percent_encoding::percent_decode_str;
use rustls_platform_verifier::Verifier;
use schemars::JsonSchema;
use serde::Deserialize;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpStream;
use tokio_rustls::TlsConnector;
use tokio_rustls::rustls::pki_types::pem::PemObject;
use tokio_rustls::rustls::pki_types::{CertificateDer, ServerName};
use tokio_rustls::rustls::{ClientConfig, crypto};
use url::Url;

use crate::diagnostic::{Diagnostic, Located};
use crate::secret::Secret;
use crate::template::{Scope, Template, escape};

const IMAP_PORT: u16 = 143;
const IMAPS_PORT: u16 = 993;

type ConnectionError = Box<dyn Error + Send + Sync>;

/// A connection, with or without TLS.
pub trait Stream: AsyncRead + AsyncWrite + Unpin + Send + Sync + std::fmt::Debug {}

impl<T: AsyncRead + AsyncWrite + Unpin + Send + Sync + std::fmt::Debug> Stream for T {}

/// The email account that `mail` steps read.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct MailboxSettings {
    /// The server, such as `imaps://imap.example.com`. A path names another folder than the inbox.
    pub imap: Located<Template>,

    pub user: Located<Template>,

    /// Write `{{ secret.NAME }}`.
    pub password: Located<Template>,
}

/// An account whose settings have been checked.
#[derive(Clone)]
pub struct MailAccount {
    pub host: String,
    pub folder: String,
    port: u16,
    encryption: Encryption,
    user: String,
    password: Secret,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Encryption {
    None,
    StartTls,

    /// TLS from the first byte.
    Implicit,
}

impl MailAccount {
    /// Validates the settings. It does not connect.
    pub fn new(settings: &MailboxSettings, scope: &Scope) -> Result<Self, Diagnostic> {
        let url =
            Url::parse(&scope.render(&settings.imap, escape::url)?).map_err(|_| not_a_server())?;
        let host = url.host_str().ok_or_else(not_a_server)?;
        let encryption = choose_encryption(&url)?;

        let default_port = if encryption == Encryption::Implicit {
            IMAPS_PORT
        } else {
            IMAP_PORT
        };
        let folder = match url.path().trim_matches('/') {
            "" => "INBOX".to_owned(),
            path => percent_decode_str(path).decode_utf8_lossy().into_owned(),
        };
        Ok(Self {
            host: host.trim_matches(['[', ']']).to_owned(),
            folder,
            port: url.port().unwrap_or(default_port),
            encryption,
            user: scope.text(&settings.user)?,
            password: Secret::new(scope.text(&settings.password)?),
        })
    }

    /// Connects, and signs in. `ca_file` has certificate authorities to trust besides the system's.
    pub(super) async fn sign_in(
        &self,
        ca_file: Option<&Path>,
    ) -> Result<Session<Box<dyn Stream>>, ConnectionError> {
        let mut stream: Box<dyn Stream> =
            Box::new(TcpStream::connect((self.host.as_str(), self.port)).await?);
        if self.encryption == Encryption::Implicit {
            stream = self.encrypt(stream, ca_file).await?;
        }

        let mut client = Client::new(stream);
        client
            .read_response()
            .await?
            .ok_or("the server sent no greeting")?;
        if self.encryption == Encryption::StartTls {
            let started = client.run_command_and_check_ok("STARTTLS", None).await;
            started.map_err(|_| "it offers no STARTTLS, so the password was not sent")?;
            client = Client::new(self.encrypt(client.into_inner(), ca_file).await?);
        }

        let session = client.login(&self.user, self.password.expose()).await;
        Ok(session.map_err(|(error, _client)| error)?)
    }

    async fn encrypt(
        &self,
        stream: Box<dyn Stream>,
        ca_file: Option<&Path>,
    ) -> Result<Box<dyn Stream>, ConnectionError> {
        let mut authorities = Vec::new();
        if let Some(ca_file) = ca_file {
            authorities = CertificateDer::pem_file_iter(ca_file)?.collect::<Result<_, _>>()?;
        }

        let provider = Arc::new(crypto::aws_lc_rs::default_provider());
        let verifier = Verifier::new_with_extra_roots(authorities, Arc::clone(&provider))?;
        let config = ClientConfig::builder_with_provider(provider)
            .with_safe_default_protocol_versions()?
            .dangerous()
            .with_custom_certificate_verifier(Arc::new(verifier))
            .with_no_client_auth();

        let name = ServerName::try_from(self.host.clone())?;
        Ok(Box::new(
            TlsConnector::from(Arc::new(config))
                .connect(name, stream)
                .await?,
        ))
    }
}

/// A password needs TLS, unless the URL says `tls=none`. A typo cannot turn encryption off.
fn choose_encryption(url: &Url) -> Result<Encryption, Diagnostic> {
    match (url.scheme(), url.query()) {
        ("imaps", None | Some("tls=required")) => Ok(Encryption::Implicit),
        ("imap", None | Some("tls=required" | "tls=opportunistic")) => Ok(Encryption::StartTls),
        ("imap", Some("tls=none")) => Ok(Encryption::None),
        _ => Err(not_a_server()),
    }
}

fn not_a_server() -> Diagnostic {
    Diagnostic::new("this is not an IMAP server's address").help(
        "write imaps://host, imap://host for STARTTLS, \
         or imap://host?tls=none if the password may cross this network unencrypted",
    )
}
