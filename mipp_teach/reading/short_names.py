"""Factorise short names of one length, such as airport codes, by reading each as an integer.

This is tuning only. The result is that of Arrow's `dictionary_encode`, up to the order.
"""

import numpy as np
import pyarrow as pa

BLOCK = 2**15  # names handled at once, which stays in the processor's cache
SLOTS = 16  # the look-up table has 2**SLOTS places
SCRAMBLE = np.uint64(0x9E3779B97F4A7C15)  # odd, so multiplying by it keeps distinct keys distinct


def factorise(text: pa.LargeStringArray) -> tuple[np.ndarray, list[str]] | None:
    """Each name's code and the distinct names, or None for names of any other kind."""
    if len(text) < BLOCK or text.null_count:
        return None
    offsets = np.frombuffer(text.buffers()[1], np.int64)[text.offset :][: len(text) + 1]
    data = np.frombuffer(text.buffers()[2], np.uint8)
    slot_key, slot_code = np.zeros(2**SLOTS, np.uint64), np.zeros(2**SLOTS, np.int32)
    known = {0: 0}  # from key to code; an unused slot holds the empty name
    names, codes = [""], np.empty(len(text), np.int32)
    for start in range(0, len(text), BLOCK):
        keys = _keys(data, offsets[start : start + BLOCK + 1])
        if keys is None:
            return None
        slots = (keys >> (64 - SLOTS)).view(np.int64)
        block = slot_code.take(slots, out=codes[start : start + BLOCK], mode="wrap")
        missed = np.flatnonzero(slot_key.take(slots) != keys)  # new, or their slot is taken
        if len(missed):
            coded = pa.array(keys[missed]).dictionary_encode()
            distinct, which = coded.dictionary.to_numpy(), coded.indices.to_numpy()
            if len(known) + len(distinct) > 2**SLOTS // 32:
                return None
            rows = np.empty(len(distinct), np.intp)
            rows[which] = missed
            found = np.array([known.setdefault(key, len(known)) for key in distinct.tolist()])
            names += text.take(start + rows[found >= len(names)]).to_pylist()
            block[missed] = found[which]
            free = slot_key[slots[rows]] == 0
            places, first = np.unique(slots[rows][free], return_index=True)
            slot_key[places], slot_code[places] = distinct[free][first], found[free][first]
    return codes, names


def _keys(data: np.ndarray, offsets: np.ndarray) -> np.ndarray | None:
    """One integer for each name between the offsets, if all have one length of 1 to 8 bytes."""
    length = int(offsets[1] - offsets[0])
    if not 0 < length <= 8 or (np.diff(offsets) != length).any():
        return None
    # Read eight bytes from the start of each name, and shift out those that lie past its end.
    padded = np.concatenate([data[offsets[0] : offsets[-1]], np.zeros(8, np.uint8)])
    keys = np.ndarray(len(offsets) - 1, "<u8", padded, strides=(length,)).copy()
    keys <<= np.uint64(64 - 8 * length)
    keys ^= keys >> np.uint64(32)
    keys *= SCRAMBLE
    return keys
