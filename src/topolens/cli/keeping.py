"""Move projects, and back up and restore the installation."""

from pathlib import Path

import click

from topolens.cli.owner import as_owner, open_database

_NEW = click.Path(dir_okay=False, path_type=Path)
_EXISTING = click.Path(exists=True, dir_okay=False, path_type=Path)


@click.command("export")
@click.argument("project")
@click.argument("file", type=_NEW)
def export_project(project: str, file: Path) -> None:
    """Write the project with the id PROJECT to FILE, as one bundle."""
    from topolens.models.keeping import backups, exporting

    with as_owner() as actor, backups.new_file(file) as partial, partial.open("wb") as out:
        exporting.export_project(actor, project, out)


@click.command("import")
@click.argument("file", type=_EXISTING)
@click.option("--allow-models", is_flag=True, help="Accept models and model folders that are new here.")
def import_project(file: Path, allow_models: bool) -> None:
    """Make a new project from a bundle, and print its address."""
    from topolens import settings
    from topolens.workers.keeping import importing

    with as_owner() as actor, file.open("rb") as source:
        project = importing.import_project(actor, source, allow_models)
    click.echo(f"{settings.base_url()}/projects/{project.id}")


@click.command()
@click.argument("file", type=_NEW)
def backup(file: Path) -> None:
    """Copy the whole installation to FILE. The server may keep running."""
    from topolens.models.keeping import backups

    backups.back_up(file)


@click.command()
@click.argument("file", type=_EXISTING)
def restore(file: Path) -> None:
    """Fill an empty installation from a backup."""
    from topolens.models.keeping import backups

    backups.restore(file)
    open_database()


COMMANDS = [export_project, import_project, backup, restore]
