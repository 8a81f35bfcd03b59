"""From a file to a table. Nothing here knows of training."""
