//! The other end of a connection, and the user of this machine who owns it.

use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;

use axum::extract::connect_info::Connected;
use axum::serve::IncomingStream;
use tokio::net::TcpListener;
use tokio::sync::OnceCell;

/// The client of one connection.
#[derive(Clone)]
pub struct Peer {
    client: SocketAddr,

    /// The address that the client connected to.
    server: Option<SocketAddr>,

    /// It is looked up at most once for each connection.
    user: Arc<OnceCell<Option<u32>>>,
}

impl Peer {
    pub fn ip(&self) -> IpAddr {
        self.client.ip()
    }

    /// Returns the id of the user whose program made the connection, if it came over loopback.
    pub async fn local_user(&self) -> Option<u32> {
        if !self.client.ip().to_canonical().is_loopback() {
            return None;
        }
        let server = self.server?;
        let lookup = || socket_owner(canonical(self.client), canonical(server));
        *self.user.get_or_init(lookup).await
    }
}

impl Connected<IncomingStream<'_, TcpListener>> for Peer {
    fn connect_info(stream: IncomingStream<'_, TcpListener>) -> Self {
        Self {
            client: *stream.remote_addr(),
            server: stream.io().local_addr().ok(),
            user: Arc::default(),
        }
    }
}

/// Turns an IPv4 address that is mapped into IPv6 back into IPv4.
fn canonical(address: SocketAddr) -> SocketAddr {
    SocketAddr::new(address.ip().to_canonical(), address.port())
}

/// Returns the owner of the established socket from `client` to `server`.
async fn socket_owner(client: SocketAddr, server: SocketAddr) -> Option<u32> {
    if cfg!(target_os = "linux") {
        owner_in_procfs(client, server).await
    } else {
        owner_from_lsof(client, server).await
    }
}

async fn owner_in_procfs(client: SocketAddr, server: SocketAddr) -> Option<u32> {
    /// A socket that its program has closed is listed as root's, so no other state counts.
    const ESTABLISHED: &str = "01";

    for path in ["/proc/net/tcp", "/proc/net/tcp6"] {
        let table = tokio::fs::read_to_string(path).await.unwrap_or_default();
        for row in table.lines() {
            let columns: Vec<&str> = row.split_whitespace().collect();
            if let [_, local, remote, ESTABLISHED, _, _, _, user, ..] = columns[..]
                && parse_procfs_address(local) == Some(client)
                && parse_procfs_address(remote) == Some(server)
            {
                return user.parse().ok();
            }
        }
    }
    None
}

/// Parses `IP:PORT` in hexadecimal. The IP address is 32-bit words in the machine's byte order.
fn parse_procfs_address(text: &str) -> Option<SocketAddr> {
    let (ip, port) = text.split_once(':')?;
    let port = u16::from_str_radix(port, 16).ok()?;

    let bytes = hex::decode(ip).ok()?;
    let (words, _) = bytes.as_chunks::<4>();
    let octets: Vec<u8> = words
        .iter()
        .flat_map(|word| u32::from_be_bytes(*word).to_ne_bytes())
        .collect();

    let ip = match <[u8; 4]>::try_from(octets.as_slice()) {
        Ok(octets) => IpAddr::from(octets),
        Err(_) => IpAddr::from(<[u8; 16]>::try_from(octets).ok()?),
    };
    Some(canonical(SocketAddr::new(ip, port)))
}

/// Asks `lsof`, which macOS has. It may not see another user's sockets, which then have no owner.
async fn owner_from_lsof(client: SocketAddr, server: SocketAddr) -> Option<u32> {
    let output = tokio::process::Command::new("lsof")
        .args(["-nP", "-Fun", &format!("-iTCP:{}", client.port())])
        .output()
        .await
        .ok()?;

    // Each process has a line `uUSER`, and then a line `nFROM->TO` for each of its sockets.
    let socket = format!("n{client}->{server}");
    let mut user = None;
    for line in String::from_utf8_lossy(&output.stdout).lines() {
        if let Some(id) = line.strip_prefix('u') {
            user = id.parse().ok();
        } else if line == socket {
            return user;
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use tokio::io::AsyncWriteExt;
    use tokio::net::TcpStream;

    use super::*;

    #[tokio::test]
    async fn a_socket_has_its_owner_only_while_it_is_open() {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let server = listener.local_addr().unwrap();
        let mut stream = TcpStream::connect(server).await.unwrap();
        let client = stream.local_addr().unwrap();

        let me = rustix::process::geteuid().as_raw();
        assert_eq!(socket_owner(client, server).await, Some(me));
        if which::which("lsof").is_ok() {
            assert_eq!(owner_from_lsof(client, server).await, Some(me));
        }

        stream.shutdown().await.unwrap();
        assert_eq!(socket_owner(client, server).await, None);
    }
}
