//! Where the dashboard listens. `serve` saves the address, so that `token --link` can find it.

use std::fs;
use std::net::{IpAddr, Ipv4Addr, SocketAddr};

use crate::workspace::Workspace;

pub const DEFAULT_ADDRESS: SocketAddr = SocketAddr::new(IpAddr::V4(Ipv4Addr::LOCALHOST), 7420);

/// The file in the state folder that holds the address that `serve` last listened on.
const ADDRESS_FILE: &str = "dashboard-address";

/// Saves the address, which may have come from `--listen`. A failure is only logged.
pub fn save(workspace: &Workspace, address: SocketAddr) {
    let written = workspace
        .state
        .folder("")
        .and_then(|folder| fs::write(folder.join(ADDRESS_FILE), address.to_string()));
    if let Err(error) = written {
        tracing::warn!("`skillkeeper token --link` will not know this address: {error}");
    }
}

/// Returns the saved address, or else the configured one.
pub fn last_used(workspace: &Workspace) -> SocketAddr {
    if let Ok(text) = fs::read_to_string(workspace.state.path().join(ADDRESS_FILE))
        && let Ok(address) = text.parse()
    {
        return address;
    }
    configured(workspace)
}

/// Returns the address in the settings, or else the default.
pub fn configured(workspace: &Workspace) -> SocketAddr {
    workspace.settings.server.listen.unwrap_or(DEFAULT_ADDRESS)
}

/// Returns the origin by which a browser on this machine reaches `address`.
pub fn origin_of(mut address: SocketAddr) -> String {
    if address.ip().is_unspecified() {
        address.set_ip(Ipv4Addr::LOCALHOST.into());
    }
    format!("http://{address}")
}
