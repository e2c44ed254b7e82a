"""A real JupyterLab, and what a person does in it."""

import json
import os
import re
import subprocess
import sys
from contextlib import contextmanager

from playwright.sync_api import expect

from shufflelab.engines.servers.model import accepts
from tests.ports import free_port
from tests.waiting import wait_for


@contextmanager
def serving(python, arguments, folder, home):
    """Run `python -m ARGUMENTS` in `folder` as a JupyterLab server, and give its address."""
    port = free_port()
    runtime = home / "runtime"
    environment = os.environ | {
        "JUPYTER_DATA_DIR": str(home / "data"),
        "JUPYTER_CONFIG_DIR": str(home / "config"),
        "JUPYTER_RUNTIME_DIR": str(runtime),
        # The bundle's environment borrows its libraries, and so their extensions too.
        "JUPYTER_PATH": f"{sys.prefix}/share/jupyter",
        "JUPYTER_CONFIG_PATH": f"{sys.prefix}/etc/jupyter",
    }
    command = [python, "-m", *map(str, arguments), "--no-browser", "--port", str(port)]
    with subprocess.Popen(command, cwd=folder, env=environment, stdin=subprocess.DEVNULL) as server:
        try:
            record = runtime / f"jpserver-{server.pid}.json"
            wait_for(
                lambda: record.exists() and record.stat().st_size and accepts(port),
                server,
                seconds=180,
            )
            yield f"http://127.0.0.1:{port}/?token={json.loads(record.read_text())['token']}"
        finally:
            server.terminate()


class Screen:
    def __init__(self, page):
        self.page = page
        self.notebook = None

    def menu(self, *path):
        self.page.locator(".lm-MenuBar-item", has_text=path[0]).click()
        for label in path[1:]:
            self.page.locator(f".lm-Menu-itemLabel:text-is({label!r}):visible").click()

    def turn_to(self, name):
        """Wait until this notebook is in front, and has its kernel."""
        expect(self.page.locator(".lm-TabBar-tab.jp-mod-current")).to_contain_text(name)
        tab = self.page.locator(".lm-TabBar-tab.jp-mod-current").get_attribute("data-id")
        self.notebook = self.page.locator(f'[id="{tab}"]')
        expect(self.notebook.locator(".jp-Toolbar-kernelName")).to_contain_text("Python 3")

    def cell(self, text):
        """Move down the notebook, as its cells are drawn only when they come into view."""
        active = self.notebook.locator(".jp-Cell.jp-mod-active")
        self.notebook.locator(".jp-Cell.jp-mod-active .jp-InputPrompt").click()
        self.page.keyboard.press("Escape")
        for _ in range(400):
            expect(active.locator(".jp-InputArea")).to_be_attached()
            if text in active.locator(".jp-InputArea").inner_text():
                index = active.get_attribute("data-windowed-list-index")
                return self.notebook.locator(f'.jp-Cell[data-windowed-list-index="{index}"]')
            self.page.keyboard.press("ArrowDown")
        raise AssertionError(f"No cell below holds {text!r}")

    def type(self, cell, text):
        cell.locator(".cm-content").click()
        self.page.keyboard.press("ControlOrMeta+a")
        self.page.keyboard.insert_text(text)

    def run(self, cell):
        prompt = cell.locator(".jp-InputPrompt")
        before = prompt.inner_text()
        prompt.click()
        self.page.keyboard.press("Control+Enter")
        expect(prompt).not_to_have_text(before)
        expect(prompt).to_have_text(re.compile(r"\[\d+\]"))
        return cell.locator(".jp-OutputArea")

    def save(self):
        with self.page.expect_response(
            lambda reply: "/api/contents/" in reply.url and reply.request.method == "PUT"
        ):
            self.page.keyboard.press("ControlOrMeta+s")
