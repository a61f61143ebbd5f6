import os

import pytest

from model_zoo.runtime.atomic_files import replacing


@pytest.mark.parametrize("disposable", [False, True])
def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path, disposable):
    path = tmp_path / "new" / "file"
    with replacing(path, disposable) as draft:
        draft.write_text("old")
    with pytest.raises(KeyboardInterrupt), replacing(path, disposable) as draft:
        draft.write_text("half")
        raise KeyboardInterrupt
    assert [each.read_text() for each in path.parent.iterdir()] == ["old"]


@pytest.mark.skipif(os.name == "nt", reason="Windows syncs no folder")
@pytest.mark.parametrize(("disposable", "in_place_at_each_sync"), [(False, [False, True]), (True, [])])
def test_only_a_lasting_file_is_synced_before_and_after_it_moves(
    tmp_path, monkeypatch, disposable, in_place_at_each_sync
):
    path, seen = tmp_path / "file", []
    monkeypatch.setattr(os, "fsync", lambda _: seen.append(path.exists()))
    with replacing(path, disposable) as draft:
        draft.write_text("whole")
    assert seen == in_place_at_each_sync


def test_writers_of_one_disposable_file_do_not_mix(tmp_path):
    path = tmp_path / "file"
    with replacing(path, disposable=True) as slow:
        slow.write_text("slow")
        with replacing(path, disposable=True) as quick:
            quick.write_text("quick")
        assert path.read_text() == "quick"
    assert path.read_text() == "slow"
