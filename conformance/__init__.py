"""Golden scheduling scenarios that give the same result on every target."""
