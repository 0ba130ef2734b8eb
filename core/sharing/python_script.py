"""A Python script that reproduces an analysis. Names from the user's file appear in it only as literals."""

import base64
from pprint import pformat

from ..config.recipe import Recipe
from ..pipeline.study import Study
from .snapshot import pin_for_one_series, series_to_bytes

_SCRIPT_TEMPLATE = '''"""Reproduces a Hindcast analysis. Give it another file's path to apply the same recipe to that.

Run it with the Python that has Hindcast: after `python run.py`, that is the one in .venv.
"""

import sys
{imports}
from hindcast.core import {names}

recipe = Recipe.model_validate(
    {recipe}
)
{data}

print("On the training folds", score_table(study.cross_validate()).to_string(), sep="\\n")
print("On the test part", score_table(study.backtest()).to_string(), sep="\\n")
print("What comes next", outlook(study, [study.onward(study.chosen)]).forecasts.table().to_string(), sep="\\n")
'''
_LOAD_FILE_CODE = "study = load_study(sys.argv[1] if len(sys.argv) > 1 else {file}, recipe)"
_SINGLE_SERIES_COMMENT = (
    "# Only this series is included, so auto cannot learn from the others and its numbers can differ.\n"
)
_EMBEDDED_DATA_CODE = """# The data has no one file of its own, so here it is as Parquet.
data = b64decode({data!r})
study = load_study(sys.argv[1], recipe) if len(sys.argv) > 1 else Study(series_from_bytes(data, recipe), recipe)"""


def build_python_script(study: Study, recipe: Recipe, file: str = "", sample: str = "") -> str:
    """Build the script. It embeds the series if there is no `file` or `sample`, or if it has external forecasts."""
    is_embedded = bool(study.series.external_forecasts) or not (file or sample)
    if is_embedded:
        recipe = pin_for_one_series(study).model_copy(update={"reading": recipe.reading})
    fields = recipe.model_dump(mode="json", exclude_none=True)
    fields["reading"] = recipe.reading.model_dump(mode="json", exclude_defaults=True)
    fields["features"] = recipe.features and recipe.features.model_dump(mode="json", exclude_defaults=True)
    if is_embedded:
        imports = "from base64 import b64decode\n\nfrom hindcast.core.sharing.snapshot import series_from_bytes"
        data = _EMBEDDED_DATA_CODE.format(data=base64.b64encode(series_to_bytes(study)).decode())
        if len(study.panel) > 1:
            data = _SINGLE_SERIES_COMMENT + data
    else:
        imports = "\nfrom hindcast.core.samples import sample" if sample else ""
        data = _LOAD_FILE_CODE.format(file=f"sample({sample!r}).path" if sample else repr(file))
    recipe_text = pformat(fields, width=100, sort_dicts=False).replace("\n", "\n    ")
    names = f"Recipe, {'Study, ' * is_embedded}load_study, outlook, score_table"
    return _SCRIPT_TEMPLATE.format(names=names, imports=imports, recipe=recipe_text, data=data)
