"""The frame around a page of HTML that stands alone."""


def web_page(title: str, style: str, body: str) -> str:
    """All three go in as they are, so any text of a user's must be escaped already."""
    return f"""<!doctype html>
<html lang="en"><head><meta charset="utf-8"><title>{title}</title>
<meta name="viewport" content="width=device-width, initial-scale=1">
<style>{style}</style></head><body>
{body}
</body></html>
"""
