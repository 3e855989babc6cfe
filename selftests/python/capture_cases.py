# SPDX-License-Identifier: MIT
"""capture() and load(), as a user's tests would call them. package_test.sh runs this."""

import inspect
import itertools
import json
import math
import os
import sys
import threading

import device
import gpuprintf
import pandas
import pytest

gpuprintf.enable()
pytestmark = pytest.mark.filterwarnings("error::gpuprintf.MissingLinesWarning")


def printed(body, *args, **options):
    with gpuprintf.capture() as lines:
        device.run(body, *args, **options)
    return lines


def messages(lines):
    return [line.message for line in lines]


def test_a_line_has_its_values_and_its_origin():
    lines = printed(r'if (i == 70) printf("x[%d] is %g\n", i, 0.5f);', 128, 32, name="scale")
    (line,) = lines
    assert (line.message, line.format) == ("x[70] is 0.5", "x[%d] is %g\n")
    assert (line.args, line.kernel, line.block, line.thread) == (
        (70, 0.5),
        "scale",
        (2, 0, 0),
        (6, 0, 0),
    )
    assert (line.api, line.pid, line.host) == ("opencl", os.getpid(), os.uname().nodename)
    assert (line.priority, line.event, line.rank, line.unfinished) == (6, None, None, False)
    assert tuple(lines.columns()) == gpuprintf.Line._fields


def test_values_keep_their_types():
    (line,) = printed(
        r"""printf("%lu %ld %u %.0f %.0f %g %f %f %s %s %s %v2hlf %c\n",
        ~0ul, 1l << 63, ~0u, 2.0, -0.0, 0.1f, INFINITY, -INFINITY,
        "NaN", "-Infinity", "\"é\xff", (float2)(1, 2), 'a');"""
    )
    assert repr(line.args) == repr(
        (2**64 - 1, -(2**63), 2**32 - 1, 2.0, -0.0, 0.10000000149011612, math.inf, -math.inf)
        + ("NaN", "-Infinity", '"é\\xff', (1.0, 2.0), 97)
    )
    assert math.isnan(printed(r'printf("%f\n", NAN);')[0].args[0])


def test_a_line_of_several_calls_has_all_their_values():
    lines = printed(r'for (int n = 0; n < 100; n++) printf("%d ", n + i); printf("\n");', 8, 4)
    assert sorted(line.args for line in lines) == [tuple(range(i, i + 100)) for i in range(8)]
    assert all(line.format % line.args == line.message + "\n" for line in lines)


def test_each_line_of_one_call_has_its_values():
    lines = printed(r'printf("\nrow %d\n", 7);')
    assert [(line.message, line.args) for line in lines] == [("", (7,)), ("row 7", (7,))]


def test_long_values_are_only_on_the_first_line_of_their_call():
    text = "x" * 3000
    lines = printed(rf'printf("%s\n%s\n", "{text}", "{text}");')
    assert [(line.message, line.args) for line in lines] == [(text, (text, text)), (text, None)]


def test_an_unfinished_line_is_captured():
    (line,) = printed(r'printf("step %d", 1);')
    assert (line.message, line.args, line.unfinished) == ("step 1", (1,), True)


def test_only_the_block_is_captured_and_it_stays_off_stdout(capfd):
    device.start(r'printf("before\n");')
    with gpuprintf.capture() as lines:
        assert lines == []
        device.run(r'printf("first\n");')
        assert messages(lines) == ["first"]
        device.start(r'printf("not waited for\n");')
    device.run(r'printf("after\n");')
    assert messages(lines) == messages(lines[:]) == ["first", "not waited for"]
    assert capfd.readouterr() == ("before\nafter\n", "")


def test_echo_shows_the_lines_too(capfd):
    with gpuprintf.capture(echo=True) as lines:
        device.run(r'printf("first\n");')
    assert (messages(lines), capfd.readouterr().out) == (["first"], "first\n")


def test_blocks_nest():
    with gpuprintf.capture() as outer:
        with gpuprintf.capture() as inner:
            device.run(r'printf("first\n");')
        device.run(r'printf("after\n");')
    assert (messages(outer), messages(inner)) == (["first", "after"], ["first"])


