//! Secrets in screenshots and downloads, and text in other encodings.
//!
//! `tests/cases/tokens.yaml` covers the other places where a secret could show.

use std::path::Path;

use axum::Router;
use axum::response::Html;
use axum::routing::get;

use crate::support::{Page, REQUEST_CONTRACT, REQUEST_STEPS, Site, Workspace, serve};

/// Runs a check, and returns one file of its evidence.
fn check_and_read_evidence(workspace: &Workspace, name: &str) -> Vec<u8> {
    let run = workspace.check().json();
    let Some(folder) = run["evidence"]["path"].as_str() else {
        panic!("the run has no evidence: {run}");
    };
    std::fs::read(Path::new(folder).join(name)).unwrap()
}

fn utf_16(text: &str) -> Vec<u8> {
    text.encode_utf16().flat_map(u16::to_le_bytes).collect()
}

#[test]
fn a_screenshot_does_not_tell_two_card_numbers_apart() {
    let site = Site::empty();
    let contract = "step_timeout: 1s\nexpect: [{see: Welcome}]";
    let workspace = Workspace::with_skill(&site, contract, "- open: /\n");
    let screenshot_of = |text: &str| {
        site.set_home(200, &format!("<p style='font-family: monospace'>{text}"));
        check_and_read_evidence(&workspace, "failure.png")
    };

    assert!(screenshot_of("4242 4242 4242 4242") == screenshot_of("5555 5555 5555 4444"));
    assert!(
        screenshot_of("1234 5678 1234 5678") != screenshot_of("8765 4321 8765 4321"),
        "these are not card numbers, so they must show"
    );
}

#[test]
fn a_screenshot_shows_neither_a_canvas_nor_a_card_number_in_four_fields() {
    let site = Site::empty();
    let steps = "- open: /\n- screenshot: page\n";
    let workspace = Workspace::with_skill(&site, "expect: [{see: Shop}]", steps);
    let screenshot_of = |drawn: &str, typed: &str| {
        let fields: String = typed
            .split(' ')
            .map(|group| format!("<input value={group}>"))
            .collect();
        let draw = format!("picture.getContext('2d').fillText('{drawn}', 20, 20)");
        let page = format!("<p>Shop{fields}<canvas id=picture></canvas><script>{draw}</script>");
        site.set_home(200, &page);
        check_and_read_evidence(&workspace, "page.png")
    };

    assert!(
        screenshot_of("walnut", "4242 4242 4242 4242")
            == screenshot_of("meadow", "5555 5555 5555 4444")
    );
    assert!(
        screenshot_of("", "1234 5678 1234 5678") != screenshot_of("", "8765 4321 8765 4321"),
        "these are not card numbers, so they must show"
    );
}

/// Returns whether the evidence file `name` changes with the picture that `page` shows.
fn shows_picture(site: &Site, workspace: &Workspace, name: &str, page: &str) -> bool {
    let [first, second] = ["red", "blue"].map(|colour| {
        let picture = format!(
            "<svg xmlns='http://www.w3.org/2000/svg' width='90' height='90'>\
             <rect x='9' y='9' width='50' height='50' fill='{colour}'/></svg>"
        );
        // The space keeps the site from taking it for HTML.
        let file = Page::ok(&format!(" {picture}")).with_header("content-type", "image/svg+xml");
        site.set_page("/picture", file);
        site.set_home(
            200,
            &format!("<p>Shop</p>{}", page.replace("SVG", &picture)),
        );
        check_and_read_evidence(workspace, name)
    });
    first != second
}

#[test]
fn a_screenshot_hides_the_pictures_that_may_hold_a_secret() {
    let site = Site::empty();
    let steps = "- open: /\n- screenshot: page\n";
    let workspace = Workspace::with_skill(&site, "expect: [{see: Shop}]", steps);
    let is_shown = |page: &str| shows_picture(&site, &workspace, "page.png", page);

    assert!(is_shown("<img src=/picture alt=Kettle>"));
    for page in [
        "SVG",
        "<img src=\"data:image/svg+xml,SVG\">",
        "<img src=/picture alt='Scan this QR code'>",
        "<img src=/picture><p>API key: Pq72Lm9Xw4Rt8Bn3Vc6Z",
        "<video poster=/picture></video>",
        "<div class=qr style='height: 90px; background: url(/picture)'></div>",
    ] {
        assert!(!is_shown(page), "{page}");
    }
}

