"""One writer to a folder on a file system without locks, and files that a reader holds open."""

import errno
import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from hgsfi_dist.errors import InputError
from hgsfi_dist.loading import load_results
from hgsfi_dist.store import claim, files
from hgsfi_dist.store.folder import claimed
from tests.batch.support import cell, started, store_here, without_flock

# Holds the folder as another node would. Given a line, it tries each kind of change.
WRITER = """
import socket, sys
from pathlib import Path
from hgsfi_dist.errors import InputError
from hgsfi_dist.store import claim, files
from hgsfi_dist.store.folder import claimed, disk_errors_explained

def overwrite(folder, name):
    with files.replacing(folder, name) as file:
        file.write(b"late")

socket.gethostname, claim.PULSE_SECONDS = lambda: "node7", 0.05
with claimed(folder := Path(sys.argv[1])):
    print(flush=True)
    input()
    for change in (overwrite, files.remove, files.set_aside):
        try:
            with disk_errors_explained(folder):
                change(folder, "batch.json")
        except InputError as error:
            print(error)
"""


@pytest.fixture
def out(tmp_path, monkeypatch):
    monkeypatch.setattr(claim, "PULSE_SECONDS", 0.05)
    monkeypatch.setattr(claim, "SILENCE_SECONDS", 0.5)
    store_here(tmp_path / "out", cell(1))
    return tmp_path / "out"


@pytest.fixture(params=[errno.ENOSYS, None], ids=["no locks", "locks within each node"])
def other_node(request, out, tmp_path, monkeypatch):
    def refuse(*arguments, **options):
        raise OSError(request.param, os.strerror(request.param))

    if request.param:
        monkeypatch.setattr(claim, "lock_descriptor", refuse)
    environment = os.environ | without_flock(tmp_path)
    with started([sys.executable, "-c", WRITER, out], env=environment, stdin=subprocess.PIPE) as writer:
        assert writer.stdout.readline() == "\n"
        yield writer


def desks(out):
    return list(out.glob(".writer-*"))


def test_a_live_writer_on_another_node_is_respected(out, other_node, monkeypatch):
    monkeypatch.setattr(claim, "SILENCE_SECONDS", 60)
    before = desks(out)
    with pytest.raises(InputError, match="another batch is writing"), claimed(out):
        pass
    assert desks(out) == before


def test_a_dead_writer_on_another_node_is_succeeded(out, other_node):
    other_node.kill()
    other_node.wait()
    notices = []
    with claimed(out, notices.append):
        pass
    assert notices == [f"A batch on node7 left {out} locked. This one takes over after 0.5 s of silence."]
    assert store_here(out, cell(2)) == [(0, 1)]
    assert not desks(out)


def test_a_writer_that_only_stood_still_changes_nothing_when_it_wakes(out, other_node):
    other_node.suspend()
    store_here(out, cell(2))
    manifest = (out / "batch.json").read_bytes()
    other_node.resume()
    refusals = other_node.communicate("\n", timeout=60)[0].splitlines()
    assert ["taken over by another batch" in line for line in refusals] == [True] * 3
    assert (out / "batch.json").read_bytes() == manifest
    assert len(load_results(out).runs) == 2


def test_of_two_that_come_at_once_without_locks_at_most_one_enters(out, monkeypatch):
    def second_slips_in(folder):
        monkeypatch.setattr(claim, "_desks_at", desks)
        (folder / ".writer-0@node7").mkdir()
        return []

    monkeypatch.setattr(claim, "_desks_at", second_slips_in)
    with pytest.raises(InputError, match="another batch is writing"), claimed(out):
        pass
    assert [desk.name for desk in desks(out)] == [".writer-0@node7"]


def test_where_locks_work_a_dead_writer_on_this_host_costs_no_wait(out):
    (out / f".writer-0@{socket.gethostname()}").mkdir()
    with claimed(out, pytest.fail):
        assert len(desks(out)) == 1


def test_a_reader_on_windows_is_waited_for_but_not_for_ever(out, monkeypatch):
    replace, refusals = Path.replace, [3]

    def as_on_windows(source, target):
        if refusals[0]:
            refusals[0] -= 1
            error = PermissionError(errno.EACCES, "Access is denied")
            error.winerror = 5
            raise error
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", as_on_windows)
    assert store_here(out, cell(2)) == [(0, 1)]
    assert refusals == [0]

    refusals[0] = -1
    monkeypatch.setattr(files, "_READER_SECONDS", 0.1)
    with pytest.raises(InputError, match="another program keeps one of its files open"):
        store_here(out, cell(3))
    assert len(load_results(out).runs) == 2
