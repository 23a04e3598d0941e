//! From the settings of `email` to a connection with its server.

use std::fmt::Display;
use std::ops::Range;
use std::path::Path;

use lettre::message::Mailbox;
use lettre::transport::smtp;
use lettre::transport::smtp::authentication::Credentials;
use lettre::transport::smtp::client::{Certificate, Tls, TlsParameters};
use lettre::transport::smtp::extension::ClientId;
use lettre::{AsyncSmtpTransport, Tokio1Executor};
use url::Url;

use super::channels::Email;
use crate::diagnostic::Diagnostic;
use crate::secret::Secret;
use crate::template::{Scope, escape};

pub type Transport = AsyncSmtpTransport<Tokio1Executor>;
/// Points an error at its place in `alerts/channels.yaml`.
pub type Locate<'a> = &'a dyn Fn(&Range<usize>, Diagnostic) -> Diagnostic;

/// How the connection is encrypted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Encryption {
    None,
    /// With STARTTLS, if the server offers it.
    Opportunistic,
    /// With STARTTLS.
    Required,
    /// From the first byte.
    Implicit,
}

/// It also gives the server's name, without any password.
pub fn connection(
    email: &Email,
    from: &Mailbox,
    scope: &Scope,
    root: &Path,
    locate: Locate,
) -> Result<(Transport, String), Diagnostic> {
    let mistake = |span, what: &str, remedy: &str| locate(span, Diagnostic::new(what).help(remedy));
    let unusable = || {
        mistake(
            &email.smtp.span,
            "this is not a mail server's address",
            "write smtp://host:587?tls=required, smtps://host or smtp://host:25",
        )
    };
    let url = Url::parse(&scope.render(&email.smtp, escape::url)?).map_err(|_| unusable())?;
    Secret::hide_password(&url);
    let has_password = email.password.is_some() || url.password().is_some();
    let encryption =
        encryption_of(&url, has_password).map_err(|error| locate(&email.smtp.span, error))?;

    // lettre takes the port and any credentials from the address, and does not know `tls=none`.
    let mut address = url.clone();
    if encryption == Encryption::None {
        address.set_query(None);
    }
    let builder = Transport::from_url(address.as_str())
        .map_err(|_| unusable())?
        .hello_name(hello_name(email, from));
    let builder = match (&email.user, &email.password) {
        (Some(user), Some(password)) => {
            builder.credentials(Credentials::new(scope.text(user)?, scope.text(password)?))
        }
        (None, None) => builder,
        (Some(one), None) | (None, Some(one)) => {
            return Err(mistake(
                &one.span,
                "`user` and `password` go together",
                "give both, or neither",
            ));
        }
    };

    let host = url.host_str().unwrap_or_default();
    let tls = match &email.ca_file {
        None => tls(encryption, host, None).map_err(|_| unusable())?,
        Some(file) => {
            let unfit = |why: &dyn Display| {
                let remedy =
                    "name a PEM file from the workspace's root, and use smtps:// or ?tls=required";
                mistake(
                    &file.span,
                    &format!("`ca_file` cannot be used: {why}"),
                    remedy,
                )
            };
            if encryption == Encryption::None {
                return Err(unfit(&"the connection has no TLS"));
            }
            let pem = std::fs::read(root.join(&file.value)).map_err(|error| unfit(&error))?;
            tls(encryption, host, Some(&pem)).map_err(|error| unfit(&error))?
        }
    };
    Ok((
        builder.tls(tls).build(),
        url[url::Position::BeforeHost..url::Position::AfterPort].to_owned(),
    ))
}

/// Reads the address's scheme and its `tls` parameter. A password needs TLS, unless the address says `tls=none`.
fn encryption_of(url: &Url, has_password: bool) -> Result<Encryption, Diagnostic> {
    let mut written = None;
    for (name, value) in url.query_pairs() {
        if name != "tls" || written.is_some() {
            let error = Diagnostic::new(format!(
                "a mail server's address takes no further parameter `{name}`"
            ));
            return Err(error.help("its only one is `tls`, as in smtp://host:587?tls=required"));
        }
        written = Some(value);
    }

    match (url.scheme(), written.as_deref()) {
        ("smtps", None | Some("required")) => Ok(Encryption::Implicit),
        ("smtps", Some(other)) => Err(Diagnostic::new(format!(
            "smtps:// always has TLS, and takes no `tls={other}`"
        ))
        .help("leave it out")),
        (_, Some("required")) => Ok(Encryption::Required),
        // Whoever is in between can strike STARTTLS from the server's offer.
        (_, None | Some("opportunistic")) if has_password => Ok(Encryption::Required),
        (_, Some("opportunistic")) => Ok(Encryption::Opportunistic),
        (_, None | Some("none")) => Ok(Encryption::None),
        (_, Some(other)) => Err(Diagnostic::new(format!("`tls={other}` is not a setting"))
            .help("write tls=required, tls=opportunistic or tls=none")),
    }
}

/// Servers refuse a name with no domain, which is what a container has.
fn hello_name(email: &Email, from: &Mailbox) -> ClientId {
    let own = Some(ClientId::default().to_string())
        .filter(|name| name.contains('.') && !name.starts_with('['));
    ClientId::Domain(
        email
            .hello_name
            .clone()
            .or(own)
            .unwrap_or_else(|| from.email.domain().to_owned()),
    )
}

/// `authority` is a certificate in PEM, to trust as well as the system's.
fn tls(encryption: Encryption, host: &str, authority: Option<&[u8]>) -> Result<Tls, smtp::Error> {
    let mode = match encryption {
        Encryption::None => return Ok(Tls::None),
        Encryption::Opportunistic => Tls::Opportunistic,
        Encryption::Required => Tls::Required,
        Encryption::Implicit => Tls::Wrapper,
    };
    let mut parameters = TlsParameters::builder(host.to_owned());
    if let Some(pem) = authority {
        parameters = parameters.add_root_certificate(Certificate::from_pem(pem)?);
    }
    parameters.build().map(mode)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_password_needs_tls_unless_the_address_says_otherwise() {
        let cases = [
            ("smtp://mail.test", false, Some(Encryption::None)),
            ("smtp://127.0.0.1:25", true, Some(Encryption::Required)),
            (
                "smtp://mail.test?tls=opportunistic",
                false,
                Some(Encryption::Opportunistic),
            ),
            (
                "smtp://mail.test?tls=opportunistic",
                true,
                Some(Encryption::Required),
            ),
            ("smtp://mail.test?tls=none", true, Some(Encryption::None)),
            ("smtps://mail.test", true, Some(Encryption::Implicit)),
            ("smtps://mail.test?tls=none", true, None),
            ("smtp://mail.test?tsl=required", true, None),
            ("smtp://mail.test?tls=yes", false, None),
            ("smtp://mail.test?tls=required&tls=none", true, None),
        ];
        for (address, has_password, wanted) in cases {
            assert_eq!(
                encryption_of(&address.parse().unwrap(), has_password).ok(),
                wanted,
                "{address}"
            );
        }
    }
}
