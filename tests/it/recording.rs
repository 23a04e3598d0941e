//! `record`, in a real window with a real mouse and keyboard.

use std::io::{BufRead, BufReader, Lines, Write};
use std::path::PathBuf;
use std::process::{ChildStderr, Stdio};

use regex::Regex;
use serde_json::Value;

use crate::support::{
    ChildGuard, Page, Screen, Site, Workspace, assert_contains, assert_lacks, eventually, string,
};

/// A running `skillkeeper record job`, with its window and its terminal.
struct RecordingSession {
    recorder: ChildGuard,
    terminal: Lines<BufReader<ChildStderr>>,
    screen: Screen,
    site: Site,
    workspace: Workspace,
}

impl RecordingSession {
    /// Starts to record a site with these paths and bodies, and waits for its home page.
    fn start(pages: &[(&str, &str)]) -> Self {
        // This script reports where each element with an id is on the screen.
        let script = include_str!("places.js");
        let site = Site::empty();
        for (path, body) in pages {
            site.set_page(path, Page::ok(&format!("{body}<script>{script}</script>")));
        }

        let mut workspace = Workspace::new();
        let screen = Screen::start_for(&mut workspace);
        let mut recorder = ChildGuard::spawn(
            workspace
                .command(&["record", "job", "--site", &site.url, "--json"])
                .stdin(Stdio::piped())
                .stdout(Stdio::piped())
                .stderr(Stdio::piped()),
        );
        let terminal = BufReader::new(recorder.child.stderr.take().unwrap()).lines();

        let mut session = Self {
            recorder,
            terminal,
            screen,
            site,
            workspace,
        };
        session.wait_for("on /");
        session
    }

    /// Reads the terminal up to the line that has `text`, and returns all that it read.
    fn wait_for(&mut self, text: &str) -> String {
        let mut printed = String::new();
        while !printed.contains(text) {
            let Some(line) = self.terminal.next() else {
                panic!("no {text} in {printed}");
            };
            printed += &line.unwrap();
            printed += "\n";
        }
        printed
    }

    /// Returns the page's latest report of where its elements are.
    fn latest_positions(&self) -> Option<String> {
        let mut requests = self.site.requests().into_iter();
        requests.rfind(|request| request.starts_with("GET /places"))
    }

    fn move_mouse_to(&self, id: &str) {
        let position = Regex::new(&format!(r"^GET /places\S*[?;]{id}=(\d+),(\d+)")).unwrap();
        eventually(id, || {
            self.latest_positions()
                .is_some_and(|report| position.is_match(&report))
        });

        let report = self.latest_positions().unwrap();
        let (_, [x, y]) = position.captures(&report).unwrap().extract();
        self.screen.xdotool(&["mousemove", x, y]);
    }

    fn click_and_wait_for(&mut self, id: &str, text: &str) {
        self.move_mouse_to(id);
        self.screen.xdotool(&["click", "1"]);
        self.wait_for(text);
    }

    fn enter_in_terminal(&self, line: &str) {
        writeln!(self.recorder.child.stdin.as_ref().unwrap(), "{line}").unwrap();
    }

    /// Waits for the recorder to end, and returns its JSON output.
    fn result(&mut self) -> Value {
        let stdout = self.recorder.child.stdout.take().unwrap();
        serde_json::from_reader(stdout).unwrap()
    }

    /// Returns the saved contract and route, without the parts that differ from run to run.
    fn saved_files(&self) -> String {
        let contract = self.workspace.read("skills/job/check.yaml");
        let route = self.workspace.read("skills/job/route.yaml");
        let text = format!("{contract}\n{route}").replace(&self.site.url, "SITE");

        let viewport = Regex::new(r"viewport: \d+x\d+").unwrap();
        viewport.replace(&text, "viewport: WINDOW").into_owned()
    }
}

const SEARCH_PAGE: &str = "<h1>Tools</h1><form action=/parts method=post>\
    <label>Part <input id=part name=part></label>\
    <input name=word type=password aria-label=Password>\
    <select name=size aria-label=Size><option>Small<option>Large</select>\
    <label id=gift><input type=checkbox name=gift> Wrap it</label>\
    <input id=note aria-label=Note><button>Find</button></form>";

const RESULTS_PAGE: &str = "<style>nav a {display: none} nav:hover a {display: block}</style>\
    <h1>Tools</h1><table><tr><td>Awl<td><button>Open</button>\
    <tr><td>{{ part }}<td>\
    <button id=open onclick='this.remove(); menu.hidden = false'><b>Open</b></button></table>\
    <nav id=menu hidden><button id=more aria-haspopup=true>More</button>\
    <a id=show href='/part?part={{ part }}'>Details</a></nav>";

const PART_PAGE: &str = "<h1>Tools</h1><p role=status>Found {{ part }}</p>\
    <dl><dt>Price<dd id=price>${{ part | length }}</dl>\
    <button id=pay onclick=\"fetch('/pay'); document.body.append('Thank you')\">Pay now</button>";

