//! The site that is measured: a sign-in and a search, in eight steps over four pages.

use minijinja::{Environment, context};

use crate::support::{Page, Site, Workspace};

/// About how many elements a page has.
pub const USUAL_SIZE: usize = 500;
pub const CONTRACT: &str =
    "secrets: [PASSWORD]\nexpect: [{see: Copper kettle}, {output: price, equals: $24.50}]\n";
pub const STEPS: &str = include_str!("steps.yaml");

pub fn pages(elements: usize, button: &str) -> Vec<(String, Page)> {
    let html = |page| {
        Environment::new().render_str(include_str!("shop.html"), context! {page, elements, button})
    };
    let pages = [
        ("/login", "Sign in"),
        ("/home", "Welcome"),
        ("/search", "Results"),
        ("/product", "Copper kettle"),
    ];
    let pages =
        pages.map(|(path, name)| (path.to_owned(), Page::Html(html(name).expect("a template"))));
    let headers = [("location", "/home"), ("set-cookie", "user=ada")]
        .map(|(name, value)| (name.into(), value.into()));
    let signed_in = Page::Full {
        body: String::new(),
        status: Some(303),
        headers: headers.into(),
        delay_ms: 0,
    };
    pages
        .into_iter()
        .chain([("/session".to_owned(), signed_in)])
        .collect()
}

/// With this many skills, all alike. The first is `job`.
pub fn workspace(site: &Site, skills: usize, contract: &str, steps: &str) -> Workspace {
    let mut workspace = Workspace::with_skill(site, contract, steps);
    (1..skills).for_each(|number| workspace.add_skill(&format!("job-{number}"), contract, steps));
    workspace
        .env
        .insert("PASSWORD".into(), "a-long-password".into());
    workspace
        .env
        .insert("SKILLKEEPER_BROWSER".into(), browser());
    workspace
}

/// Its skills each send one request, and start no browser.
pub fn of_requests(skills: usize) -> (Site, Workspace) {
    let site = Site::new([("/stock".to_owned(), Page::answer(200, "4", 0))]);
    let workspace = workspace(
        &site,
        skills,
        "expect: [{output: n}]",
        "- {request: /stock, read: {n: ''}}\n",
    );
    (site, workspace)
}

pub fn browser() -> String {
    let name =
        std::env::var("SKILLKEEPER_BROWSER").unwrap_or_else(|_| "chromium-headless-shell".into());
    which::which(name)
        .expect("`make bench` installs the browser")
        .to_string_lossy()
        .into_owned()
}
