"""Redaction: text passes `redact` before it reaches the database, a file or the model.

Every pattern is anchored or bounded, so time grows only with the length of the text.
"""

import re

from . import nearby_secrets, secrecy, spoken_passwords

MARK = "[redacted]"
_NEAR = 70  # characters
# How long a value has to be, to be taken for a secret:
_PLAIN, _PIN, _ODD, _TOKEN, _ANY_WORD = 3, 4, 6, 12, 20
_PASSPHRASE_DASHES = 3

_SURROGATES = re.compile("[\ud800-\udfff\x00]")
_PRIVATE_TAG = re.compile(r"<(/?)private\s{0,4}>", re.I)
_TYPE_PARAMETER = re.compile(r"(?<=[A-Za-z0-9])<Private>|(?<=`)<private>`")
# An unclosed block hides the rest: pasted keys are often cut short.
_KEY_BLOCK = re.compile(
    r"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----.*?(?:-----END [A-Z0-9 ]{0,40}-----|\Z)",
    re.S,
)
_TOKENS = re.compile(
    r"(?<![A-Za-z0-9_-])(?:"
    r"sk-(?:ant|proj|svcacct|admin|or)-[\w-]{16,}"
    r"|sk-(?=[\w-]{0,60}[0-9A-Z])(?![a-z\d]{1,12}(?:-[a-z\d]{1,12})+(?![\w-]))"
    r"[\w-]{20,}"
    r"|[sr]k_(?:live|test)_\w{10,}|whsec_\w{16,}|skey_\w{16,}"
    r"|gh[pousr]_\w{20,}|github_pat_\w{20,}|gl(?:pat|rt|dt|ptt)-[\w.-]{16,}"
    r"|xox[abeprs]-[\w-]{10,}|xapp-\d-[\w-]{10,}|(?:AKIA|ASIA)[A-Z0-9]{16}"
    r"|AIza[\w-]{30,}|ya29\.[\w.-]{20,}|GOCSPX-[\w-]{20,}"
    r"|(?:hf|npm|gsk|r8|sbp|shpat|shpss|ntn|secret|lin_api|dckr_pat"
    r"|do[opr]_v1)_[A-Za-z0-9]{24,}[\w-]*"
    r"|(?:xai|pplx|key)-[A-Za-z0-9]{30,}|pypi-[\w-]{40,}|hv[sb]\.[\w-]{20,}|(?:SK|dapi)[0-9a-f]{32}"
    r"|SG\.[\w-]{16,}\.[\w-]{16,}|AGE-SECRET-KEY-1\w{20,}|sb_secret_[\w-]{16,}|ATATT[\w=-]{20,}"
    r"|sntry[su]_[\w=+/]{20,}"
    r"|(?:bot)?\d{8,10}:AA[\w-]{30,}|[MN][\w-]{23,25}\.[\w-]{6}\.[\w-]{27,}"
    r"|pat\w{14}\.[\da-f]{64}|pat-(?:na|eu|ap)\d-[\da-f-]{36}|[\da-f]{32}-us\d{1,2}\b"
    r"|eyJ[\w-]{6,}\.[\w-]{6,}\.[\w-]*"
    r")",
    re.A,
)
# In each of these, the group `secret` is what goes.
_PLACES = [
    re.compile(pattern, re.I)
    for pattern in (
        r"://[^\s:/@]{0,100}:(?P<secret>(?!\d{1,5}/)[^\s]{1,200}?)@(?=[\w\[][^\s@/]{0,200}"
        r"(?:[/\s]|$))",
        r"://(?P<secret>[A-Za-z0-9_-]{24,200})@",
        r"(?:hooks\.slack\.com/services|discord(?:app)?\.com/api/webhooks)/(?P<secret>[\w/-]{16,})",
        r"\bauthorization[\"']?\s{0,3}[:=]\s{0,3}[\"']?(?:bearer|basic"
        r"|token)\s{1,3}(?P<secret>(?a:[\w.~+/=-]{8,}))",
        r"\bbearer\s{1,3}(?![a-z-]{8,}-v?\d\b)(?P<secret>(?a:"
        r"(?=[\w.~+/=-]{0,40}\d)[\w.~+/=-]{12,}))",
        r"\bcurl\b[^\n]{0,200}?\s(?:-u|--user)\s{1,3}[\"']?[^\s:]{1,80}:(?P<secret>[^\s\"']+)",
        r"\b(?:mysql|mariadb)\w{0,6}\s[^\n]{0,120}?(?<=\s)(?-i:-p)(?P<secret>[^\s-]\S{2,})",
        r"\b(?:sshpass|docker login)\s[^\n]{0,80}?(?<=\s)-p\s{0,3}(?P<secret>\S{3,})",
        r"\b(?:redis-cli|valkey-cli)\s[^\n]{0,120}?(?<=\s)(?:-a|--pass"
        r"|auth)\s{1,3}(?P<secret>\S{3,})",
        r"\b(?:mongo\w{0,7}|sqlcmd|az login|cf login|oc login|podman login|ipmitool)\s"
        r"[^\n]{0,160}?(?<=\s)-p\s{1,3}(?P<secret>(?!\d{1,5}\s)\S{4,})",
        r"(?m)(?:^|\s)[\w.*-]{1,100}:(?:\d{2,5}"
        r"|\*):[\w*-]{1,60}:[\w*-]{1,60}:(?P<secret>(?![\d:]{1,20}\s)[^\s:]{6,})",
        r"://\S{1,100}/(?:secrets?|tokens?|reset(?:-password)?|invite|magic|webhooks?|hooks?)/"
        r"(?P<secret>(?a:(?=\w{0,40}(?-i:\d|[a-z][A-Z]\w*[a-z][A-Z]))\w{15,}))",
        r"(?<!\w)-(?:store|key|src\w{0,5}|dest\w{0,5})pass\s{1,3}(?P<secret>\S{3,})",
        r"://hooks?\.[\w.-]{1,80}/(?P<secret>(?=[\w/-]{0,80}\d)[\w/-]{24,})",
        r"\b(?P<secret>(?!which|what|this|that|there"
        r"|here)\w{8,60}(?<!ed)(?<!ing)(?<!ion)) is the password (?:for|of|to)\b",
        r"\b(?:identified by|(?:with|encrypted) password)\s{1,3}'(?P<secret>[^'\n]{1,200})'",
        r"[?&](?:sig|signature|x-amz-signature|key)=(?P<secret>(?a:[\w%+/=-]{16,}))",
        r"(?:alchemy(?:api)?\.(?:com|io)|infura\.io)/v\d/(?P<secret>[\w-]{20,})",
        r"\bssh-keygen\b[^\n]{0,80}?(?-i:-[NP]) ['\"](?P<secret>[^'\"\n]{4,100})['\"]",
        r"\s(?:-u|--user(?:name)?) \w{2,40} (?-i:-P|-p|-w) ?"
        r"(?P<secret>(?=[A-Za-z]{1,30}[\d!@#])[^\s/]{6,60})(?!\S)",
        r"-pass(?:in|out)? pass:(?P<secret>\S{3,100})",
        r"\bsqlplus\s+\w{1,40}/(?P<secret>[^\s@]{4,})@",
        r"\bhtpasswd\s+-\w*b\w*\s[^\n]{0,120}\s(?P<secret>[^\s$]{4,})$",
        r"(?:(?:recovery|backup) codes?|รหัส[^\n]{0,8}สำรอง)(?: is|:| คือ)? ?"
        r"(?P<secret>(?=[a-z-]{0,12}\d)[a-z\d]{4,8}(?:[ -][a-z]*\d[a-z\d]*){1,3})",
        r"<(?:password|secret|token|apikey)>(?P<secret>[^<\n]{4,200})</",
    )
]
_PASSWORD = (
    r"passw(?:or)?d|passphrase|(?<![a-z])(?:pwd?|(?<!st )(?<!nd )(?<!rd )(?<!xt )"
    r"(?<![a-z]s )(?<!all )pass)"
)
_LABEL = (
    rf"(?P<label>{_PASSWORD}|secret|token|credentials?"
    r"|(?:api|access|secret|private|signing|encryption|account|auth|master|license|app|role)"
    r"[ _-]?key)"
)
_VALUE = r"(?P<value>\\?\"[^\"\n]{1,400}\"|'[^'\n]{1,400}'|`[^`\n]{1,400}`|[^\s\u0e00-\u0e7f]+)"
_OWNER = r"(?: (?:for|of|to|on) (?:[\w.-]{1,30} ){0,3}?[\w.-]{1,30})?"
_SIGN = (
    # Perhaps a quote, Markdown, or a type.
    r"\\?[\"']?\]?\*{0,2}(?:: ?\w{1,12}(?= ?=[^=>]))?[ \t]{0,8}"
    r"(?P<sign>:=|=>|=(?!=)|[:：](?!:))(?:\*\*(?= ))?[ \t]{0,8}"
)
_STAGE = (
    r"key|base|value|prod|production|dev|development|staging|stage|stg|test|uat|qa|local"
    r"|live|\d{1,2}"
)
_ASSIGNED = re.compile(rf"{_LABEL}(?:[_-](?:{_STAGE})){{0,2}}{_SIGN}{_VALUE}", re.I)
# A name that only hints at a secret, or a value that only stands beside its name.
_HINTED = re.compile(
    rf"(?P<label>{_PASSWORD}|secret|token|(?<=[a-z]_)(?<!cache_)(?<!public_)(?<!ency_)key)"
    r"(?:[_-](?!(?:id|policy|algorithm|format|mode|file|path|dir|url|uri|name|header|field|type"
    r"|prefix|version|regex)\b)[a-z0-9]{1,16}){0,3}"
    rf"(?:{_SIGN}|[\"'], ?(?=[\"'])(?![\"']value)|[\"']?[,\s]{{1,20}}[\"']?value[\"']?: ?){_VALUE}",
    re.I,
)
_FLAG = re.compile(r"--(?:[a-z]{1,12}-)?" + _LABEL + r"[ \t]{1,3}(?!-)" + _VALUE, re.I)
_SAID = re.compile(
    _LABEL + _OWNER + r"(?: (?:is now|is|was|to|as):? |: |[ ]?(?:คือ|เป็น)[ ]?| )" + _VALUE,
    re.I,
)
_THAI = re.compile(
    r"(?P<label>รหัสผ่าน|รหัสลับ|พาส(?:เวิร์ด|เวิด|เวิร์ค|เวริด)?|โทเ[คก][็่]?น|คีย์(?!ลัด|บอร์ด"
    r"|เวิร์ด)|ซีเคร็?ท"
    r"|รหัส(?=\s?(?:คือ|:)| ?(?i:wi-?fi|db|ssh|vpn|admin|root|login|ไวไฟ))"
    r"|(?i:password|token|api key)(?= ?[\u0e01-\u0e2e]))"
    r"(?:(?:[^\n:=]{0,40}?(?P<sign>คือ|เป็น|ว่า)"
    r"|(?:[ \u0e00-\u0e7f]{0,20}|(?:ของ)? ?\w{1,20} ?)(?P<colon>[:=])))?"
    r"[ \t:]{0,4}" + _VALUE
)
_THAI_VALUE = re.compile(
    r"(?:รหัสผ่าน|รหัสลับ|พาสเวิร์ด)[ ]?(?:คือ|[:=])[ ]?(?!อะไร|สิ่ง|การ|ช่อง|ฟิลด์"
    r"|ค่า|ไม่|ผิด|ถูก|ตัว|อัน|ส่วน|ข้อมูล|ต้อง|ควร|ห้าม|อย่างน้อย)"
    r"(?P<secret>[\u0e00-\u0e7f]\S*)"
)
_PLACEHOLDER = re.compile(
    r"(?:[A-Za-z.]{0,12}[_.-]){0,4}(?:(?i:your|placeholder)[A-Za-z_.-]{0,40}|x{3,}|X{3,}|\*{3,})"
)
# Code that names a secret without holding one.
_REFERENCE = re.compile(
    r"[,)] .*|\[[A-Z]{2,8}\]|(?i:passcode|passphrase)"
    r"|(?i:[a-z_]{1,20}(?:\.[a-z_]{1,20}){0,3}\.\w{0,20}(?:pass(?:word)?|pwd|secret|token|key))"
    rf"|{_PLACEHOLDER.pattern}|\([A-Za-z]+\)?\**"  # or a remark in brackets
    r"|[A-Za-z_]+(?:::\w+)+.*|[a-z]+[\"'`]\).*|[a-z]+(?:-[a-z]+)*-"  # code, or a prefix alone
    r"|[a-z]+(?:[A-Z][a-z]+)*(?:\.[a-z]+(?:[A-Z][a-z]+)*\d?[a-z]{0,2})+"
    r"|[~^>=v]{0,2}\d+\.\d+(?:\.[\dx]+)?(?:-\w+)?|\$\w+(?:->|::|\[).*"  # a version, or PHP
    r"|[a-z_]+(?:\.[a-z_]+){2,}|[a-z]+(?:_[a-z]+)+(?:\.[a-z_]+)+|(?:var|local|data"
    r"|module)\.[\w.]+"  # an attribute
    r"|\[redacted.*|\$\{.*|\$\(.*|\$[A-Z_]+|\$[a-z_]+|<.*>|<[A-Za-z_-]+|\{\{.*|\{\w*\}?|%\w+%"
    r"|\*+|x+|\.\.\.|…"
    r"|(?:process\.env|os\.|env[.(\[]|self\.|this\.|settings\.|config[.\[]|req\.|request\."
    r"|secrets\.|import\.meta).*"
    r"|[A-Za-z_]\w*(?:\.\w+)+[!?]?[(\[].*|![a-z]{3,10}|[A-Z][a-z]+!"  # a call, or a tag in YAML
    r"|[A-Za-z_.]+[(\[](?!\w*[)\]][\w!@#$%^&*]).*"
    r"|(?i:true|false|null|none|nil|undefined|str|string|int|number|bool|boolean|bytes|text|any"
    r"|await|new|required"
    r"|optional|include|omit|same-origin|password|token|secret|the|yes|no)"
)
# A label's translation, or a name that says what it is the name of.
_WORDING = re.compile(
    r"รหัส|พาสเวิร์ด|กรุณา|กรอก|โทเ[คก]"
    r"|(?i: password|password |passwort|contraseña|mot de passe|senha|пароль|密码|パスワード)"
    r"|^(?:[A-Za-z]+[_./:-])+(?i:token|key|secret)$|^(?:[a-z]+/)*[A-Z_]+_PASSWORD$"
)
_ENV_NAME = re.compile(r"[A-Z]+(?:_[A-Z]+)+")
_TERM = re.compile(
    r"(?i:[bs]crypt\d*|argon2\w*|sha-?\d+|pbkdf2|base64|md5|utf-?8|[hre]s\d{3}|oauth2|aes-?\d+.*"
    r"|\d+-?[a-z]{1,10})"
)
_FILE = re.compile(
    # Base64 may begin with a slash too.
    r"(?!/(?=.*[A-Z].*[A-Z].*[A-Z])[A-Za-z0-9/]{39}$)[~.]{0,2}/[\w./-]*"
    r"|[\w./-]*\.(?:env|json|ya?ml|toml|txt|md|pem|py|[jt]sx?)|https?://.*"
    r"|(?:op|vault|secrets?|file|ssm|s3|gs)://.*|arn:.*|projects/[\w-]+/secrets/.*"
)


