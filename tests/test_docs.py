import re

import pandas as pd
import pytest

from tests.support import ROOT

PAGES = [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]


def test_the_library_examples_run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    sales = pd.read_csv(ROOT / "data/footfall.csv").rename(columns={"Visitors": "Sales"})
    sales.to_csv("sales.csv", index=False)
    pd.concat([sales.assign(store="North"), sales.assign(store="South")]).to_csv("shops.csv", index=False)
    names = {}
    for code in re.findall(r"```python\n(.*?)```", (ROOT / "docs/command-line.md").read_text("utf-8"), re.DOTALL):
        exec(code.replace("hindcast.core", "core"), names)
    assert (len(names["past"]), len(names["coming"])) == (28, 7)
    assert "beats the seasonal naive baseline" in capsys.readouterr().out


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_between_pages_lead_somewhere(page):
    links = re.findall(r"\]\((?!http)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []
