"""The kinds that run, scale and protect sets of pods."""
