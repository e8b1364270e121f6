"""The services' log: one line for each record, as text or as JSON."""

import json
import logging

from schedcore.model.times import micro_timestamp

_STANDARD = frozenset(vars(logging.makeLogRecord({}))) | {"message", "asctime"}


class _Text(logging.Formatter):
    def formatMessage(self, record: logging.LogRecord) -> str:
        return printable(super().formatMessage(record))


class _Json(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {"time": micro_timestamp(record.created), "level": record.levelname, "message": record.getMessage()}
        line |= {name: value for name, value in vars(record).items() if name not in _STANDARD}
        if record.exc_info:
            line["traceback"] = self.formatException(record.exc_info)
        return json.dumps(line, default=str)


FORMATS: dict[str, logging.Formatter] = {"text": _Text("%(asctime)s %(levelname)s %(message)s"), "json": _Json()}


def printable(text: str) -> str:
    """Users' text can neither start a line of its own nor steer a terminal."""
    return text if text.isprintable() else "".join(each if each.isprintable() else repr(each)[1:-1] for each in text)


def configure(form: str) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(FORMATS[form])
    logging.basicConfig(level=logging.INFO, handlers=[handler], force=True)
