import numpy as np
import pytest

from app.media.lettering import set_line, spans_of
from app.workflows.viewer.colours import colour_of
from app.workflows.viewer.overlay import draw_mask
from app.workflows.viewer.tags import Tag, Tagger
from tests.scenes import square

SHAPE = 360, 640


@pytest.mark.parametrize(
    "letters", ["Жб", "料理杯", "カの", "컵잔", "كو", "कल", "ệốő", "πή", "כס", "ถว", "கப", "কপ", "🍅🥄"]
)
def test_each_letter_of_a_script_has_a_shape_of_its_own(letters):
    drawn = [set_line(letter, 14) for letter in (*letters, "?", "\U000f0000")]
    assert all(ink.max() > 128 for ink in drawn) and len({ink.tobytes() for ink in drawn}) == len(drawn)


def test_letters_are_joined_as_their_script_demands():
    def width(text):
        return set_line(text, 20).shape[1]

    assert width("سسس") < 2.5 * width("س") and width("क्ष") < 0.8 * width("कष")
    assert np.array_equal(set_line("e\u0301", 20), set_line("é", 20))


@pytest.mark.parametrize(
    ("text", "from_left_to_right"),
    [
        ("كوب أحمر 12", ["12", "أحمر", "كوب"]),
        ("cup كوب 2.5 أحمر, red", ["cup", "أحمر", "2.5", "كوب", ", red"]),
        ("ٹوپی ۱۲۳", ["۱۲۳", "ٹوپی"]),
        ("כוס (cup) 2", ["2", ")", "cup", "(", "כוס"]),
    ],
)
def test_words_and_numbers_keep_their_reading_order(text, from_left_to_right):
    assert [span.text.strip() for span in spans_of(text) if span.text.strip()] == from_left_to_right


def tagged(tagger, masks):
    """Return which pixels the tags and the caption changed, and the picture."""
    picture = np.full((*SHAPE, 3), 90, np.uint8)
    tags = [
        Tag(number, f"sauce bottle {number}", colour_of(number), draw_mask(picture, mask, colour_of(number), False))
        for number, mask in enumerate(masks, 1)
    ]
    before = picture.copy()
    tagger.draw(picture, tags, "cam01 · frame 12")
    return (picture != before).any(-1), picture


def test_no_name_hides_a_small_object_in_a_cluster_or_a_corner():
    corners = [(300, 200), (312, 188), (330, 186), (290, 178), (345, 202), (0, 0), (10, 348)]
    masks = [square(SHAPE, x, y, 6) for x, y in corners]
    covered, picture = tagged(Tagger(), masks)
    for number, mask in enumerate(masks, 1):
        assert covered[mask].mean() < 0.35, "at most a thin line may cross it"
        assert np.count_nonzero(covered & (picture == colour_of(number)).all(-1)) > 800


def test_a_name_stays_where_it_is_when_a_neighbour_leaves():
    tagger, cup, neighbour = Tagger(), square(SHAPE, 300, 200, 6), square(SHAPE, 300, 180, 8)
    places = [
        covered & (picture == colour_of(1)).all(-1)
        for covered, picture in (tagged(tagger, [cup, neighbour]), tagged(tagger, [cup]), tagged(Tagger(), [cup]))
    ]
    assert np.array_equal(places[0], places[1]) and not (places[1] & places[2]).any()


def test_a_small_object_shows_through_its_outline():
    picture, mask = np.zeros((*SHAPE, 3), np.uint8), square(SHAPE, 50, 50, 4)
    draw_mask(picture, mask, (200, 200, 200), False)
    assert (picture[mask] == 90).all() and picture[48, 50, 0] == 200
