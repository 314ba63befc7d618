"""Numbers as they appear in messages."""

from collections.abc import Iterable


def counted(count: int, noun: str, plural: str | None = None) -> str:
    """`counted(1200, "patch", "patches")` is "1,200 patches"."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def listed(names: Iterable[object], most: int = 12) -> str:
    texts = [str(name) for name in names]
    more = f" and {len(texts) - most:,} more" if len(texts) > most else ""
    return ", ".join(texts[:most]) + more


def ratio(value: float | None) -> str:
    return "–" if value is None else f"{value:.3f}"


def length(metres: float) -> str:
    if metres >= 1000:
        return f"{metres / 1000:.4g} km"
    return f"{metres:.3g} m" if metres >= 1 else f"{metres * 100:.3g} cm"


def gigabytes(count: int) -> str:
    return f"{count / 1e9:.1f} GB"


def gist(error: BaseException) -> str:
    """The beginning of what another library has to say."""
    return (str(error).strip() or type(error).__name__).splitlines()[0][:200].rstrip(".")


def duration(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    if minutes >= 60:
        return f"{minutes // 60} h {minutes % 60} min"
    return f"{minutes} min {rest} s" if minutes else f"{rest} s"
