//! Edits to people's source, and the cases in which there must be none.

use super::fixture::{Fixture, Version};
use crate::support::model::Model;
use crate::support::{Page, assert_contains, free_port};

const SEARCH_BUTTON: &str = "<button>Search</button>";

const CART_TEST: &str = "test('cart', async ({ page }) => {
  await page.goto('/search?product=Teapot');
  await page.getByRole('button', { name: 'Add to cart' }).click();
  await expect(page.getByRole('status')).toHaveText('1 Teapot');
});";

fn repairs_a_page_object(version: Version) {
    let fixture = Fixture::typescript(version);
    fixture.pass();
    fixture.change_shop(SEARCH_BUTTON, "<button>Find</button>");

    let result = fixture.heal("shop/finds-a-price");
    assert_eq!(
        result["proof"]["also_proven"][0], "shop/fills-the-cart",
        "{result}"
    );

    let original = include_str!("../../playwright/typescript/pages/shop.ts");
    assert_eq!(
        fixture.workspace.read("e2e/pages/shop.ts"),
        original.replace(r#""Search""#, r#""Find""#)
    );
    assert_eq!(
        fixture.verdicts(),
        [
            "shop/fills-the-cart pass",
            "shop/finds-a-price pass",
            "shop/sign-in pass"
        ]
    );
}

#[test]
fn the_oldest_playwright_gets_a_page_object_repaired() {
    repairs_a_page_object(Version::Oldest);
}

#[test]
fn the_newest_playwright_gets_a_page_object_repaired() {
    repairs_a_page_object(Version::Newest);
}

#[test]
fn a_setup_project_is_repaired() {
    let fixture = Fixture::typescript(Version::Newest);
    fixture.pass();
    fixture.change_shop("<button>Sign in", "<button>Log in");

    assert_eq!(
        fixture.changed_lines("shop/sign-in"),
        [
            r#"- await page.getByRole("button", { name: "Sign in" }).click();"#,
            r#"+ await page.getByRole("button", { name: "Log in" }).click();"#,
        ]
    );
}

#[test]
fn a_fixture_of_pytest_is_repaired() {
    let fixture = Fixture::pytest();
    assert_eq!(
        fixture.verdicts(),
        ["shop/fills-the-cart pass", "shop/finds-a-price pass"]
    );
    fixture.change_shop("<label>Product", "<label>Item");

    assert_eq!(
        fixture.changed_lines("shop/finds-a-price"),
        [
            r#"- page.get_by_label("Product").fill(product)"#,
            r#"+ page.get_by_label("Item").fill(product)"#,
        ]
    );
}

#[test]
fn a_script_that_uses_the_library_is_repaired() {
    for (command, new_line) in [
        (
            "[node, price.mjs]",
            r#"+ await page.getByRole("button", { name: "Find" }).click();"#,
        ),
        (
            "[../../.venv/bin/python, price.py]",
            r#"+ await page.get_by_role("button", name="Find").click()"#,
        ),
    ] {
        let fixture = Fixture::empty();
        fixture.install_node_packages(Version::Newest);
        fixture.install_python_packages();
        fixture.copy_project("scripts", "skills/price");
        let contract = format!("command: {command}\nexpect: [{{output: price, equals: $24}}]");
        fixture.workspace.add_skill("price", &contract, "");
        fixture.pass();

        fixture.change_shop(SEARCH_BUTTON, "<button>Find</button>");
        assert_eq!(fixture.changed_lines("price")[1..], [new_line]);
    }
}

#[test]
fn a_control_in_a_frame_or_a_popup_is_repaired() {
    let fixture = Fixture::with_tests(
        Version::Oldest,
        "test('frame', async ({ page }) => {
  await page.goto('/outer');
  const shop = page.frameLocator('iframe');
  await shop.getByRole('button', { name: 'Search' }).click();
  await expect(shop.getByTestId('price')).toHaveText('$24');
});
test('popup', async ({ page }) => {
  await page.goto('/outer');
  const opened = page.waitForEvent('popup');
  await page.click('text=Open the shop');
  const popup = await opened;
  await popup.click('button:text(\"Search\")');
  await expect(popup.getByTestId('price')).toHaveText('$24');
});",
    );
    let outer = "<a href=/ target=_blank>Open the shop</a><iframe src=/></iframe>";
    fixture.site.set_page("/outer", Page::ok(outer));
    fixture.pass();
    fixture.change_shop(SEARCH_BUTTON, "<button>Find</button>");

    assert_eq!(
        fixture.changed_lines("shop/frame")[1..],
        ["+ await shop.getByRole('button', { name: 'Find' }).click();"]
    );
    assert_eq!(
        fixture.changed_lines("shop/popup")[1..],
        ["+ await popup.getByRole('button', { name: 'Find' }).click();"]
    );
}

