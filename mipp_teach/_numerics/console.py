"""Text that any Windows console can print."""

import unicodedata

ENCODING = "cp1252"  # what Python uses for redirected output on most Western Windows computers
SPELLINGS = {"✓": "", "✗": "", "−": "-", "ᵀ": "^T", "√": "sqrt", "‖": "||", "≤": "<=", "≥": ">="}


def printable(text: str) -> str:
    """`text`, with each symbol that the console lacks spelled out.

    >>> printable("✓ Right. Use Σ^½ Vᵀ − λ₁.")
    'Right. Use Sigma^½ V^T - lambda1.'
    """
    return "".join(map(_spelled, text)).lstrip(" ")


def _spelled(symbol: str) -> str:
    if symbol.encode(ENCODING, "ignore"):
        return symbol
    if symbol in SPELLINGS:
        return SPELLINGS[symbol]
    if "SUBSCRIPT" in (name := unicodedata.name(symbol, "")):
        symbol = unicodedata.normalize("NFKC", symbol)
    elif name.startswith("GREEK"):
        letter = name.split()[-1].replace("LAMDA", "LAMBDA")  # Unicode's own spelling
        return letter.title() if symbol.isupper() else letter.lower()
    return symbol.encode(ENCODING, "namereplace").decode(ENCODING)
