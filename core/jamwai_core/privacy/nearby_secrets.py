"""Secrets that a person chose, found by their look and by a word about access in the same line."""

import re

_NEAR = 70  # characters
_PASSWORD_WORD = re.compile(
    r"(?i)(?<![a-z])(?:pass?words?|pass(?:wd|code|phrase|in|out)?|pwd?|psk|creds|secret"
    r"|credentials?|log ?in|sign(?:ed)?[ _]?in|auth(?:enticate)?|unlock)(?![a-z])"
    r"|password|credential|securestring|@tcp\(|พาส|ล็อกอิน|(?:admin|root) ?/|sudo -S"
    r"|--password-stdin|chpasswd"
    r"|รหัส(?!สินค้า|ไปรษณีย์|ลูกค้า|พนักงาน|สาขา|อ้างอิง|คำสั่งซื้อ|ออเดอร์|วิชา|นักศึกษา|พัสดุ"
    r"|ส่วนลด|คูปอง)"
)
_TOKEN = re.compile(
    r"(?<![\w./@$%#+\\-])[A-Za-z][\w!@#$%^&*+-]{6,40}(?:\.\d{1,4})?(?![\w/(=\[-]|[.:]\w)", re.A
)
# How people make passwords: words with a number or a sign worked in.
_CHOSEN = re.compile(
    r"(?=.*\d)[^@]*[A-Za-z\d][!#$%^&*]+(?:[A-Za-z\d].*)?"  # Hazel#Brook8
    r"|(?=.*[a-z][A-Z]|.*[A-Z]{2}[a-z])(?=.*[\d!#$%^&*@])(?=.*[!#$%^&*@]).{10,}"  # a generated one
    r"|[A-Za-z]{3,}@[A-Za-z]*\d{1,6}!*"  # Maew@1290
    r"|[A-Z]?[a-z]{4,}(?:[A-Z][a-z]{2,}){0,2}\d{2,4}"  # mossyLantern29
    r"|[A-Z]?[a-z]{4,}\d{1,4}[A-Z]?[a-z]{4,}"  # pelican8harbor
    r"|[A-Za-z]{3,}(?:[_-][A-Za-z]{3,}){1,3}[_-]?\d{1,4}!?"  # rocket-mango-84
)
# Right beside the word "password", any mix of letters and digits is enough.
_PLAIN_WORD = re.compile(r"(?i)passw(?:or)?d|passphrase|\bpsk\b|sudo -S|รหัสผ่าน|ใช้รหัส |พาสเวิ")
_MIXED = re.compile(r"(?=.*\d)(?=.*[a-z]{3})(?![a-f\d-]+$|.*(?i:pass|color))(?!.*[a-z]V\d$).{8,}")
_BESIDE = 32  # characters
# Names of standards and tools that have the same shape.
_TECHNICAL = re.compile(
    r"(?i).*(?:sha|aes|rsa|base|utf|pkcs|ecdsa|argon|chacha|blake|crypt|oauth|http|python|node|java"
    r"|ubuntu|debian|postgres|mysql|windows|office|int|float|iso|rfc|nistp|error|status|code|port"
    r"|table|user|test|version|release|sprint|step|page)-?\d.*"
)
# Names of branches, hosts and settings are made of such words, and chosen passwords seldom are.
_WORK_WORD = re.compile(
    r"(?i)(?<![a-z])(?:fix|feat\w*|bug\w*|hotfix|chore|log-?in|auth\w*|pass\w*|reset|secret"
    r"|token|key"
    r"|api|app|web|db|prod\w*|stag\w+|dev|test\w*|user\w*|admin|service|server|worker|page|form"
    r"|min|max|length|east|west|north\w*|south\w*|central|policy|config|error|issue|step"
    r"|flow)(?![a-z])"
)
_PIN = re.compile(
    r"(?:\bPIN\b|(?i:\bpin(?: code\b| number\b| is\b|:| (?=[ก-๎]))|\b(?:with|the|my) pin\b"
    r"|\bpasscode\b|\b(?:door|unlock) code\b)|รหัสปลดล็อก"
    r"|ใส่รหัส(?= ?\d)|รหัสประตู|พิน(?!ิจ|าศ)"
    r"|--pin\b)[^\n\d]{0,40}?(?<![\w.:#-])(?P<secret>\d{4,8})"
    r"(?![\w-]|[.:,]\d| ?(?:ms|seconds|digits|times|attempts|tries|ครั้ง|หลัก|วินาที))",
    re.A,
)
_PHRASES = [
    re.compile(pattern, re.I)
    for pattern in (
        r"(?:\bpass(?:word|phrase)?\b|รหัสผ่าน)[^\n\"'.,]{0,40}?(?: is(?: now)?:?|คือ) ?"
        r"([\"'“])(?P<secret>[\w !#$%&*@-]{8,100})[\"'”]",
        r"(?:seed|recovery|mnemonic)(?: phrase| words)?(?: is|:|=| คือ) ?[\"']?"
        r"(?P<secret>(?:(?-i:[a-z]{3,8}) ){11,23}(?-i:[a-z]{3,8}))(?=[\"'.]|$|\n)",
        r"(?:cookie: |-b |--cookie )[^\n]{0,200}?(?:sess(?:ion)?(?:_?id)?|\bsid)="
        r"(?P<secret>(?=[\w%.+/=-]{0,60}\d)[\w%.+/=-]{16,400})",
        r"(?:pass(?:word|phrase)|รหัสผ่าน)[^\n.,]{0,40}?(?: is| -+>| →|คือ) ?"
        r"(?P<secret>[a-z]{2,12}(?:-[a-z]{2,12}){3,8}"
        r"|(?-i:(?=[\w-]*\d)(?=[\w-]*[a-z][A-Z])[\w-]{8,60}))"
        r"(?![\w/.-]\w)",
        r"app password[^\n]{0,20}?(?<![a-z])(?P<secret>(?=[a-z ]{0,18}[^aeiouy ]{4})"
        r"(?:[a-z]{4} ?){3}[a-z]{4})(?![a-z])",
        r"(?:fernet|cipher|aes\w*|hmac)(?:\.new)?\(b?[\"'](?P<secret>[\w+/=-]{16,200})[\"']",
        r"รหัสผ่าน[^\n]{0,20}?คือ ?(?P<secret>[ก-๎]{3,30}\d{2,8})(?!\S)",
        r"jwt\.(?:sign|verify|encode|decode)\([^\n'\"]{1,80}, ?['\"]"
        r"(?P<secret>[^'\"\n]{8,100})['\"]",
        r"\w:(?P<secret>[^\s:@$%{<]{6,60})@(?:tcp|unix)\(",
    )
]


def _parted(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)


def hide(text: str, mark: str) -> str:
    """Return the text with each such secret replaced by the mark."""

    def hidden(found: re.Match[str]) -> str:
        start, end = found.span("secret")
        return found.string[found.start() : start] + mark + found.string[end : found.end()]

    def unless_harmless(found: re.Match[str]) -> str:
        value, text = found[0], found.string
        is_chosen = _CHOSEN.fullmatch(value)
        if not (is_chosen or _MIXED.fullmatch(value)) or _TECHNICAL.fullmatch(value):
            return value
        if re.fullmatch(r"\w+[_-][\w-]+|\w+[a-z][A-Z]\w*\D", value) and _WORK_WORD.search(
            _parted(value)
        ):
            return value
        word, reach = (_PASSWORD_WORD, _NEAR) if is_chosen else (_PLAIN_WORD, _BESIDE)
        before = text[max(0, found.start() - reach) : found.start()].rpartition("\n")[2]
        after = text[found.end() : found.end() + reach // 2 + 8].partition("\n")[0]
        return mark if word.search(f"{before} {after}") else value

    for pattern in (_PIN, *_PHRASES):
        text = pattern.sub(hidden, text)
    return _TOKEN.sub(unless_harmless, text)
