"""The languages that a lab offers. A page names one by its code, and never by a path."""

from autograd.support.catalogue import available, catalogue_for

Languages = dict[str, str]  # for each code, what `speaking` takes


def on_offer(default: str | None = None) -> Languages:
    """Ours, and the default. A teacher's own catalogue takes the place of ours in its language."""
    catalogues = [catalogue_for(default)] if default else []
    return {code: code for code in available()} | {c.code: c.source for c in catalogues}
