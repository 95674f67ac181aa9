"""Files of a run that outlive its attempts, so that training can go on after a cancel or a crash."""

import json
from functools import partial
from pathlib import Path
from typing import Any

from sqlalchemy import delete, select

from topolens.models.database import transaction
from topolens.models.runs import attempts, files
from topolens.models.runs.tables import LASTING, Chunk
from topolens.workers.job import Abandoned, Job

_MARK = "resume"


class Saved:
    def __init__(self, job: Job) -> None:
        self.run = job.run
        self.own = {"run_id": job.run.id, "attempt": LASTING}

    def mark(self) -> dict[str, Any] | None:
        """What `set_mark` last stored. The files that it speaks of are whole."""
        with transaction() as session:
            data = session.scalar(select(Chunk.data).filter_by(name=_MARK, **self.own))
        return json.loads(data) if data else None

    def set_mark(self, facts: dict[str, Any]) -> None:
        self._put(_MARK, 0, json.dumps(facts).encode())

    def store(self, name: str, file: Path) -> None:
        with file.open("rb") as source:
            for position, data in enumerate(iter(partial(source.read, files.CHUNK_BYTES), b"")):
                self._put(name, position, data)

    def fetch(self, name: str, file: Path) -> None:
        with file.open("wb") as sink:
            sink.writelines(files.stream(self.run, name))

    def keep_only(self, names: list[str], mark: bool = True) -> None:
        kept = [*names, _MARK] if mark else names
        others = select(Chunk.name, Chunk.position).filter_by(**self.own).where(Chunk.name.not_in(kept))
        with transaction() as session:
            # The mark goes first, so that it never speaks of a file that is half gone.
            places = session.execute(others.order_by(Chunk.name != _MARK)).all()
        for name, position in places:
            self._put(name, position, None)

    def _put(self, name: str, position: int, data: bytes | None) -> None:
        place = {"name": name, "position": position, **self.own}
        with transaction() as session:
            if not attempts.renew(session, self.run):
                raise Abandoned
            session.execute(delete(Chunk).filter_by(**place))
            if data is not None:
                session.add(Chunk(data=data, **place))
