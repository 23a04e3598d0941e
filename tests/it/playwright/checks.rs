//! Verdicts, errors and evidence.

use std::fs::{self, File};
use std::io::Read;
use std::path::Path;

use super::fixture::{Fixture, PASSWORD, SESSION, Version};
use crate::support::{
    Page, assert_contains, assert_lacks, eventually, free_port, is_listening, processes_in, string,
};

const HOME_TEST: &str = "test('home', async ({ page }) => {
  await page.goto('/');
  await expect(page.getByRole('heading')).toHaveText('Shop');
});";

#[test]
fn init_writes_a_draft_and_edits_nothing() {
    let fixture = Fixture::with_tests(Version::Newest, HOME_TEST);
    let workspace = &fixture.workspace;
    fs::remove_dir_all(workspace.root.join("skills")).unwrap();
    fs::remove_file(workspace.root.join("skillkeeper.yaml")).unwrap();
    workspace.push_to_new_remote();

    let init = workspace.run_text(&["init"]);
    assert_contains(&init.stdout, "home");
    assert_contains(&init.stdout, "database client");
    assert_eq!(workspace.git(&["status", "--porcelain", "e2e"]), "");

    workspace.serve_once();
    assert_eq!(fixture.site.requests().len(), 0);

    let contract = "skills/e2e/check.yaml";
    fixture.edit(contract, "draft: true", "");
    fixture.edit(contract, "# env: [API_URL]", "env: [SITE]");
    assert_eq!(fixture.verdicts(), ["e2e/home pass"]);
    assert_eq!(workspace.git(&["status", "--porcelain", "e2e"]), "");
}

#[test]
fn each_test_has_its_own_verdict_and_cause() {
    let fixture = Fixture::with_tests(
        Version::Newest,
        &format!(
            "{HOME_TEST}
test('other value', async ({{ page }}) => {{
  await page.goto('/');
  await expect(page.getByRole('heading')).toHaveText('Store');
}});
test('no element', async ({{ page }}) => {{
  await page.goto('/');
  await page.getByRole('link', {{ name: 'Offers' }}).click();
}});
test('outage', async ({{ page }}) => {{
  await page.goto('/down');
  await expect(page.getByRole('button')).toBeVisible();
}});
test('skipped', () => test.skip(true, 'not on Sundays'));
test('mistake', () => {{ undefinedHelper(); }});"
        ),
    );
    fixture
        .site
        .set_page("/down", Page::new(503, "<h1>Back soon</h1>"));

    assert_eq!(
        fixture.verdicts(),
        [
            "shop/home pass",
            "shop/mistake config",
            "shop/no-element drift",
            "shop/other-value wrong_result",
            "shop/outage site_down",
            "shop/skipped config",
        ]
    );
    let skipped = fixture.workspace.run_text(&["check", "shop/skipped"]);
    assert_contains(&(skipped.stdout + &skipped.stderr), "not on Sundays");
}

#[test]
fn a_project_that_cannot_run_is_an_error_that_names_the_cause() {
    let assert_error = |fixture: &Fixture, expected: &str| {
        let output = fixture.workspace.run_text(&["check"]);
        assert_eq!(output.code, 2, "{output:?}");
        assert_contains(&(output.stdout + &output.stderr), expected);
        assert_eq!(fixture.site.requests().len(), 0);
    };
    let new_fixture = || Fixture::with_tests(Version::Newest, HOME_TEST);

    let fixture = new_fixture();
    fixture.edit("e2e/shop.spec.js", "goto('/')", "goto('/'");
    assert_error(&fixture, "SyntaxError");

    let fixture = new_fixture();
    fixture.edit(
        "e2e/playwright.config.js",
        "export",
        "import 'dotenv';\nexport",
    );
    assert_error(&fixture, "dotenv");

    let fixture = new_fixture();
    fixture.edit("skills/shop/check.yaml", "e2e}", "e2e, test: homepage}");
    assert_error(&fixture, "homepage");

    let mut fixture = new_fixture();
    fixture.workspace.set_env("PATH", "/nowhere");
    assert_error(&fixture, "Node is not installed");

    let fixture = Fixture::pytest();
    fixture.edit("e2e/conftest.py", "import os", "import os, faker");
    assert_error(&fixture, "No module named 'faker'");
}

#[test]
fn a_secret_that_the_contract_leaves_out_is_not_blamed_on_the_site() {
    let test = "test('signs in', async ({ page }) => {
      await page.goto('/form');
      await page.getByLabel('Word').fill(process.env.SHOP_PASSWORD);
    });";
    let fixture = Fixture::with_tests(Version::Newest, test);
    fixture
        .site
        .set_page("/form", Page::ok("<input aria-label=Word>"));

    let output = fixture.workspace.run_text(&["check"]);
    assert_eq!(output.code, 2, "{output:?}");
    assert_contains(
        &(output.stdout + &output.stderr),
        "the tests read SHOP_PASSWORD,",
    );
}

#[test]
fn an_edit_between_two_attempts_does_not_make_a_test_flaky() {
    let test = "import { appendFileSync, existsSync } from 'node:fs';
    test('waits for a fix', async () => {
      const isFixed = existsSync('fix.js');
      if (!isFixed) appendFileSync('fix.js', '// merged');
      expect(isFixed).toBe(true);
    });";
    let fixture = Fixture::with_tests(Version::Newest, test);
    assert_eq!(fixture.workspace.check().json()["verdict"], "pass");
}

