"""Small libcst edits of calls that keep the call's layout."""

from __future__ import annotations

from tpumigrate.editing import cst


def append_keyword(call: cst.Call, keyword: str, code: str) -> cst.Call:
    """Add `keyword=code` as the last argument, on its own line if the others have theirs."""
    equals = cst.AssignEqual(cst.SimpleWhitespace(""), cst.SimpleWhitespace(""))
    added = cst.Arg(cst.parse_expression(code), cst.Name(keyword), equals)
    if not call.args:
        return call.with_changes(args=[added])
    *others, last = call.args
    separator = cst.Comma(whitespace_after=cst.SimpleWhitespace(" "))
    gaps = [getattr(arg.comma, "whitespace_after", None) for arg in others]
    if gaps and all(isinstance(gap, cst.ParenthesizedWhitespace) for gap in gaps):
        assert isinstance(gaps[-1], cst.ParenthesizedWhitespace)
        bare = gaps[-1].with_changes(first_line=cst.TrailingWhitespace(), empty_lines=[])
        separator = cst.Comma(whitespace_after=bare)
    added = added.with_changes(comma=last.comma, whitespace_after_arg=last.whitespace_after_arg)
    if isinstance(last.value, cst.GeneratorExp) and not last.value.lpar:
        brackets = {"lpar": [cst.LeftParen()], "rpar": [cst.RightParen()]}
        last = last.with_changes(value=last.value.with_changes(**brackets))
    last = last.with_changes(comma=separator, whitespace_after_arg=cst.SimpleWhitespace(""))
    return call.with_changes(args=[*others, last, added])


def rename_keyword(call: cst.Call, old: str, new: str) -> cst.Call:
    return call.with_changes(
        args=[
            arg.with_changes(keyword=cst.Name(new))
            if arg.keyword and arg.keyword.value == old
            else arg
            for arg in call.args
        ]
    )
