"""The long-lived commands."""

import gc
import signal
import socket
import time
import webbrowser
from contextlib import nullcontext, suppress
from threading import Thread

import click

from topolens import settings
from topolens.cli.owner import as_owner, new_link, open_database


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option("--port", default=settings.DEFAULT_PORT, type=click.IntRange(0, 65535), show_default=True)
@click.option("--no-browser", is_flag=True, help="Do not open the sign-in link.")
def serve(host: str, port: int, no_browser: bool) -> None:
    """Start the app and print a sign-in link."""
    import uvicorn

    from topolens.dashboard.app import create_app
    from topolens.workers.examples import ambiguous_words
    from topolens.workers.supervisor import supervising

    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except OSError as error:
        raise click.ClickException(
            f"Cannot listen on {host}:{port}: {error.strerror}. Try --port."
        ) from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    shown = {"0.0.0.0": "127.0.0.1", "::": "[::1]"}.get(host, f"[{host}]" if ":" in host else host)
    settings.remember_address(f"http://{shown}:{listener.getsockname()[1]}")
    with as_owner() as actor:
        link = new_link(actor)
        if settings.wants_example():
            ambiguous_words.start(actor)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), nullcontext() if settings.redis_url() else supervising():
        # No access log: addresses can hold secrets.
        config = uvicorn.Config(
            create_app(host), log_config=None, access_log=False, timeout_graceful_shutdown=3
        )
        gc.freeze()  # or each full collection would walk all that was imported, and stall every request
        click.echo(f"Topolens is running; Ctrl-C stops it. Sign in with this one-time link:\n\n  {link}\n")
        if not no_browser:
            Thread(target=webbrowser.open, args=[link], daemon=True).start()
        uvicorn.Server(config).run([listener])


@click.command()
@click.option(
    "--lane",
    "lanes",
    multiple=True,
    type=click.Choice(["instant", "short", "long"]),
    help="Take only runs of this lane; may be repeated.",
)
@click.option("--check", is_flag=True, help="Only check that an RQ worker on this host serves each lane.")
def worker(lanes: tuple[str, ...], check: bool) -> None:
    """Execute runs from RQ on TOPOLENS_REDIS_URL (without it, from the database)."""
    from topolens.workers.delivery import worker_hosts
    from topolens.workers.kind import LANES
    from topolens.workers.supervisor import supervising

    if check:
        if idle := [lane for lane in lanes or LANES if socket.gethostname() not in worker_hosts(lane)]:
            raise click.ClickException(f"No worker on this host serves: {', '.join(idle)}.")
        return
    open_database()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), supervising(lanes or LANES):
        click.echo("The worker is running; Ctrl-C stops it.")
        while True:
            time.sleep(3600)


COMMANDS = [serve, worker]
