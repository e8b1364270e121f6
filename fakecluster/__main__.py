"""`python -m fakecluster`."""

from fakecluster.cli import main

main(prog_name="fakecluster")