#[test]
fn a_control_that_has_moved_into_a_menu_gets_a_new_line() {
    let fixture = Fixture::with_tests(Version::Newest, CART_TEST);
    fixture.pass();
    fixture.change_shop(
        "<button>Add to cart</button>",
        "<button type=button aria-haspopup=menu aria-expanded=false \
         onclick='this.nextSibling.hidden = false; this.ariaExpanded = true'>More</button>\
         <div hidden><button>Add to cart</button></div>",
    );

    assert_eq!(
        fixture.changed_lines("shop/cart"),
        ["+ await page.getByRole('button', { name: 'More' }).click();"]
    );
}

#[test]
fn calls_that_share_a_locator_are_one_change() {
    let test = "test('searches', async ({ page }) => {
      await page.goto('/form');
      const box = page.getByPlaceholder('Search');
      await box.fill('kettle');
      await box.press('Enter');
      await expect(page.getByRole('heading')).toHaveText('Found');
    });";
    let form = |placeholder: &str| {
        Page::ok(&format!(
            "<form action=/found><input name=q placeholder='{placeholder}'></form>"
        ))
    };
    let fixture = Fixture::with_tests(Version::Newest, test);
    fixture.site.set_page("/found", Page::ok("<h1>Found</h1>"));
    fixture.site.set_page("/form", form("Search"));
    fixture.pass();

    fixture.site.set_page("/form", form("Product name"));
    let repair = fixture.heal("shop/searches");
    assert_eq!(repair["steps"].as_array().unwrap().len(), 1, "{repair}");
}

#[test]
fn a_trial_sends_no_write_that_the_baseline_lacks() {
    let fixture = Fixture::with_tests(Version::Newest, CART_TEST);
    fixture.pass();
    fixture
        .site
        .set_page("POST /orders", Page::ok("<p role=status>1 Teapot</p>"));
    fixture.change_shop(
        "<button>Add to cart",
        "<button formaction=/orders>Add to order",
    );

    fixture.refusal("shop/cart");
    assert_eq!(fixture.site.count_requests("^POST /orders"), 0);
}

#[test]
fn a_stale_assertion_is_left_to_a_person() {
    let fixture = Fixture::with_tests(
        Version::Newest,
        "test('text', async ({ page }) => {
  await page.goto('/search?product=Teapot');
  await page.getByRole('button').click();
  await expect(page.getByText('Your cart')).toBeVisible();
});
test('gone', async ({ page }) => {
  await page.goto('/search?product=Teapot');
  const add = page.getByRole('button', { name: 'Add to cart' });
  await add.click();
  await expect(add).toBeHidden();
});",
    );
    fixture.pass();

    fixture.change_shop("Your cart", "Your basket");
    fixture.refusal("shop/text");

    fixture.change_shop("Add to cart", "Add to basket");
    assert_contains(&fixture.refusal("shop/gone"), "only a person may change it");
}

#[test]
fn a_test_with_no_assertion_is_warned_of_and_not_repaired() {
    let test = CART_TEST.replace("await expect", "// await expect");
    let fixture = Fixture::with_tests(Version::Newest, &test);
    assert_contains(
        &fixture.workspace.check().json()["warnings"].to_string(),
        "weak_contract",
    );

    fixture.change_shop("Add to cart", "Add to basket");
    assert_contains(&fixture.refusal("shop/cart"), "asserts nothing");
}

