"""CSV with a row for each box."""

import csv
import io
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice

from pipelines.errors import LabError
from pipelines.labels import geometry, layout
from pipelines.labels.record import (
    FRACTIONS,
    Annotation,
    Box,
    Dataset,
    LabelFile,
    LabelledImage,
    Size,
    class_name,
    stated_size,
)
from pipelines.settings import quote
from pipelines.uploads.notes import Notes

NAME = "CSV"
# What each column may be called, in lower case and without punctuation. The first that is there counts.
_HEADINGS = {
    "file": "file filename imagename imagefile image imagepath filepath path imageid",
    "name": "label classname labelname categoryname class category name classid categoryid",
    "class_id": "classid categoryid",
    "score": "score confidence conf",
    "split": "split subset",
    "x1": "x1 xmin minx xtl left bboxx x",
    "y1": "y1 ymin miny ytl top bboxy y",
    "x2": "x2 xmax maxx xbr right",
    "y2": "y2 ymax maxy ybr bottom",
    "box_width": "bboxwidth bboxw boxwidth w width",
    "box_height": "bboxheight bboxh boxheight h height",
    "width": "imagewidth imgwidth width",
    "height": "imageheight imgheight height",
}
_FORMULA = re.compile(r"'*(\s*[=+\-@]|[\t\r])")  # a spreadsheet would run a cell that starts so
_TOTALS = ("total", "totals", "sum", "grand total", "average", "mean")
_GROUPED_BY_COMMA, _GROUPED_BY_EITHER = re.compile(r"[1-9]\d{0,2},\d{3}"), re.compile(r"[1-9]\d{0,2}[,.]\d{3}")
_TITLE_LINES = 20  # that may stand above the header


def read(text: str, notes: Notes) -> LabelFile:
    annotations: dict[tuple[str, str | None], list[Annotation]] = defaultdict(list)
    sizes: dict[tuple[str, str | None], Size | None] = {}
    for row in _rows(text):
        key = _unguarded(row.text("file")), layout.split_of_name(row.text("split"))
        if key[0].lower() in _TOTALS and not row.text("name"):
            notes.say(f"Line {row.line:,} was taken for a row of totals, and left out.")
            continue
        if key not in sizes:
            sizes[key] = stated_size(row.number("width"), row.number("height"))
        if annotation := _annotation(row):
            annotations[key].append(annotation)
    images = [LabelledImage(file, size, annotations[file, split], split=split) for (file, split), size in sizes.items()]
    if 0 < max((max(each.box) for image in images for each in image.annotations), default=0) <= 1.01:
        notes.say("The table's corners are all at most 1, so they were read as fractions of the picture.")
        images = [_in_fractions(image) for image in images]
    return LabelFile(NAME, images)


class _Row:
    def __init__(self, cells: list[str], columns: Mapping[str, int], line: int, has_decimal_commas: bool) -> None:
        self._cells, self._columns, self.line = cells, columns, line
        self._grouped = _GROUPED_BY_EITHER if has_decimal_commas else _GROUPED_BY_COMMA

    def has(self, column: str) -> bool:
        return column in self._columns

    def text(self, column: str) -> str:
        index = self._columns.get(column, len(self._cells))
        return self._cells[index].strip() if index < len(self._cells) else ""

    def number(self, column: str) -> float | None:
        if not (text := self.text(column)) or text.lower() in ("na", "n/a", "nan", "null", "none", "-"):
            return None
        if self._grouped.fullmatch(text):
            raise LabError(f"Line {self.line:,}: the mark in {quote(text)} could mark decimals or thousands.")
        try:
            return float(text.replace(",", "."))
        except ValueError as error:
            raise LabError(f"Line {self.line:,}: {quote(text)} should be a plain number.") from error


def _rows(text: str) -> Iterator[_Row]:
    lines = io.StringIO(text, newline="")
    for start, header in enumerate(islice(lines, _TITLE_LINES), 1):
        for delimiter in ",;\t|":
            try:
                headings = next(csv.reader([header], delimiter=delimiter, skipinitialspace=True), [])
                if not (columns := _columns(headings)):
                    continue
                has_decimal_commas = delimiter != "," and bool(re.search(r"\d,\d", text))
                table = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
                for cells in table:
                    line = start + table.line_num
                    if any(cell.strip() for cell in cells[len(headings) :]):
                        raise LabError(f"Line {line:,} has more cells than the header.")
                    if "".join(cells).strip() and cells != headings and cells[0][:1] != "#":
                        yield _Row(cells, columns, line, has_decimal_commas)
            except csv.Error as error:
                raise LabError("It has a quotation mark that is never closed.") from error
            return
    raise LabError("Its header does not name a box's columns, such as filename, class, xmin, ymin, xmax, ymax.")


def _columns(headings: list[str]) -> dict[str, int] | None:
    plain = [re.sub(r"[^a-z0-9]", "", heading.lower()) for heading in headings]
    columns = {
        column: plain.index(found)
        for column, names in _HEADINGS.items()
        if (found := next((name for name in names.split() if name in plain), None))
    }
    if {"file", "x1", "y1", "x2", "y2"} <= columns.keys():
        return columns
    if {"file", "x1", "y1", "box_width", "box_height"} <= columns.keys():
        taken = columns["box_width"], columns["box_height"]
        return {name: index for name, index in columns.items() if name not in ("width", "height") or index not in taken}
    return None


def _annotation(row: _Row) -> Annotation | None:
    """None for a row that only names a picture."""
    as_corners = row.has("x2") and row.has("y2")
    columns = ("x1", "y1", "x2", "y2") if as_corners else ("x1", "y1", "box_width", "box_height")
    values = [value for column in columns if (value := row.number(column)) is not None]
    if not row.text("file") or len(values) not in (0, 4):
        raise LabError(f"Line {row.line:,} lacks its picture's name or one of its box's four numbers.")
    if not values:
        return None
    x, y, third, fourth = values
    box: Box = (x, y, third, fourth) if as_corners else (x, y, x + third, y + fourth)
    class_id = int(row.text("class_id")) if re.fullmatch(r"[0-9]{1,9}", row.text("class_id")) else None
    return Annotation(class_name(_unguarded(row.text("name"))), box, class_id, row.number("score"))


def _in_fractions(image: LabelledImage) -> LabelledImage:
    fractions = LabelledImage(image.file, FRACTIONS, image.annotations, split=image.split)
    return geometry.scaled(fractions, image.size or FRACTIONS)


def write(dataset: Dataset) -> str:
    rows = (
        [image.file, each.name, each.score, *(round(value, 2) for value in each.box), *(image.size or ("", ""))]
        for image in dataset.images
        for each in image.objects
    )
    return spreadsheet(["file", "label", "score", "x1", "y1", "x2", "y2", "width", "height"], rows)


def spreadsheet(headings: Sequence[object], rows: Iterable[Sequence[object]]) -> str:
    """CSV in which text stays text. It starts with a byte-order mark, without which Excel garbles names."""
    csv.writer(text := io.StringIO()).writerows(map(_written, row) for row in chain([headings], rows))
    return "\ufeff" + text.getvalue()


def _written(cell: object) -> object:
    if isinstance(cell, str):
        return f"'{cell}" if _FORMULA.match(cell) else cell
    return round(cell, 4) if isinstance(cell, float) else cell


def _unguarded(cell: str) -> str:
    return cell[1:] if cell[:1] == "'" and _FORMULA.match(cell) else cell
