import io
import json
import sys

import pytest

from tests.media_files import write_picture


@pytest.mark.parametrize("encoding", ["cp1252", "ascii", "utf-8"])
def test_names_are_printed_in_any_encoding(crossview, tmp_path, monkeypatch, encoding):
    def printed(*arguments):
        with monkeypatch.context() as patch:
            patch.setattr(sys, "stdout", stream := io.TextIOWrapper(io.BytesIO(), encoding, write_through=True))
            assert crossview(*arguments)[0] == 0
        return stream.buffer.getvalue().decode(encoding)

    name = "料理 café 🍅"
    shown = name.encode(encoding, "backslashreplace").decode(encoding)
    printed("takes", "add", write_picture(tmp_path / name / "ego.jpg"), "--name", name)
    assert shown in printed("takes", "list")
    assert shown in printed("backup", tmp_path / f"{name}.zip")
    assert [take["name"] for take in json.loads(printed("takes", "list", "--json"))] == [name]
