import io
import os

import pytest

from tests.factories import make_member
from topolens.errors import NotFoundError
from topolens.models.corpus import staging


def test_only_the_sender_reaches_a_staged_file(actor, project):
    staged = staging.stage(actor, io.BytesIO(b"mine"))
    assert staging.path_of(actor, staged).read_bytes() == b"mine"
    other = make_member(actor, project, "editor")
    for name in (staged, f"/../{actor.user.id}.{staged}"):
        with pytest.raises(NotFoundError):
            staging.path_of(other, name)


def test_old_and_surplus_files_are_swept(actor, project):
    other = make_member(actor, project, "editor")
    stale = staging.path_of(other, staging.stage(other, io.BytesIO(b"old")))
    os.utime(stale, (0, 0))
    for _number in range(staging.KEPT_FILES + 2):
        latest = staging.stage(actor, io.BytesIO(b"new"))
    assert not stale.exists()
    assert len(list(staging.path_of(actor, latest).parent.iterdir())) == staging.KEPT_FILES
