//! Puts pictures where a pull request can show them.
//!
//! GitHub's API takes no attachments. So they are committed under a ref that is no branch, which a
//! clone does not fetch, and which only those who may read the repository can see.

use std::collections::HashMap;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};

use super::client::Client;
use super::error::PublishError;
use crate::outcome::Picture;

/// Uploads the pictures of the change with this digest, unless they are there. Returns their URLs
/// by name.
pub async fn upload(
    client: &Client<'_>,
    digest: &str,
    pictures: &[Picture],
) -> Result<HashMap<String, String>, PublishError> {
    if pictures.is_empty() {
        return Ok(HashMap::new());
    }
    let Some(web_url) = &client.web_url else {
        return Ok(HashMap::new());
    };

    let reference = format!("skillkeeper/pictures/{digest}-{}", pictures.len());
    let path = format!("git/ref/{reference}");
    let commit = match client.read_optional(client.get::<Value>(&path)).await? {
        Some(found) => found["object"]["sha"].clone(),
        None => commit_under(client, &reference, pictures).await?,
    };

    let commit = commit.as_str().unwrap_or_default();
    let url_of = |name: &str| format!("{web_url}/blob/{commit}/{name}?raw=true");
    Ok(pictures
        .iter()
        .map(|picture| (picture.name.clone(), url_of(&picture.name)))
        .collect())
}

/// Makes a commit with nothing but the pictures, and returns its SHA.
async fn commit_under(
    client: &Client<'_>,
    reference: &str,
    pictures: &[Picture],
) -> Result<Value, PublishError> {
    let mut entries = Vec::new();
    for picture in pictures {
        let blob = create(
            client,
            "git/blobs",
            json!({"content": STANDARD.encode(&picture.png), "encoding": "base64"}),
        )
        .await?;
        entries.push(json!({"path": picture.name, "mode": "100644", "type": "blob", "sha": blob}));
    }

    let tree = create(client, "git/trees", json!({"tree": entries})).await?;
    let commit = create(
        client,
        "git/commits",
        json!({"message": "Pictures of a repair", "tree": tree, "parents": []}),
    )
    .await?;
    create(
        client,
        "git/refs",
        json!({"ref": format!("refs/{reference}"), "sha": commit}),
    )
    .await?;
    Ok(commit)
}

/// Creates a git object, and returns its SHA.
async fn create(client: &Client<'_>, path: &str, body: Value) -> Result<Value, PublishError> {
    let mut created = client.write(client.post(path, &body)).await?;
    Ok(created["sha"].take())
}
