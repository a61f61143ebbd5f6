import pytest

from model_zoo.describer import phrases


@pytest.mark.parametrize(
    ("description", "phrase"),
    [
        ("The object is a red Cutting Board.", "a red cutting board"),
        ("A green bowl, which is empty.", "a green bowl which is empty"),
        ("  It's a pair of\nscissors! ", "a pair of scissors"),
        ("A green block, or perhaps an eraser.", "a green block"),
        ("Café <b>", "café b"),
        ("...", ""),
    ],
)
def test_a_description_becomes_mcfuses_text(description, phrase):
    assert phrases.to_phrase(description) == phrase


@pytest.mark.parametrize(
    ("ending", "said"),
    [
        ("a cutting board.", "a cutting board"),
        ("a pair of Scissors. They are sharp.", "a pair of scissors"),
        ("a green apple.", "an apple"),
        ("a green and white towel, which is folded.", "a white towel"),
        ("a knife covered by the green mask.", "a knife"),
        ("a green mask.", ""),
        ("green.", ""),
    ],
)
def test_the_paint_is_taken_out_of_llavas_answer(ending, said):
    assert phrases.unpaint(f"The object covered by the green mask is {ending}") == said


@pytest.mark.parametrize(
    ("sentence", "name"),
    [
        ("A red mug on a desk.", "red mug"),
        ("This is an iron, which is hot.", "iron"),
        ("a 3.5 mm plug", "3.5 mm plug"),
        ("a very very very very very very long name", "very very very very very very"),
        ("", ""),
    ],
)
def test_the_name_is_the_opening_noun_phrase(sentence, name):
    assert phrases.short_name(sentence) == name


def test_the_close_up_itself_is_not_described():
    assert phrases.unframe("a blue color cube in the center of the image.") == "a blue cube."


@pytest.mark.parametrize("phrase", ["a mug", "an egg", "an umbrella", "a ukulele", "a usb stick", "a utility knife"])
def test_articles(phrase):
    assert phrases.with_article(phrase.split(maxsplit=1)[1]) == phrase


@pytest.mark.parametrize(
    ("answer", "name"),
    [
        ("peel a banana.", "Peel a banana"),
        ("stir a pot of food, which is hot", "Stir a pot of food"),
        ("mix ingredients in a bowl.", "Mix ingredients in a bowl"),
        ("chop green leafy vegetables on a green cutting board.", "Chop green leafy vegetables"),
        ("scoop and mix the food.", "Scoop and mix the food"),
        ("adjust the brake and the saddle", "Adjust the brake"),
        ("manipulate a small object.", ""),
        ("eat.", ""),
        ("", ""),
    ],
)
def test_an_answer_becomes_a_verb_and_an_object(answer, name):
    assert phrases.to_action(answer) == name
