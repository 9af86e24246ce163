"""Factorise a long column of short names, by reading each name as one or two integers.

This is tuning only. Arrow's `dictionary_encode` does the same job, in up to twice the time.
"""

import numpy as np
import pyarrow as pa

BLOCK = 2**16  # names handled at once, which stays in the processor's cache
SAMPLE = 2**13  # names looked at beforehand, in 16 runs
LONGEST = 12  # the bytes that an Arrow string view holds in place
BITS = 17  # the look-up table has 2**BITS slots
SCRAMBLE = np.uint64(0x9E3779B97F4A7C15)  # multiplying by it spreads the names over the slots


def factorise(text: pa.LargeStringArray) -> tuple[np.ndarray, pa.Array] | None:
    """Each row's code and the names, some perhaps twice. None if the names are long or many."""
    if len(text) < BLOCK or text.null_count:
        return None
    starts = range(0, len(text), len(text) // 16)
    known = pa.concat_arrays([text.slice(start, SAMPLE // 16) for start in starts]).unique()
    lengths = _lengths(known)
    if len(known) > SAMPLE // 2 or lengths.max() > LONGEST:
        return None
    blocks = [text.slice(k, BLOCK) for k in range(0, len(text), BLOCK)]
    even = 0 < lengths[0] <= 8 and all((_lengths(b) == lengths[0]).all() for b in blocks)
    as_words = _one_word if even else _two_words
    known = known.sort()  # so the codes may need no reordering
    known_words, table = as_words(known), np.zeros(2**BITS, np.int16)
    table[_slots(known_words)] = np.arange(len(known))

    # Look each name up in the table, and then check it. Arrow deals with those that fail.
    codes, failed = np.empty(len(text), np.int32), []
    for k, block in zip(range(0, len(text), BLOCK), blocks, strict=True):
        words = as_words(block)
        codes[k : k + BLOCK] = guess = table.take(_slots(words), mode="wrap")
        differs = known_words.take(guess, axis=0, mode="wrap") != words
        failed.append(k + np.flatnonzero(differs) // words.shape[1])
    rows = np.concatenate(failed)
    rest = text.take(rows).dictionary_encode()
    codes[rows] = rest.indices.to_numpy() + len(known)
    return codes, pa.concat_arrays([known, rest.dictionary])


def _offsets(text: pa.Array) -> np.ndarray:
    return np.ndarray(len(text) + 1, np.int64, text.buffers()[1], 8 * text.offset)


def _lengths(text: pa.Array) -> np.ndarray:
    offsets = _offsets(text)
    return offsets[1:] - offsets[:-1]


def _one_word(text: pa.Array) -> np.ndarray:
    """An integer for each name, (n, 1), where all have one length of 1 to 8 bytes."""
    start, second, end = _offsets(text)[[0, 1, -1]].tolist()
    length, padded = second - start, b"".join([text.buffers()[2][start:end], bytes(8)])
    # Read eight bytes from the start of each name, and shift out those that lie past its end.
    return np.ndarray((len(text), 1), "<u8", padded, strides=(length, 8)) << 64 - 8 * length


def _two_words(text: pa.Array) -> np.ndarray:
    """Each name's Arrow view, (n, 2): its length and then, if it is short, all its bytes."""
    views = pa.concat_arrays([text]).cast(pa.string_view())  # a slice casts far slower than a copy
    return np.ndarray((len(text), 2), np.uint64, views.buffers()[1])


def _slots(words: np.ndarray) -> np.ndarray:
    slots = words[:, 0] + (words[:, 1] if words.shape[1] == 2 else words[:, 0] >> 32)
    slots *= SCRAMBLE
    slots >>= 64 - BITS
    return slots.view(np.int64)
