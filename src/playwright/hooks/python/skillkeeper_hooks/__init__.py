"""Reports a Python test or script to skillkeeper. `../../node` does the same for Node."""
