import pytest

from tests.cli.commands import THESIS, run


@pytest.fixture(scope="session")
def first_job(tmp_path_factory):
    """The finished process, and the folder that it chose."""
    folder = tmp_path_factory.mktemp("job")
    done = run(THESIS, folder)
    assert done.returncode == 0, done.stderr
    (out,) = (folder / "results").iterdir()
    return done, out
