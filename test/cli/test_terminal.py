import logging
import sys

import pytest

from focus_odometry.cli.main import main
from focus_odometry.cli.terminal import text_only
from focus_odometry.errors import FocusError
from focus_odometry.estimation.event_log import log_notice
from focus_odometry.estimation.status import Level, Notice
from focus_odometry.recordings.bags.writing import STORE, new_bag

NAME, SPELT_OUT = "/a\x1b]0;title\x07\x9b2J\u202eb", r"/a\x1b]0;title\x07\x9b2J\u202eb"


def test_an_escape_code_in_a_topics_name_stays_text(tmp_path, monkeypatch, capsys):
    with new_bag(tmp_path / "bag", "test", {}) as (_, write):
        write(1, NAME, STORE.types["std_msgs/msg/String"](""))
    monkeypatch.setattr(sys, "argv", ["focus-odometry", "check", str(tmp_path / "bag")])
    with pytest.raises(SystemExit):
        main()
    assert f"  {SPELT_OUT}: std_msgs" in capsys.readouterr().out


def test_so_it_does_in_errors_and_logs(caplog):
    assert str(FocusError(NAME)) == SPELT_OUT
    log_notice(Notice(Level.WARN, f"{NAME}\n"))
    assert caplog.record_tuples == [("focus_odometry", logging.WARNING, SPELT_OUT + r"\n")]


def test_lines_and_progress_bars_pass(capsys):
    with text_only():
        for text in ("\r 10%", "\r    \r", "Größe\ta\rb\n\nc\n"):
            sys.stdout.write(text)
    assert capsys.readouterr().out == "\r 10%\r    \rGröße\ta\\rb\n\nc\n"
