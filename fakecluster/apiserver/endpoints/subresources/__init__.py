"""Routes whose body or reply is not the object itself."""
