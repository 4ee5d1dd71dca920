"""Drives the pages in headless Chromium or Firefox, as a reader would."""
import contextlib
import json
import os
import shutil
import time
from xml.etree import ElementTree

import pytest
from harness import BUILD

try:
    from selenium import webdriver
    from selenium.webdriver.chrome.service import Service
    from selenium.webdriver.common.by import By
    from selenium.webdriver.support.select import Select
except ImportError:
    webdriver = None

HOSTILE = "</script><img src=x onerror=alert(1)>"


def wait_for(condition, what):
    deadline = time.monotonic() + 120
    while not (result := condition()):
        assert time.monotonic() < deadline, f"waited in vain for {what}"
        time.sleep(0.02)
    return result


class Browser:
    """What any browser can do."""

    def __init__(self, driver):
        self.driver = driver
        driver.set_script_timeout(300)

    def open(self, page, fragment=""):
        self.driver.get("about:blank")
        self.driver.get(page.as_uri() + (f"#{fragment}" if fragment else ""))
        assert self.all("main"), self.errors()
        self.settle()

    def errors(self):
        return []

    def settle(self):
        """Waits until the charts are drawn and the engine has answered."""
        self.driver.execute_async_script("""
            const frame = () => new Promise(requestAnimationFrame);
            (async () => {
              for (let count = 0; count < 3 || document.querySelector("[aria-busy=true]"); ++count) await frame();
            })().then(arguments[0]);""")

    def script(self, text, *arguments):
        return self.driver.execute_script(text, *arguments)

    def one(self, selector):
        return self.driver.find_element(By.CSS_SELECTOR, selector)

    def all(self, selector):
        return self.driver.find_elements(By.CSS_SELECTOR, selector)

    def text(self, selector):
        return self.one(selector).get_attribute("textContent")

    def button(self, label):
        element = self.driver.find_element(By.XPATH, f'//button[.="{label}" or @aria-label="{label}"]')
        self.script("arguments[0].scrollIntoView({block: 'center'})", element)
        return element

    def press(self, label):
        self.button(label).click()
        self.settle()

    def choose(self, name, label):
        Select(self.one(f'select[name="{name}"]')).select_by_visible_text(label)
        self.settle()

    def canvas(self, title):
        return self.one(f'canvas[aria-label^="{title}."]')

    def picture(self, title):
        return self.script("return arguments[0].toDataURL()", self.canvas(title))

    def charts(self):
        """The titles of the charts that have something drawn."""
        return self.script("""
            const drawn = (canvas) => !canvas.hidden && new Set(new Uint32Array(
              canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data.buffer)).size > 10;
            return [...document.querySelectorAll("figure")].filter((figure) => drawn(figure.querySelector("canvas")))
              .map((figure) => figure.querySelector("h3").textContent);""")

    def rows(self, label):
        """A table's rows, by heading."""
        headings, *rows = self.script("return [...arguments[0].rows].map((row) => [...row.cells].map("
                                      "(cell) => cell.textContent))", self.one(f'table[aria-label="{label}"]'))
        return [dict(zip(headings, row)) for row in rows]

    def type(self, name, text):
        field = self.one(f'input[name="{name}"]')
        field.send_keys("\b" * len(field.get_attribute("value")) + text)
        self.settle()

    def drop(self, name, text):
        self.script("""const dataTransfer = new DataTransfer();
            dataTransfer.items.add(new File([arguments[1]], arguments[0]));
            document.body.dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true}));""", name, text)
        self.settle()


class Chromium(Browser):
    def __init__(self, downloads):
        options = webdriver.ChromeOptions()
        for flag in ["--headless=new", "--disable-gpu", "--disable-dev-shm-usage", "--hide-scrollbars",
                     "--disable-background-networking", "--disable-component-update"]:
            options.add_argument(flag)
        if os.geteuid() == 0:
            options.add_argument("--no-sandbox")
        options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
        super().__init__(webdriver.Chrome(service=Service(shutil.which("chromedriver"), log_path="/dev/null"),
                                          options=options))
        self.downloads = downloads
        behaviour = {"behavior": "allow", "downloadPath": str(downloads)}
        self.driver.execute_cdp_cmd("Browser.setDownloadBehavior", behaviour)
        self.resize(1280, 800)

    def resize(self, width, height, scale=1):
        metrics = {"width": width, "height": height, "deviceScaleFactor": scale, "mobile": False}
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)

    def open(self, page, fragment=""):
        self.driver.get("about:blank")
        self.driver.get_log("performance")
        super().open(page, fragment)

    def errors(self):
        return [entry for entry in self.driver.get_log("browser") if entry["level"] == "SEVERE"]

    def saved(self, title, kind):
        """The bytes of the picture that a chart's button saves."""
        pattern = f"*.{kind.lower()}"
        self.press(f"Save {title} as {kind}")
        (file,) = wait_for(lambda: [each for each in self.downloads.glob(pattern) if each.stat().st_size], "a download")
        contents = file.read_bytes()
        file.unlink()
        return contents

    def check_quiet(self):
        """No error on the console, no request beyond the page itself, and no element made of users' words."""
        assert not (errors := self.errors()), errors
        events = [json.loads(entry["message"])["message"] for entry in self.driver.get_log("performance")]
        addresses = [event["params"]["request"]["url"] for event in events
                     if event["method"] == "Network.requestWillBeSent"]
        page = self.driver.current_url.split("#")[0]
        assert [each for each in addresses if not each.startswith(("data:", "blob:", page))] == []
        assert self.all("img") == []

    def texts_of(self, title):
        """The texts in a chart, as it saves."""
        root = ElementTree.fromstring(self.saved(title, "SVG"))
        assert {element.tag.split("}")[1] for element in root.iter()} <= {"svg", "g", "path", "text", "clipPath"}
        return [element.text for element in root.iterfind(".//{*}text")]

    def check_fits_a_phone(self):
        """Neither the page nor any table, cell or block of text is wider than its place."""
        self.resize(360, 740)
        self.settle()
        self.settle()
        try:
            assert self.script("return document.documentElement.scrollWidth") <= 360
            assert self.script("""return [...document.querySelectorAll(".scroll, td, pre, dd, .card")]
                .filter((each) => each.checkVisibility() && each.scrollWidth > each.clientWidth + 1)
                .map((each) => each.textContent.slice(0, 60))""") == []
        finally:
            self.resize(1280, 800)


@contextlib.contextmanager
def started_browser(downloads):
    if webdriver is None or not shutil.which("chromedriver"):
        pytest.skip("the pages are tested with chromium, chromium-driver and python3-selenium")
    browser = Chromium(downloads)
    try:
        yield browser
    finally:
        browser.driver.quit()


@contextlib.contextmanager
def started_firefox():
    driver = shutil.which("geckodriver") or shutil.which("geckodriver", path=BUILD / "test-tools" / "firefox" / "bin")
    program = shutil.which("firefox-esr") or shutil.which("firefox")
    if webdriver is None or not driver or not program:
        pytest.skip("this needs Firefox, geckodriver and python3-selenium")
    options = webdriver.FirefoxOptions()
    options.add_argument("-headless")
    options.binary_location = program
    options.set_preference("network.dns.disabled", True)  # It keeps Firefox's own services off the network.
    service = webdriver.firefox.service.Service(str(driver), log_path="/dev/null")
    with webdriver.Firefox(service=service, options=options) as firefox:
        yield Browser(firefox)
