"""Launch a real Chromium, in which any network request or script error fails the test."""

from contextlib import contextmanager

import pytest
from playwright.sync_api import sync_playwright

from cit_browser import open_browser

# The rate of the fake camera depends on the machine's load, so only the tests of the minimum rate enforce it.
DISABLE_MIN_FPS_SCRIPT = """addEventListener("DOMContentLoaded", () => {
  if (typeof DATA === "object") DATA.min_fps = 0;
})"""
LOCAL_URL_SCHEMES = ("file:", "data:", "blob:")


@pytest.fixture(scope="module")
def launch_browser():
    """A context manager that opens a browser with a profile directory, and yields its first page."""
    with sync_playwright() as playwright:

        @contextmanager
        def open_first_page(profile_directory, feed_path=None, allow_camera=True, enforce_min_fps=False):
            errors = []

            def check_request(request):
                if not request.url.startswith(LOCAL_URL_SCHEMES):
                    errors.append(request.url)

            def check_console_message(message):
                # This includes requests that the page's Content-Security-Policy blocks.
                if message.type == "error":
                    errors.append(message.text)

            with open_browser(playwright, profile_directory, feed_path, allow_camera) as browser:
                browser.set_default_timeout(90_000)
                if not enforce_min_fps:
                    browser.add_init_script(DISABLE_MIN_FPS_SCRIPT)
                browser.on("request", check_request)
                browser.on("console", check_console_message)
                browser.on("weberror", lambda web_error: errors.append(web_error.error))
                yield browser.pages[0]
            assert not errors

        yield open_first_page
