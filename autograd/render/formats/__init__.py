"""A scene as SVG, DOT or TikZ, and steps as slides, a Beamer deck or screens of a terminal."""
