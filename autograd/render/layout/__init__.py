"""Where each box and wire goes: in a `network`'s columns, along a `chain`, or in `any_graph`."""
