"""Passwords that look like words, which only their place in a sentence or a call gives away."""

import re

from . import secrecy

_LABEL = r"(?<![a-z])(?:passw(?:or)?d|passphrase|passcode|pwd?|pass)(?![a-z])"
_THAI_LABEL = r"(?:รหัสผ่าน|รหัสลับ|พาส(?:เวิร์ด|เวิด)?)"
_WORD = r"(?<![\w./@$-])(?P<secret>[a-z]{8,40})(?![\w/@(-]|\.\w)"
_ACCOUNT = r"[\w.@+-]{2,60}"
_ENDS = r"(?=[\"'`]?(?:[,.;!)]|$|\n| ?[ก-๎]| (?:and|but|if|so|for|then|now|when|please)\b))"
_PLACES = [
    re.compile(pattern, re.I | re.A)
    for pattern in (
        # The password for the staging database is …
        rf"{_LABEL} (?:for|of|on|to|in) (?:[\w.@'-]{{1,40}} ){{0,4}}[\w.@-]{{1,40}}"
        rf"(?::| is(?: now| still)?| was| to| =) [\"'`]?{_WORD}{_ENDS}",
        rf"{_LABEL} (?:is (?:now |still )?|(?:was )?changed to |(?<!pass )to )"
        rf"[\"'`]?{_WORD}{_ENDS}",
        rf"(?:with|and|using) (?:the )?{_LABEL} {_WORD}{_ENDS}",
        rf"(?:{_THAI_LABEL}|{_LABEL}(?= ?[ก-๎]))[^\n:=]{{0,40}}?(?:คือ|เป็น|ว่า|ใช้) ?{_WORD}{_ENDS}",
        rf"{_THAI_LABEL} ?{_WORD}{_ENDS}",
        rf"(?:ยูส(?:เซอร์)?|ผู้ใช้|user(?:name)?) {_ACCOUNT},? (?:รหัส|{_LABEL}) ?{_WORD}",
        # Use … as the passphrase.
        rf"{_WORD}[\"'`]? ?"
        rf"(?:(?:as|for) (?:the|my|your|its) (?:\w+ )?{_LABEL}{_ENDS}|เป็น ?{_THAI_LABEL})",
        rf"\b(?:login|with|encrypted) password '{_WORD}'",
        # An account and its password, side by side.
        r"(?:\b(?:log ?in|sign ?in|creds|credentials|account)\b|ล็อกอิน)[^\n/]{0,30}?"
        r"(?:@[\w.-]{3,60} ?/ ?|(?:admin|root|test|demo) ?/ ?|\w / )"
        r"(?P<secret>[a-z]{8,40})(?![\w/.-]\w)",
        rf"(?:login|authenticate|sign_?in|auth|credentials?)\w{{0,20}}=?"
        rf"\([\"']{_ACCOUNT}[\"'], ?[\"']{_WORD}",
        r"\w:(?P<secret>[a-z]{8,40})@(?:tcp\(|unix\()",
    )
]


def hide(text: str, mark: str) -> str:
    """Return the text with each such password replaced by the mark."""

    def hidden(found: re.Match[str]) -> str:
        if not secrecy.is_made_up(found["secret"]):
            return found[0]
        start, end = found.span("secret")
        return text[found.start() : start] + mark + text[end : found.end()]

    for place in _PLACES:
        text = place.sub(hidden, text)
    return text
