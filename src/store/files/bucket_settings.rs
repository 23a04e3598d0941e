//! The `evidence` settings in `skillkeeper.yaml`, and the S3 client that they describe.

use std::time::Duration;

use object_store::RetryConfig;
use object_store::aws::{AmazonS3, AmazonS3Builder};
use schemars::JsonSchema;
use serde::Deserialize;
use url::Url;

use crate::clock::Period;
use crate::diagnostic::Diagnostic;
use crate::http::is_web;
use crate::secret::{Vault, VaultError};
use crate::template::{Scope, Template};

/// S3's own limit on how long a signed link works.
const MAX_LINK_LIFETIME: Duration = Duration::from_hours(7 * 24);

// A run waits for its evidence to be sent, so a service that is down must not keep it long.
const MAX_RETRIES: usize = 3;
const RETRY_TIMEOUT: Duration = Duration::from_secs(10);

/// An S3 bucket for evidence. The credentials are `AWS_ACCESS_KEY_ID` and `AWS_SECRET_ACCESS_KEY`,
/// or else the machine's role.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct BucketSettings {
    /// The bucket and a prefix in it, such as `s3://bucket/prefix`.
    url: Template,

    /// The URL of an S3 service other than Amazon's. Links lead there, so people must be able to
    /// reach it.
    endpoint: Option<Template>,

    /// The bucket's region. The default is `AWS_REGION`, or else us-east-1.
    region: Option<String>,

    /// How long a link to a file works. The default is 7d, which is also the maximum.
    links_last: Option<Period>,
}

impl BucketSettings {
    /// The name of the secret that holds the secret access key.
    pub const SECRET_NAME: &str = "AWS_SECRET_ACCESS_KEY";

    /// Returns the `s3://` URL of the bucket and its prefix.
    pub(super) fn bucket_url(&self, scope: &Scope) -> Result<Url, Diagnostic> {
        match Url::parse(&scope.text(&self.url)?) {
            Ok(url) if url.scheme() == "s3" && url.has_host() => Ok(url),
            _ => Err(Diagnostic::new("`url` names no bucket").help("write s3://BUCKET/PREFIX")),
        }
    }

    pub(super) fn link_lifetime(&self) -> Result<Duration, Diagnostic> {
        let lifetime = self.links_last.map_or(MAX_LINK_LIFETIME, |period| period.0);
        if lifetime > MAX_LINK_LIFETIME {
            let error = Diagnostic::new("S3 lets no link last so long");
            return Err(error.help("make `links_last` 7d or less"));
        }
        Ok(lifetime)
    }

    /// Builds a client for the bucket called `bucket_name`.
    pub(super) fn client(
        &self,
        bucket_name: &str,
        scope: &Scope,
        vault: &Vault,
    ) -> Result<AmazonS3, Diagnostic> {
        let retry = RetryConfig {
            max_retries: MAX_RETRIES,
            retry_timeout: RETRY_TIMEOUT,
            ..Default::default()
        };
        let mut builder = AmazonS3Builder::from_env()
            .with_bucket_name(bucket_name)
            .with_retry(retry);

        if let Some(endpoint) = &self.endpoint {
            let endpoint = parse_endpoint(&scope.text(endpoint)?)?;
            builder = builder
                .with_allow_http(endpoint.scheme() == "http")
                .with_endpoint(endpoint.as_str().trim_end_matches('/'));
        }

        let region = self
            .region
            .clone()
            .or_else(|| vault.variable("AWS_REGION").ok());
        if let Some(region) = region {
            builder = builder.with_region(region);
        }

        self.add_credentials(builder, vault)?
            .build()
            .map_err(|error| Diagnostic::new(error.to_string()))
    }

    fn add_credentials(
        &self,
        mut builder: AmazonS3Builder,
        vault: &Vault,
    ) -> Result<AmazonS3Builder, VaultError> {
        let key_id = vault.variable("AWS_ACCESS_KEY_ID");
        let secret_key = vault.secret(Self::SECRET_NAME);

        // Only Amazon's own service knows a machine's role.
        let has_no_key = key_id.is_err() && matches!(secret_key, Err(VaultError::NoSecret(_)));
        let uses_machine_role = has_no_key && self.endpoint.is_none();
        if !uses_machine_role {
            builder = builder
                .with_access_key_id(key_id?)
                .with_secret_access_key(secret_key?.expose());
        }

        // The token is part of every link, so it is read as a variable and not as a secret. It is
        // of no use without the secret key.
        if let Ok(token) = vault.variable("AWS_SESSION_TOKEN") {
            builder = builder.with_token(token);
        }
        Ok(builder)
    }
}

fn parse_endpoint(text: &str) -> Result<Url, Diagnostic> {
    match Url::parse(text) {
        Ok(url) if is_web(&url) => Ok(url),
        _ => Err(Diagnostic::new("`endpoint` is not a URL").help("write https://HOST")),
    }
}
