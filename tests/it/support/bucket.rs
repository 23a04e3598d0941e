//! A real S3 server, SeaweedFS, on loopback.

use std::process::{Command, Stdio};

use serde_json::json;
use tempfile::TempDir;

use super::assertions::eventually;
use super::http::free_port;
use super::process::{ChildGuard, tool};
use super::workspace::{Workspace, words};

const ACCESS_KEY_ID: &str = "tester";
const SECRET_KEY: &str = "a-bucket-key-for-tests";

const SERVER_ARGUMENTS: &str = "server -dir=. -ip=127.0.0.1 -ip.bind=127.0.0.1 \
    -master.telemetry=false -volume.minFreeSpace=1MiB -s3 -s3.config=users.json \
    -s3.port.iceberg=0 -s3.localSocket=s3.sock -filer.localSocket=filer.sock";

/// A server with one bucket, `evidence`.
pub struct Bucket {
    endpoint: String,
    _server: ChildGuard,
    _folder: TempDir,
}

impl Bucket {
    pub fn start() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let users = json!({"identities": [{
            "name": ACCESS_KEY_ID,
            "credentials": [{"accessKey": ACCESS_KEY_ID, "secretKey": SECRET_KEY}],
            "actions": ["Admin"],
        }]});
        std::fs::write(folder.path().join("users.json"), users.to_string()).unwrap();

        let port = free_port();
        let mut command = tool("weed");
        command
            .args(words(SERVER_ARGUMENTS))
            .arg(format!("-s3.port={port}"))
            .arg(format!("-s3.port.grpc={}", free_port()))
            .current_dir(folder.path())
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        for service in ["master", "volume", "filer"] {
            command.arg(format!("-{service}.port={}", free_port()));
            command.arg(format!("-{service}.port.grpc={}", free_port()));
        }

        let bucket = Self {
            endpoint: format!("http://127.0.0.1:{port}"),
            _server: ChildGuard::spawn(&mut command),
            _folder: folder,
        };
        eventually("the bucket", || {
            bucket.signed_request(&["-XPUT"], "").is_some()
        });
        eventually("the bucket's first file", || {
            bucket
                .signed_request(&["-XPUT", "-dready"], "/ready")
                .is_some()
        });
        bucket
    }

    pub fn give_credentials_to(&self, workspace: &mut Workspace) {
        workspace.set_env("AWS_ACCESS_KEY_ID", ACCESS_KEY_ID);
        workspace.set_env("AWS_SECRET_ACCESS_KEY", SECRET_KEY);
    }

    /// Returns the line of `skillkeeper.yaml` that keeps evidence in this bucket.
    pub fn settings(&self) -> String {
        let endpoint = &self.endpoint;
        format!("evidence: {{url: 's3://evidence/kept', endpoint: '{endpoint}', links_last: 1h}}\n")
    }

    /// Returns the list of the bucket's files, as XML.
    pub fn listing(&self) -> String {
        String::from_utf8(self.signed_request(&[], "").unwrap()).unwrap()
    }

    /// Downloads a link with no credentials, as anyone who has it could.
    pub fn download(link: &str) -> Option<Vec<u8>> {
        curl(&[link])
    }

    fn signed_request(&self, curl_flags: &[&str], path: &str) -> Option<Vec<u8>> {
        let user = format!("{ACCESS_KEY_ID}:{SECRET_KEY}");
        let url = format!("{}/evidence{path}", self.endpoint);
        let signing_flags = [
            "--aws-sigv4",
            "aws:amz:us-east-1:s3",
            "-u",
            &user,
            "-Hx-amz-content-sha256: UNSIGNED-PAYLOAD",
        ];
        curl(&[&signing_flags, curl_flags, &[&url]].concat())
    }
}

/// Returns the response's body, or `None` if the request failed.
fn curl(arguments: &[&str]) -> Option<Vec<u8>> {
    let output = Command::new("curl")
        .args(["--fail", "--noproxy", "*"])
        .args(arguments)
        .output()
        .unwrap();
    output.status.success().then_some(output.stdout)
}
