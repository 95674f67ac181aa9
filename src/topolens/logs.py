"""Logging: plain lines on a terminal, and one JSON object a line anywhere else."""

import logging
import os
import sys

from pythonjsonlogger.json import JsonFormatter


def configure_logs() -> None:
    handler = logging.StreamHandler()
    layout = "%(asctime)s %(levelname)s %(name)s %(process)d %(message)s"
    handler.setFormatter(logging.Formatter(layout) if sys.stderr.isatty() else JsonFormatter(layout))
    logging.basicConfig(level=logging.WARNING, handlers=[handler])
    logging.getLogger("topolens").setLevel(os.environ.get("TOPOLENS_LOG_LEVEL", "WARNING").upper())