_CANDIDATE = re.compile(
    r"(?<![\w+/.-])[A-Za-z0-9][A-Za-z0-9+/_-]{9,400}={0,2}(?![\w+/-]|\.\w)", re.A
)
# So long and so mixed that it needs no label.
# It may have a vendor's prefix, but not one that is known to mark an id.
_UNLABELLED = re.compile(
    r"(?!(?:sha\d+|msg|req|call|toolu|chatcmpl|dpl|prj|team|cs|pi|pk|user|org|file|run|evt"
    r"|resp)[_-])"
    r"(?:[A-Za-z]{2,8}[_-]){0,2}(?=.*\d)(?=.*[a-z].*[a-z])(?=.*[A-Z].*[A-Z])[A-Za-z0-9]{28,100}"
    r"(?:_[\da-f]{8})?|re_[A-Za-z\d]{8}_[A-Za-z\d]{24}|nvapi-[\w-]{40,}"
    r"|[A-Z]{3,8}_[A-Za-z\d]{16,40}_[\da-f]{32,64}|(?:fc|sk|tk|ak)-[\da-f]{32}"
)
_ACCESS = re.compile(
    r"(?i)(?<!by)pass(?:w|phr|code|in\b|\b(?! ?(?:the|it|a|an|in|through)\b))"
    r"|secret|token|totp|credential|session.?id|nuget push"
    r"|(?<![a-z])(?:pwd?|psk|pin|otp|salt|pepper|creds?|dsn|pat|sig|app_?id)(?![a-z])"
    r"|(?<![a-z])(?:log ?in|sign ?in|session_?(?:id)?=|sid=|cookie|bearer|auth(?!ors?\b)|licen[cs]e"
    r"|hmac|webhook|jwt|encrypt|decrypt)|keys?(?![a-z])|[?&]code=|(?:admin|root|user\w*) ?[/:] ?$"
    r"|รหัส(?!สินค้า|ไปรษณีย์|ลูกค้า|พนักงาน|สาขา|อ้างอิง|คำสั่งซื้อ|ออเดอร์|วิชา|นักศึกษา"
    r"|พัสดุ)|พาส|คีย์|โทเ[คก]|ล็อกอิน|ซีเคร"
)
_ACCESS_AFTER = re.compile(
    r"(?i)\W{0,3}(?:is|as|คือ|เป็น) ?(?:the |my |our )?(?:\w+ ){0,3}"
    r"(?:password|token|key|secret|รหัส|คีย์)"
)
_PUBLIC = re.compile(
    r"(?:\barn:|(?:ssh-\w+|ecdsa-sha2-\w+) AAAA|SHA256:|\bpk_(?:live|test)_)\S*$"
    r"|(?<!private )key: \w+-\S*-[\da-f]{40,64}$|(?:address|contract)[^\n]{0,20}0x[\da-fA-F]{40}$"
    r"|BEGIN (?:PUBLIC KEY|CERTIFICATE|RSA PUBLIC KEY)-----\s\S*$|\bgpg .*-keys? [\dA-F]+$"
    r"|\.signingkey \S*$"
)
_AN_ID = re.compile(
    r"(?i)(?:commit|sha\d*|hash|digest|checksum|revision|rev|etag|integrity|fingerprint|uuid|merge"
    r"|branch|pod|container|image|(?:request|trace|run|job|build|client|user|order|key"
    r"|k)[ _-]?id|user\.signingkey"
    r"|(?:cache|primary|idempotency|public|object|s3)[ _-]?key)\W{0,4}(?:is |คือ ?)?$"
)


