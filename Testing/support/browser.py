"""Headless Chromium, which can reach nothing but files."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

_FLAGS = (
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
    "--use-angle=swiftshader",
    "--enable-unsafe-swiftshader",
)


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=list(_FLAGS))
        yield browser
        browser.close()


def opened(browser, path, width=1200, **options):
    """The page, and a list that gains each error and each request for anything but the page itself."""
    page = browser.new_page(viewport={"width": width, "height": 900}, offline=True, **options)
    faults = []
    page.on("pageerror", lambda error: faults.append(str(error)))
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    page.on("request", lambda asked: asked.url.startswith((path.as_uri(), "data:")) or faults.append(asked.url))
    page.goto(path.as_uri())
    return page, faults
