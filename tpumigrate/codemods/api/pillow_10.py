"""What Pillow 10 removed: three names of filters, and the old ways to measure text."""

import ast

from tpumigrate.analysis.receivers import defines
from tpumigrate.codemods.api.library_uses import Wanted, exposed_uses, is_exposed, redirect
from tpumigrate.codemods.rule import Rule
from tpumigrate.editing.editor import Editor

RULE = Rule(
    "pillow-10",
    "api",
    "Replace `Image.ANTIALIAS` and its kin, and report the removed ways to measure text.",
    "Pillow 10 removed them. The filters had second names, which every release knows. A bounding "
    "box is not always the size that `getsize` or `textsize` gave, so those calls are left to you.",
    before="import tensorflow as tf\nfrom PIL import Image\n\nsmooth = Image.ANTIALIAS\n",
    after="import tensorflow as tf\nfrom PIL import Image\n\nsmooth = Image.LANCZOS\n",
    errors=("has no attribute 'ANTIALIAS'", "has no attribute 'getsize'", "attribute 'textsize'"),
)

_FILTERS = {
    "PIL.Image.ANTIALIAS": "LANCZOS",
    "PIL.Image.CUBIC": "BICUBIC",
    "PIL.Image.LINEAR": "BILINEAR",
}
_OLD_FILTERS = Wanted(_FILTERS)
_TEXT_MEASURES = {
    "getoffset": "getbbox(text)[:2]",
    "getsize": "getbbox(text)[2:]",
    "multiline_textsize": "multiline_textbbox((0, 0), text, font)[2:]",
    "textsize": "textbbox((0, 0), text, font)[2:]",
}


@RULE.on(ast.Module)
def replace_filters(file: Editor, _root: ast.Module) -> None:
    for use in exposed_uses(file, _OLD_FILTERS):
        if file.fix(RULE, use.node, f"`{use.name}` is now `{_FILTERS[use.name]}`."):
            redirect(file, use, f"PIL.Image:{_FILTERS[use.name]}")


@RULE.on_method(*_TEXT_MEASURES)
def report_text_measure(file: Editor, call: ast.Call) -> None:
    module, function = file.module, call.func
    assert isinstance(function, ast.Attribute)
    method = function.attr
    draws_text = module.mentions("ImageFont") or module.mentions("ImageDraw")
    if not draws_text or module.name_of(function.value) or defines(file.project, module, method):
        return
    if is_exposed(file, call):
        advice = f"Use `{_TEXT_MEASURES[method]}`, or require `pillow<10`."
        file.manual(RULE, call, f"Pillow 10 removed `{method}`. {advice}")
