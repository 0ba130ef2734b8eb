import pytest

from core import Recipe
from core.cli import main

SALES = "day,sales\n2024-01-01,1\n2024-01-02,3\n2024-01-03,8\n2024-01-04,4\n2024-01-06,5\n"


@pytest.fixture
def run(tmp_path, capsys):
    def run(command, *options, text=SALES):
        (tmp_path / "data.csv").write_text(text)
        code = main([command, str(tmp_path / "data.csv"), *map(str, options)])
        out, err = capsys.readouterr()
        return code, out.splitlines(), err

    return run


def test_read_writes_observed_values_only(run):
    code, lines, _ = run("read")
    assert (code, lines[0], lines[-2:]) == (0, "ds,y", ["2024-01-04,4.0", "2024-01-06,5.0"])


def test_backtest_writes_a_column_per_model_as_typed_and_scores_apart(run):
    code, lines, err = run("backtest", "--test", 2, "--model", "moving-average:2", "--model", "naive")
    assert code == 0
    assert lines == [
        "unique_id,cutoff,ds,y,moving-average:2,naive",
        "sales,2024-01-03,2024-01-04,4.0,5.5,8.0",
        "sales,2024-01-05,2024-01-06,5.0,4.0,4.0",
    ]
    assert "The baseline is naive" in err
    assert "MASE is undefined" in err


def test_options_override_a_recipe(run, tmp_path):
    (tmp_path / "recipe.json").write_text(Recipe(test="3", horizon=1, models=("mean",)).model_dump_json())
    _, lines, _ = run("backtest", "--recipe", tmp_path / "recipe.json", "--test", 1)
    assert lines[1:] == ["sales,2024-01-05,2024-01-06,5.0,4.0"]


@pytest.mark.parametrize(
    ("options", "text", "message"),
    [
        ([], "", "empty"),
        ([], "day,name\n2024-01-01,a\n2024-01-02,b\n2024-01-03,c\n", "number"),
        (["--test", 9], SALES, "has 5 values"),
        (["--test", 9], SALES, "--test"),
        (["--model", "ar:29"], SALES, "needs at least 30 values"),
        (["--horizon", "x"], SALES, "'horizon' cannot be x"),
        (["--recipe", "absent.json"], SALES, "Cannot open absent.json"),
    ],
)
def test_a_refusal_exits_2_with_its_cause_and_writes_nothing(run, options, text, message):
    code, lines, err = run("backtest", *options, text=text)
    assert (code, lines) == (2, [])
    assert message in err


def test_forecast_writes_the_coming_days_and_says_when_ranges_are_rough(run):
    code, lines, err = run("forecast", "--model", "naive", "--horizon", 2)
    rows = [line.split(",") for line in lines[1:]]
    assert (code, [row[2:4] for row in rows]) == (0, [["2024-01-07", "5.0"], ["2024-01-08", "5.0"]])
    assert all(float(row[4]) <= float(row[5]) < 5 < float(row[6]) < float(row[7]) for row in rows)
    assert "The ranges are rough" in err


@pytest.mark.parametrize(
    ("options", "model"),
    [([], "auto"), (["--holidays", "US"], "auto"), (["--lags", 1], "linear"), (["--difference", 1], "linear")],
)
def test_the_default_is_auto_unless_an_option_is_one_that_it_does_not_use(run, options, model):
    assert run("backtest", "--test", 1, *options)[1][0] == f"unique_id,cutoff,ds,y,{model}"


def test_standard_error_says_once_where_auto_refits_less_often_than_asked(run):
    text = "shop,day,y\n" + "".join(f"{shop},2024-01-{day:02},{day % 5}\n" for shop in "ab" for day in range(1, 31))
    assert run("backtest", "--by", "shop", text=text)[2].count("auto is refitted less often than asked") == 1
    assert "less often" not in run("backtest", "--by", "shop", "--refit", "never", text=text)[2]


def test_a_report_is_written_beside_the_forecasts_but_never_over_the_data(run, tmp_path):
    code, lines, _ = run("backtest", "--model", "drift", "--report", tmp_path / "report.html")
    assert (code, len(lines)) == (0, 2)
    assert "were off by 0.250" in (tmp_path / "report.html").read_text(encoding="utf-8")
    code, _, err = run("backtest", "--model", "drift", "--report", tmp_path / "data.csv")
    assert (code, (tmp_path / "data.csv").read_text()) == (2, SALES)
    assert "would overwrite" in err


def test_a_report_on_all_series_says_what_it_is_the_sum_of(run, tmp_path):
    text = "shop,day,sales\n" + "".join(
        f"{shop},2024-01-{day:02},{size}\n" for shop, size in ("a2", "b3") for day in range(1, 31)
    )
    options = [
        "--by",
        "shop",
        "--model",
        "naive",
        "--horizon",
        "4",
        "--sum-over",
        "horizon",
        "--sum-series",
        "--ignore",
        "2024-01-09",
    ]
    _, lines, _ = run("forecast", *options, "--report", tmp_path / "report.html", text=text)
    assert [line.split(",")[::3][:2] for line in lines[1:]] == [["a", "8.0"], ["b", "12.0"], ["Total", "20.0"]]
    report = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "“sales” across 2 series should total 20.0" in report
    assert "the sum of 2 series, one for each shop" in report
