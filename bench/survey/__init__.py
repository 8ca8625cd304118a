"""The large-p survey: every public call on every kind of input. Run it with bench/large_p.py."""
