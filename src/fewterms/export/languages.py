"""The programming languages. A new one is an entry of `PROGRAMMING`, and nothing else."""

import json
import keyword
import re
from itertools import groupby

from fewterms.export.infix import MAY_BREAK, Arithmetic
from fewterms.export.names import literals
from fewterms.export.source import Kind, Language
from fewterms.model.text import number

LONGEST_LITERAL = 20  # characters of up to four bytes, in one line of Fortran


def _real(value: float) -> str:
    """A literal that is no integer, so that 1/3 is a third."""
    text = number(value)
    return f"{text}.0" if text.lstrip("-").isdigit() else text


def _fortran_real(value: float) -> str:
    text = number(value)
    return text.replace("e", "d") if "e" in text else f"{text}d0"


def _c_string(text: str) -> str:
    """Octal escapes have a fixed length, and an escaped question mark starts no trigraph."""
    plain = (c if c.isprintable() and c not in '"\\?' else "".join(f"\\{b:03o}" for b in c.encode()) for c in text)
    return f'"{"".join(plain)}"'


def _javascript_string(text: str) -> str:
    return json.dumps(text).replace("<", "\\u003c")


def _r_string(text: str) -> str:
    """Escapes outside ASCII make the text UTF-8 in any locale."""
    return '"' + re.sub(r'[^ -~]|["\\]', lambda found: f"\\U{{{ord(found[0]):x}}}", text) + '"'


def _fortran_string(text: str) -> str:
    parts = []
    for plain, run in groupby(text, lambda c: c.isprintable() and c != "\\"):
        if plain:
            parts += literals("".join(run), LONGEST_LITERAL)
        else:
            parts += [f"char({byte})" for byte in "".join(run).encode()]
    return f"{MAY_BREAK}//".join(parts) or '""'


def _matlab_string(text: str) -> str:
    if text.isprintable():
        return "'" + text.replace("'", "''") + "'"
    return f"native2unicode(uint8({list(text.encode())}), 'UTF-8')"


PROGRAMMING: dict[str, Language] = {}

PROGRAMMING["python"] = Language(
    Arithmetic(
        number,
        power="{0}**{1}",
        function="np.{name}({0})",
        functions={name: f"np.arc{name[1:]}({{0}})" for name in ("asin", "acos", "atan")}
        | {"xlogx": "({0}*np.log({0} + ({0} == 0)))"},
    ),
    string=repr,
    numbers=Kind("1.0*({0} == {1})", prepare="{name} = np.asarray({name}, dtype=float)"),
    text=Kind("1.0*({0} == {1})", prepare="{name} = np.asarray({name}, dtype=str)"),
    comment="#",
    preamble="import numpy as np\n\n\n",
    header="def predict({parameters}):",
    footer="",
    assign="{name} = {value}",
    result="return {value}",
    refuse="if np.any({count} != 1):\n    raise ValueError({message})",
    reserved=" ".join(keyword.kwlist) + " np float str ValueError",
    continuation=None,
)

PROGRAMMING["c"] = Language(
    Arithmetic(_real, power="pow({0}, {1})", functions={"abs": "fabs({0})", "xlogx": "({0}*log({0} + ({0} == 0)))"}),
    string=_c_string,
    numbers=Kind("{0} == {1}", parameter="double {name}"),
    text=Kind("strcmp({0}, {1}) == 0", parameter="const char *{name}"),
    comment="//",
    preamble="#include <math.h>\n#include <string.h>\n\n",
    header="double predict({parameters})\n{{",
    footer="}",
    no_parameters="void",
    assign="const double {name} = {value};",
    result="return {value};",
    refuse="if ({count} != 1) return NAN;",
    # The keywords of C and C++, and the macros of the standard headers.
    reserved=r"""alignas alignof and and_eq asm auto bitand bitor bool break case catch char char(8|16|32)_t class compl
        concept const const_cast consteval constexpr constinit continue co_(await|return|yield) decltype default delete
        do double dynamic_cast else enum explicit export extern false float for friend goto if inline int long mutable
        namespace new noexcept not not_eq nullptr operator or or_eq private protected public register reinterpret_cast
        requires restrict return short signed sizeof static static_assert static_cast struct switch template this
        thread_local throw true try typedef typeid typename typeof typeof_unqual union unsigned using virtual void
        volatile wchar_t while xor xor_eq pow fabs strcmp errno linux unix i386 stdin stdout stderr math_errhandling
        NULL EOF S?NAN\w* INFINITY MAXFLOAT (HUGE_VAL|FP_|MATH_ERR|M_(E|PI|LOG|LN|SQRT|[12]_))\w*""",
)

