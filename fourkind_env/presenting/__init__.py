"""What a person is shown and offered, for every view: no terminal, no pixels and no HTTP."""
