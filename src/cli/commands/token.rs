//! `token`: prints the API's token, or a link that signs in to the dashboard.

use std::io::{self, Write};

use serde_json::json;

use crate::cli::context::Context;
use crate::cli::dashboard_address;
use crate::cli::exit::{CommandResult, SUCCESS};
use crate::cli::output::terminal::{self, Format};
use crate::clock;
use crate::web::Token;

const EXAMPLES: &str = r#"Examples:
  skillkeeper token --link
  curl --oauth2-bearer "$(skillkeeper token)" localhost:7420/api/v1/skills"#;

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Print a link that signs in to the dashboard, and lasts ten minutes
    #[arg(long)]
    link: bool,
}

pub fn run(context: &Context, args: Args) -> CommandResult {
    let workspace = context.workspace_without_skills()?;
    let token = Token::of_owner(&workspace)?;

    if !args.link {
        print_secret("token", token.secret.expose(), context.format);
        return Ok(SUCCESS);
    }

    let origin = match workspace.public_url()? {
        Some(url) => url.origin().ascii_serialization(),
        None => dashboard_address::origin_of(dashboard_address::last_used(&workspace)),
    };
    let link = token.sign_in_link(&origin, clock::now());
    print_secret("link", &link, context.format);
    Ok(SUCCESS)
}

/// Prints a secret that the user asked for, so it bypasses the scrubber.
fn print_secret(json_field: &str, secret: &str, format: Format) {
    if format.is_json() {
        terminal::print_json(&json!({json_field: secret}));
    } else {
        let _ = writeln!(io::stdout(), "{secret}");
    }
}
