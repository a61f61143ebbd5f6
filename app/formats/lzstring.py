"""LZString in its URI-safe form, which Ego-Exo4D wraps around each mask's RLE. RLE is ASCII, and so is this.

It is LZW. Code 0 brings a new 8-bit character, 2 ends the text, and each higher code is an earlier phrase.
Numbers are written lowest bit first, and the bits are read off in sixes.
"""

import base64

import numpy as np
from numpy.typing import NDArray

from app.errors import UserError
from app.masks.run_lengths import MAX_LENGTH

_TO_BASE64 = str.maketrans("- ", "/+", "=\r\n")
_REVERSED = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))
_NEW, _END, _FIRST_CODE = 0, 2, 3
_LETTERS = 128


def compress(text: str) -> str:
    numbers, widths = _numbered(_phrases(text.encode("ascii")))
    ends = widths.cumsum()
    word, bit = np.divmod(ends - widths, 32)
    words = np.zeros(ends[-1] // 32 + 2, np.int64)
    np.add.at(words, word, numbers << bit)
    words[1:] += words[:-1] >> 32
    return base64.b64encode(words.astype("<u4").tobytes().translate(_REVERSED), b"+-")[: ends[-1] // 6 + 1].decode()


def decompress(packed: str) -> str:
    digits = packed.translate(_TO_BASE64)
    try:
        data = base64.b64decode(digits + "A" * (-len(digits) % 4), validate=True)
        return _expand(data.translate(_REVERSED), 6 * len(digits))
    except (ValueError, IndexError) as error:
        raise UserError("its encodedMask is broken: it is cut off, too long or not LZString") from error


def _phrases(text: bytes) -> list[int]:
    """Plain LZW: a number under 128 is that character, and 128 + N is step N's phrase with the character after it."""
    if not text:
        return []
    ending_in: list[dict[int, int]] = [{} for _ in range(_LETTERS)]
    sent = []
    phrase, unused = text[0], _LETTERS
    for letter in text[1:]:
        longer = ending_in[letter]
        if phrase in longer:
            phrase = longer[phrase]
        else:
            sent.append(phrase)
            longer[phrase] = unused
            phrase = letter
            unused += 1
    return [*sent, phrase]


def _numbered(steps: list[int]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Return what LZString writes for each step and for the end, and in how many bits."""
    phrases = np.fromiter(steps, np.int64)
    first_sent = np.full(_LETTERS + len(steps), len(steps))
    np.minimum.at(first_sent, phrases, np.arange(len(steps)))
    letters = np.flatnonzero(first_sent[:_LETTERS] < len(steps))
    new = first_sent[letters]
    # A character takes a code when it is first sent, and then so does the phrase that the step before has made.
    is_new = np.bincount(new, minlength=len(steps) + 1)
    highest = _END + np.arange(len(is_new)) + is_new.cumsum()
    codes = np.concatenate((np.zeros(_LETTERS, np.int64), highest[1:]))
    codes[letters] = np.maximum(highest[new] - 1, _FIRST_CODE)
    numbers, widths = np.append(codes[phrases], _END), np.frexp(highest - is_new)[1].astype(np.int64)
    numbers[new] = _NEW + (letters << widths[new])
    return numbers, widths + 8 * is_new


def _expand(data: bytes, bits: int) -> str:
    # The four bytes from each byte on hold any code that starts in it.
    words = np.ndarray(len(data), "<u4", data + bytes(3), strides=1).astype(np.uint32).data
    phrases = [""] * _FIRST_CODE
    parts: list[str] = []
    previous = ""
    at = length = 0
    count, width, highest = _FIRST_CODE, 2, 3
    while length <= MAX_LENGTH:
        code = words[at >> 3] >> (at & 7) & highest
        at += width
        if _END < code < count:
            phrase = phrases[code]
        elif code == count:
            phrase = previous + previous[0]
        elif code == _NEW:
            phrase = chr(words[at >> 3] >> (at & 7) & 255)
            if not phrase.isascii():
                break
            at += 8
            phrases.append(phrase)
            count += 1
        elif code == _END and at <= bits:
            return "".join(parts)
        else:
            break
        if previous:
            phrases.append(previous + phrase[0])
            count += 1
        if count > highest:
            width, highest = width + 1, 2 * highest + 1
        parts.append(phrase)
        length += len(phrase)
        previous = phrase
    raise ValueError
