"""An RQ worker that does not fork, so that models stay loaded between runs."""

from contextlib import suppress

from redis import RedisError
from rq import Queue, SimpleWorker
from rq.job import Job
from rq.serializers import JSONSerializer

from topolens.workers.delivery import queue
from topolens.workers.execute import repeating

WORKER_TTL = 30  # seconds after which Redis forgets a silent worker, plus the 60 that RQ adds


class LaneWorker(SimpleWorker):
    def _install_signal_handlers(self) -> None:
        """Keep the lane's own: RQ's would finish an hour's run first, where ours hands it back."""

    def execute_job(self, job: Job, queue: Queue) -> None:
        execution = self.prepare_execution(job)

        def beat() -> None:  # SimpleWorker sends none during a job
            with suppress(RedisError):
                self.maintain_heartbeats(job, execution)

        with repeating(beat, WORKER_TTL / 2):
            self.perform_job(job, queue, execution)
        self.set_state("idle")


def worker_of(url: str, lane: str) -> LaneWorker:
    queues = [queue(url, lane, background) for background in (False, True)]
    return LaneWorker(
        queues, connection=queues[0].connection, serializer=JSONSerializer, worker_ttl=WORKER_TTL
    )
