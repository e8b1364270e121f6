"""The services' log: one line for each record, as text or as JSON."""

import json
import logging

from schedcore.model.times import micro_timestamp
from schedcore.terminal import printable, printable_lines

_STANDARD = frozenset(vars(logging.makeLogRecord({}))) | {"message", "asctime"}


class _Text(logging.Formatter):
    def formatMessage(self, record: logging.LogRecord) -> str:
        return printable(super().formatMessage(record))

    def format(self, record: logging.LogRecord) -> str:
        return printable_lines(super().format(record))  # A traceback may follow the message.


class _Json(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {"time": micro_timestamp(record.created), "level": record.levelname, "message": record.getMessage()}
        line |= {name: value for name, value in vars(record).items() if name not in _STANDARD}
        if record.exc_info:
            line["traceback"] = self.formatException(record.exc_info)
        return json.dumps(line, default=str)


FORMATS: dict[str, logging.Formatter] = {"text": _Text("%(asctime)s %(levelname)s %(message)s"), "json": _Json()}


def show_warnings() -> None:
    """For a command that keeps no log. It has no effect once `configure` has been called."""
    if logging.lastResort:
        logging.lastResort.setFormatter(_Text("Warning: %(message)s"))


def configure(form: str) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(FORMATS[form])
    logging.basicConfig(level=logging.INFO, handlers=[handler], force=True)
