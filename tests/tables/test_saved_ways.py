"""One table, saved in many ways, reads the same."""

import io
import zipfile
from xml.sax.saxutils import escape

import numpy as np
import pandas as pd
import pytest

from fewterms import read_table
from fewterms.tables import open_table

CLEAN = "kind,T °C,mass\nsteel,1.25,1234.5\nwood,-0.375,20\nsteel,4,31000.125\nwood,5.5,0.5\nsteel,6.125,7\n"
EXPECTED = pd.DataFrame(
    {
        "kind": pd.Categorical(["steel", "wood", "steel", "wood", "steel"]),
        "T °C": [1.25, -0.375, 4, 5.5, 6.125],
        "mass": [1234.5, 20, 31000.125, 0.5, 7],
    }
)
HEADER, BODY = CLEAN.split("\n", 1)
GERMAN = CLEAN.replace(",", ";").replace(".", ",")


def each_cell(change, text=CLEAN, separator=","):
    return "".join(separator.join(map(change, line.split(","))) + "\n" for line in text.splitlines())


WAYS = {
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "aligned with spaces": each_cell(lambda cell: (f'"{cell}"' if " " in cell else cell).rjust(12), separator=""),
    "markdown": "| kind | T °C | mass |\n|---|---:|---|\n"
    + "".join(f"| {r.replace(',', ' | ')} |\n" for r in BODY.split()),
    "decimal commas": GERMAN,
    "decimal commas and tabs": GERMAN.replace(";", "\t"),
    "quoted decimal commas": each_cell(lambda cell: f'"{cell.replace(".", ",")}"'),
    "thousands commas": CLEAN.replace("1234.5", '"1,234.5"').replace("31000.125", '"31,000.125"'),
    "thousands points": GERMAN.replace("1234,5", "1.234,5").replace("31000", "31.000"),
    "thousands spaces": GERMAN.replace("1234,5", "1\u202f234,5").replace("31000", "31\xa0000"),
    "typographic minus": CLEAN.replace("-", "\u2212"),
    "exponents": CLEAN.replace("1234.5", "1.2345E+03").replace("20", "2.0D+01"),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "spaces round cells": each_cell(lambda cell: f" {cell} "),
    "spaces round quoted cells": each_cell(lambda cell: f' "{cell}" '),
    "title": f"Trial 7, second run; 2024\n\n{CLEAN}",
    "padded title": f"Trial 7,,\n,,\n{CLEAN}",
    "settings": "".join(f"Gain {index}:,{index}.5\n" for index in range(20)) + CLEAN,
    "separator line": f"sep=;\n{GERMAN}",
    "units": f"{HEADER}\n,°C,kg\n{BODY}",
    "unknown units": f"{HEADER}\nmaterial,warmth,stone\n{BODY}",
    "title, groups and units": f"Trial\nSample,Measured,Measured\n{HEADER}\n-,[°C],[kg]\n\n{BODY}",
    "merged name": f"kind,Measured,\n,T °C,mass\n{BODY}",
    "empty rows": CLEAN.replace("wood,5.5", "\n,,\n  \nwood,5.5") + ",,\n\n",
    "empty columns": "".join(f",{line.replace(',', ',,')},\n" for line in CLEAN.splitlines()),
    "totals and notes": f"{CLEAN}Total,16.5,32262.125\nMean,3.3,6452.425\n\nSource: the lab,,\n",
    "totals with no label": f"{CLEAN},16.5,32262.125\n",
    "statistics": f"{CLEAN}\nAverage,3.3,6452\nStd. deviation,1.7,9000\nMaximum (all),5.5,3\nCV %,51,140\n",
    "means with no label": f"{CLEAN},3.3,6452.425\n",
    "code fence": f"```csv\n{CLEAN}```\n",
    "level in another case": CLEAN.replace("steel,4", "Steel,4"),
}


@pytest.mark.parametrize("text", WAYS.values(), ids=WAYS)
def test_a_file_saved_another_way_reads_as_the_clean_one(text):
    pd.testing.assert_frame_equal(read_table(io.BytesIO(text.encode())), EXPECTED, check_exact=True)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
@pytest.mark.parametrize("name", ["T °C", "µ", "Größe", "±", "€/m²"])
def test_encodings_keep_the_names(encoding, name):
    assert list(read_table(io.BytesIO(f"{name},y\n1.5,2\n".encode(encoding)))) == [name, "y"]


@pytest.mark.parametrize("name", ["Δp", "温度", "масса"])
def test_short_utf8_is_not_taken_for_cp1252(name):
    assert list(read_table(io.BytesIO(f"x,{name}\n1.5,2\n3,4\n".encode()))) == ["x", name]


@pytest.mark.parametrize(("name", "encoding"), [("масса", "cp1251"), ("温度", "shift_jis"), ("mass", "utf-16-le")])
def test_another_encoding_can_be_named(name, encoding):
    assert list(read_table(io.BytesIO(f"x,{name}\n1,2\n".encode(encoding)), encoding=encoding)) == ["x", name]


