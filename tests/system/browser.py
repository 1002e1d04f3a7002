"""Uses a report in headless Chromium as its reader would: browser.py CHROMIUM PAGE HOSTILE_TEXT

The page must have a table of more than 25 steps with a column energy_j, and a chart. Chromium is
driven over a pipe, with the DevTools protocol.
"""
import json
import os
import pathlib
import subprocess
import sys
import tempfile
import time
import xml.etree.ElementTree

FLAGS = """--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
    --disable-component-update --disable-sync --disable-extensions --disable-dev-shm-usage
    --hide-scrollbars --window-size=1200,900 --remote-debugging-pipe""".split()


class Browser:
    def __init__(self, program, home):
        flags = FLAGS + [f"--user-data-dir={home}/profile", "--host-resolver-rules=MAP * ~NOTFOUND"]
        if os.geteuid() == 0:
            flags.append("--no-sandbox")
        env = {"PATH": os.environ["PATH"], "HOME": home}
        command = ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >&2', "sh", program, *flags]
        with open(f"{home}/log", "w") as log:
            self.process = subprocess.Popen(command + ["about:blank"], env=env, stderr=log,
                                            stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.unread, self.events, self.last_id, self.session = b"", [], 0, {}
        target = self.call("Target.createTarget", url="about:blank")
        self.call("Browser.setDownloadBehavior", behavior="allow", downloadPath=f"{home}/saved")
        self.session = self.call("Target.attachToTarget", flatten=True, **target)
        for domain in "Page", "Network", "Runtime", "Log":
            self.call(f"{domain}.enable")

    def receive(self):
        while b"\0" not in self.unread:
            more = self.process.stdout.read1()
            assert more, "Chromium ended"
            self.unread += more
        message, self.unread = self.unread.split(b"\0", 1)
        self.events.append(json.loads(message))
        return self.events[-1]

    def call(self, method, **params):
        self.last_id += 1
        message = {"id": self.last_id, "method": method, "params": params, **self.session}
        self.process.stdin.write(json.dumps(message).encode() + b"\0")
        self.process.stdin.flush()
        while (reply := self.receive()).get("id") != self.last_id:
            pass
        assert "error" not in reply, reply
        return reply["result"]

    def seen(self, method):
        return [event["params"] for event in self.events if event.get("method") == method]

    def open(self, path):
        self.events.clear()
        self.call("Page.navigate", url=path.resolve().as_uri())
        while not self.seen("Page.loadEventFired"):
            self.receive()

    def run(self, script):
        result = self.call("Runtime.evaluate", expression=script, returnByValue=True,
                           userGesture=True)
        assert "exceptionDetails" not in result, result
        return result["result"].get("value")

    def close(self):
        self.process.stdin.close()
        self.process.wait()


def check_table(browser):
    browser.run("""
        var heading = [...document.querySelectorAll('th')].find(h => h.textContent == 'energy_j');
        var table = heading.closest('table'), controls = table.parentElement.nextElementSibling""")
    read = "[...table.tBodies[0].rows].map(row => row.cells[heading.cellIndex].dataset.n ?? null)"
    assert len(browser.run(read)) == 25
    browser.run("controls.querySelector('button').click()")
    cells = browser.run(read)
    values = [float(cell) for cell in cells if cell]
    assert len(cells) > len(values) > 25 and values != sorted(values), cells
    for downward in False, True:
        browser.run("heading.querySelector('button').click()")
        shown = [cell and float(cell) for cell in browser.run(read)]
        assert shown == sorted(values, reverse=downward) + [None] * cells.count(None), shown
    browser.run("""var input = controls.querySelector('input');
        input.value = 'ONERROR'; input.dispatchEvent(new Event('input'))""")
    assert len(browser.run(read)) == 1


def check_text_stays_text(browser, hostile):
    for place in "td", "svg title":
        texts = browser.run(f"[...document.querySelectorAll('{place}')].map(e => e.textContent)")
        assert any(hostile in text for text in texts), place
    assert browser.run("document.querySelectorAll('script, img, [onerror]').length") == 1
    assert browser.run("window.hacked") is None


def check_nothing_is_fetched(browser, page):
    urls = [event["request"]["url"] for event in browser.seen("Network.requestWillBeSent")]
    assert [url for url in urls if not url.startswith("data:")] == [page.resolve().as_uri()], urls
    complaints = browser.seen("Log.entryAdded") + browser.seen("Runtime.exceptionThrown")
    assert not complaints, complaints


def check_policy(browser):
    browser.run("""document.body.append(Object.assign(document.createElement('script'),
        {textContent: 'window.hacked = 1'}))""")
    assert browser.run("window.hacked") is None


def check_saving(browser, folder):
    look = """[...document.querySelector('svg').querySelectorAll('path, text')].map(element => {
        const style = getComputedStyle(element), box = element.getBBox();
        return [element.textContent, style.fill, style.stroke, style.strokeDasharray,
            style.fontFamily, style.fontSize, style.fontWeight, box.x, box.y, box.width] })"""
    in_page = browser.run(look)
    browser.run("document.querySelector('figure button').click()")
    while not (saved := [path for path in folder.glob("*.svg") if path.stat().st_size]):
        time.sleep(0.05)
    assert saved[0].name == "energy-against-time.svg", saved
    assert xml.etree.ElementTree.parse(saved[0]).getroot().tag == "{http://www.w3.org/2000/svg}svg"
    browser.open(saved[0])
    assert len(in_page) > 30 and browser.run(look) == in_page


def main(program, page, hostile):
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
        browser = Browser(program, home)
        try:
            browser.open(page)
            check_text_stays_text(browser, hostile)
            check_table(browser)
            check_nothing_is_fetched(browser, page)
            check_policy(browser)
            check_saving(browser, pathlib.Path(home, "saved"))
        finally:
            browser.close()


if __name__ == "__main__":
    main(sys.argv[1], pathlib.Path(sys.argv[2]), sys.argv[3])