PROGRAMMING["fortran"] = Language(
    Arithmetic(
        _fortran_real,
        power="{0}**{1}",
        whole_power="{0}**{1}",
        functions={"xlogx": "({0}*log(merge(1d0, {0}, {0} == 0)))"},
    ),
    string=_fortran_string,
    numbers=Kind("merge(1d0, 0d0, {0} == {1})", declare="double precision, intent(in) :: {name}"),
    text=Kind("merge(1d0, 0d0, {0} == {1})", declare="character(*), intent(in) :: {name}"),
    comment="!",
    header="pure function predict({parameters}) result({result})\n"
    "    use, intrinsic :: ieee_arithmetic, only: ieee_value, ieee_quiet_nan\n"
    "    implicit none\n"
    "    double precision :: {result}",
    footer="end function predict",
    declare="double precision :: {name}",
    assign="{name} = {value}",
    result="{name} = {value}",
    refuse="if ({count} /= 1) then\n    {result} = ieee_value(1d0, ieee_quiet_nan)\n    return\nend if",
    reserved="merge char ieee_arithmetic ieee_value ieee_quiet_nan",
    continuation=" &",
    ignore_case=True,
)

PROGRAMMING["javascript"] = Language(
    Arithmetic(
        number,
        power="Math.pow({0}, {1})",
        function="Math.{name}({0})",
        functions={"xlogx": "({0}*Math.log({0} + ({0} === 0)))"},
    ),
    string=_javascript_string,
    numbers=Kind(
        "Number({0} === {1})",
        prepare=f'if (!Number.isFinite({{name}})) {MAY_BREAK}throw new TypeError("{{name}} is not a finite number");',
    ),
    text=Kind("Number({0} === {1})"),
    comment="//",
    header="function predict({parameters}) {{",
    footer="}",
    assign="const {name} = {value};",
    result="return {value};",
    refuse="if ({count} !== 1) throw new RangeError({message});",
    reserved="""arguments await break case catch class const continue debugger default delete do else enum eval export
        extends false finally for function if implements import in instanceof interface let new null package private
        protected public return static super switch this throw true try typeof var void while with yield
        Math Number RangeError TypeError""",
)

PROGRAMMING["matlab"] = Language(
    Arithmetic(
        number,
        # The plain operator and functions would go on in complex numbers where the formula is undefined.
        power="realpow({0}, {1})",
        whole_power="{0}.^{1}",
        functions={
            "log": "reallog({0})",
            "log10": "(reallog({0})/log(10))",
            "sqrt": "realsqrt({0})",
            "xlogx": "({0}.*reallog({0} + ({0} == 0)))",
            "asin": "atan2({0}, realsqrt((1 - {0}).*(1 + {0})))",
            "acos": "atan2(realsqrt((1 - {0}).*(1 + {0})), {0})",
        },
        times=".*",
        over="./",
    ),
    string=_matlab_string,
    numbers=Kind("double({0} == {1})", prepare="{name} = double({name});"),
    text=Kind("double(strcmp({0}, {1}))", prepare="{name} = cellstr({name});"),
    comment="%",
    header="function {result} = predict({parameters})",
    footer="end",
    assign="{name} = {value};",
    result="{name} = {value};",
    refuse="if any({count}(:) ~= 1), error({message}); end",
    # The keywords of MATLAB and Octave.
    reserved="""arguments break case catch classdef continue do else elseif end for function global if otherwise parfor
        persistent return spmd switch try until unwind_protect unwind_protect_cleanup while varargin varargout
        end(arguments|classdef|enumeration|events|for|function|if|methods|parfor|properties|spmd|switch|while)
        end_try_catch end_unwind_protect any atan2 cellstr double error native2unicode real(log|pow|sqrt)
        strcmp uint8""",
    continuation=" ...",
)

PROGRAMMING["r"] = Language(
    Arithmetic(number, power="{0}^{1}", functions={"xlogx": "({0}*log({0} + ({0} == 0)))"}),
    string=_r_string,
    numbers=Kind("as.double({0} %in% {1})"),
    text=Kind("as.double({0} %in% {1})"),
    comment="#",
    header="predict <- function({parameters}) {{",
    footer="}",
    assign="{name} <- {value}",
    result="{value}",
    refuse="if (any({count} != 1)) stop({message})",
    reserved="break else FALSE for function if in Inf NA NaN next NULL repeat TRUE while",
    continuation=None,
)