def xlsx(merged="A1:A1", **sheets):
    """A workbook written by hand from the format's specification, with each table starting in B2."""
    main, office = (
        "http://schemas.openxmlformats.org/spreadsheetml/2006/main",
        "http://schemas.openxmlformats.org/officeDocument/2006/relationships",
    )

    def cell(row, column, value):
        place = f'r="{"BCDEF"[column]}{row}"'
        if isinstance(value, str):
            return f'<c {place} t="inlineStr"><is><t>{escape(value)}</t></is></c>'
        return f"<c {place}><v>{value!r}</v></c>"

    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as book:
        listed = "".join(f'<sheet name="{name}" sheetId="{n}" r:id="s{n}"/>' for n, name in enumerate(sheets, 1))
        links = "".join(
            f'<Relationship Id="s{n}" Type="{office}/worksheet" Target="worksheets/sheet{n}.xml"/>'
            for n in range(1, len(sheets) + 1)
        )
        root = f'<Relationship Id="b" Type="{office}/officeDocument" Target="xl/workbook.xml"/>'
        book.writestr("_rels/.rels", f"<Relationships>{root}</Relationships>")
        book.writestr(
            "xl/workbook.xml", f'<workbook xmlns="{main}" xmlns:r="{office}"><sheets>{listed}</sheets></workbook>'
        )
        book.writestr("xl/_rels/workbook.xml.rels", f"<Relationships>{links}</Relationships>")
        merge = f'<mergeCells><mergeCell ref="{merged}"/></mergeCells>'
        for n, rows in enumerate(sheets.values(), 1):
            body = "".join(
                f'<row r="{r}">{"".join(cell(r, c, v) for c, v in enumerate(row))}</row>'
                for r, row in enumerate(rows, 2)
            )
            book.writestr(
                f"xl/worksheets/sheet{n}.xml",
                f'<worksheet xmlns="{main}"><sheetData>{body}</sheetData>{merge}</worksheet>',
            )
    return io.BytesIO(file.getvalue())


ROWS = [list(EXPECTED), *EXPECTED.astype(object).to_numpy().tolist()]


def test_a_workbook_gives_its_first_sheet_with_numbers_and_names_the_others():
    frame = read_table(xlsx(Notes=[["Read me"]], Data=[["Trial 7"], *ROWS], Empty=[]))
    pd.testing.assert_frame_equal(frame, EXPECTED, check_exact=True)
    assert "'Data' of Notes, Data;" in frame.attrs["remarks"][0]


@pytest.mark.parametrize("sheet", ["Second", "second", 2, "2"])
def test_a_sheet_is_chosen_by_name_or_number(sheet):
    table = open_table(xlsx(First=[["a"], [1]], Second=ROWS), sheet=sheet)
    assert table.names == list(EXPECTED)
    assert table.rows.tolist() == [3, 4, 5, 6, 7]


def test_a_wrong_sheet_gets_the_list():
    with pytest.raises(ValueError, match=r"no sheet 'Third'.*'First', 'Second'"):
        read_table(xlsx(First=ROWS, Second=ROWS), sheet="Third")


def test_a_stored_number_never_reads_two_ways():
    frame = read_table(xlsx(Data=[["x", "y"], [1.234, 0.1 + 0.2], [2.345, "2.5"]]), decimal=None)
    assert frame.to_dict("list") == {"x": [1.234, 2.345], "y": [0.1 + 0.2, 2.5]}


def test_a_cell_merged_over_rows_holds_for_each():
    frame = read_table(xlsx("B3:B5", Data=[["T", "y"], [20, 1], ["", 2], ["", 3], [30, 4]]))
    assert frame["T"].tolist() == [20, 20, 20, 30]


def test_ods():
    def cell(value):
        kind = (
            'office:value-type="string"'
            if isinstance(value, str)
            else f'office:value-type="float" office:value="{value}"'
        )
        return f"<table:table-cell {kind}><text:p>{value}</text:p></table:table-cell>"

    rows = "".join(f"<table:table-row>{''.join(map(cell, row))}</table:table-row>" for row in ROWS)
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        book.writestr(
            "content.xml", f'<office:spreadsheet><table:table table:name="A">{rows}</table:table></office:spreadsheet>'
        )
    pd.testing.assert_frame_equal(read_table(io.BytesIO(file.getvalue())), EXPECTED, check_exact=True)


def test_parquet_keeps_types_and_a_named_index(tmp_path):
    pytest.importorskip("pyarrow")
    saved = EXPECTED.assign(origin=pd.Categorical(["1", "2", "1", "2", None]), n=pd.array([1, None, 3, 4, 5]))
    saved.set_index("kind").to_parquet(tmp_path / "table.dat")
    frame = read_table(tmp_path / "table.dat")
    pd.testing.assert_frame_equal(frame, saved.assign(n=[1, np.nan, 3, 4, 5]), check_exact=True)


@pytest.mark.parametrize(
    ("name", "shape", "column", "first"),
    [
        ("AirQualityUCI.csv", (9357, 14), "AH", 0.7578),
        ("Concrete_Data.xls", (1030, 9), "Age (day)", 28),
        ("ENB2012_data.xlsx", (768, 10), "Y1", 15.55),
        ("GLB.Ts+dSST.csv", (143, 19), "J-D", -0.16),
        ("ecoli.csv", (73, 6), "logN", 7.32),
        ("penguins_raw.csv", (344, 17), "Body Mass (g)", 3750),
        ("winequality-red.csv", (1599, 12), "density", 0.9978),
    ],
)
def test_files_as_people_saved_them(shared_data, name, shape, column, first):
    frame = read_table(shared_data / "saved-files" / name)
    assert (frame.shape, frame[column][0]) == (shape, first)


def test_clean_files_read_as_pandas_reads_them(shared_data):
    for path in [*shared_data.glob("small/*.csv"), *shared_data.glob("engineering/[acef][biurc]*.csv")]:
        frame, plain = read_table(path), pd.read_csv(path, engine="python", dtype=str)
        assert frame.shape == plain.shape, path
        for name in frame.select_dtypes(float):
            assert frame[name].tolist() == [float(cell) for cell in plain[name]], (path, name)
