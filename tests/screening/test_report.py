from html.parser import HTMLParser

import numpy as np
import polars as pl
import pytest

import bayesift as bs
from tests.accounts import checked_accounts


class Page(HTMLParser):
    """Each tag, and the rows of cells under each heading."""

    def __init__(self, path):
        super().__init__()
        self.tags, self.rows, self.text = [], {}, ""
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))
        if tag == "tr":
            next(reversed(self.rows.values())).append([])

    def handle_data(self, data):
        self.text += data
        if data.strip() and self.lasttag in ("h2", "h3"):
            self.rows[data] = []
        elif data.strip() and self.lasttag in ("th", "td", "b"):
            next(reversed(self.rows.values()))[-1].append(data)


def numbers(cells):
    return [float(cell.replace(",", "")) for cell in cells]


def test_the_report_agrees_with_the_figures(accounts, tmp_path):
    fine = {"bins": [f"<= {limit}" for limit in range(2, 122, 2)]}
    trained = bs.Screener.train(accounts, spec={"features": {"followers": fine, "client": {}}})
    decided, new = trained.with_decision(base_rate=0.1, threshold=0.3), checked_accounts(2000, 1)
    figures = decided.evaluate(new, report=tmp_path / "report.html")
    page, caught = Page(tmp_path / "report.html"), round(figures.recall * figures.fakes)
    missed, false_alarms = figures.fakes - caught, figures.flagged - caught

    _, fakes, reals = page.rows["Confusion matrix"]
    assert numbers(fakes[1::2]) == [caught, missed]
    assert numbers(reals[1::2]) == [false_alarms, 2000 - figures.fakes - false_alarms]
    (in_use,) = (row for row in page.rows["Thresholds"] if row[0] == "0.3 (in use)")
    assert numbers(in_use[1:4]) == [figures.flagged, false_alarms, missed]

    curves = [attributes["points"] for tag, attributes in page.tags if tag == "polyline"]
    roc, recall_precision, _ = (
        (np.array([point.split(",") for point in curve.split()], float) - [46, 270]) / [260, -260]
        for curve in curves
    )
    assert np.trapezoid(roc[:, 1], roc[:, 0]) == pytest.approx(figures.roc_auc, abs=0.005)
    area = -np.trapezoid(recall_precision[:, 1], recall_precision[:, 0])
    assert area == pytest.approx(figures.average_precision, abs=0.005)

    bands = np.array([numbers(row[1:]) for row in page.rows["followers"][1:]])
    assert 5 <= len(bands) <= 12
    assert bands[:, :2].sum(axis=0).tolist() == [2000 - figures.fakes, figures.fakes]
    web = new.filter(client="web")
    (shown,) = (row for row in page.rows["client"] if row[0] == "= web")
    assert numbers(shown[1:3]) == [len(web) - web["fake"].sum(), web["fake"].sum()]
    assert float(shown[3]) > 0


def test_the_report_stands_alone_and_keeps_text_as_text(accounts, tmp_path):
    markup = "</table><script>alert(1)</script>{{ 7 }}"
    odd = accounts.select("fake", "ratio", pl.col("client").replace("web", markup).alias(markup))
    odd.write_csv(path := tmp_path / "<img src=x>.csv")
    with pytest.warns(bs.BayesiftWarning, match="the training data"):
        bs.Screener.train(odd).evaluate(path, report=tmp_path / "report.html")
    page = Page(tmp_path / "report.html")
    assert f"= {markup}" in [row[0] for row in page.rows[markup]]
    assert "this is the training data" in page.text
    for tag, attributes in page.tags:
        assert tag not in ("script", "img", "link")
        assert not {"src", "href"} & attributes.keys()
