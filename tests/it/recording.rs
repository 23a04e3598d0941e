//! `record`, in a real window with a real mouse and keyboard.

use std::io::{BufRead, BufReader, Lines, Read, Write};
use std::process::{ChildStderr, Stdio};

use regex::Regex;
use serde_json::Value;

use crate::support::{Page, Running, Screen, Site, Workspace, eventually};

struct Person {
    program: Running,
    progress: Lines<BufReader<ChildStderr>>,
    screen: Screen,
    site: Site,
    workspace: Workspace,
}

impl Person {
    fn at(pages: &[(&str, &str)]) -> Self {
        let page = |(path, body): &(&str, &str)| {
            (
                path.to_string(),
                Page::Html(format!(
                    "{body}<script>{}</script>",
                    include_str!("places.js")
                )),
            )
        };
        let (site, mut workspace) = (Site::new(pages.iter().map(page)), Workspace::new());
        let screen = Screen::of(&mut workspace);
        let mut command = workspace.command(&["record", "job", "--site", &site.url, "--json"]);
        let mut program = Running::start(
            command
                .stdin(Stdio::piped())
                .stdout(Stdio::piped())
                .stderr(Stdio::piped()),
        );
        let progress = BufReader::new(program.0.stderr.take().unwrap()).lines();
        let mut person = Self {
            program,
            progress,
            screen,
            site,
            workspace,
        };
        person.sees("on /");
        person
    }

    /// Waits for a line on the terminal, and gives those up to it.
    fn sees(&mut self, text: &str) -> String {
        let mut seen = String::new();
        while !seen.contains(text) {
            seen += &(self
                .progress
                .next()
                .unwrap_or_else(|| panic!("no {text} in {seen}"))
                .unwrap()
                + "\n");
        }
        seen
    }

    fn points_at(&self, id: &str) {
        let place = Regex::new(&format!(r"^GET /places\S*[?;]{id}=(\d+),(\d+)")).unwrap();
        let latest = || {
            self.site
                .requests()
                .into_iter()
                .rfind(|request| request.starts_with("GET /places"))
        };
        eventually(id, || {
            latest().is_some_and(|request| place.is_match(&request))
        });
        let request = latest().unwrap();
        let (_, [x, y]) = place.captures(&request).unwrap().extract();
        self.screen.input(&["mousemove", x, y]);
    }

    fn clicks(&mut self, id: &str, then_sees: &str) {
        self.points_at(id);
        self.screen.input(&["click", "1"]);
        self.sees(then_sees);
    }

    fn answers(&self, line: &str) {
        writeln!(self.program.0.stdin.as_ref().unwrap(), "{line}").unwrap();
    }

    fn result(&mut self) -> Value {
        let mut line = String::new();
        self.program
            .0
            .stdout
            .take()
            .unwrap()
            .read_to_string(&mut line)
            .unwrap();
        serde_json::from_str(&line).unwrap()
    }

    fn files(&self) -> String {
        let text = ["check", "route"]
            .map(|name| self.workspace.read(&format!("skills/job/{name}.yaml")))
            .join("\n");
        Regex::new(r"viewport: \d+x\d+")
            .unwrap()
            .replace(&text.replace(&self.site.url, "SITE"), "viewport: WINDOW")
            .into()
    }
}

#[test]
fn what_a_person_does_becomes_a_skill_that_takes_other_inputs() {
    let mut person = Person::at(&[
        (
            "/",
            "<h1>Tools</h1><form action=/parts method=post><label>Part <input id=part name=part></label>\
            <input name=word type=password aria-label=Password><select name=size aria-label=Size><option>Small<option>Large</select>\
            <label id=gift><input type=checkbox name=gift> Wrap it</label><input id=note aria-label=Note><button>Find</button></form>",
        ),
        (
            "/parts",
            "<style>nav a {display: none} nav:hover a {display: block}</style><h1>Tools</h1><table><tr><td>Awl<td><button>Open</button>\
            <tr><td>{{ part }}<td><button id=open onclick='this.remove(); menu.hidden = false'><b>Open</b></button></table>\
            <nav id=menu hidden><button id=more aria-haspopup=true>More</button><a id=show href='/part?part={{ part }}'>Details</a></nav>",
        ),
        (
            "/part",
            "<h1>Tools</h1><p role=status>Found {{ part }}</p><dl><dt>Price<dd id=price>${{ part | length }}</dl>\
            <button id=pay onclick=\"fetch('/pay'); document.body.append('Thank you')\">Pay now</button>",
        ),
    ]);
    person.clicks("part", "click: textbox");
    person.screen.input(&["type", "Hammer\twalnut-77\tL"]);
    person.sees("select:");
    person.clicks("gift", "check:");
    person.clicks("note", "click: textbox");
    person.screen.input(&["key", "Return"]);
    person.sees("on /parts");
    person.clicks("open", "click:");
    person.points_at("more");
    person.clicks("show", "on /part?");
    person.points_at("price");
    person
        .screen
        .input(&["keydown", "alt", "click", "1", "keyup", "alt"]);
    person.sees("read:");
    person.clicks("pay", "irreversible");
    person.answers("");
    let question = person.sees("Type numbers");
    assert!(
        question.contains("1  Found {{ part }}")
            && !question.contains("Tools")
            && !question.contains("Thank"),
        "{question}"
    );
    person.answers("1");

    let result = person.result();
    assert_eq!(result["saved"], true, "{result}");
    insta::assert_snapshot!(person.files());
    assert_eq!(person.site.count("^GET /pay"), 1);
    assert_eq!(
        person.workspace.state_files_with("walnut-77"),
        [""; 0].map(std::path::PathBuf::from)
    );
    person
        .workspace
        .env
        .insert("SITE_PASSWORD".into(), "other".into());
    assert_eq!(
        person
            .workspace
            .run_json(&["run", "job", "-i", "part=Saw"])
            .json()["outputs"]["price"],
        "$3"
    );
}

#[test]
fn dialogs_double_clicks_and_the_browsers_own_buttons_are_recorded() {
    let mut person = Person::at(&[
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
    person.clicks("ask", "click:");
    eventually("the answer", || {
        person.screen.input(&["key", "Return"]);
        person.site.count("^GET /list") > 0
    });
    person.sees("on /list");
    person.points_at("file");
    person
        .screen
        .input(&["click", "--repeat", "2", "--delay", "200", "1"]);
    person.sees("on /file");
    person.screen.input(&[
        "key",
        "ctrl+l",
        "type",
        &format!("{}/help\n", person.site.url),
    ]);
    person.sees("on /help");
    person.screen.input(&["key", "alt+Left"]);
    person.sees("on /file");
    person.answers("\nNotes");
    assert_eq!(person.result()["saved"], true);
    // Nothing shows when the dialog is ready, so Enter was pressed until it went. One press too many reaches the page.
    insta::assert_snapshot!(person.files().replace("  - press: Enter\n", ""));
}

#[test]
fn a_recording_that_does_not_replay_is_kept_aside() {
    let mut person = Person::at(&[(
        "/",
        "<button id=go onclick=\"this.after('Done')\">Go</button>",
    )]);
    person.clicks("go", "click:");
    person.site.change(Page::front(200, "<p>Closed"));
    person.answers("\nDone");
    let result = person.result();
    assert_eq!(
        (&result["saved"], &result["cause"]),
        (&false.into(), &"drift".into())
    );
    assert!(!person.workspace.root.join("skills/job").exists());
    let route = std::fs::read_to_string(format!("{}/route.yaml", result["path"].as_str().unwrap()))
        .unwrap();
    assert!(route.contains("click: button \"Go\""));
}