#[test]
fn the_failure_of_a_skill_that_has_a_session_shows_no_picture() {
    let site = Site::empty();
    let contract = "step_timeout: 500ms\nexpect: [{see: Welcome}]\n";
    let public = Workspace::with_skill(&site, contract, "- open: /\n");
    let signed_in = Workspace::with_skill(&site, &format!("{contract}session: ada"), "- open: /\n");

    for page in [
        "<img src=/picture alt=Kettle>",
        "<div style='height: 90px; background: url(/picture)'></div>",
    ] {
        assert!(shows_picture(&site, &public, "failure.png", page), "{page}");
        assert!(
            !shows_picture(&site, &signed_in, "failure.png", page),
            "{page}"
        );
    }
}

#[test]
fn no_screenshot_of_a_passing_run_tells_two_session_cookies_apart() {
    let site = Site::empty();
    let steps = "- open: /\n- screenshot: page\n";
    let workspace = Workspace::with_skill(&site, "expect: [{see: Session}]", steps);
    let screenshots_of = |cookie: &str, shown: &str| {
        let page = Page::ok(&format!(
            "<p style='font-family: monospace'>Session {shown}"
        ));
        site.set_page(
            "/",
            page.with_header("set-cookie", &format!("visit={cookie}")),
        );

        let run = workspace.run_json(&["check", "--debug"]).json();
        let folder = Path::new(run["evidence"]["path"].as_str().unwrap()).to_owned();
        ["page.png", "frame-001-open.png"].map(|name| std::fs::read(folder.join(name)).unwrap())
    };
    let first = "heronquarrywalnutmeadow";
    let second = "otterbridgelanternfield";

    assert!(screenshots_of(first, first) == screenshots_of(second, second));
    assert!(
        screenshots_of("x", first) != screenshots_of("x", second),
        "these are not cookies, so they must show"
    );
}

#[test]
fn a_download_in_utf_16_is_scrubbed_and_a_response_is_read_by_its_charset() {
    let attachment = [("content-disposition", "attachment; filename=keys.csv")];
    let latin_1 = [("content-type", "text/plain; charset=iso-8859-1")];
    let routes = Router::new()
        .route("/", get(Html("<a href=/keys>Keys</a>")))
        .route(
            "/keys",
            get((attachment, utf_16("\u{feff}note,token\nwalnut-77,k7Qm"))),
        )
        .route("/name", get((latin_1, &b"Ren\xe9e"[..])));
    let (url, _server) = serve(routes);

    let mut workspace = Workspace::new();
    workspace.set_env("SITE", &url);
    workspace.set_env("WORD", "walnut-77");
    workspace.add_skill(
        "job",
        "secrets: [WORD]\nexpect: [{output: name, equals: Renée}]",
        "- open: /\n- download: link \"Keys\"\n- {request: /name, read: {name: ''}}\n",
    );

    let download = check_and_read_evidence(&workspace, "keys.csv");
    assert_eq!(download, utf_16("\u{feff}note,token\n[secret],[secret]"));
    assert_eq!(workspace.history().json()["verdict"], "pass");
}

#[test]
fn a_byte_order_mark_overrides_the_charset_of_a_response() {
    let latin_1 = [("content-type", "text/plain; charset=iso-8859-1")];
    let routes = Router::new().route("/", get((latin_1, utf_16("\u{feff}Renée"))));
    let (url, _server) = serve(routes);

    let mut workspace = Workspace::new();
    workspace.set_env("SITE", &url);
    workspace.add_skill("job", REQUEST_CONTRACT, REQUEST_STEPS);

    assert_eq!(workspace.check().json()["outputs"]["n"], "Renée");
}

#[test]
fn an_archive_reaches_the_caller_unchanged_and_is_not_kept_as_evidence() {
    const ARCHIVE: &[u8] = b"PK\x03\x04\x14\0\0\0compressed\xff";
    let attachment = [("content-disposition", "attachment; filename=keys.xlsx")];
    let routes = Router::new()
        .route("/", get(Html("<a href=/keys>Keys</a>")))
        .route("/keys", get((attachment, ARCHIVE)));
    let (url, _server) = serve(routes);

    let mut workspace = Workspace::new();
    workspace.set_env("SITE", &url);
    workspace.add_skill(
        "job",
        "expect: [{output: file, matches: 'keys.xlsx$'}]",
        "- open: /\n- {download: link \"Keys\", as: file}\n",
    );

    let note = check_and_read_evidence(&workspace, "keys.xlsx.not-kept.txt");
    assert!(note.starts_with(b"This download of 19 bytes was not kept"));
    assert_eq!(workspace.history().json()["verdict"], "pass");
    assert!(workspace.state_files_with("\0compressed").is_empty());

    let job = workspace.run_json(&["run", "job"]).json();
    let path = Path::new(job["outputs"]["file"].as_str().unwrap());
    assert_eq!(std::fs::read(path).unwrap(), ARCHIVE);
    assert_eq!(workspace.state_files_with("\0compressed"), [path]);
}
