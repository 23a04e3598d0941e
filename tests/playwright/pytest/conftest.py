import os

import pytest


@pytest.fixture(scope="session")
def browser_type_launch_args():
    return {"executable_path": os.environ["CHROMIUM"]}


@pytest.fixture(scope="session")
def base_url():
    return os.environ["SITE"]


@pytest.fixture
def search(page):
    page.set_default_timeout(3000)

    def search_for(product):
        page.goto("/")
        page.get_by_label("Product").fill(product)
        page.get_by_role("button", name="Search").click()

    return search_for
