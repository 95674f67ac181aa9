"""Replicate the papers' case studies."""

from typing import Any

import click

from topolens import settings
from topolens.analysis.model_names import DEFAULT_CAUSAL, DEFAULT_ENCODER
from topolens.cli.owner import as_owner
from topolens.cli.runs import wait_with_bar
from topolens.cli.tuning import FILE


@click.command()
@click.option("--streusle", type=FILE, help="STREUSLE 4.2's training split.  [default: fetch it]")
@click.option("--dev", type=FILE, help="Its dev split, to validate the fine-tuning on.")
@click.option("--treebank", type=FILE, help="A corpus with upos, for pre-trained BERT.  [default: STREUSLE]")
@click.option("--epochs", type=int, help="[default: 7, as in the paper]")
@click.option("--tuned", metavar="MODEL", help="A BERT already fine-tuned on the roles; nothing is trained.")
@click.option("--encoder", metavar="MODEL", help=f"One with 12 layers.  [default: {DEFAULT_ENCODER}]")
@click.option("--causal", metavar="MODEL", help=f"For ELIA's claim.  [default: {DEFAULT_CAUSAL}]")
@click.option(
    "--project", metavar="ID", help="Go on in this project, reusing its runs.  [default: a new one]"
)
def replicate(project: str | None, **given: Any) -> None:
    """Test the claims of the Explainable Mapper and ELIA papers, and put the verdicts on a board."""
    from topolens.i18n import _
    from topolens.models.boards.boards import url_of
    from topolens.models.team import projects
    from topolens.workers.kind import describe
    from topolens.workers.replication import findings, replicating
    from topolens.workers.replication.study import Bench

    if given["tuned"] and (given["dev"] or given["epochs"]):
        raise click.UsageError("--dev and --epochs are for training, which --tuned skips.")
    materials = replicating.Materials(**{name: value for name, value in given.items() if value is not None})
    credit = _(
        "The case studies of Explainable Mapper and ELIA. STREUSLE 4.2 was annotated by Nathan Schneider and "
        "colleagues, and is licensed CC BY-SA 4.0."
    )
    with as_owner() as actor:
        project = project or projects.create(actor, _("Replication"), credit).id
        projects.require(actor, project, "editor")
        actor.session.commit()
        click.echo(f"If this is interrupted, add --project {project} to go on.", err=True)
        bench = Bench(actor, project, lambda asked: wait_with_bar(asked, describe(asked[0])))
        found = replicating.replicate(bench, materials)
        url = settings.base_url() + url_of(findings.publish(actor, project, found))
    for number, finding in enumerate(found, 1):
        click.echo(f"{number}. {finding.main.outcome.claim}\n\n{findings.text_of(finding)}\n")
    click.echo(f"The board is at {url}, while `topolens serve` is running.")


COMMANDS = [replicate]
