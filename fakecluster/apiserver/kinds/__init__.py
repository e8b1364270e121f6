"""What is special about a kind: defaults, admission, validation and deletion. `registry` lists them."""
