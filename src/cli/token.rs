//! `token`

use std::fs;
use std::io::Write;
use std::net::{Ipv4Addr, SocketAddr};

use serde_json::json;

use super::context::{Context, Exit};
use super::terminal;
use crate::clock;
use crate::web::Token;
use crate::workspace::Workspace;

pub const USUAL_ADDRESS: SocketAddr =
    SocketAddr::new(std::net::IpAddr::V4(Ipv4Addr::LOCALHOST), 7420);
/// In the state folder. It has the address that `serve` last listened on.
const ADDRESS_FILE: &str = "dashboard-address";

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  skillkeeper token --link\n  curl --oauth2-bearer \"$(skillkeeper token)\" localhost:7420/api/v1/skills"
)]
pub struct Args {
    /// Print a link that signs in to the dashboard, and lasts ten minutes
    #[arg(long)]
    link: bool,
}

pub fn run(context: &Context, args: &Args) -> Exit {
    let workspace = context.settings()?;
    let token = Token::of_owner(&workspace)?;
    let (field, text) = if args.link {
        let origin = match workspace.public_url()? {
            Some(url) => url.origin().ascii_serialization(),
            None => origin_of(last_address(&workspace)),
        };
        ("link", token.sign_in_link(&origin, clock::now()))
    } else {
        ("token", token.secret.expose().to_owned())
    };

    // This is the one place that prints a secret, so it goes past the scrubber.
    if context.json {
        terminal::json(&json!({field: text}));
    } else {
        let _ = writeln!(std::io::stdout(), "{text}");
    }
    Ok(0)
}

/// Lets `token --link` find a dashboard that was started with `--listen`.
pub fn remember_address(workspace: &Workspace, address: SocketAddr) {
    let written = workspace
        .state
        .folder("")
        .and_then(|folder| fs::write(folder.join(ADDRESS_FILE), address.to_string()));
    if let Err(error) = written {
        tracing::warn!("`skillkeeper token --link` will not know this address: {error}");
    }
}

pub fn origin_of(mut address: SocketAddr) -> String {
    if address.ip().is_unspecified() {
        address.set_ip(Ipv4Addr::LOCALHOST.into());
    }
    format!("http://{address}")
}

fn last_address(workspace: &Workspace) -> SocketAddr {
    let remembered = fs::read_to_string(workspace.state.path().join(ADDRESS_FILE)).ok();
    remembered
        .and_then(|text| text.parse().ok())
        .or(workspace.settings.server.listen)
        .unwrap_or(USUAL_ADDRESS)
}
