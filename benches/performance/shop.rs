//! The site that is measured: a sign-in and a search, in eight steps over four pages.

use minijinja::{Environment, context};

use crate::support::{Page, REQUEST_CONTRACT, Site, Workspace};

/// The rough number of elements on a page.
pub const USUAL_PAGE_SIZE: usize = 500;

pub const CONTRACT: &str =
    "secrets: [PASSWORD]\nexpect: [{see: Copper kettle}, {output: price, equals: $24.50}]\n";
pub const STEPS: &str = include_str!("steps.yaml");

/// Returns the shop's pages, each with about this many elements. `button` names the sign-in button.
pub fn pages(elements: usize, button: &str) -> [(&'static str, Page); 5] {
    let render = |page: &str| {
        let html = Environment::new()
            .render_str(include_str!("shop.html"), context! {page, elements, button})
            .expect("a valid template");
        Page::ok(&html)
    };
    let signed_in = Page::new(303, "")
        .with_header("location", "/home")
        .with_header("set-cookie", "user=ada");

    [
        ("/login", render("Sign in")),
        ("/session", signed_in),
        ("/home", render("Welcome")),
        ("/search", render("Results")),
        ("/product", render("Copper kettle")),
    ]
}

/// Creates a workspace with this many copies of one skill. The first is `job`.
pub fn workspace(site: &Site, skills: usize, contract: &str, steps: &str) -> Workspace {
    workspace_at(&site.url, skills, contract, steps)
}

/// Does the same for a site that another program serves.
pub fn workspace_at(url: &str, skills: usize, contract: &str, steps: &str) -> Workspace {
    let mut workspace = Workspace::new();
    workspace.set_env("SITE", url);
    workspace.configure("");
    workspace.add_skill("job", contract, steps);
    for number in 1..skills {
        workspace.add_skill(&format!("job-{number}"), contract, steps);
    }
    workspace.set_env("PASSWORD", "a-long-password");
    workspace.set_env("SKILLKEEPER_BROWSER", &browser_path());
    workspace
}

/// Creates a site and a workspace whose skills each send one request, and start no browser.
pub fn with_request_skills(skills: usize) -> (Site, Workspace) {
    let site = Site::new([("/stock", Page::ok("4"))]);
    let steps = "- {request: /stock, read: {n: ''}}\n";
    let workspace = workspace(&site, skills, REQUEST_CONTRACT, steps);
    (site, workspace)
}

fn browser_path() -> String {
    let name =
        std::env::var("SKILLKEEPER_BROWSER").unwrap_or_else(|_| "chromium-headless-shell".into());
    let path = which::which(name).expect("`make bench` installs the browser");
    path.to_string_lossy().into_owned()
}
