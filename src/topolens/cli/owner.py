"""Commands act as the owner: whoever can reach the database needs no sign-in."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from topolens.models.team.actor import Actor

project_option = click.option(
    "--project", metavar="ID", help="Where to store the result. [default: My analyses]"
)


def open_database() -> None:
    from sqlalchemy.exc import ArgumentError, DatabaseError

    from topolens.logs import configure_logs
    from topolens.migrations.upgrade import upgrade

    configure_logs()
    try:
        upgrade()
    except (ArgumentError, DatabaseError) as error:
        cause = getattr(error, "orig", error)
        raise click.ClickException(
            f"The database cannot be opened (see TOPOLENS_DATABASE_URL): {cause}"
        ) from error


@contextmanager
def as_owner() -> Iterator["Actor"]:
    from topolens.models.database import transaction
    from topolens.models.team.accounts import owner
    from topolens.models.team.actor import Actor

    open_database()
    with transaction() as session:
        user = owner(session)
        session.commit()
        yield Actor(session, user)


def chosen_project(actor: "Actor", project_id: str | None) -> str:
    from topolens.models.team import projects

    return project_id or projects.personal(actor).id


def new_link(actor: "Actor") -> str:
    from topolens import settings
    from topolens.models.team import accounts

    return f"{settings.base_url()}/sign-in/{accounts.issue(actor.session, actor.user.id, 'link')}"


@click.command("sign-in-link")
def sign_in_link() -> None:
    """Print a new one-time link that signs the owner in."""
    with as_owner() as actor:
        link = new_link(actor)
    click.echo(link)


@click.command()
@click.option("--name", default="command line", help="What the token is for.")
def token(name: str) -> None:
    """Print a new API token for the owner."""
    from topolens.models.team import accounts

    with as_owner() as actor:
        secret = accounts.issue(actor.session, actor.user.id, "token", name)
    click.echo(secret)


COMMANDS = [sign_in_link, token]
