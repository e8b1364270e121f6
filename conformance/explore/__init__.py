"""Searches for faults that no scenario was written for: it draws histories, plays them, and shrinks one that fails.

A history is an ordinary scenario with invariants, held as plain data. So the runner plays it, and a finding is a file.
"""
