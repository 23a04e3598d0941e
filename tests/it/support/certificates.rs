//! A private certificate authority, with certificates for a server on loopback and for a client.

use std::path::Path;
use std::process::{Command, Stdio};

use super::workspace::words;

pub fn openssl(folder: &Path, arguments: &str) -> Command {
    let mut command = Command::new("openssl");
    command
        .args(words(arguments))
        .current_dir(folder)
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    command
}

/// Writes `ca.pem`, and `site.pem` and `client.pem` with their `.key` files. These two last three days.
pub fn write_certificates(folder: &Path) {
    let new_certificate = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes";
    let authority = "-days 90 -subj /CN=ca -keyout ca.key -out ca.pem".to_owned();
    let signed = |name: &str| {
        format!(
            "-days 3 -subj /CN={name} -addext subjectAltName=IP:127.0.0.1 \
             -addext basicConstraints=CA:FALSE -CA ca.pem -CAkey ca.key -keyout {name}.key -out {name}.pem"
        )
    };

    for subject in [authority, signed("site"), signed("client")] {
        let status = openssl(folder, &format!("{new_certificate} {subject}")).status();
        assert!(status.unwrap().success());
    }
}
