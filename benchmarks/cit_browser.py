"""Drive the CIT's pages in Chromium, with a fake camera and by keyboard only."""

import math
import shutil
from collections.abc import Callable
from pathlib import Path

from playwright.sync_api import BrowserContext, Download, Page, Playwright

EXECUTABLE_NAMES = (
    "chromium",
    "chromium-browser",
    "google-chrome",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
)
CHROMIUM_PATH = next(filter(None, map(shutil.which, EXECUTABLE_NAMES)), None)
MAX_TAB_PRESSES = 300
GET_PROMPT_SCRIPT = """() => {
  const screen = document.querySelector("main")?.dataset.screen;
  if (screen === "question") {
    const isUnanswered = document.querySelector("#item").textContent && !document.querySelector(".pressed");
    return isUnanswered ? "item" : null;
  }
  const awaitsInput = screen === "arithmetic" || document.activeElement?.tagName === "BUTTON";
  return awaitsInput ? screen : null;
}"""


def open_browser(
    playwright: Playwright, profile_directory: Path, feed_path: Path | None, allow_camera: bool = True
) -> BrowserContext:
    """Launch Chromium. Its camera plays the Y4M file `feed_path` in a loop, or else a test pattern."""
    flags = [
        "--use-fake-device-for-media-stream",
        "--use-fake-ui-for-media-stream" if allow_camera else "--use-fake-ui-for-media-stream=deny",
        "--host-resolver-rules=MAP * ~NOTFOUND",  # Chromium itself checks for updates and accounts
    ]
    if feed_path:
        flags.append(f"--use-file-for-fake-video-capture={feed_path}")
    context = playwright.chromium.launch_persistent_context(
        profile_directory, executable_path=CHROMIUM_PATH, args=flags
    )
    context.set_default_timeout(25_000)
    context.on("dialog", lambda dialog: dialog.accept())
    return context


def wait_for_prompt(page: Page) -> str:
    """Wait until the page expects input. Return "item" for an unanswered item, or else the name of the screen."""
    return page.wait_for_function(GET_PROMPT_SCRIPT, polling=40).json_value()


def press_button(page: Page, name_prefix: str) -> None:
    """Tab to the button whose name starts with `name_prefix`, and press Enter."""
    selector = f'button[name^="{name_prefix}"]'
    page.wait_for_selector(f"{selector}:enabled")
    focus_with_tab(page, selector)
    page.keyboard.press("Enter")


def focus_with_tab(page: Page, selector: str) -> None:
    """Press Tab until an element that matches `selector` has the focus."""
    for _ in range(MAX_TAB_PRESSES):
        if page.evaluate("selector => document.activeElement.matches(selector)", selector):
            return
        page.keyboard.press("Tab")
    raise AssertionError(f"{MAX_TAB_PRESSES} presses of Tab do not reach {selector}")


def run_interview(
    page: Page, choose_key: Callable[[Page], str] = lambda page: "j", max_items: float = math.inf
) -> list[str]:
    """Answer from the start screen until it returns, or until `max_items` are answered. Return every prompt."""
    press_button(page, "start")
    prompts: list[str] = []
    while prompts.count("item") < max_items:
        prompt = wait_for_prompt(page)
        if prompt in ("start", "finished"):
            break
        prompts.append(prompt)
        if prompt == "arithmetic":
            page.keyboard.type("7")
        page.keyboard.press(choose_key(page) if prompt == "item" else "Enter")
    return prompts


def save_files(page: Page, directory: Path, erase: bool = True, save_button: str = "save") -> list[Path]:
    """From the start screen, download the recordings into `directory`. Return each one's events path and video path."""
    downloads: list[Download] = []

    def collect_download(download: Download) -> None:
        downloads.append(download)

    page.on("download", collect_download)
    press_button(page, save_button)
    page.wait_for_selector('[data-screen="saved"]')
    while len(downloads) < page.locator("a[download]").count():
        page.wait_for_timeout(50)
    page.remove_listener("download", collect_download)
    paths = [directory / download.suggested_filename for download in downloads]
    for download, path in zip(downloads, paths, strict=True):
        download.save_as(path)
    press_button(page, "erase" if erase else "keep")
    page.wait_for_selector('[data-screen="start"], [data-screen="finished"]')
    return paths
