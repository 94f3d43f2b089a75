"""The string formats that are asserted, each as a pattern that serves both the grammar and validation.

Other formats are annotations. A time may leave out its seconds and its offset, because Pydantic and Zod give the same
format names to local times.
"""

_LEAP_YEAR = r"(\d\d(0[48]|[2468][048]|[13579][26])|([02468][048]|[13579][26])00)"
_MONTH_DAY = r"((0[1-9]|1[0-2])-(0[1-9]|1\d|2[0-8])|(0[13-9]|1[0-2])-(29|30)|(0[13578]|1[02])-31)"
_DATE = rf"(\d{{4}}-{_MONTH_DAY}|{_LEAP_YEAR}-02-29)"
_CLOCK = r"([01]\d|2[0-3]):[0-5]\d"
_TIME = rf"{_CLOCK}(:[0-5]\d(\.\d{{1,9}})?)?(Z|[+-]{_CLOCK})?"
_SECONDS = r"\d+([.,]\d+)?S"
_DURATION_TIME = rf"T(\d+H(\d+M)?({_SECONDS})?|\d+M({_SECONDS})?|{_SECONDS})"
_DURATION_DATE = r"(\d+Y(\d+M)?(\d+D)?|\d+M(\d+D)?|\d+D)"
_OCTET = r"(25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)"
_IPV4 = rf"{_OCTET}(\.{_OCTET}){{3}}"
_GROUP = "[0-9a-fA-F]{1,4}"
_LAST_TWO = f"({_GROUP}:{_GROUP}|{_IPV4})"
_IPV6 = "|".join(
    [
        f"({_GROUP}:){{6}}{_LAST_TWO}",
        f"::({_GROUP}:){{5}}{_LAST_TWO}",
        *(f"(({_GROUP}:){{0,{before}}}{_GROUP})?::({_GROUP}:){{{4 - before}}}{_LAST_TWO}" for before in range(5)),
        f"(({_GROUP}:){{0,5}}{_GROUP})?::{_GROUP}",
        f"(({_GROUP}:){{0,6}}{_GROUP})?::",
    ]
)
_LABEL = "[A-Za-z0-9]([A-Za-z0-9-]*[A-Za-z0-9])?"
_ATOM = r'[^\x00-\x20\x7f"(),.:;<>@\[\\\]]+'
_WORLD_LABEL = r"[^\x00-,./:-@\[-`{-\x7f]+"


def _uuid(version: str) -> str:
    return "H{8}-H{4}-VH{3}-H{4}-H{12}".replace("H", "[0-9a-fA-F]").replace("V", version)


FORMATS = {
    name: f"^({pattern})$"
    for name, pattern in {
        "date": _DATE,
        "time": _TIME,
        "date-time": f"{_DATE}T{_TIME}",
        "duration": rf"-?P(\d+W|{_DURATION_DATE}({_DURATION_TIME})?|{_DURATION_TIME})",
        "email": rf"{_ATOM}(\.{_ATOM})*@{_WORLD_LABEL}(\.{_WORLD_LABEL})+",
        "hostname": rf"{_LABEL}(\.{_LABEL})*\.?",
        "ipv4": _IPV4,
        "ipv6": _IPV6,
        "uri": r'[A-Za-z][A-Za-z0-9+.-]*:[^\x00-\x20\x7f"<>\\]+',
        "uuid": _uuid("[0-9a-fA-F]"),
        **{f"uuid{version}": _uuid(version) for version in "1345678"},
    }.items()
}
