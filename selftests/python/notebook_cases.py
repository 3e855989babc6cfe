# SPDX-License-Identifier: MIT
"""Cells that a real ipykernel runs. package_test.sh runs this."""

import os
import re
from collections import defaultdict

import pytest
from jupyter_client.manager import start_new_kernel


class Notebook:
    def __init__(self, client):
        self.client = client
        self.shown = defaultdict(str)

    def start(self, code):
        return self.client.execute(code)

    def listen(self):
        """Takes one message. Returns the cell that it shows to have ended, if any."""
        message = self.client.get_iopub_msg(timeout=120)
        cell, content = message["parent_header"].get("msg_id"), message["content"]
        assert message["msg_type"] != "error", content
        self.shown[cell] += content.get("text", "") + content.get("data", {}).get("text/plain", "")
        return cell if content.get("execution_state") == "idle" else None

    def run(self, *codes):
        """As "Run all" does, it queues the cells at once. Returns what each shows."""
        cells = [self.start(code) for code in codes]
        while self.listen() != cells[-1]:
            pass
        return [self.shown[cell] for cell in cells]


@pytest.fixture
def notebook(tmp_path):
    # ipykernel does not watch its descriptors if it finds itself under pytest.
    env = {name: value for name, value in os.environ.items() if name != "PYTEST_CURRENT_TEST"}
    manager, client = start_new_kernel(env=env | {"TMPDIR": str(tmp_path)}, cwd=tmp_path)
    notebook = Notebook(client)
    first = r"""
import device, gpuprintf
gpuprintf.enable()
device.run(r'printf("hello\n");')"""
    assert notebook.run(first) == ["hello\n"]
    notebook.shut_down = manager.shutdown_kernel
    yield notebook
    client.stop_channels()
    if manager.is_alive():
        manager.shutdown_kernel(now=True)


def test_lines_show_in_their_cell_and_in_order(notebook, tmp_path):
    assert notebook.run(
        r"""print("a"); device.run(r'printf("b\n");'); """
        r"""print("c"); device.run(r'printf("d\n");'); 5""",
        r"""_ = device.start(r'printf("not waited for\n");')""",
        "print('next')",
        r"""with gpuprintf.capture() as lines: device.run(r'printf("b\n");')""",
        "print(lines[0].message)",
    ) == ["a\nb\nc\nd\n5", "not waited for\n", "next\n", "", "b\n"]
    notebook.shut_down()
    assert not list(tmp_path.glob("gpuprintf-cell-*"))


def test_lines_show_while_the_cell_runs(notebook, tmp_path):
    cell = notebook.start(r"""
import os, time
device.run(r'printf("b\n");')
while not os.path.exists("go"): time.sleep(0.01)""")
    while notebook.shown[cell] != "b\n":
        assert notebook.listen() != cell
    (tmp_path / "go").touch()


@pytest.mark.parametrize("count,width", [(1000000, 1), (1000, 1000)])
def test_a_flood_is_cut_short_on_the_page_and_whole_in_a_file(notebook, count, width):
    flood, after = notebook.run(
        rf"""device.run(r'printf("%{width}d\n", i);', {count}, 100)""",
        r"""device.run(r'printf("b\n");')""",
    )
    assert after == "b\n" and len(flood) < 500000
    notices = re.findall(
        r"^gpuprintf: ([\d,]+) lines are not shown here; (.*) has all$", flood, re.M
    )
    shown = [line for line in flood.splitlines() if not line.startswith("gpuprintf")]
    with open(notices[0][1]) as file:
        everything = file.read().splitlines()
    assert sorted(map(int, everything)) == list(range(count))
    assert len(shown) + sum(int(hidden.replace(",", "")) for hidden, _ in notices) == count
    assert set(shown) <= set(everything)
    assert (shown[:100], shown[-1]) == (everything[:100], everything[-1])
