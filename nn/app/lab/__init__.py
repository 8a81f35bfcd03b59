"""The lab. Its pages are in `web/`, and all that they ask of Python goes through `calls.py`."""
