import re

import pytest

import patchwright as pw
from makers import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_the_python_examples_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    exec("\n".join(re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text("utf-8"), re.DOTALL)), names)
    assert names["trained"].steps == 2


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https:)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize(
    "spec", [pw.SamplingSpec, pw.AugmentSpec, pw.TrainSpec, pw.CompareSpec, pw.PredictSpec, pw.ExportSpec]
)
def test_every_setting_is_documented(spec):
    text = "".join(page.read_text("utf-8") for page in PAGES)
    assert [name for name in spec.model_fields if f"`{name}`" not in text] == []
