//! Evidence in S3, or in a service that speaks its protocol. Each file is at `PREFIX/RUN/NAME`.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use futures::{StreamExt, TryStreamExt, stream};
use object_store::aws::AmazonS3;
use object_store::path::Path as ObjectPath;
use object_store::signer::Signer;
use object_store::{Attribute, Attributes, ObjectStore, ObjectStoreExt, Result};
use percent_encoding::percent_decode_str;
use reqwest::Method;
use url::Url;

use super::bucket_settings::BucketSettings;
use crate::diagnostic::Diagnostic;
use crate::secret::{Vault, allow_signed_links};
use crate::template::Scope;

const MAX_CONCURRENT_UPLOADS: usize = 4;

/// A client for the bucket that holds evidence, with one folder for each run.
#[derive(Clone)]
pub struct Bucket {
    client: Arc<AmazonS3>,
    prefix: ObjectPath,
    link_lifetime: Duration,

    /// The `s3://` URL of the bucket and its prefix.
    pub url: Url,
}

impl Bucket {
    /// Checks the settings and builds a client. No request is sent.
    pub fn new(
        settings: &BucketSettings,
        scope: &Scope,
        vault: &Vault,
    ) -> Result<Self, Diagnostic> {
        let url = settings.bucket_url(scope)?;
        let link_lifetime = settings.link_lifetime()?;
        let client = settings.client(url.authority(), scope, vault)?;
        let prefix = ObjectPath::from_url_path(url.path())
            .map_err(|error| Diagnostic::new(error.to_string()))?;

        Ok(Self {
            client: Arc::new(client),
            prefix,
            link_lifetime,
            url,
        })
    }

    /// Uploads the files of a local folder of evidence to the folder of the same name.
    pub async fn upload(&self, folder: &Path) -> Result<(), Box<dyn Error + Send + Sync>> {
        let files: Vec<PathBuf> = std::fs::read_dir(folder)?
            .flatten()
            .map(|entry| entry.path())
            .filter(|path| path.is_file())
            .collect();

        stream::iter(files)
            .map(Ok)
            .try_for_each_concurrent(MAX_CONCURRENT_UPLOADS, |file| async move {
                let content = tokio::fs::read(&file).await?;
                self.put(&base_name(folder), &base_name(&file), content)
                    .await?;
                Ok(())
            })
            .await
    }

    /// Writes one file, with the headers that it is to be served with.
    pub async fn put(&self, folder: &str, name: &str, content: Vec<u8>) -> Result<()> {
        let (content_type, disposition) = media_type(name);
        let attributes = Attributes::from_iter([
            (Attribute::ContentType, content_type),
            (Attribute::ContentDisposition, disposition),
        ]);

        let path = self.path(&[folder, name]);
        self.client
            .put_opts(&path, content.into(), attributes.into())
            .await?;
        Ok(())
    }

    pub async fn read(&self, folder: &str, name: &str) -> Result<Vec<u8>> {
        let response = self.client.get(&self.path(&[folder, name])).await?;
        Ok(response.bytes().await?.into())
    }

    /// Returns the names of the files in a folder.
    pub async fn list(&self, folder: &str) -> Result<Vec<String>> {
        let mut files = self.client.list(Some(&self.path(&[folder])));

        let mut names = Vec::new();
        while let Some(file) = files.try_next().await? {
            let encoded = file.location.filename().unwrap_or_default();
            names.push(percent_decode_str(encoded).decode_utf8_lossy().into_owned());
        }
        Ok(names)
    }

    /// Deletes the named files from a folder.
    pub async fn remove(&self, folder: &str, names: &[String]) -> Result<()> {
        let paths: Vec<_> = names
            .iter()
            .map(|name| Ok(self.path(&[folder, name])))
            .collect();

        let deletions = self.client.delete_stream(stream::iter(paths).boxed());
        deletions.try_collect::<Vec<_>>().await?;
        Ok(())
    }

    /// Returns a signed link to a file. Anyone who has the link can read the file until it expires.
    pub async fn signed_link(&self, folder: &str, name: &str) -> Result<String> {
        let path = self.path(&[folder, name]);
        let link = self
            .client
            .signed_url(Method::GET, &path, self.link_lifetime)
            .await?;

        // Without this, the scrubber would take the signature for a credential and mask it.
        if let Ok(prefix) = link.join("../") {
            allow_signed_links(prefix.as_str());
        }
        Ok(link.into())
    }

    /// Returns the path of an object below the prefix.
    fn path(&self, segments: &[&str]) -> ObjectPath {
        let segments = segments.iter().map(|segment| (*segment).into());
        self.prefix.parts().chain(segments).collect()
    }
}

/// Returns the `Content-Type` and the `Content-Disposition` to serve a file of evidence with.
///
/// A site may have written the file. So it is served as an image, as plain text or as a download,
/// and never as anything that a browser would run.
pub fn media_type(name: &str) -> (&'static str, &'static str) {
    match name.rsplit('.').next() {
        Some("png") => ("image/png", "inline"),
        Some("txt" | "json" | "jsonl" | "patch") => ("text/plain; charset=utf-8", "inline"),
        _ => ("application/octet-stream", "attachment"),
    }
}

fn base_name(path: &Path) -> String {
    path.file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .into_owned()
}
