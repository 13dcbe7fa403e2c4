"""What a value looks like: drawn at random, or made of words."""

import re

_PIECE = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")
_UNSPEAKABLE = re.compile(
    r"(?i)[^aeiouy\d]{5}|^[^aeiouy\d]{4}$|q[^ul]|[jvx][^aeiouymp\d]|[^aeioudnb\d]j"
)
_UUID = re.compile(r"(?i)[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}")
_LONG_NAME, _MOSTLY = 24, 0.8
_WORD_LENGTH, _SHORT_HEX, _MOST_DIGITS = 3, 16, 4
# What English says about a password, as against what someone would choose for one.
_ORDINARY = re.compile(
    r"(?i)[a-z-]*(?:ed|ing|ive|ble|ory|ary|ent|ant|ect|ful|less|ous|al|ly|ion|ness)"
    r"|empty|blank|wrong|weak|strong|invalid|valid|plain(?:text)?|prompt|field|input|reset|hash"
    r"|unknown|unset|hidden|secure|insecure|unique|random|public|private|different|enough|short"
    # A word that is made by rule, a pronoun, or a place where passwords are kept.
    r"|[a-z]*(?:ment|ity|ance|ence|ure|ic|ize|ise|ers?|ors?|case|text|name|word|words|ship|ism|ist)"
    r"|(?:some|any|every|else|what|no)(?:where|one|body|ever)"
    r"|[a-z]*(?:chain|vault|warden|cloak|base)"
    r"|[a-z]*pass[a-z]*|(?:secret|creden|environ|config|default|place|change|example|argon|bcrypt)[a-z]*"
)


def is_wordy(value: str) -> bool:
    """Return whether it reads as words and small numbers, as a name in code does."""
    pieces = _PIECE.findall(value)
    words = [piece for piece in pieces if not piece.isdigit()]
    return (
        bool(words and re.fullmatch(r"[\w.:/\[\]<> -]+", value, re.A))
        and not any(map(_UNSPEAKABLE.search, words))
        and all(len(piece) <= _MOST_DIGITS for piece in pieces if piece.isdigit())
        and sum(map(len, words)) / len(words) > _WORD_LENGTH
        and sum(len(word) == 1 for word in words) <= 1
    )


def is_random(value: str) -> bool:
    """Return whether a value looks drawn at random, as a key, a hash or a uuid does."""
    if re.fullmatch(r"[\da-f]+|[\dA-F]+", value):
        return len(value) >= _SHORT_HEX and not value.isdigit()
    if _UUID.fullmatch(value):
        return True
    longest = max(re.split(r"[_/-]", value), key=len)
    in_words = sum(len(word) for word in re.findall(r"[A-Z]?[a-z]{3,}", longest) if is_wordy(word))
    if len(longest) > _LONG_NAME and in_words > _MOSTLY * len(longest):
        return False  # a long name in code, with an acronym or a version in it
    pieces = _PIECE.findall(longest)
    is_mixed = bool(re.search(r"\d", longest)) or len(pieces) > len(longest) / 2.6
    return (
        len(longest) > _SHORT_HEX / 2
        and len(pieces) >= _WORD_LENGTH
        and is_mixed
        and not is_wordy(longest)
    )


def is_ordinary(value: str) -> bool:
    """Return whether a word more likely describes a password than is one."""
    return bool(_ORDINARY.fullmatch(value))


def is_made_up(value: str) -> bool:
    """Return whether a plain word that ends "the password is…" is likely to be that password."""
    return (
        value.isascii()
        and value.isalpha()
        and len(value) >= _SHORT_HEX / 2
        and not is_ordinary(value)
    )
