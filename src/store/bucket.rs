//! Evidence in S3, or in a store that speaks its protocol. Each file is at `PREFIX/RUN/NAME`.

use std::sync::Arc;
use std::time::Duration;

use futures::{StreamExt, TryStreamExt, stream};
use object_store::aws::{AmazonS3, AmazonS3Builder};
use object_store::path::Path;
use object_store::signer::Signer;
use object_store::{Attribute, Attributes, ObjectStore, ObjectStoreExt, Result, RetryConfig};
use schemars::JsonSchema;
use serde::Deserialize;
use url::Url;

use crate::clock::Period;
use crate::diagnostic::Diagnostic;
use crate::http::is_web;
use crate::secret::{self, VaultError};
use crate::template::{Scope, Template};

/// S3's own limit.
const LONGEST_LINK: Duration = Duration::from_hours(7 * 24);
const AT_ONCE: usize = 4;

/// Credentials are `AWS_ACCESS_KEY_ID` and `AWS_SECRET_ACCESS_KEY`, or else the machine's role.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct BucketSettings {
    /// Such as `s3://bucket/prefix`.
    url: Template,
    /// Of a store that is not Amazon's. Links lead here, so people must be able to reach it.
    endpoint: Option<Template>,
    /// By default `AWS_REGION`, or us-east-1.
    region: Option<String>,
    /// How long a link works. By default 7d, which is the most.
    links_last: Option<Period>,
}

#[derive(Clone)]
pub struct Bucket {
    s3: Arc<AmazonS3>,
    prefix: Path,
    links_last: Duration,
    pub url: Url,
}

impl BucketSettings {
    pub const SECRET: &str = "AWS_SECRET_ACCESS_KEY";
}

impl Bucket {
    pub fn new(
        settings: &BucketSettings,
        scope: &Scope,
        vault: &secret::Vault,
    ) -> Result<Self, Diagnostic> {
        let url = Url::parse(&scope.text(&settings.url)?)
            .ok()
            .filter(|url| url.scheme() == "s3" && url.has_host());
        let url = url.ok_or_else(|| {
            Diagnostic::new("`url` names no bucket").help("write s3://BUCKET/PREFIX")
        })?;
        let links_last = settings.links_last.map_or(LONGEST_LINK, |period| period.0);
        if links_last > LONGEST_LINK {
            return Err(Diagnostic::new("S3 lets no link last so long")
                .help("make `links_last` 7d or less"));
        }
        // A run waits for its evidence to be sent, so a store that is down must not keep it long.
        let retry = RetryConfig {
            max_retries: 3,
            retry_timeout: Duration::from_secs(10),
            ..Default::default()
        };
        let mut s3 = AmazonS3Builder::from_env()
            .with_bucket_name(url.authority())
            .with_retry(retry);
        if let Some(endpoint) = &settings.endpoint {
            let endpoint = Url::parse(&scope.text(endpoint)?).ok().filter(is_web);
            let endpoint = endpoint.ok_or_else(|| {
                Diagnostic::new("`endpoint` is not a URL").help("write https://HOST")
            })?;
            s3 = s3
                .with_allow_http(endpoint.scheme() == "http")
                .with_endpoint(endpoint.as_str().trim_end_matches('/'));
        }
        if let Some(region) = settings
            .region
            .clone()
            .or_else(|| vault.variable("AWS_REGION").ok())
        {
            s3 = s3.with_region(region);
        }
        match (
            vault.variable("AWS_ACCESS_KEY_ID"),
            vault.secret(BucketSettings::SECRET),
        ) {
            // Only Amazon's own store knows a machine's role.
            (Err(_), Err(VaultError::NoSecret(_))) if settings.endpoint.is_none() => {}
            (id, key) => {
                s3 = s3
                    .with_access_key_id(id?)
                    .with_secret_access_key(key?.expose())
            }
        }
        // It is part of every link, so it is read as a variable. It is of no use without the secret key.
        if let Ok(token) = vault.variable("AWS_SESSION_TOKEN") {
            s3 = s3.with_token(token);
        }
        let s3 = s3
            .build()
            .map_err(|error| Diagnostic::new(error.to_string()))?;
        let prefix = object_store::path::Path::from_url_path(url.path())
            .map_err(|error| Diagnostic::new(error.to_string()))?;
        Ok(Self {
            s3: Arc::new(s3),
            prefix,
            links_last,
            url,
        })
    }

    /// Sends the files of one folder of the evidence.
    pub async fn upload(
        &self,
        folder: &std::path::Path,
    ) -> Result<(), Box<dyn std::error::Error + Send + Sync>> {
        let text = |path: &std::path::Path| {
            path.file_name()
                .unwrap_or_default()
                .to_string_lossy()
                .into_owned()
        };
        let files = std::fs::read_dir(folder)?
            .flatten()
            .map(|entry| entry.path())
            .filter(|path| path.is_file());
        let sends = stream::iter(files.collect::<Vec<_>>())
            .map(Ok)
            .try_for_each_concurrent(AT_ONCE, |path| async move {
                Ok(self
                    .put(&text(folder), &text(&path), tokio::fs::read(&path).await?)
                    .await?)
            });
        sends.await
    }

    pub async fn put(&self, folder: &str, name: &str, content: Vec<u8>) -> Result<()> {
        let (kind, disposition) = media_type(name);
        let attributes = Attributes::from_iter([
            (Attribute::ContentType, kind),
            (Attribute::ContentDisposition, disposition),
        ]);
        self.s3
            .put_opts(
                &self.path(&[folder, name]),
                content.into(),
                attributes.into(),
            )
            .await
            .map(drop)
    }

    pub async fn read(&self, folder: &str, name: &str) -> Result<Vec<u8>> {
        Ok(self
            .s3
            .get(&self.path(&[folder, name]))
            .await?
            .bytes()
            .await?
            .into())
    }

    pub async fn names(&self, folder: &str) -> Result<Vec<String>> {
        let name = |path: &Path| {
            percent_encoding::percent_decode_str(path.filename().unwrap_or_default())
                .decode_utf8_lossy()
                .into_owned()
        };
        self.s3
            .list(Some(&self.path(&[folder])))
            .map_ok(|file| name(&file.location))
            .try_collect()
            .await
    }

    pub async fn remove(&self, folder: &str, names: &[String]) -> Result<()> {
        let paths: Vec<_> = names
            .iter()
            .map(|name| Ok(self.path(&[folder, name])))
            .collect();
        self.s3
            .delete_stream(stream::iter(paths).boxed())
            .try_collect::<Vec<_>>()
            .await
            .map(drop)
    }

    /// Anyone who has it can read the file, until it expires.
    pub async fn link(&self, folder: &str, name: &str) -> Result<String> {
        let link = self
            .s3
            .signed_url(
                reqwest::Method::GET,
                &self.path(&[folder, name]),
                self.links_last,
            )
            .await?;
        link.join("../")
            .iter()
            .for_each(|top| secret::vouch_for(top.as_str()));
        Ok(link.into())
    }

    fn path(&self, parts: &[&str]) -> Path {
        self.prefix
            .parts()
            .chain(parts.iter().map(|part| (*part).into()))
            .collect()
    }
}

/// With its disposition. A site may have written the file, so it is a picture, plain text or a download.
pub fn media_type(name: &str) -> (&'static str, &'static str) {
    match name.rsplit('.').next() {
        Some("png") => ("image/png", "inline"),
        Some("txt" | "json" | "jsonl" | "patch") => ("text/plain; charset=utf-8", "inline"),
        _ => ("application/octet-stream", "attachment"),
    }
}
