import pytest

import patchwright as pw
from learners import QUICK_OPTIONS
from makers import cli, cli_json


def test_comparing_showing_again_and_adopting(site, tmp_path):
    variants = "--vary", "p-mosaic=0.1, 0.9", "--variant", "plain: --strategy = grid, doubt=off"
    found = cli_json("compare", site.folder, *variants, "--seeds", 1, "--steps", 2, "--k", 3, *QUICK_OPTIONS)
    changes = [{"p_mosaic": 0.1}, {"p_mosaic": 0.9}, {"strategy": "grid", "doubt": False}]
    assert [row["changes"] for row in found["variants"]] == changes and found["variants"][2]["name"] == "plain"
    assert found["finished"] and found["steps"] == 2 and pw.Project(site.folder).settings == site.settings

    again = cli("compare", site.folder, "--resume", "latest", "--adopt", "--report", tmp_path / "r.html")
    assert found["verdict"] in again.stdout and "Training on" not in again.stderr
    assert "mosaic probability 0.9" in (tmp_path / "r.html").read_text("utf-8")
    winner = next(row["changes"] for row in found["variants"] if row["name"] == found["winner"])
    assert pw.Project(site.folder).settings == site.settings.overridden(
        winner | {"k": 3, "batch_size": 4, "pretrained": False}
    )
    assert [one["winner"] for one in cli_json("compare", site.folder, "--list")["comparisons"]] == [found["winner"]]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("--vary", "strategy"), "Write it as strategy=grid,object"),
        (("--hiding", "clumps"), "needs a share"),
        (("--resume", "latest", "--steps", "9"), "own variants and settings"),
        (("--report", "labels.gpkg"), "end in .html"),
    ],
)
def test_slips_get_one_message(site, arguments, message):
    done = cli("compare", site.folder, *arguments)
    assert done.returncode == 1 and message in done.stderr and "Traceback" not in done.stderr
