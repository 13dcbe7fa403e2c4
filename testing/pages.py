"""Reading the pages of "distill memory" as an agent does."""

import re


def token(page):
    """Return the value that ends a page, or None for the last."""
    found = re.findall(r'after="([^"]*)"', page)
    assert len(found) <= 1
    return found[0] if found else None


def read_all(days, **options):
    """Return every page of a run that saves nothing, the empty last one included."""
    pages = [days.tool("distill", **options)]
    while after := token(pages[-1]):
        pages.append(days.tool("distill", after=after, **options))
    return pages
