"""Turns a sentence about an object into a short name, or into the text that ObjectRelator's MCFuse reads."""

import re
import string

_LEAD_IN = re.compile(
    r"^(?:(?:it|this|that|there|these|those|they)|(?:the|this|that) (?:\w+ )?(?:object|item|thing)s?\b.*?)"
    r"(?: is| are|['\u2019]s) ",
    re.IGNORECASE,
)
_PAINT = re.compile(
    r"\b(?:(?:that|which) is )?(?:(?:covered|painted|marked|highlighted) )?(?:\w+ (?:the|a) )?green mask\b"
)
_AFTER_NAME = re.compile(
    r"[,;:.!?(](?:\s|$)| (?:with|without|on|in|at|by|for|from|to|near|next|under|inside|against|that|which|is|are|has"
    r"|made|used|placed|filled|sitting|lying|standing|resting|hanging|holding|wearing|containing)\b"
)
_FURTHER_ACTION = re.compile(r"^((?:\S+ and )?+\S+ .+?) (?:and|or|while|to|by|that|which)\b.*")
_PLACE = re.compile(r"^(\S+ .+?) (?:on|onto|in|into|at|from|with|using|near|over|for) .*")
_NO_THING = re.compile(r"\b(?:objects?|items?|something|things?|it|them|while)\b")
_WHERE = re.compile(r"(?:\w+ing )?(?:on|in|inside|under|near|next to|beside|behind|above|at|against) .+\.")
_OF_THE_PICTURE = re.compile(r"\b(?:image|picture|photo|frame|foreground|background)\b")
_ACTION_WORDS = 7
NAME_WORDS = 6
SECOND_GUESS = ", or perhaps "


def to_phrase(description: str) -> str:
    """Return MCFuse's text: "The object is a red Cutting Board." gives "a red cutting board". May be empty.

    Only an opening that says nothing and a second guess are dropped, so a person's "green" counts.
    """
    words = _LEAD_IN.sub("", " ".join(description.split()), count=1).lower().partition(SECOND_GUESS)[0]
    return " ".join(words.translate(str.maketrans("", "", string.punctuation)).split())


def unpaint(answer: str) -> str:
    """Keep what a model said of an object that was painted green, and drop what it said of the paint.

    This is the paper's rule on whole words. On letters, as published, it cuts "scissors" to "sc".
    """
    parts = re.split(r"\b(?:is|are)\b", first_sentence(answer).lower())
    said = re.sub(r"\b(?:that|which|and it|it)\s*$", "", parts[min(1, len(parts) - 1)])
    said = " ".join(re.sub(r"\bgreen\b(?: and\b|,)?|\band green\b", "", _PAINT.sub("", said)).split()).strip(" ,.")
    return re.sub(r"^an?$", "", re.sub(r"^a (?=[aeio])", "an ", said))


def unframe(answer: str) -> str:
    """Drop what a model said of the close-up itself: "a red color cup in the center of the image" gives "a red cup"."""
    return re.sub(r" (?:in|at) the (?:center|middle)(?: of the \w+)?| color(?= \w)", "", answer)


def placed(name: str, answer: str) -> str:
    """Join "red pot" and "on the stove." into a sentence. Empty if the answer names no place in the scene."""
    place = first_sentence(answer)
    if not _WHERE.fullmatch(place) or _OF_THE_PICTURE.search(place):
        return ""
    opening = with_article(name)
    return f"{opening[0].upper()}{opening[1:]} {place}"


def first_sentence(text: str) -> str:
    return re.split(r"(?<=[.!?])\s|\n", text.strip(), maxsplit=1)[0].strip()


def short_name(sentence: str) -> str:
    """Return the opening noun phrase without its article: "A red mug on a desk." gives "red mug"."""
    phrase = re.sub(r"^(?:an?|the|some) ", "", _LEAD_IN.sub("", sentence.strip(), count=1), flags=re.IGNORECASE)
    return " ".join(_AFTER_NAME.split(phrase, maxsplit=1)[0].split()[:NAME_WORDS])


def to_action(answer: str) -> str:
    """Return a step's name: "chop leeks on a large wooden board, then" gives "Chop leeks". Empty if it is vague."""
    said = _FURTHER_ACTION.sub(r"\1", re.split(r"[,;:.!?(]", answer, maxsplit=1)[0].strip())
    if len(said.split()) > _ACTION_WORDS:
        said = _PLACE.sub(r"\1", said)
    if not 1 < len(said.split()) <= _ACTION_WORDS or _NO_THING.search(said):
        return ""
    return said[0].upper() + said[1:]


def with_article(words: str) -> str:
    """Put "a" or "an" before a noun phrase, unless it opens with "some"."""
    if words.startswith("some "):
        return words
    return ("an " if re.match(r"[aeio]|u(?!k|s[be]|ti|ni)", words) else "a ") + words
