"""Factorise short names of one length, such as airport codes, by reading each as an integer.

This is tuning only. Arrow's `dictionary_encode` does the same job, in over twice the time.
"""

import numpy as np
import pyarrow as pa

BLOCK = 2**16  # names handled at once, which stays in the processor's cache
MOST = 2**12  # distinct names in a sample of twice as many
BITS = 17  # the look-up table has 2**BITS slots
SCRAMBLE = 0x9E3779B97F4A7C15  # odd, so multiplying by it keeps distinct names distinct


def factorise(text: pa.LargeStringArray) -> tuple[np.ndarray, pa.Array] | None:
    """Each row's code and the names, some perhaps twice. None for names of any other kind."""
    length = _one_length(text)
    if length is None:
        return None
    # Read eight bytes from the start of each name. The factor drops those that lie past its end.
    _, offsets, data = text.buffers()
    start, count = np.frombuffer(offsets, np.int64)[text.offset], len(text) - 8
    words = np.ndarray(count, "<u8", data, start, strides=(length,))
    factor = np.uint64((SCRAMBLE << 64 - 8 * length) % 2**64)

    step = count // (2 * MOST)
    known, first = np.unique(words[::step] * factor, return_index=True)
    if len(known) > MOST:
        return None
    table = np.zeros(2**BITS, np.int16)
    table[known >> 64 - BITS] = np.arange(len(known))

    # Look each name up, and then check it. Arrow deals with those that fail, and the last few.
    codes, failed = np.empty(len(text), np.int32), [np.arange(count, len(text))]
    for k in range(0, count, BLOCK):
        keys = words[k : k + BLOCK] * factor
        guess = table.take((keys >> 64 - BITS).view(np.int64), mode="wrap")
        codes[k : k + len(keys)] = guess
        failed.append(k + np.flatnonzero(known.take(guess, mode="wrap") != keys))
    rows = np.concatenate(failed)
    rest = text.take(rows).dictionary_encode()
    codes[rows] = rest.indices.to_numpy() + len(known)
    return codes, pa.concat_arrays([text.take(first * step), rest.dictionary])


def _one_length(text: pa.LargeStringArray) -> int | None:
    """The length of every name in a long column, if that is 1 to 8 bytes."""
    if len(text) < BLOCK or text.null_count:
        return None
    offsets = np.frombuffer(text.buffers()[1], np.int64)[text.offset :][: len(text) + 1]
    length = int(offsets[1] - offsets[0])
    blocks = (offsets[k : k + BLOCK + 1] for k in range(0, len(text), BLOCK))
    return length if 0 < length <= 8 and all((np.diff(b) == length).all() for b in blocks) else None
