from contextlib import nullcontext
from pathlib import Path
from types import SimpleNamespace

import pytest

from patchwright import PatchwrightError, files


@pytest.mark.parametrize(("refusals", "left"), [(3, "new"), (99, "old")])
def test_windows_waits_a_while_for_a_reader_to_let_go(tmp_path, monkeypatch, refusals, left):
    (path := tmp_path / "project.json").write_text("old")
    replace, waits = Path.replace, []

    def refusing(source, target):
        if len(waits) < refusals:
            raise PermissionError(13, "Access is denied")
        replace(source, target)

    monkeypatch.setattr(Path, "replace", refusing)
    monkeypatch.setattr(files, "sys", SimpleNamespace(platform="win32"))
    monkeypatch.setattr(files, "time", SimpleNamespace(sleep=waits.append))
    with pytest.raises(PatchwrightError, match="denied") if left == "old" else nullcontext():
        files.write_text(path, "new")
    assert [file.read_text() for file in tmp_path.iterdir()] == [left]