#[test]
fn what_a_person_does_becomes_a_skill_that_takes_other_inputs() {
    let mut session = RecordingSession::start(&[
        ("/", SEARCH_PAGE),
        ("/parts", RESULTS_PAGE),
        ("/part", PART_PAGE),
    ]);

    // Fill in the form, and submit it with Enter.
    session.click_and_wait_for("part", "click: textbox");
    session.screen.xdotool(&["type", "Hammer\twalnut-77\tL"]);
    session.wait_for("select:");
    session.click_and_wait_for("gift", "check:");
    session.click_and_wait_for("note", "click: textbox");
    session.screen.xdotool(&["key", "Return"]);
    session.wait_for("on /parts");

    // Open a result through a menu that shows on hover.
    session.click_and_wait_for("open", "click:");
    session.move_mouse_to("more");
    session.click_and_wait_for("show", "on /part?");

    // Read the price with an Alt-click, and pay.
    session.move_mouse_to("price");
    session
        .screen
        .xdotool(&["keydown", "alt", "click", "1", "keyup", "alt"]);
    session.wait_for("read:");
    session.click_and_wait_for("pay", "irreversible");

    // End the recording, and choose what the skill expects.
    session.enter_in_terminal("");
    let question = session.wait_for("Type numbers");
    assert_contains(&question, "1  Found {{ part }}");
    assert_lacks(&question, "Tools");
    assert_lacks(&question, "Thank");
    session.enter_in_terminal("1");

    let result = session.result();
    assert_eq!(result["saved"], true, "{result}");
    insta::assert_snapshot!(session.saved_files());
    assert_eq!(session.site.count_requests("^GET /pay"), 1);

    let workspace = &mut session.workspace;
    assert_eq!(
        workspace.state_files_with("walnut-77"),
        Vec::<PathBuf>::new()
    );
    workspace.set_env("SITE_PASSWORD", "other");
    let run = workspace.run_json(&["run", "job", "-i", "part=Saw"]).json();
    assert_eq!(run["outputs"]["price"], "$3");
}

#[test]
fn dialogs_double_clicks_and_the_browsers_own_buttons_are_recorded() {
    let mut session = RecordingSession::start(&[
        (
            "/",
            "<p id=ask onclick=\"confirm('Sure?') && (location = '/list')\">Begin</p>",
        ),
        (
            "/list",
            "<p id=file ondblclick=\"location = '/file'\">notes.txt</p>",
        ),
        ("/file", "<h1>Notes</h1>"),
        ("/help", "<h1>Help</h1>"),
    ]);

    // Nothing shows when the dialog is ready, so Enter is pressed until it has gone.
    session.click_and_wait_for("ask", "click:");
    eventually("the answer", || {
        session.screen.xdotool(&["key", "Return"]);
        session.site.count_requests("^GET /list") > 0
    });
    session.wait_for("on /list");

    session.move_mouse_to("file");
    session
        .screen
        .xdotool(&["click", "--repeat", "2", "--delay", "200", "1"]);
    session.wait_for("on /file");

    // Type a URL into the address bar, and go back.
    let help_url = format!("{}/help\n", session.site.url);
    session
        .screen
        .xdotool(&["key", "ctrl+l", "type", &help_url]);
    session.wait_for("on /help");
    session.screen.xdotool(&["key", "alt+Left"]);
    session.wait_for("on /file");

    session.enter_in_terminal("\nNotes");
    assert_eq!(session.result()["saved"], true);

    // One press of Enter too many may have reached the page.
    insta::assert_snapshot!(session.saved_files().replace("  - press: Enter\n", ""));
}

#[test]
fn of_two_reply_buttons_only_the_one_that_sends_is_irreversible() {
    let mut session = RecordingSession::start(&[
        ("/", "<a id=open href=/write>Reply</a>"),
        (
            "/write",
            "<h1>Your answer</h1><input id=text aria-label=Text>\
             <button id=send onclick=\"fetch('/send')\">Reply</button>",
        ),
    ]);
    session.click_and_wait_for("open", "on /write");
    session.click_and_wait_for("text", "click: textbox");
    session.screen.xdotool(&["type", "Thanks"]);
    session.click_and_wait_for("send", "irreversible");
    eventually("the reply", || {
        session.site.count_requests("^GET /send") > 0
    });

    session.enter_in_terminal("\nYour answer");
    assert_eq!(session.result()["saved"], true);
    assert_eq!(
        session.saved_files().matches("irreversible: true").count(),
        1
    );
    assert_eq!(session.site.count_requests("^GET /send"), 1);
}

#[test]
fn a_short_text_that_a_later_click_may_depend_on_is_no_input() {
    let in_link = "<a id=open href=/order>Order 17</a>";
    let in_row = "<table><tr><td>Ada<td>Order 17<td><a id=open href=/order>Open</a>\
                  <tr><td>Bob<td>Order 8<td><a href=/other>Open</a></table>";

    for orders in [in_link, in_row] {
        let page = format!("<input id=order aria-label=Order>{orders}");
        let mut session = RecordingSession::start(&[("/", &page), ("/order", "<h1>Shipped</h1>")]);
        session.click_and_wait_for("order", "click: textbox");
        session.screen.xdotool(&["type", "17"]);
        session.click_and_wait_for("open", "on /order");

        session.enter_in_terminal("\nShipped");
        session.wait_for("the `17` that you typed stays plain text");
        assert_eq!(session.result()["saved"], true);
        assert_lacks(&session.saved_files(), "inputs");
    }
}

#[test]
fn a_recording_that_does_not_replay_is_kept_aside() {
    let page = "<button id=go onclick=\"this.after('Done')\">Go</button>";
    let mut session = RecordingSession::start(&[("/", page)]);
    session.click_and_wait_for("go", "click:");

    session.site.set_home(200, "<p>Closed");
    session.enter_in_terminal("\nDone");
    let result = session.result();
    assert_eq!(result["saved"], false);
    assert_eq!(result["cause"], "drift");
    assert!(!session.workspace.root.join("skills/job").exists());

    let kept_route = format!("{}/route.yaml", string(&result["path"]));
    let route = std::fs::read_to_string(kept_route).unwrap();
    assert_contains(&route, "click: button \"Go\"");
}
