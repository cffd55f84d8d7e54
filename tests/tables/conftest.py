import pytest

from hgsfi_dist.data.reading.roles import read_table
from hgsfi_dist.data.reading.settings import TableSettings


@pytest.fixture
def read(tmp_path):
    def read(content, name="pump.csv", target="flow", **settings):
        path = tmp_path / name
        if content is not None:
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(TableSettings(path=str(path), target=target, **settings))

    return read
