from hypothesis import given, settings
from hypothesis import strategies as st

from tpumigrate.files.lines import Matcher, SourceMap, changed_blocks, split_lines

LINES = st.lists(st.sampled_from(["a\n", "b c\n", "\n", "d\r\n", "e\r"]), max_size=8)
seeded = settings(derandomize=True, database=None, deadline=None)


def test_only_pythons_line_ends_split():
    assert split_lines("a\fb\u2028c\r\nd\re\nf") == ["a\fb\u2028c\r\n", "d\r", "e\n", "f"]


def test_an_insertion_is_an_empty_block():
    assert changed_blocks("a\nb\nc\nd\n", "a\nnew\nb\nc\nD\n") == [(1, 1), (3, 4)]


def test_a_place_is_followed_through_added_comments_and_longer_names():
    old = "x = 1\nf(old, one)\ng(old, two)\n"
    new = "import m\nx = 1\n# why\n# and how\nf(m.longer, one)\ng(m.longer, two)\n"
    original = SourceMap(old, new).original
    assert original(2, 5) == (1, 5)
    assert original(5, 13) == (2, 8)
    assert original(6, 3) == (3, 3)
    assert original(6, 13) == (3, 8)


@seeded
@given(LINES, LINES)
def test_the_opcodes_turn_the_old_into_the_new(old, new):
    opcodes = Matcher(old, new).get_opcodes()
    parts = (old[i:k] if tag == "equal" else new[j:m] for tag, i, k, j, m in opcodes)
    assert [line for part in parts for line in part] == new
    assert [line for _, i, k, _, _ in opcodes for line in old[i:k]] == old


@seeded
@given(LINES.map("".join), LINES.map("".join))
def test_places_keep_their_order(old, new):
    original = SourceMap(old, new).original
    lines = enumerate(split_lines(new), 1)
    places = [original(n, column + 1) for n, line in lines for column in range(len(line))]
    assert places == sorted(places)
    assert all(1 <= line <= len(split_lines(old)) + 1 for line, _ in places)