const SERIAL_TESTS: &str = "test.describe.configure({ mode: 'serial' });
async function add(page, path) {
  await page.goto(path);
  await page.getByRole('button', { name: 'Add to cart' }).click();
  await expect(page.getByRole('status')).toHaveText('1 Teapot');
}
test('first', ({ page }) => add(page, '/offer'));
test('second', ({ page }) => add(page, '/search?product=Teapot'));";

fn offer_page(buttons: &str) -> Page {
    Page::ok(&format!(
        "<form method=post action=/cart><input type=hidden name=item value=Teapot>{buttons}</form>"
    ))
}

#[test]
fn a_serial_group_is_proven_in_its_order() {
    let fixture = Fixture::with_tests(Version::Newest, SERIAL_TESTS);
    fixture
        .site
        .set_page("/offer", offer_page("<button>Add to cart</button>"));
    fixture.pass();

    fixture
        .site
        .set_page("/offer", offer_page("<button>Add to basket</button>"));
    fixture.change_shop("Add to cart", "Add to basket");
    let result = fixture.heal("shop/first");
    assert_eq!(result["proof"]["also_proven"][0], "shop/second", "{result}");
}

#[test]
fn an_earlier_test_never_runs_an_edit_unguarded() {
    let fixture = Fixture::with_tests(Version::Newest, SERIAL_TESTS);
    let buttons = "<button>Add to cart</button><button formaction=/orders>Add to basket</button>";
    fixture.site.set_page("/offer", offer_page(buttons));
    fixture.pass();

    fixture.change_shop("Add to cart", "Add to basket");
    assert_contains(&fixture.refusal("shop/second"), "`first` must run before");
    assert_eq!(fixture.site.count_requests("^POST /orders"), 0);
}

#[test]
fn a_model_finds_the_way_and_code_writes_the_edit() {
    let fixture = Fixture::with_tests(Version::Newest, CART_TEST);
    fixture.pass();

    // Search types nothing that the test did not.
    fixture.change_shop(
        "<button>Add to cart</button>",
        "<label>Filter <input oninput='this.form.lastElementChild.hidden = this.value != \"buy\"'></label>\
         <button hidden>Add to cart</button>",
    );
    fixture.refusal("shop/cart");

    let model = Model::scripted(
        r#"doer: [[follow: {from: 1, to: 1}], [fill: {target: '@textbox "Filter"', with: buy}, follow: {from: 2}, finish: {}]]"#,
    );
    fixture.workspace.write_policy(&model.policy());
    assert_eq!(
        fixture.changed_lines("shop/cart"),
        ["+ await page.getByRole('textbox', { name: 'Filter', exact: true }).fill('buy');"]
    );
}

#[test]
fn a_web_server_starts_in_the_users_folder_during_a_proof() {
    for version in [Version::Oldest, Version::Newest] {
        let fixture = Fixture::with_tests(
            version,
            "test('enters', async ({ page }) => {
  await page.goto('/');
  await page.getByRole('button', { name: 'Sign in' }).click();
  await expect(page.getByRole('heading')).toHaveText('Welcome');
});",
        );

        // Like some bundlers, this server refuses a file that is a link.
        let port = free_port();
        let server = format!(
            "import {{ lstatSync, readFileSync }} from 'node:fs';
import {{ createServer }} from 'node:http';
if (lstatSync('page.html').isSymbolicLink()) throw new Error('a link');
createServer((_, response) => response.end(readFileSync('page.html'))).listen({port}, '127.0.0.1');"
        );
        fixture.use_web_server(&server, port);
        fixture.workspace.write(
            "e2e/page.html",
            "<!doctype html><h1>Shop</h1>\
             <button id=enter onclick='this.previousSibling.innerText = `Welcome`'>Sign in</button>",
        );
        fixture.pass();

        fixture.edit("e2e/page.html", "Sign in", "Log in");
        assert_eq!(
            fixture.changed_lines("shop/enters")[1..],
            ["+ await page.getByRole('button', { name: 'Log in' }).click();"]
        );
    }
}
