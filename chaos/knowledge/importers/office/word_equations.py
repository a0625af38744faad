"""Word's equations (Office Math) as one line of text, such as `(a+b)/2` or `∑_(i=1)^n x_i`."""

import re
from xml.etree.ElementTree import Element

from chaos.knowledge.importers.office.word_styles import W, text_run, value

_M = "{http://schemas.openxmlformats.org/officeDocument/2006/math}"
_PLAIN = "0123456789+-"
_SCRIPTS = {"superscript": str.maketrans(_PLAIN, "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻"), "subscript": str.maketrans(_PLAIN, "₀₁₂₃₄₅₆₇₈₉₊₋")}
_ONE_TERM = re.compile(r"[\d.]+|[^\W\d_]+|.|\([^()]*\)")


def write_equations(root: Element) -> None:
    for parent in list(root.iter()):
        for at, child in enumerate(parent):
            if child.tag in (f"{_M}oMathPara", f"{_M}oMath") and not parent.tag.startswith(_M):
                parent[at] = text_run(_linear(child))
    # People also type powers as raised text, and 10³ must not become 103.
    for run in root.iter(f"{W}r"):
        if script := _SCRIPTS.get(value(run, "rPr/vertAlign") or ""):
            for text in run.findall(f"{W}t"):
                text.text = (text.text or "").translate(script)


def _linear(node: Element) -> str:
    kind = node.tag.rpartition("}")[2]
    if kind == "t":
        return node.text or ""
    children = [(child.tag.rpartition("}")[2], _linear(child)) for child in node if not child.tag.endswith("Pr")]
    parts, texts = dict(children), [text for _, text in children]
    base = parts.get("e", "")
    scripts = _script("_", parts.get("sub")) + _script("^", parts.get("sup"))

    def option(name: str, default: str) -> str:
        found = node.find(f"{_M}{kind}Pr/{_M}{name}")
        return default if found is None else found.get(f"{_M}val", "")

    match kind:
        case "f":
            bar = "¦" if option("type", "bar") == "noBar" else "/"
            return _grouped(parts.get("num", "")) + bar + _grouped(parts.get("den", ""))
        case "sSub" | "sSup" | "sSubSup":
            return _grouped(base) + scripts
        case "sPre":
            return f"{scripts} {base}"
        case "limLow" | "limUpp":
            return base + _script("_" if kind == "limLow" else "^", parts.get("lim"))
        case "rad":
            return f"{_grouped(base)}^(1/{_grouped(parts['deg'])})" if parts.get("deg") else f"√{_grouped(base)}"
        case "nary":
            return f"{option('chr', '∫')}{scripts} {base}"
        case "d":
            return option("begChr", "(") + option("sepChr", "|").join(texts) + option("endChr", ")")
        case "func":
            return parts.get("fName", "") + (base if base.startswith("(") else f"({base})")
        case "acc":
            return _grouped(base) + option("chr", "\u0302")
        case "bar":
            return _grouped(base) + ("\u0305" if option("pos", "bot") == "top" else "\u0332")
        case "m" | "eqArr" | "oMathPara":
            return "; ".join(texts).replace("&", "")  # That sign only aligns the lines.
        case "mr":
            return ", ".join(texts)
    # Without brackets, 1/2 followed by x would read as 1/(2x), and x^2 followed by 3 as x^23.
    pieces = [text for text in texts if text]
    kinds = [name for name, text in children if text]
    for at, name in enumerate(kinds):
        touches_next = "".join(pieces[at + 1 : at + 2])[:1].isalnum()
        if name == "f" and (touches_next or (at and pieces[at - 1][-1].isalnum())):
            pieces[at] = f"({pieces[at]})"
        elif touches_next and name in ("sSub", "sSup", "sSubSup", "rad"):
            pieces[at] += " "
    return "".join(pieces)


def _script(mark: str, text: str | None) -> str:
    return mark + _grouped(text) if text else ""


def _grouped(text: str) -> str:
    return text if not text or _ONE_TERM.fullmatch(text) else f"({text})"
