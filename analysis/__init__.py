"""The science: arrays and dataclasses in and out, with no database, queue or page."""
