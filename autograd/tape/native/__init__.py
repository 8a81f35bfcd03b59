"""The compiled kernel. Nobody needs to read it to understand the tape."""
