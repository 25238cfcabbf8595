import os

import pytest

from fewterms.atomic import replacing


def test_a_read_only_file_is_kept(tmp_path, monkeypatch):
    path = tmp_path / "published.json"
    path.write_text("old")
    path.chmod(0o444)
    if os.access(path, os.W_OK):  # an administrator may write anything
        monkeypatch.setattr(os, "access", lambda *_: False)
    with pytest.raises(PermissionError, match=r"published\.json"), replacing(path) as temporary:
        temporary.write_text("new")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]
