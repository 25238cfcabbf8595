"""The two ways to write typeset mathematics: LaTeX for papers and notebooks, and MathML for the report."""

import html
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass

from fewterms.export.names import greek

GREEK = {
    name: letter
    for letter in map(chr, range(0x391, 0x3CA))
    # LaTeX has no command for the letters that look like Latin ones.
    if (name := greek(letter)) and (letter in "ΓΔΘΛΞΠΣΥΦΨΩ" or (letter.islower() and name != "omicron"))
}


@dataclass(frozen=True)
class Notation:
    """Templates for `%`, since LaTeX is full of braces, and the writers of users' text."""

    letter: Callable[[str], str]
    word: Callable[[str], str]
    number: str
    plus: str
    minus: str
    equals: str
    brackets: Callable[[str], str]
    square_brackets: str
    bars: str
    fraction: str
    power: str
    subscript: str
    root: str
    function: str
    negative: str
    space: str
    dot: str
    cross: str


_LATEX = (
    {c: f"\\{c}" for c in "#$%&_{} "}
    | {c: f"{{{c}}}" for c in "<>=+*,;:"}
    | {c: f"\\text{{{c}}}" for c in "-'`\""}
    | {"\\": "{\\backslash}", "^": "{\\wedge}", "~": "{\\sim}", "°": "{{}^{\\circ}}"}
    | {letter: f"{{\\{name}}}" for name, letter in GREEK.items()}
)


def _latex_text(text: str) -> str:
    """Escapes for mathematics mode, which TeX, MathJax and KaTeX read alike. Those for text mode differ."""
    return "".join(_LATEX.get(c, c if c.isascii() else f"\\text{{{c}}}") for c in unicodedata.normalize("NFC", text))


def _mathml_brackets(inner: str) -> str:
    """Chromium gives a bracket that may stretch the width of the tallest one, so only those round a fraction may."""
    mark = "<mo>" if "<mfrac>" in inner else '<mo stretchy="false">'
    return f"<mrow>{mark}(</mo>{inner}{mark})</mo></mrow>"


LATEX = Notation(
    letter=_latex_text,
    word=lambda text: f"\\mathrm{{{_latex_text(text)}}}",
    number="%s",
    plus=" + ",
    minus=" - ",
    equals=" = ",
    brackets=lambda inner: rf"\left({inner}\right)",
    square_brackets=r"\left[%s\right]",
    bars=r"\left|%s\right|",
    fraction=r"\frac{%s}{%s}",
    power="%s^{%s}",
    subscript="%s_{%s}",
    root=r"\sqrt{%s}",
    function=r"\%s",
    negative="-%s",
    space=r"\,",
    dot=r" \cdot ",
    cross=r" \times ",
)

MATHML = Notation(
    letter=lambda text: f"<mi>{html.escape(text)}</mi>",
    word=lambda text: f"<mtext>{html.escape(text)}</mtext>",
    number="<mn>%s</mn>",
    plus='<mo form="infix">+</mo>',
    minus='<mo form="infix">&minus;</mo>',
    equals='<mo form="infix">=</mo>',
    brackets=_mathml_brackets,
    square_brackets='<mrow><mo stretchy="false">[</mo>%s<mo stretchy="false">]</mo></mrow>',
    bars="<mrow><mo>|</mo>%s<mo>|</mo></mrow>",
    fraction="<mfrac><mrow>%s</mrow><mrow>%s</mrow></mfrac>",
    power="<msup><mrow>%s</mrow><mrow>%s</mrow></msup>",
    subscript="<msub><mrow>%s</mrow><mrow>%s</mrow></msub>",
    root="<msqrt>%s</msqrt>",
    function="<mi>%s</mi>",
    negative='<mo form="prefix" lspace="0" rspace="0">&minus;</mo>%s',
    space='<mspace width=".2em"/>',
    dot="<mo>&sdot;</mo>",
    cross="<mo>&times;</mo>",
)
