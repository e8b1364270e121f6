"""Where a scenario runs. `target` says what one must offer, and `registry` lists them."""