def redact(text: str) -> str:
    """Return a text with its secrets and `<private>` spans replaced by `MARK`.

    An unclosed `<private>` tag or key block hides all that follows it.
    """
    text = _without_private(_SURROGATES.sub("\ufffd", text))
    text = _TOKENS.sub(lambda found: _hide(found, 0), _KEY_BLOCK.sub(MARK, text))
    for place in (*_PLACES, _THAI_VALUE):
        text = place.sub(lambda found: _hide(found, "secret"), text)
    for pattern in (_ASSIGNED, _HINTED, _FLAG, _SAID, _THAI):
        text = _labelled(pattern, text)
    if _ACCESS.search(text) or "@" in text:
        text = spoken_passwords.hide(text, MARK)
    text = nearby_secrets.hide(text, MARK)
    return _CANDIDATE.sub(_unless_harmless, text)


def _unless_harmless(found: re.Match[str]) -> str:
    """Hide a value that looks drawn at random, if the words near it speak of access."""
    text, value = found.string, found[0]
    before = "\n".join(text[max(0, found.start() - _NEAR) : found.start()].split("\n")[-2:])
    if _PUBLIC.search(before + value):
        return value
    if not secrecy.is_random(value) or _AN_ID.search(before[-24:]) or _FILE.fullmatch(value):
        return value
    after = text[found.end() : found.end() + _NEAR // 2].partition("\n")[0]
    is_bare = _UNLABELLED.fullmatch(value) and not re.search(
        r"[_/=-]$|;base64,$|(?i:id)\W{1,4}$", before
    )
    return MARK if is_bare or _ACCESS.search(before) or _ACCESS_AFTER.match(after) else value


def _without_private(text: str) -> str:
    kept, position, depth = [], 0, 0
    closed = any(tag[1] for tag in _PRIVATE_TAG.finditer(text))
    for tag in _PRIVATE_TAG.finditer(text):
        if not closed and _TYPE_PARAMETER.match(text, tag.start()):
            continue
        if not tag[1]:
            if depth == 0:
                kept += [text[position : tag.start()], MARK]
            depth += 1
        elif depth:
            depth -= 1
            position = tag.end()
    return "".join(kept) + ("" if depth else text[position:])


def _hide(found: re.Match[str], group: str | int) -> str:
    pattern = _PLACEHOLDER if group == 0 else _REFERENCE
    if pattern.fullmatch(found[group]) or _ENV_NAME.fullmatch(found[group]):
        return found[0]
    return (
        found.string[found.start() : found.start(group)]
        + MARK
        + found.string[found.end(group) : found.end()]
    )


def _labelled(pattern: re.Pattern[str], text: str) -> str:
    kept, position, start = [], 0, 0
    while found := pattern.search(text, start):
        raw = found["value"]
        quoted = bool(raw[1:-1]) and raw[-1] in "\"'`" and raw.lstrip("\\")[0] == raw[-1]
        value = raw.strip("\\\"'`") if quoted else raw.rstrip(",;:.)}]\"'`")
        is_public = _PUBLIC.search(text, max(0, found.start() - _NEAR), found.start("value"))
        if value and not is_public and _is_secret(found, value, quoted=quoted):
            begin = found.start("value") + raw.index(value)
            kept += [text[position:begin], MARK]
            position = start = begin + len(value)
        else:
            # A harmless value can hold the next label, as in `token=x&password=y`.
            start = max(found.end("label"), found.end() - 200)
    return "".join(kept) + text[position:]


def _is_talk(found: re.Match[str], value: str, *, password: bool, quoted: bool) -> bool:
    """Return whether a labelled value is only an ordinary word or a name from code."""
    if not secrecy.is_wordy(value) or value.lower() == found["label"].lower():
        return value.lower() == found["label"].lower()
    name = re.search(r"\w*$", found.string[max(0, found.start() - 40) : found.end("label")])
    is_setting = name is not None and name[0].isupper() and found.groupdict().get("sign") == "="
    if is_setting:
        return False
    if not password:
        return found.re is not _FLAG and not (
            quoted and name and "_" in name[0] and re.search(r"\d", value)
        )
    names_itself = re.search(
        r"(?i)(?<![a-z])pass(?:word|wd)?_|_pass(?:word|wd)?$|[a-z](?-i:Password)", value
    )
    return bool(not quoted and names_itself) or secrecy.is_ordinary(value)


def _is_secret(found: re.Match[str], value: str, *, quoted: bool) -> bool:
    """Return whether a labelled value is a secret.

    The more clearly the label says that a value follows, the less it must look like one.
    """
    if _REFERENCE.fullmatch(value) or _ENV_NAME.fullmatch(value) or _FILE.fullmatch(value):
        return False
    label, parts = found["label"], found.groupdict()
    password = bool(
        re.match("(?i)passw|passph|pw|รหัส[ผล]|พาส", label) or re.match("(?i)รหัส ?[a-zไ]", found[0])
    )
    digits = any(character.isdigit() for character in value)
    odd = digits or bool(re.search(r"[!@#$%^&*+]|[a-z][A-Z].*[a-z][A-Z]", value))
    if _WORDING.search(value) or _is_talk(found, value, password=password, quoted=quoted):
        return False
    if found.re is _ASSIGNED or found.re is _FLAG:
        if value.isdigit():
            return len(value) >= (4 if password else 8)
        bare = parts.get("sign") == "=" and found.string[found.start("sign") + 1] != " "
        ends_line = found.string[found.end() : found.end() + 1] in ("", "\n", "\r")
        plain = quoted or bare or (password and (ends_line or found.re is _FLAG))
        return len(value) >= (_PLAIN if plain else _ODD if odd else _ANY_WORD)
    if _TERM.fullmatch(value):
        return False
    if found.re is _HINTED:
        mixed = (
            digits
            and bool(re.search("[A-Za-z]", value))
            and not re.search(r"[:{]|^[a-z]+(?:[_-][a-z0-9]+)+$", value)
        )
        return mixed and len(value) >= (16 if label.lower() == "key" else 8)
    if password and (parts.get("sign") == "คือ" or parts.get("colon")):
        return len(value) >= _PIN
    if password:
        ends = found[0][-1] in ",.;" or not found.string[found.end() : found.end() + 2].strip(" .")
        if ends and re.search(r" is(?: now)?:? ", found[0]) and secrecy.is_made_up(value):
            return True
        stated = bool(re.search(r" (?:is|was|to|as|now):? |คือ|เป็น", found[0]))
        return (
            (odd and len(value) >= (4 if stated else 6))
            or (quoted and stated)
            or value.count("-") >= _PASSPHRASE_DASHES
        )
    return odd and len(value) >= _TOKEN and not re.fullmatch(r"[a-z_]+\d?|[A-Za-z]+", value)
