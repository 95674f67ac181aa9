"""Logging for the server and the workers."""

import logging
import os


def configure_logs() -> None:
    level = os.environ.get("TOPOLENS_LOG_LEVEL", "WARNING").upper()
    logging.basicConfig(level=level, format="%(asctime)s %(levelname)s %(name)s: %(message)s")
