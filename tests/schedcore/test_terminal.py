import json
import logging
import sys

import click
from click.testing import CliRunner

from schedcore.errors import InputError
from schedcore.process import logs
from schedcore.process.commands import CommandGroup
from schedcore.terminal import printable, printable_json

ODD, SHOWN = "é\x1b\r\x7f\x9b\u202e\u2066\U000e0041", r"é\x1b\r\x7f\x9b\u202e\u2066\U000e0041"


def test_text_keeps_its_letters_and_shows_its_controls():
    assert printable(f"{ODD}\n") == rf"{SHOWN}\n"


def test_json_keeps_its_meaning():
    text = printable_json(json.dumps([ODD], ensure_ascii=False))
    assert (text.isprintable(), "é" in text, json.loads(text)) == (True, True, [ODD])


def test_an_error_keeps_its_lines():
    def fail():
        raise InputError(f"one\n{ODD}")

    result = CliRunner().invoke(CommandGroup(commands=[click.Command("fail", callback=fail)]), ["fail"])
    assert result.stderr.endswith(f"Error: one\n{SHOWN}\n")


def test_a_traceback_is_escaped_in_the_log_and_on_a_crash(capsys, monkeypatch):
    monkeypatch.setattr(sys, "excepthook", sys.excepthook)
    raised = (ValueError, ValueError(ODD), None)
    CliRunner().invoke(CommandGroup(), ["any"])
    sys.excepthook(*raised)
    assert capsys.readouterr().err == f"ValueError: {SHOWN}\n"
    assert logs.FORMATS["text"].format(logging.makeLogRecord({"exc_info": raised})).endswith(f"\nValueError: {SHOWN}")
