import pickle
import sys

import pytest

from hgsfi_dist.errors import InputError
from hgsfi_dist.methods.registry import BUILT_IN, find_method


@pytest.mark.parametrize("name", BUILT_IN)
def test_built_in_methods_can_be_sent_to_workers(name):
    assert pickle.loads(pickle.dumps(find_method(name))).engine_module == find_method(name).engine_module


def test_a_method_in_the_working_directory_is_named_by_its_import_path(tmp_path, monkeypatch):
    (tmp_path / "our_lab").mkdir()
    (tmp_path / "our_lab/variant.py").write_text("from hgsfi_dist.methods.miso import METHOD")
    (tmp_path / "our_lab/broken.py").write_text("import absent_library")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    assert find_method("our_lab.variant").name == "our_lab.variant"
    with pytest.raises(InputError, match=r"cannot be imported.*absent_library"):
        find_method("our_lab.broken")


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("frontie", "try frontier$"),
        ("absent.method", "unknown method"),
        ("../method.py", "import path"),
        (None, "unknown method"),
        ("json", "must define METHOD"),
    ],
)
def test_refusals(name, message):
    with pytest.raises(InputError, match=message):
        find_method(name)
