"""Tell RQ workers which runs are ready. Redis holds only ids, and the database can refill it at any time."""

import logging
from functools import cache
from typing import TYPE_CHECKING

from topolens import settings
from topolens.models.database import transaction
from topolens.models.runs import attempts
from topolens.models.runs.tables import Run
from topolens.models.schema import new_id

if TYPE_CHECKING:
    from rq import Queue

log = logging.getLogger(__name__)


@cache
def queue(url: str, lane: str, background: bool) -> "Queue":
    from redis import Redis
    from rq import Queue
    from rq.serializers import JSONSerializer

    name = f"topolens-{lane}{'-background' if background else ''}"
    return Queue(name, Redis.from_url(url, socket_connect_timeout=2), serializer=JSONSerializer)


def deliver() -> None:
    """Put each ready run on its queue, unless it is there."""
    if not (url := settings.redis_url()):
        return
    from redis import RedisError

    with transaction() as session:
        ready = session.execute(attempts.ready().with_only_columns(Run.id, Run.lane, Run.background)).all()
    jobs_in = cache(lambda target: {job_id.partition("-")[0]: job_id for job_id in target.job_ids})
    try:
        for run_id, lane, background in ready:
            target, other = queue(url, lane, background), queue(url, lane, not background)
            # A run that nobody waits for any more must not keep its place at the front.
            if (job_id := jobs_in(other).get(run_id)) and other.remove(job_id):
                other.connection.delete(other.job_class.key_for(job_id))
            if run_id not in jobs_in(target):
                _enqueue(target, run_id)
    except RedisError as error:
        log.warning("Redis is unreachable, so runs wait in the database: %s", error)


def _enqueue(target: "Queue", run_id: str) -> None:
    function, job_id = "topolens.workers.execute.execute", f"{run_id}-{new_id()}"
    target.enqueue_call(function, (run_id,), timeout=-1, result_ttl=0, failure_ttl=3600, job_id=job_id)


def worker_hosts(lane: str) -> list[str]:
    """The host of each RQ worker that serves the lane."""
    if not (url := settings.redis_url()):
        return []
    from redis import RedisError
    from rq import Worker

    try:
        return [str(worker.hostname) for worker in Worker.all(queue=queue(url, lane, False))]
    except RedisError:
        return []
