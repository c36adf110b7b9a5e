"""Networks without torch: their architectures, their files and the shipped weights."""
