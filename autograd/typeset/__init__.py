"""Mathematics as a tree of typed nodes that hold real numbers, and a printer for each format.

`tree` has the nodes. `text`, `latex` and `mathml` print them, and only there does a number become
digits. `breaks` says where a long line may break, and `equations` keeps a line true as printed.
The printer that draws mathematics on slides is with the other pictures, in `render`.
"""
