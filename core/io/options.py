"""Reader options. An option left at its default is inferred from the file."""

from typing import Annotated, Literal

from pydantic import Field

from ..utils.types import FrozenModel

EACH_COLUMN = "*"
Name = Annotated[str, Field(max_length=1000)]
ShortText = Annotated[str, Field(max_length=40)]
DateOrder = Literal["dmy", "mdy", "ymd"]
DecimalMark = Literal["point", "comma"]
AggregationPeriod = Literal["hour", "day", "week", "month", "quarter", "year"]
Separator = Literal["comma", "semicolon", "tab", "pipe", "space", "none"]


class Reading(FrozenModel):
    time: tuple[Name, ...] = Field((), max_length=6, description="the time column; several if the time is split")
    target: Name | None = Field(None, description="the column to forecast, by name or by position from 1")
    where: tuple[tuple[Name, Name], ...] = Field((), max_length=20, description="keep rows whose column has this value")
    by: tuple[Name, ...] = Field((), max_length=20, description="read every series by this key; * for each column")
    repeats: Literal["sum", "mean", "last"] | None = Field(None, description="how to combine rows with the same time")
    missing: tuple[ShortText, ...] = Field((), max_length=20, description="a value that means missing, such as -999")
    keep: tuple[ShortText, ...] = Field(
        (),
        max_length=20,
        description="a value that looks like a missing code, or a status that looks invalid, but is real",
    )
    consecutive: bool = Field(False, description="treat rows as consecutive steps, ignoring absent ones")
    period: AggregationPeriod | None = Field(
        None, description="total the rows of each hour, day, week, month, quarter or year"
    )
    keep_partial: bool = Field(False, description="keep an incomplete first or last period")
    drop_partial: bool = Field(False, description="leave out the file's last period, which is incomplete")
    trailing_zeros: Literal["drop", "keep"] | None = Field(
        None, description="drop: zeros at the end of the file stand for periods still to come; keep: they are real"
    )
    start: ShortText | None = Field(None, description="the first time to keep, such as 2020-01-31")
    end: ShortText | None = Field(None, description="the last time to keep; 2020-12 keeps all of December")
    date_order: DateOrder | None = Field(None, description="the order of day, month and year in dates")
    decimal: DecimalMark | None = Field(None, description="the decimal mark")
    grain: Literal["year", "quarter", "month"] | None = Field(
        None, description="the rows to keep where one column mixes years, quarters and months"
    )
    spacing: Literal["full", "usual", "irregular"] | None = Field(
        None, description="full: no closed days or hours; usual: drop rows off the usual rhythm; irregular: no calendar"
    )
    absent: Literal["zero", "unknown"] | None = Field(
        None, description="what a step with no row is (default: zero for transactions and small counts)"
    )
    one_unit: bool = Field(False, description="take all values to be in one unit, whatever a column beside them says")
    spellings: Literal["merge", "keep"] | None = Field(
        None, description="merge: keys that differ only in case or spacing are one series; keep: they are several"
    )
    year: int | None = Field(None, ge=1800, le=2200, description="the year of the earliest date, where dates have none")
    undated: bool = Field(False, description="ignore any dates and number the rows")
    sheet: Name | None = Field(None, description="the sheet, by name or by position from 1; A/B joins several")
    encoding: ShortText | None = Field(None, description="the text encoding, such as shift_jis")
    separator: Separator | None = Field(None, description="what separates the cells")
    header_row: int | None = Field(None, ge=0, le=10_000, description="the row that names the columns; 0 for none")
    table: int | None = Field(None, ge=1, le=1000, description="which of several stacked tables to read, from 1")
    rules: int = Field(3, ge=2, le=3, description="2 to infer unset options as recipes of versions 1 and 2 did")

    def for_table(self) -> Reading:
        """Return only the options that `load_table` uses, so that a table stays cached while the others change."""
        return Reading(
            sheet=self.sheet,
            encoding=self.encoding,
            separator=self.separator,
            header_row=self.header_row,
            table=self.table,
            rules=self.rules,
        )
