//! Secrets in pictures and downloads, and text in other encodings. The rest is in `tests/cases/tokens.yaml`.

use axum::Router;
use axum::routing::get;

use crate::support::{Page, Site, Workspace, serve};

fn evidence(workspace: &Workspace, name: &str) -> Vec<u8> {
    let run = workspace.run_json(&["check"]).json();
    let folder = run["evidence"]["path"]
        .as_str()
        .unwrap_or_else(|| panic!("{run}"));
    std::fs::read(std::path::Path::new(folder).join(name)).unwrap()
}

#[test]
fn a_picture_does_not_tell_two_tokens_apart() {
    let site = Site::new([]);
    let workspace = Workspace::with_skill(
        &site,
        "step_timeout: 1s\nexpect: [{see: Welcome}]",
        "- open: /\n",
    );
    let picture_of = |text: &str| {
        site.change(Page::front(
            200,
            &format!("<p style='font-family: monospace'>{text}"),
        ));
        evidence(&workspace, "failure.png")
    };
    assert!(picture_of("4242 4242 4242 4242") == picture_of("5555 5555 5555 4444"));
    assert!(
        picture_of("1234 5678 1234 5678") != picture_of("8765 4321 8765 4321"),
        "these are no cards"
    );
}

#[test]
fn a_download_in_utf_16_is_scrubbed_and_a_reply_is_read_by_its_charset() {
    let utf_16 = |text: &str| {
        text.encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect::<Vec<u8>>()
    };
    let attachment = [("content-disposition", "attachment; filename=keys.csv")];
    let routes = Router::new()
        .route("/", get(axum::response::Html("<a href=/keys>Keys</a>")))
        .route("/keys", get((attachment, utf_16("\u{feff}key,walnut-77"))))
        .route(
            "/name",
            get((
                [("content-type", "text/plain; charset=iso-8859-1")],
                &b"Ren\xe9e"[..],
            )),
        );
    let (url, _server) = serve(routes);
    let mut workspace = Workspace::new();
    workspace
        .env
        .extend([("SITE".into(), url), ("WORD".into(), "walnut-77".into())]);
    let steps = "- open: /\n- download: link \"Keys\"\n- {request: /name, read: {name: ''}}\n";
    workspace.add_skill(
        "job",
        "secrets: [WORD]\nexpect: [{output: name, equals: Renée}]",
        steps,
    );

    assert_eq!(
        evidence(&workspace, "keys.csv"),
        utf_16("\u{feff}key,[secret]")
    );
    assert_eq!(workspace.run_json(&["history"]).json()["verdict"], "pass");
}
