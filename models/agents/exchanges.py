"""The record of all that was sent to the LLM. It is also the cache of replies and the account of spending."""

from dataclasses import asdict, fields, replace

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from topolens.analysis.agents.llm import Exchange
from topolens.models.agents.tables import LLMExchange
from topolens.models.database import transaction
from topolens.models.runs.tables import Run


def spent(session: Session, project_id: str) -> int:
    total = func.sum(LLMExchange.prompt_tokens + LLMExchange.reply_tokens)
    return int(
        session.scalar(select(total).filter_by(project_id=project_id).where(LLMExchange.key != "")) or 0
    )


def of_run(session: Session, run: Run) -> list[LLMExchange]:
    return list(
        session.scalars(select(LLMExchange).filter_by(run_id=run.id).order_by(LLMExchange.created_at))
    )


class RunLedger:
    """Each call has a transaction of its own, so that what was spent is counted even if the run fails."""

    def __init__(self, run: Run, reuse: bool = True) -> None:
        self.project_id, self.run_id, self.reuse = run.project_id, run.id, reuse
        self.known: dict[str, Exchange] = {}

    def find(self, key: str) -> Exchange | None:
        if key not in self.known and self.reuse:
            query = select(LLMExchange).filter_by(project_id=self.project_id, key=key, error=None)
            with transaction() as session:
                row = session.scalar(query.order_by(LLMExchange.created_at).limit(1))
            if row is not None:
                self.known[key] = Exchange(
                    **{each.name: getattr(row, each.name) for each in fields(Exchange)}
                )
                self._add(replace(self.known[key], key=""))  # so that this run's record is complete
        return self.known.get(key)

    def record(self, exchange: Exchange) -> None:
        self._add(exchange)
        if exchange.error is None:
            self.known[exchange.key] = exchange

    def spent(self) -> int:
        with transaction() as session:
            return spent(session, self.project_id)

    def _add(self, exchange: Exchange) -> None:
        with transaction() as session:
            session.add(LLMExchange(project_id=self.project_id, run_id=self.run_id, **asdict(exchange)))
