"""Each export, run in its real toolchain. A runner gives each case's values, with NaN where the code refused."""

import json
import os
import shutil
import subprocess
from dataclasses import replace

import numpy as np
import openpyxl
import pytest
from openpyxl.formula.translate import Translator

from fewterms.export import LANGUAGES
from fewterms.model import Column, Input, Model, call


def run(*command, folder):
    if shutil.which(command[0]) is None:
        pytest.skip(f"{command[0]} is not installed")
    environment = os.environ | {"LC_ALL": "C.UTF-8"}
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr[:3000]
    return done.stdout


def columns_of(case):
    return [case.columns[column.name] for column in case.model.used]


def rows_of(case):
    return list(zip(*columns_of(case), strict=True)) or [()] * 4


def listed(values, number, text, separator=", "):
    """Strings reach each toolchain as their bytes, so that no escaping is shared with the code under test."""
    return separator.join(text(list(v.encode())) if isinstance(v, str) else number(v) for v in values)


def table(output):
    return [[float(word) for word in line.split()] for line in output.splitlines()]


def python(cases, folder):
    for case in cases:
        namespace = {}
        exec(case.model.export("python").encode(), namespace)
        try:
            yield namespace["predict"](*columns_of(case))
        except ValueError:
            yield np.nan


def c(cases, folder):
    source, calls = "#include <stdio.h>\n", ""
    for index, case in enumerate(cases):
        source += f"#define predict predict{index}\n{case.model.export('c')}#undef predict\n"
        for row in rows_of(case):
            arguments = listed(row, repr, lambda codes: '"' + "".join(f"\\x{code:x}" for code in codes) + '"')
            calls += f'printf("%.17g ", predict{index}({arguments}));\n'
        calls += 'puts("");\n'
    (folder / "main.c").write_text(f"{source}int main(void) {{\n{calls}}}\n", encoding="utf-8")
    run("gcc", "-std=c99", "-D_GNU_SOURCE", "-pedantic", "-Wall", "-Werror", "main.c", "-lm", folder=folder)
    return table(run(folder / "a.out", folder=folder))


def fortran(cases, folder):
    def text(codes):
        return "//&\n".join(
            ["''", *("//".join(f"char({c})" for c in codes[i : i + 8]) for i in range(0, len(codes), 8))]
        )

    modules, calls = "", ""
    for index, case in enumerate(cases):
        modules += f"module m{index}\ncontains\n{case.model.export('fortran')}end module\n"
        calls += f"block\nuse m{index}\n"
        for row in rows_of(case):
            arguments = listed(row, lambda value: f"{value!r}d0", text, ", &\n")
            calls += f"write(*, '(es26.17e3)', advance='no') predict({arguments})\n"
        calls += "print *\nend block\n"
    (folder / "main.f90").write_text(f"{modules}program main\n{calls}end program\n", encoding="utf-8")
    run("gfortran", "-std=f2008", "-pedantic", "-Wall", "-Werror", "main.f90", folder=folder)
    return table(run(folder / "a.out", folder=folder))


def javascript(cases, folder):
    source = ""
    for case in cases:
        values = f"...{json.dumps(rows_of(case))}.map(row => predict(...row))"
        source += f"try {{\n{case.model.export('javascript')}console.log({values});}} catch {{ console.log(NaN); }}\n"
    (folder / "main.mjs").write_text(source, encoding="utf-8")
    return table(run("node", "main.mjs", folder=folder))


def matlab(cases, folder):
    script = ""
    for index, case in enumerate(cases):
        (folder / str(index)).mkdir()
        (folder / str(index) / "predict.m").write_text(case.model.export("matlab"), encoding="utf-8")
        vectors = (
            ("{%s}" if isinstance(values[0], str) else "[%s]") % listed(values, repr, lambda b: f"char({b})", "; ")
            for values in columns_of(case)
        )
        call = f"printf('%.17g ', predict({', '.join(vectors)}))"
        script += f"cd {index}; clear predict; try, {call}; catch, printf('NaN'); end; printf('\\n'); cd ..\n"
    (folder / "main.m").write_text(script)
    return table(run("octave-cli", "--norc", "--no-history", "--quiet", "main.m", folder=folder))


def r(cases, folder):
    def text(codes):
        return f"rawToChar(as.raw(c({str(codes)[1:-1]})))"

    script = "invisible(compiler::enableJIT(0))\n"
    for case in cases:
        vectors = ", ".join(f"c({listed(values, repr, text)})" for values in columns_of(case))
        values = f"tryCatch(predict({vectors}), error = function(e) NaN)"
        script += f"{case.model.export('r')}cat(sprintf('%.17g', {values}), '\\n')\n"
    (folder / "main.R").write_text(script, encoding="utf-8")
    return table(run("Rscript", "--vanilla", "main.R", folder=folder))


def excel(cases, folder):
    book = openpyxl.Workbook()
    for index, case in enumerate(cases):
        sheet, inputs = book.create_sheet(f"case{index}"), list(case.columns.values())
        formulas = case.model.export("excel").split("\t")
        for row in range(4):
            for position, values in enumerate(inputs, 1):
                cell = sheet.cell(row + 2, position, values[row])
                cell.data_type = "s" if isinstance(values[row], str) else "n"
            for position, formula in enumerate(formulas, len(inputs) + 2):
                filled_down = Translator(formula, "A2").translate_formula(f"A{row + 2}")
                sheet.cell(row + 2, position, filled_down)
    book.save(folder / "in.xlsx")
    profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
    run("soffice", profile, "--headless", "--convert-to", "xlsx", "--outdir", "out", "in.xlsx", folder=folder)
    result = openpyxl.load_workbook(folder / "out" / "in.xlsx", data_only=True)
    for index, case in enumerate(cases):
        values = [result[f"case{index}"].cell(row, len(case.columns) + 2).value for row in range(2, 6)]
        yield [np.nan if value == "#N/A" else value for value in values]


@pytest.mark.parametrize("language", [name for name in LANGUAGES if name != "latex"])
def test_export_equals_predict_and_refuses_unseen_levels(language, cases, unseen, tmp_path):
    runner = globals()[language]  # a new language needs one, under its own name
    if runner in (javascript, excel):  # these two would read an empty value as 0
        unseen = [*unseen, replace(cases["signs"], columns=cases["signs"].columns | {"u": [None] * 4})]
    results = list(runner([*cases.values(), *unseen], tmp_path))
    assert len(results) == len(cases) + len(unseen)
    for case, values in zip(cases.values(), results, strict=False):
        case.check(values)
    for values in results[len(cases) :]:
        assert np.isnan(values).all()


def test_matlab_gives_no_complex_number_where_the_formula_is_undefined(cases, tmp_path):
    models = [
        Model("y", (Input("x"),), call("abs", call(name, Column("x"))), ())
        for name in ("sqrt", "log", "log10", "xlogx", "asin", "acos")
    ]
    undefined = [replace(cases["signs"], model=model, columns={"x": [-2.0] * 4}) for model in models]
    np.testing.assert_array_equal(matlab(undefined, tmp_path), [[np.nan]] * len(models))
