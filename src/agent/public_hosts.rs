//! Tells URLs on the public internet from those inside a private network.

use std::net::IpAddr;

use url::{Host, Url};

/// Returns whether a URL is public, as far as the URL itself shows. It makes no DNS lookup.
pub(super) fn is_public(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => {
            psl::suffix(name.as_bytes()).is_some_and(|suffix| suffix.is_known())
        }
        Some(Host::Ipv4(address)) => is_routable(address.into()),
        Some(Host::Ipv6(address)) => is_routable(address.into()),
        None => true,
    }
}

/// Returns whether a URL is public, and its host name resolves to no private address.
pub(super) async fn resolves_to_public(url: &Url) -> bool {
    if !is_public(url) {
        return false;
    }
    let Some(name) = url.domain() else {
        return true;
    };

    match tokio::net::lookup_host((name, 0)).await {
        Ok(mut addresses) => addresses.all(|address| is_routable(address.ip())),
        // A name that does not resolve here may be one that only a proxy can resolve.
        Err(_) => true,
    }
}

fn is_routable(address: IpAddr) -> bool {
    let is_internal = match address.to_canonical() {
        IpAddr::V4(address) => {
            // These are "this network" (0.0.0.0/8) and carrier-grade NAT (100.64.0.0/10).
            let is_reserved = matches!(address.octets(), [0, ..] | [100, 64..128, ..]);
            address.is_private() || address.is_loopback() || address.is_link_local() || is_reserved
        }
        IpAddr::V6(address) => {
            address.is_loopback()
                || address.is_unspecified()
                || address.is_unique_local()
                || address.is_unicast_link_local()
        }
    };
    !is_internal
}

#[cfg(test)]
mod tests {
    use super::*;

    fn url_of(host: &str) -> Url {
        format!("http://{host}/").parse().unwrap()
    }

    #[test]
    fn a_url_inside_a_private_network_is_not_public() {
        for host in ["example.com", "203.0.113.9", "[2001:db8::1]"] {
            assert!(is_public(&url_of(host)), "{host}");
        }

        let private_hosts = [
            "localhost",
            "wiki.internal",
            "127.1",
            "10.0.0.8",
            "169.254.0.1",
            "[::1]",
            "[::ffff:192.168.0.1]",
        ];
        for host in private_hosts {
            assert!(!is_public(&url_of(host)), "{host}");
        }
    }
}
