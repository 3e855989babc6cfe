# SPDX-License-Identifier: MIT
"""Cells that a real ipykernel runs. package_test.sh runs this."""

import os
import re
import subprocess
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
def fresh(tmp_path):
    # ipykernel does not watch its descriptors if it finds itself under pytest.
    env = {name: value for name, value in os.environ.items() if name != "PYTEST_CURRENT_TEST"}
    manager, client = start_new_kernel(
        env=env | {"TMPDIR": str(tmp_path)}, cwd=tmp_path, stdout=subprocess.DEVNULL
    )
    yield Notebook(client)
    client.stop_channels()
    manager.shutdown_kernel(now=True)


ENABLE = "import device, gpuprintf; gpuprintf.enable()"
HELLO = r"""device.run(r'printf("hello\n");')"""


@pytest.fixture
def notebook(fresh):
    assert fresh.run(f"{ENABLE}; {HELLO}") == ["hello\n"]
    return fresh


def test_lines_show_in_their_cell_and_in_order(notebook, tmp_path):
    assert notebook.run(
        r"""print("a"); device.run(r'printf("b\n");'); """
        r"""print("c"); device.run(r'printf("d\n");'); 5""",
        r"""_ = device.start(r'printf("not waited for\n");')""",
        "print('next')",
        r"""with gpuprintf.capture() as lines: device.run(r'printf("b\n");')""",
        "print(lines[0].message)",
    ) == ["a\nb\nc\nd\n5", "not waited for\n", "next\n", "", "b\n"]
    (descriptors,) = notebook.run("import os; print(os.popen('ls -l /proc/$PPID/fd').read())")
    assert len(re.findall(rf"{tmp_path}/#\d+ \(deleted\)", descriptors)) == 1
    assert not list(tmp_path.glob("gpuprintf-cell-*"))


def test_lines_show_while_the_cell_runs(notebook, tmp_path):
    cell = notebook.start(r"""
import os, time
device.run(r'printf("b\n");')
while not os.path.exists("go"): time.sleep(0.01)""")
    while notebook.shown[cell] != "b\n":
        assert notebook.listen() != cell
    (tmp_path / "go").touch()


@pytest.mark.parametrize(
    "hidden",
    [
        f"%%capture\n{ENABLE}",
        f"import contextlib\nwith open('out', 'w') as f, contextlib.redirect_stdout(f): {ENABLE}",
    ],
)
def test_enable_may_come_while_stdout_is_redirected(fresh, hidden):
    assert fresh.run(hidden, HELLO) == ["", "hello\n"]


def test_magics_and_forks_leave_lines_in_their_cell(notebook):
    hidden, timed, forked, after = notebook.run(
        f"%%capture\nprint('python'); {HELLO}",
        f"%%time\n{HELLO}",
        "import multiprocessing\nwith multiprocessing.Pool(2) as pool: pool.map(abs, [1, 2])",
        HELLO,
    )
    assert (hidden, forked, after) == ("hello\n", "", "hello\n")
    assert timed.startswith("hello\nCPU times")


def test_named_files_go_unless_needed_where_there_are_no_others(fresh, tmp_path):
    # With this flag it fails, as on NFS.
    fresh.run("import gpuprintf, multiprocessing, os; os.O_TMPFILE = os.O_DIRECTORY")
    fresh.run("with multiprocessing.Pool(1) as pool: pool.apply(gpuprintf.enable)")
    assert not list(tmp_path.glob("gpuprintf-cell-*"))
    shown = fresh.run(ENABLE, HELLO, r"""device.run(r'printf("<line>\n");', 5000)""", HELLO)
    sizes = sorted(path.stat().st_size for path in tmp_path.glob("gpuprintf-cell-*"))
    assert (shown[-1], sizes) == ("hello\n", [len("hello\n"), 5000 * len("<line>\n")])


def test_a_finalizer_may_print_from_within_a_write(notebook):
    # It then holds the stream's lock, which the thread that shows lines is waiting for.
    cell = f"""
import sys, time
with sys.stdout._buffer_lock:
    {HELLO}
    time.sleep(0.5)
    print("finalizer")"""
    assert sorted(notebook.run(cell)[0].split()) == ["finalizer", "hello"]


@pytest.mark.parametrize(
    "spoil",
    [
        "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (1000, -1))",
        "import tempfile; tempfile.tempdir = 'missing'",
        "os.link = lambda *_, **__: os.stat('missing')",
    ],
)
def test_every_line_shows_if_the_temporary_folder_cannot_take_them(notebook, spoil):
    print_lines = r"""device.run(r'printf("<line>\n");', 2000)"""
    # The limit would also stop the compiler, and IPython's writing of its history.
    notebook.run(f"with gpuprintf.capture(): {print_lines}")
    notebook.run("get_ipython().history_manager.db_cache_size = 1000")
    notebook.run(f"import os; {spoil}", print_lines)
    # ipykernel passes stdout on in its own time, and cuts it anywhere.
    notebook.run("_ = os.write(1, b'$')")
    while "$" not in (shown := "".join(notebook.shown.values())):
        notebook.listen()
    assert shown.count(">") == 2000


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


def test_lines_keep_their_order_with_print_after_a_flood(notebook):
    (shown,) = notebook.run(r"""
device.run(r'printf("%d\n", i);', 1100, 1100)
print("middle")
device.run(r'printf("b\n");')
print("end")""")
    assert shown.endswith("\n1099\nmiddle\nb\nend\n")
