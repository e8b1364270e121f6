"""One controller a file, listed in `registry`. `controller` says what one is, and `engine` runs them."""
