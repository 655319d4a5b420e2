"""The system's Chromium and Firefox, kept off the network."""

import base64
import os
import shutil
import subprocess
from contextlib import contextmanager

import pytest
from selenium import webdriver
from selenium.webdriver.common.print_page_options import PrintOptions
from selenium.webdriver.support.select import Select

from tests.support.commands import wait_until

_CHROMIUM_FLAGS = (
    *("--headless", "--disable-gpu", "--disable-dev-shm-usage", "--no-first-run", "--disable-quic"),
    *("--disable-background-networking", "--disable-component-update", "--disable-sync"),
    "--host-resolver-rules=MAP * ~NOTFOUND",
)
_FIREFOX_PREFERENCES = {
    "network.dns.disabled": True,
    "network.trr.mode": 5,
    "network.proxy.type": 0,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "extensions.update.enabled": False,
    "media.gmp-manager.updateEnabled": False,
    "dom.ipc.processPrelaunch.enabled": False,
}
WIDE, PHONE = (1280, 900), (390, 844)


def _program(*names):
    if not (found := next(filter(None, map(shutil.which, names)), None)):
        pytest.skip(f"needs {names[0]} on PATH; docs/development.md says how to get it")
    return found


def chromium():
    options = webdriver.ChromeOptions()
    options.binary_location = _program("chromium")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    for flag in _CHROMIUM_FLAGS:
        options.add_argument(flag)
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        options.add_argument("--no-sandbox")  # Chromium will not start as root with it.
    # With the driver named, Selenium downloads nothing.
    return webdriver.Chrome(options, webdriver.ChromeService(_program("chromedriver")))


def firefox():
    options = webdriver.FirefoxOptions()
    options.binary_location = _program("firefox-esr", "firefox")
    options.add_argument("-headless")
    options.enable_bidi = True
    for name, value in _FIREFOX_PREFERENCES.items():
        options.set_preference(name, value)
    return webdriver.Firefox(options, webdriver.FirefoxService(_program("geckodriver")))


BROWSERS = {"chromium": chromium, "firefox": firefox}


def resize(browser, width, height):
    """A window cannot be as narrow as a phone, but the viewport in it can."""
    if browser.name == "firefox":
        size = {"width": width, "height": height}
        browser.browsing_context.set_viewport(context=browser.current_window_handle, viewport=size)
    else:
        metrics = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)


class Page:
    """A file that is open in a browser."""

    def __init__(self, browser, path):
        self.browser, self.path = browser, path
        # Going to the address that is already open would be a reload, which keeps the list as it was.
        browser.get("about:blank")
        browser.get(path.as_uri())

    def find(self, selector):
        return self.browser.find_elements("css selector", selector)

    def one(self, selector):
        return self.browser.find_element("css selector", selector)

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map((each) => each.innerText.trim())"
        return self.browser.execute_script(script, selector)

    def listed(self):
        """Return the id in each row of the page's list."""
        return self.texts("[id$=-list] > details > summary b, [id$=-list] > tr > th")

    def count(self):
        return self.one("[id$=-count]").text

    def search(self, words):
        """As if pasted, since typing is slow."""
        script = """const box = document.querySelector("input[type=search]");
            box.value = arguments[0];
            box.dispatchEvent(new Event("input", { bubbles: true }))"""
        self.browser.execute_script(script, words)
        return self.listed()

    def choose(self, menu, text):
        Select(self.one(f"select[name={menu}]")).select_by_visible_text(text)
        return self.listed()

    def open_row(self, number=0):
        row = self.find("[id$=-list] > details")[number]
        row.find_element("css selector", "summary").click()
        wait_until(lambda: row.find_elements("css selector", ".field"))
        return row

    def out_of_sight(self, selector):
        """Return the texts of the elements that reach beyond the window's sides. Some must match."""
        script = """return [...document.querySelectorAll(arguments[0])].map((each) => {
            const text = document.createRange();
            text.selectNodeContents(each);
            const { left, right, width } = text.getBoundingClientRect();
            return [each.textContent, width > 0 && left >= 0 && right <= innerWidth];
        })"""
        found = self.browser.execute_script(script, selector)
        assert found, selector
        return [text for text, is_seen in found if not is_seen]

    def broken_words(self, selector):
        """Return the runs of letters and digits that go on in another line."""
        script = r"""const broken = [];
        for (const each of document.querySelectorAll(arguments[0])) {
            const texts = document.createTreeWalker(each, NodeFilter.SHOW_TEXT);
            while (texts.nextNode()) for (const word of texts.currentNode.data.matchAll(/\w+/g)) {
                const range = document.createRange();
                range.setStart(texts.currentNode, word.index);
                range.setEnd(texts.currentNode, word.index + word[0].length);
                const lines = [...range.getClientRects()].filter((line) => line.width).map((line) => line.top);
                if (new Set(lines).size > 1) broken.push(word[0]);
            }
        }
        return broken"""
        return self.browser.execute_script(script, selector)

    @contextmanager
    def on_a_phone(self):
        resize(self.browser, *PHONE)
        try:
            yield
            assert self.browser.execute_script("return document.documentElement.scrollWidth") <= PHONE[0]
        finally:
            resize(self.browser, *WIDE)

    def printed(self, pdf):
        """Print on A4, and return the text of each sheet."""
        options = PrintOptions()
        options.set_page_size(PrintOptions.A4)
        pdf.write_bytes(base64.b64decode(self.browser.print_page(options)))
        command = [_program("pdftotext"), "-layout", pdf, "-"]
        return subprocess.run(command, check=True, capture_output=True, text=True).stdout.split("\f")
