//! A real S3 server, SeaweedFS, on loopback.

use std::process::{Command, Stdio};

use serde_json::json;
use tempfile::TempDir;

use super::{Running, Workspace, eventually, free_port, tool};

const ID: &str = "tester";
const KEY: &str = "a-bucket-key-for-tests";

pub struct Bucket {
    endpoint: String,
    _server: Running,
    _folder: TempDir,
}

impl Bucket {
    pub fn start() -> Self {
        let (folder, port) = (tempfile::tempdir().unwrap(), free_port());
        let credentials = json!([{"accessKey": ID, "secretKey": KEY}]);
        let users =
            json!({"identities": [{"name": ID, "credentials": credentials, "actions": ["Admin"]}]});
        std::fs::write(folder.path().join("users.json"), users.to_string()).unwrap();
        let flags = "server -dir=. -ip=127.0.0.1 -ip.bind=127.0.0.1 -master.telemetry=false -volume.minFreeSpace=1MiB \
                     -s3 -s3.config=users.json -s3.port.iceberg=0 -s3.localSocket=s3.sock -filer.localSocket=filer.sock";
        let mut command = tool("weed");
        command
            .args(flags.split(' '))
            .arg(format!("-s3.port={port}"))
            .arg(format!("-s3.port.grpc={}", free_port()));
        for part in ["master", "volume", "filer"] {
            command
                .args(["port", "port.grpc"].map(|flag| format!("-{part}.{flag}={}", free_port())));
        }
        let server = Running::start(
            command
                .current_dir(folder.path())
                .stdout(Stdio::null())
                .stderr(Stdio::null()),
        );
        let bucket = Self {
            endpoint: format!("http://127.0.0.1:{port}"),
            _server: server,
            _folder: folder,
        };
        eventually("the bucket", || bucket.ask(&["-XPUT"], "").is_some());
        eventually("its first file", || {
            bucket.ask(&["-XPUT", "-dready"], "/ready").is_some()
        });
        bucket
    }

    /// Gives a workspace the credentials, and gives the setting.
    pub fn admit(&self, workspace: &mut Workspace) -> String {
        workspace.env.insert("AWS_ACCESS_KEY_ID".into(), ID.into());
        workspace
            .env
            .insert("AWS_SECRET_ACCESS_KEY".into(), KEY.into());
        format!(
            "evidence: {{url: 's3://evidence/kept', endpoint: '{}', links_last: 1h}}\n",
            self.endpoint
        )
    }

    /// As XML.
    pub fn listing(&self) -> String {
        String::from_utf8(self.ask(&[], "").unwrap()).unwrap()
    }

    /// As anyone who has the link.
    pub fn follow(link: &str) -> Option<Vec<u8>> {
        curl(&[link])
    }

    fn ask(&self, flags: &[&str], path: &str) -> Option<Vec<u8>> {
        let (user, url) = (
            format!("{ID}:{KEY}"),
            format!("{}/evidence{path}", self.endpoint),
        );
        let signing = [
            "--aws-sigv4",
            "aws:amz:us-east-1:s3",
            "-u",
            &user,
            "-Hx-amz-content-sha256: UNSIGNED-PAYLOAD",
        ];
        curl(&[&signing, flags, &[&url]].concat())
    }
}

fn curl(words: &[&str]) -> Option<Vec<u8>> {
    let output = Command::new("curl")
        .args(["--fail", "--noproxy", "*"])
        .args(words)
        .output()
        .unwrap();
    output.status.success().then_some(output.stdout)
}