def test_an_exception_ends_the_block_and_keeps_its_lines(capfd):
    with pytest.raises(KeyError), gpuprintf.capture() as lines:
        device.run(r'printf("first\n");')
        raise KeyError
    device.run(r'printf("after\n");')
    assert (messages(lines), capfd.readouterr().out) == (["first"], "after\n")


def interrupt_at(step):
    """Python runs a signal's handler as a function starts, and as a call to C returns."""
    steps = itertools.count()

    def profile(frame, event, _):
        starts = event == "call" and not frame.f_code.co_flags & inspect.CO_GENERATOR
        if frame.f_globals.get("__package__") == "gpuprintf" and (starts or event == "c_return"):
            if next(steps) == step:
                raise KeyboardInterrupt

    sys.setprofile(profile)


def test_ctrl_c_at_any_step_ends_the_block_and_loses_nothing(capfd):
    for step in itertools.count():
        lines, expected = [], []
        try:
            interrupt_at(step)
            with gpuprintf.capture() as lines:
                for _ in range(2):
                    assert len(lines) == len(expected)
                    device.run(r'printf("first\n");')
                    expected.append("first")
            break
        except KeyboardInterrupt:
            pass
        finally:
            sys.setprofile(None)
        device.run(r'printf("after\n");')
        assert (messages(lines), capfd.readouterr().out) == (expected, "after\n"), step
    assert step > 10


def test_a_kernel_that_outlasts_the_block_is_reported_and_loses_nothing(capfd):
    with pytest.warns(gpuprintf.MissingLinesWarning, match="still running"):
        with gpuprintf.capture() as lines:
            release = device.waiting()
    release()
    device.queue().finish()
    assert (list(lines), capfd.readouterr().out) == ([], "late\n")


def test_no_line_is_lost_or_repeated_as_blocks_come_and_go(capfd):
    body, count, seen = r'printf("%d\n", i);', 20000, []
    device.build(body)
    thread = threading.Thread(target=lambda: [device.run(body, count, 100) for _ in range(20)])
    thread.start()
    while thread.is_alive():
        with gpuprintf.capture() as lines:
            pass
        seen += lines.columns()["message"]
    seen += capfd.readouterr().out.split()
    assert sorted(map(int, seen)) == sorted(list(range(count)) * 20)


def test_a_flood_of_several_rings_becomes_a_data_frame():
    lines = printed(r'printf("%d %f\n", i, i * 0.5f);', 600000, 100)
    frame = pandas.DataFrame(lines.columns())
    assert sorted(frame["args"]) == [(i, i / 2) for i in range(600000)]
    assert frame["time"].dtype == "int64" and frame["block"].nunique() == 6000
    assert repr(lines).endswith("and 599,990 more]>")


def test_load_reads_several_files_and_tells_of_what_they_lack(tmp_path):
    first, second = tmp_path / "0.json", tmp_path / "1.json"
    first.write_bytes(
        b'\xef\xbb\xbf{"message":"a","rank":0,"task":"nmi","cpu":0,"args":["NaN",1]}\r\n\r\n{"message":"b'
    )
    second.write_text(
        '{"message":"3 calls dropped","loss":"dropped","count":3}\n{"message":"c","stage":"mesh"}\n'
    )
    with pytest.warns(gpuprintf.MissingLinesWarning) as notices:
        table = gpuprintf.load(first, str(second))
    assert [str(notice.message) for notice in notices] == [
        f"{first}: line 3 was cut short, and is skipped",
        f"{second}: 3 calls dropped",
    ]
    assert (table["message"], table["rank"]) == (["a", "c"], [0, None])
    assert (table["task"], table["cpu"]) == (["nmi", None], [0, None])
    assert table["stage"] == [None, "mesh"]
    assert repr(table["args"]) == "[(nan, 1), None]"


def test_load_names_a_bad_line(tmp_path):
    path = tmp_path / "run.json"
    path.write_text(json.dumps({"message": "a"}) + "\nplain text\n")
    with pytest.raises(ValueError, match="run.json:2: "):
        gpuprintf.load(path)
    with pytest.raises(FileNotFoundError):
        gpuprintf.load(tmp_path / "missing")
    path.write_text("")
    assert pandas.DataFrame(gpuprintf.load(path)).shape == (0, len(gpuprintf.Line._fields))