#[test]
fn a_hung_runner_ends_with_all_its_children() {
    let fixture = Fixture::with_tests(
        Version::Newest,
        "import { spawn } from 'node:child_process';
test('hangs', async ({ page }) => {
  await page.goto('/');
  spawn('sleep', ['600'], { detached: true });
  for (;;);
});",
    );
    fixture.write_contract("timeout: 15s");

    let run = fixture.workspace.check().json();
    assert_contains(string(&run["message"]), "did not end within 15s");
    assert!(fixture.site.count_requests("^GET / ?\n") > 0);
    eventually("the end of the children", || {
        processes_in(fixture.workspace.scratch.path()).is_empty()
    });
}

#[test]
fn an_irreversible_test_runs_only_if_allowed_and_then_once() {
    let fixture = Fixture::with_tests(
        Version::Newest,
        "test.describe.configure({ retries: 3 });
test('orders @irreversible', async ({ request }) => {
  await expect(await request.post('/orders')).toBeOK();
});",
    );
    let count_orders = || fixture.site.count_requests("^POST /orders");

    fixture.workspace.serve_once();
    fixture.workspace.run_json(&["check", "shop/orders"]);
    assert_eq!(count_orders(), 0);

    fixture.write_contract("irreversible: allow");
    fixture.workspace.run_json(&["check", "--preview"]);
    assert_eq!(count_orders(), 0);

    fixture.workspace.serve_once();
    assert_eq!(count_orders(), 1);
}

fn unpacked(trace: &Path) -> String {
    let mut archive = zip::ZipArchive::new(File::open(trace).unwrap()).unwrap();
    let mut text = String::new();
    for index in 0..archive.len() {
        archive
            .by_index(index)
            .unwrap()
            .read_to_string(&mut text)
            .unwrap();
    }
    text
}

#[test]
fn a_failure_keeps_its_line_picture_and_trace_without_secrets() {
    for version in [Version::Oldest, Version::Newest] {
        let fixture = Fixture::with_tests(
            version,
            "test('signs in', async ({ page }) => {
  await page.goto('/login');
  await page.getByLabel('Password').fill(process.env.SHOP_PASSWORD);
  await page.getByRole('button').click();
  console.log(`typed ${process.env.SHOP_PASSWORD}`);
  await expect(page.getByRole('heading')).toHaveText('Store');
});",
        );
        fixture.write_contract("secrets: [SHOP_PASSWORD]");

        let run = fixture.workspace.check().json();
        assert_contains(string(&run["message"]), "e2e/shop.spec.js:7");

        let evidence = fixture
            .workspace
            .root
            .join(".skillkeeper/evidence")
            .join(string(&run["run"]));
        assert!(evidence.join("failure.png").exists());
        assert_contains(
            &fs::read_to_string(evidence.join("output.txt")).unwrap(),
            "typed",
        );

        let trace = unpacked(&evidence.join("again-trace.zip"));
        assert_contains(&trace, "/login");
        for secret in [PASSWORD, SESSION] {
            assert_lacks(&trace, secret);
            assert!(fixture.workspace.state_files_with(secret).is_empty());
        }
        assert!(!fixture.workspace.root.join("e2e/test-results").exists());
    }
}

#[test]
fn a_projects_web_server_is_started_and_stopped() {
    let fixture = Fixture::with_tests(Version::Newest, HOME_TEST);
    let port = free_port();
    let server = format!(
        "import {{ createServer }} from 'node:http';
createServer((_, response) => response.end('<!doctype html><h1>Shop</h1>')).listen({port}, '127.0.0.1');"
    );
    fixture.use_web_server(&server, port);

    // The first check records a baseline, and the second does not.
    for _ in 0..2 {
        assert_eq!(fixture.verdicts(), ["shop/home pass"]);
        assert!(!is_listening(port));
    }

    let broken = "console.error('DATABASE_URL is not set'); process.exit(1);";
    fixture.workspace.write("e2e/server.js", broken);
    let output = fixture.workspace.run_text(&["check"]);
    assert_eq!(output.code, 2, "{output:?}");
    assert_contains(&output.stdout, "DATABASE_URL is not set");
}

#[test]
fn pytest_runs_only_the_tests_that_are_skills() {
    let fixture = Fixture::pytest();
    let workspace = &fixture.workspace;
    workspace.write("e2e/pytest.ini", "[pytest]\naddopts = -n 2\n");
    workspace.write(
        "e2e/test_units.py",
        "def test_sum():\n    assert 1 + 1 == 2\n",
    );
    fixture.edit(
        "e2e/test_shop.py",
        "def test_fills",
        "import pytest\n@pytest.mark.irreversible\ndef test_fills",
    );

    assert_eq!(fixture.verdicts(), ["shop/finds-a-price pass"]);
    assert_eq!(fixture.site.count_requests("^POST /cart"), 0);

    fixture.edit(
        "skills/shop/check.yaml",
        "e2e}",
        "e2e, args: [test_shop.py, -k, price]}",
    );
    assert_eq!(
        workspace.run_json(&["list"]).json()["skill"],
        "shop/finds-a-price"
    );
    assert_eq!(fixture.verdicts(), ["shop/finds-a-price pass"]);
}
