"""An HTML tree as passages under their headings, without its clutter."""
