from playwright.sync_api import expect


def test_finds_a_price(page, search):
    search("Kettle")
    expect(page.get_by_test_id("price")).to_have_text("$24")


def test_fills_the_cart(page, search):
    search("Teapot")
    page.get_by_role("button", name="Add to cart").click()
    expect(page.get_by_role("status")).to_have_text("1 Teapot")
